"""The typed trace of one attempt, and its form on disk: one JSON object a line."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import ClassVar, Literal, dataclass_transform


class Mode(StrEnum):
    """How the reader works."""

    LIST = "list"
    PAGE = "page"
    MODEL = "model"
    MCP = "mcp"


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


Limit = Literal["memory", "processes", "output", "disk"]
DocsFailure = Literal[
    "not_found",  # 404 or 410, a missing file, or a "not found" page served as 200
    "needs_javascript",
    "unavailable",  # 5xx, 429 or no answer, after retries
    "offline_miss",
    "robots",
    "forbidden",  # 401, 403 and other refusals of this client
    "unreadable",  # too large, not text, a redirect loop, an untrusted certificate
]


@dataclass(frozen=True, kw_only=True)
class Block:
    """One code block of a page."""

    text: str
    language: str = ""
    title: str = ""
    tab: str = ""  # its tab's label; nested tabs are joined with " / "
    group: int = 0  # shared by the blocks of one tab group, unique in the page; 0 outside tabs
    headings: tuple[str, ...] = ()  # the headings above it, outermost first
    anchor: str = ""
    before: str = ""  # the prose that leads up to it, cut to a few hundred characters
    after: str = ""  # the prose that follows it in the same section, cut likewise
    file: str | None = None  # its source file, relative to the project root
    line: int | None = None  # the line of that file on which `text` starts

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a replayed command stands."""

    url: str
    block: int  # index into the page's blocks
    line: int  # within the block's text, from 1


@dataclass(frozen=True, kw_only=True)
class PlanEntry:
    """What page replay does with one block."""

    url: str
    block: int
    heading: str
    first_line: str
    action: Literal["run", "save", "skip"]
    reason: str


@dataclass(frozen=True, kw_only=True)
class Tokens:
    """Four counters that never overlap."""

    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    def __add__(self, other: Tokens) -> Tokens:
        return Tokens(**{name: count + vars(other)[name] for name, count in vars(self).items()})

    @property
    def total(self) -> int:
        return sum(vars(self).values())


EVENT_TYPES: dict[str, type[Event]] = {}


@dataclass_transform(frozen_default=True, kw_only_default=True)
class _Registered:
    type: ClassVar[str]

    def __init_subclass__(cls, name: str = "") -> None:
        dataclass(frozen=True, kw_only=True)(cls)
        if name and issubclass(cls, Event):
            cls.type = name
            EVENT_TYPES[name] = cls


class Event(_Registered):
    ts: float = field(default_factory=time.time)


Emit = Callable[[Event], None]


class RunStart(Event, name="run_start"):
    task: str
    agent: str
    mode: Mode = Mode.LIST
    attempt: int = 1
    goal: str = ""
    model: str | None = None
    route: tuple[str, ...] = ()
    image: str = ""
    task_file: str | None = None
    backend: str = "docker"
    enforced: bool = True


class SandboxReady(Event, name="sandbox_ready"):
    image_id: str
    image_recipe: str | None = None  # for our own images, a tag made from their sources
    kept: str | None = None


class Outcome(Event):
    """How one command ended."""

    exit_code: int
    output: str = ""  # head and tail, within max_output_chars
    duration: float = 0.0
    timed_out: bool = False
    line: int | None = None  # the line that failed, from 1
    line_text: str = ""
    limit: Limit | None = None  # what ran out while a failed command ran

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out


class Setup(Outcome, name="setup"):
    command: str
    reused: bool = False


class Prompt(Event, name="prompt"):
    text: str
    hash: str


class Plan(Event, name="plan"):
    entries: tuple[PlanEntry, ...]


class AgentTurn(Event, name="agent_turn"):
    turn: int
    model: str | None = None  # as the API reported it
    stop_reason: str = ""
    text: str = ""
    tokens: Tokens = Tokens()
    cost_usd: float | None = None  # None where the model has no price


