"""The part of the sandbox interface that runs a coding agent. Import it from `sandbox.base`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from io import RawIOBase

    from quickstarted.events import ToolResult


@dataclass(frozen=True)
class AgentPackage:
    """An npm package with a program. Sandboxes get it read-only, in `AgentHost.package_folder`."""

    name: str
    version: str
    npm: Mapping[str, str]  # NAME@VERSION for each architecture, "amd64" and "arm64"


@dataclass(frozen=True, kw_only=True)
class Launch:
    """How to start an agent."""

    command: Sequence[str]
    stdin: str
    variables: Mapping[str, str]  # for the agent alone: its commands get the sandbox's values
    files: Mapping[str, str]  # name in `AgentHost.home`: text


class AgentCommand(Protocol):
    """A command that the agent's own shell is about to run. It waits until `run` is called."""

    number: int  # as `AgentHost.wrap` returned it

    def prepare(self) -> str:
        """Return the command as a script that follows from the commands before it."""

    def run(self, seconds: float, max_chars: int, is_awaited: Callable[[], bool]) -> ToolResult:
        """Let it run, and wait for its end. The agent gets its output cut to `max_chars`.

        Once `is_awaited()` says that the agent has gone on to other work, a command that only
        waits or serves is left running.
        """

    def stays(self) -> bool:
        """Whether one that was left running still is. Waits, within its time, while it works."""

    def late_failure(self) -> ToolResult | None:
        """Report, once, that it was left running and has since failed or overrun."""


class Listener(Protocol):
    """A port on a sandbox's loopback whose connections reach this process."""

    port: int

    def connections(self) -> Iterator[RawIOBase]:
        """Yield each new connection until the attempt ends."""


class AgentHost(Protocol):
    """Runs a coding agent in the sandbox, and sees the commands that the agent runs itself."""

    url: str  # at which the sandbox reaches `requests`
    home: str  # a fresh folder for the agent's settings
    package_folder: str
    hook: str  # a command that posts its stdin to `url`/hook, and prints the answer

    def requests(self) -> Iterator[RawIOBase]:
        """Yield each connection to `url`. It stays open unless it is closed, to hold its client."""

    def start(self, launch: Launch) -> Iterator[str]:
        """Start the agent, and yield the lines of its stdout until it exits."""

    def exit_report(self) -> tuple[int, str]:
        """The status of an agent that has exited, and the end of its stderr."""

    def wrap(self, command: str) -> tuple[int, str]:
        """A number, and what the agent must run in place of `command` to appear in `commands`."""

    def number_in(self, text: str) -> int | None:
        """The number of the wrapped command that `text` quotes, if it does."""

    def commands(self) -> Iterator[AgentCommand]:
        """Yield each wrapped command as the agent's shell reaches it."""

    def script_for(self, path: str) -> str:
        """A script that makes the file what it is now, or removes it if it is gone."""
