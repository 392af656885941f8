"""Events of an attempt as a whole."""

from __future__ import annotations

from dataclasses import field
from enum import StrEnum

from quickstarted.events.base import Event


class Mode(StrEnum):
    """How the reader works."""

    LIST = "list"
    PAGE = "page"
    MODEL = "model"
    MCP = "mcp"

    @property
    def is_replay(self) -> bool:
        return self in (Mode.LIST, Mode.PAGE)


class Stop(StrEnum):
    """Why the reader stopped."""

    COMPLETED = "completed"
    COMMAND_FAILED = "command_failed"
    MAX_TURNS = "max_turns"
    MAX_SECONDS = "timeout"
    MAX_COMMAND_SECONDS = "max_command_seconds"
    MAX_TOKENS = "max_tokens"
    MAX_SPEND = "max_spend"
    CONTEXT_FULL = "context_full"
    REFUSAL = "refusal"
    API_UNAVAILABLE = "api_unavailable"  # 429, 5xx, overload or no answer, after retries
    API_REJECTED = "api_rejected"  # bad key, unknown model, no credit: the suite stops
    API_ERROR = "api_error"  # any other refused request; only this attempt is lost
    SKIPPED = "skipped"


class RunStart(Event, name="run_start"):
    task: str
    agent: str
    mode: Mode = Mode.LIST
    attempt: int = 1
    goal: str = ""
    model: str | None = None
    agent_version: str | None = None  # of a coding agent
    route: tuple[str, ...] = ()
    image: str = ""
    task_file: str | None = None
    page_only: bool = False  # there is no task file, and `task_file` is the page
    page_is_check: bool = False  # no check runs after the reader
    backend: str = "docker"
    enforced: bool = True


class SandboxReady(Event, name="sandbox_ready"):
    image_id: str
    image_recipe: str | None = None  # for our own images, a tag made from their sources
    kept: str | None = None
    tools: dict[str, str] = field(default_factory=dict)  # name: exact version


class AgentFinal(Event, name="agent_final"):
    stop_reason: Stop
    text: str = ""  # the model's own claim: logged, never scored
    detail: str = ""


class Fault(Event, name="fault"):
    """The task, the machine or this tool failed."""

    detail: str


class Note(Event, name="note"):
    text: str


class RunEnd(Event, name="run_end"):
    classification: str = ""
    reason: str = ""