class ToolCall(Event, name="tool_call"):
    tool: str
    command: str | None = None
    url: str | None = None
    origin: Origin | None = None


class ToolResult(Outcome, name="tool_result"):
    """Follows each `bash` call."""

    server: bool = False  # it opened a port and was left running


class ToolRejected(Event, name="tool_rejected"):
    tool: str
    detail: str


class AgentFinal(Event, name="agent_final"):
    stop_reason: Stop
    text: str = ""  # the model's own claim: logged, never scored
    detail: str = ""


class ApiRetry(Event, name="api_retry"):
    attempt: int
    error: str
    wait: float


class DocsRead(Event, name="docs_read"):
    url: str
    chars: int = 0
    truncated: bool = False
    from_cache: bool = False
    content_hash: str = ""
    resolved_to: str | None = None
    part: int = 1
    blocks: tuple[Block, ...] = ()  # all of the page's, on its first read in an attempt


class DocsReadBlocked(Event, name="docs_read_blocked"):
    url: str
    detail: str = ""
    redirected_to: str | None = None
    on_route: bool = False


class DocsReadError(Event, name="docs_read_error"):
    url: str
    kind: DocsFailure = "unavailable"
    detail: str = ""
    status: int | None = None
    on_route: bool = False


class DocsChanged(Event, name="docs_changed"):
    url: str
    content_hash: str = ""
    previous_hash: str = ""


class AffordanceWithheld(Event, name="affordance_withheld"):
    url: str


class Affordances(Event, name="affordances"):
    found: dict[str, bool]  # address of an llms.txt or a Markdown twin: whether it exists


class Egress(Event):
    """Something that the gateway saw. It belongs to the command that was running."""

    host: str
    port: int = 443


class EgressAllowed(Egress, name="egress_allowed"):
    method: str = ""
    path: str = ""  # without its query
    status: int | None = None  # None for a tunnel that is not decrypted
    cached: bool = False


class EgressBlocked(Egress, name="egress_blocked"):
    reason: Literal[
        "docs_host_requires_read_docs",
        "not_allowlisted",
        "download_only",  # publishing or pushing to a default registry
        "address_refused",  # it resolves to a loopback or link-local address
        "host_mismatch",  # CONNECT host, SNI and Host disagree
    ]
    ignored: bool = False  # under network.ignore
    registry: bool = False  # a registry that the task made a docs host


class EgressError(Egress, name="egress_error"):
    kind: Literal[
        "status",  # 5xx or 429
        "no_answer",  # no address, no connection, a timeout or a cut-off body
        "upstream_certificate",  # the gateway does not trust the host
        "client_certificate",  # the sandbox's client does not trust the gateway
    ] = "no_answer"
    path: str = ""
    status: int | None = None
    detail: str = ""
    ignored: bool = False


class Download(Event, name="download"):
    ecosystem: str  # pypi, npm, deb, crates, ...
    name: str
    version: str
    given: bool = False  # served from the task's `packages`


class CheckStart(Event, name="check_start"):
    pass


class SuccessCheck(Outcome, name="success_check"):
    pass


class Fault(Event, name="fault"):
    """The task, the machine or this tool failed."""

    detail: str


class Note(Event, name="note"):
    text: str


class RunEnd(Event, name="run_end"):
    classification: str = ""
    reason: str = ""


class Trace:
    """Collects one attempt's events from any thread, and writes each as it happens."""

    def __init__(self, path: Path, listener: Emit | None = None) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.events: list[Event] = []
        self._file = path.open("wb", buffering=0)
        self._listener = listener
        self._lock = threading.Lock()

    def emit(self, event: Event) -> None:
        line = json.dumps({"ts": event.ts, "type": event.type} | vars(event), default=vars)
        with self._lock:
            if self._file.closed:
                return
            self.events.append(event)
            self._file.write(line.encode() + b"\n")
        if self._listener:
            self._listener(event)

    def close(self) -> None:
        with self._lock:
            self._file.close()
