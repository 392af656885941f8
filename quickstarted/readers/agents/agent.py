"""What a coding agent's module provides, and what it can say about the agent's steps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from quickstarted.readers.agents.formats import Format
from quickstarted.readers.calls import Json
from quickstarted.sandbox.base import AgentHost, Launch

DUMMY_KEY = "qs-dummy-key"
FOREVER_SECONDS = 1_000_000  # for the agent's own timeouts: the task's budgets apply instead


@dataclass(frozen=True)
class Started:
    """The agent has its prompt, and its hooks work."""


@dataclass(frozen=True)
class WillRun:
    command: str


@dataclass(frozen=True)
class Ran:
    """The agent has started this command, which may still be running."""

    command: str


@dataclass(frozen=True)
class Wrote:
    tool: str
    paths: Sequence[str]  # absolute; a file may also have been removed


@dataclass(frozen=True)
class Finished:
    """The agent would stop now, unless work in the background wakes it."""

    waiting_for: Sequence[str] = ()  # commands; "" for other work, such as a subagent's


Step = Started | WillRun | Ran | Wrote | Finished


class Agent(Protocol):
    """A method that does not understand its input raises LookupError, TypeError or ValueError."""

    format: Format  # of its model calls
    version: str  # the one that is tested
    model: str  # the default

    def npm(self, version: str) -> Mapping[str, str]:
        """The maker's package, as NAME@VERSION, for "amd64" and "arm64"."""

    def launch(self, host: AgentHost, model: str, prompt: str) -> Launch:
        """Point it at `host.url` for model calls, `host.url`/mcp for docs, and `host.hook`."""

    def step(self, hook: Json) -> Step | None:
        """What a call of the hook means, if it matters."""

    def run_instead(self, hook: Json, command: str) -> Json:
        """The hook's answer to `WillRun`, which makes the agent run this command."""

    def error_in(self, event: Json) -> str | None:
        """The error that a JSON line of its stdout reports, if any."""
