"""What every reader is, and the two tools that it gets."""

from __future__ import annotations

from typing import Protocol

from quickstarted.docs.service import DocsSession
from quickstarted.events import AgentFinal, Emit, Mode, ToolResult
from quickstarted.task.model import Task


class Tools(Protocol):
    """Both tools log their own calls and results."""

    task: Task
    emit: Emit
    docs: DocsSession

    def remaining(self) -> float:
        """Seconds left of `max_seconds`; 0 once the run is interrupted."""

    def bash(self, command: str) -> ToolResult:
        """Run in the reader's terminal, within `max_command_seconds` and `remaining()`."""

    def read_docs(self, url: str, part: int = 1) -> str:
        """Return a part of a page, or a sentence that says why not."""


class Reader(Protocol):
    """One reader serves all attempts of a suite, from several threads."""

    name: str
    model: str | None

    def mode(self, task: Task) -> Mode: ...

    def read(self, tools: Tools) -> AgentFinal:
        """Follow the docs, and say why it stopped. The caller logs the answer."""
