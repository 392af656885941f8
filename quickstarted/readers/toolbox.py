"""A reader's two tools. Every call is logged here, whoever makes it."""

from __future__ import annotations

import threading
import time
from typing import TYPE_CHECKING

from quickstarted.docs.service import DocsSession
from quickstarted.events import Emit, Origin, ToolCall, ToolResult
from quickstarted.sandbox.container import Sandbox
from quickstarted.sandbox.job import Job
from quickstarted.sandbox.shells import READER
from quickstarted.sandbox.terminal import Terminal

if TYPE_CHECKING:
    from quickstarted.docs.plan import PlanStep


class Toolbox:
    def __init__(
        self, sandbox: Sandbox, docs: DocsSession, emit: Emit, stopping: threading.Event
    ) -> None:
        self.task = sandbox.task
        self.docs = docs
        self.emit = emit
        self.terminal = Terminal(sandbox.shells)
        self._sandbox = sandbox
        self._stopping = stopping
        self._deadline = time.monotonic() + self.task.budgets.max_seconds

    def remaining(self) -> float:
        return 0 if self._stopping.is_set() else max(0, self._deadline - time.monotonic())

    def read_docs(self, url: str, part: int = 1) -> str:
        self.emit(ToolCall(tool="read_docs", url=url))
        return self.docs.read(url, part, self.remaining())

    def bash(self, command: str) -> ToolResult:
        """Run a model's command in the terminal."""
        seconds = self._begin(command, None)
        return self._end(self.terminal.run(command, seconds, replayed=False))

    def page_step(self, step: PlanStep, ran: Job | None = None) -> ToolResult:
        """Run a step in the terminal or, given the job in which it `ran`, log how that ended."""
        typed = step.typed.removeprefix("$ ") or step.command
        seconds = self._begin(typed, step.origin)
        job = ran or self.terminal.run(step.command, seconds, replayed=True)
        job.show_as(typed)
        return self._end(job)

    def fresh_shell(self, command: str) -> ToolResult:
        """Run in a shell of its own, up to the first line that fails."""
        seconds = self._begin(command, None)
        return self._end(self._sandbox.shells.run(command, READER, seconds))

    def _begin(self, command: str, origin: Origin | None) -> float:
        self._sandbox.expect(command)
        self._sandbox.channel.sync()
        self.emit(ToolCall(tool="bash", command=command, origin=origin))
        return min(self.task.budgets.max_command_seconds, self.remaining())

    def _end(self, job: Job) -> ToolResult:
        """Log how a command ended, after all the traffic that it caused."""
        self._sandbox.channel.sync()
        folder = self._sandbox.shells.supervisor.folder
        result = job.outcome(ToolResult, folder, server=job.status is None)
        self.emit(result)
        return result
