"""What the rest of the program may know about sandboxes.

A back end opens a sandbox for each attempt. Every call that runs something returns only after the
network events that it caused have been emitted, so the order of a trace shows cause and effect.
A command that fails is a result. A sandbox that breaks raises HarnessError.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from quickstarted.sandbox.agent import AgentCommand as AgentCommand
from quickstarted.sandbox.agent import AgentHost as AgentHost
from quickstarted.sandbox.agent import AgentPackage as AgentPackage
from quickstarted.sandbox.agent import Launch as Launch

if TYPE_CHECKING:
    from quickstarted.events import Emit, SuccessCheck, ToolResult
    from quickstarted.proxy.packages import Archive
    from quickstarted.task.model import Task

WORKSPACE = "/workspace"


@dataclass(frozen=True, kw_only=True)
class SandboxSpec:
    """What a sandbox is opened for."""

    task: Task
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)  # granted: name to value
    agent: AgentPackage | None = None  # the coding agent that will run in it
    # These two are hints for speed, and never change a result.
    expects_downloads: bool = False
    more_attempts_follow: bool = False


@dataclass(frozen=True, kw_only=True)
class SandboxInfo:
    image_id: str
    image_recipe: str | None = None  # for our own images, a tag made from their sources
    kept_id: str | None = None  # set if the sandbox is to outlive the attempt
    has_bash: bool = True
    set_up: bool = True  # false if a setup step failed
    packages: Mapping[Path, Archive] = field(default_factory=dict)  # the task's own
    tools: Mapping[str, str] = field(default_factory=dict)  # the task's tools: name to version


@dataclass(frozen=True, kw_only=True, eq=False)
class PageCommand:
    """A command from a docs page, with what the page and the task say about it."""

    text: str
    shown: tuple[str, ...] = ()  # the output that the page shows, with any questions and answers
    answers: Mapping[str, str] = field(default_factory=dict)  # text in a question: what to type
    leave_running: bool = False  # it is known not to end by itself
    may_be_server: bool = True  # false where the page says that it ends, as tests and builds do


class HttpAnswer(NamedTuple):
    status: int | None  # None if nothing answered
    body: bytes
    error: str
    location: str | None = None


class Terminal(Protocol):
    """One shell whose folder, variables and functions carry over from command to command.

    A command that turns out to be a server is left running, and its result says so.
    """

    def run(self, command: str, *, seconds: float) -> ToolResult:
        """Run a model's command. It goes on after a failed line, as a shell does."""

    def replay(self, command: PageCommand, *, seconds: float) -> ToolResult:
        """Run a page's command."""

    def late_failure(self, *, wait_seconds: float = 0) -> tuple[PageCommand, ToolResult] | None:
        """Report, once, a command that left something running which has failed since.

        That goes for scripts of `Sandbox.run` too.
        With `wait_seconds`, first wait that long at most for background jobs to finish.
        """

    def stop_servers(self) -> None:
        """End the servers in the foreground or, without any, the jobs started with `&`.

        That is not a failure. A daemon that has detached itself goes on.
        """

    def store(self, name: str, text: str) -> str:
        """Write a file of our own outside the workspace, and return its path."""


class Sandbox(Protocol):
    info: SandboxInfo

    def run(self, script: str, *, seconds: float) -> ToolResult:
        """Run a reader's script in a fresh shell, up to the first line that fails."""

    def terminal(self) -> Terminal:
        """The reader's terminal. Every call returns the same one."""

    def agent_host(self) -> AgentHost:
        """The means to run the spec's coding agent."""

    def check(self) -> SuccessCheck:
        """Run the task's check, and stop all that it started."""

    def http_get(self, url: str, *, seconds: float) -> HttpAnswer:
        """Make one request from inside the sandbox. A redirect is not followed."""

    def open_ports(self) -> set[int]:
        """The TCP ports on which the sandbox's own processes listen."""

    def ensure_services(self) -> None:
        """Raise HarnessError if a service of the task has stopped or run out of memory."""

    def keep(self, workspace: Path) -> None:
        """Let the sandbox outlive the attempt, and copy its workspace to that folder."""


class Backend(Protocol):
    """Serves all the attempts of one invocation, from several threads."""

    def image_name(self, task: Task) -> str:
        """The image that the task will run in."""

    def open(self, spec: SandboxSpec, emit: Emit) -> AbstractContextManager[Sandbox]:
        """A fresh sandbox with the task's services started, files copied in and setup run."""

    def reopen(self, where: str, spec: SandboxSpec, emit: Emit) -> AbstractContextManager[Sandbox]:
        """The kept sandbox that `where` names or, if that is a folder, a sandbox with a copy."""

    def abort(self) -> None:
        """End all sandboxes now. The calls that are under way raise HarnessError."""
