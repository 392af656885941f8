"""What every reader is, and the tools that it gets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from quickstarted.docs.route import Route
from quickstarted.docs.service import DocsSession
from quickstarted.events import AgentFinal, Emit, Mode, ToolCall, ToolResult
from quickstarted.sandbox.base import Sandbox
from quickstarted.task.model import Task


class Tools(Protocol):
    """A model gets `bash` and `read_docs`, which log their own calls and results."""

    task: Task
    emit: Emit
    docs: DocsSession
    route: Route
    sandbox: Sandbox
    after_check: list[Callable[[], None]]  # a reader may add to these, which run after the check

    def remaining(self) -> float:
        """Seconds left of `max_seconds`; 0 once the run is interrupted."""

    def bash(self, command: str) -> ToolResult:
        """Run in the reader's terminal, within `max_command_seconds` and `remaining()`."""

    def read_docs(self, url: str, part: int = 1) -> str:
        """Return a part of a page, or a sentence that says why not."""

    def logged(self, call: ToolCall, run: Callable[[float], ToolResult]) -> ToolResult:
        """Log a command that the reader runs itself. `run` gets the seconds that it may take."""


class Reader(Protocol):
    """One reader serves all attempts of a suite, from several threads."""

    name: str
    model: str | None

    def mode(self, task: Task) -> Mode: ...

    def read(self, tools: Tools) -> AgentFinal:
        """Follow the docs, and say why it stopped. The caller logs the answer."""
