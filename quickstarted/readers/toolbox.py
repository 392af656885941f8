"""A reader's tools. Every call is logged here, whoever makes it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from quickstarted.docs.route import Route
from quickstarted.docs.service import DocsSession
from quickstarted.events import Emit, ToolCall, ToolResult
from quickstarted.sandbox.base import Sandbox
from quickstarted.task.model import Task


class Toolbox:
    def __init__(
        self,
        task: Task,
        sandbox: Sandbox,
        docs: DocsSession,
        route: Route,
        emit: Emit,
        stopping: threading.Event,
    ) -> None:
        self.task = task
        self.sandbox = sandbox
        self.docs = docs
        self.route = route
        self.emit = emit
        self.after_check: list[Callable[[], None]] = []
        self._stopping = stopping
        self._deadline = time.monotonic() + task.budgets.max_seconds

    def remaining(self) -> float:
        return 0 if self._stopping.is_set() else max(0, self._deadline - time.monotonic())

    def read_docs(self, url: str, part: int = 1) -> str:
        self.emit(ToolCall(tool="read_docs", url=url))
        return self.docs.read(url, part, self.remaining())

    def bash(self, command: str) -> ToolResult:
        terminal = self.sandbox.terminal()
        call = ToolCall(tool="bash", command=command)
        return self.logged(call, lambda seconds: terminal.run(command, seconds=seconds))

    def logged(self, call: ToolCall, run: Callable[[float], ToolResult]) -> ToolResult:
        self.emit(call)
        result = run(min(self.task.budgets.max_command_seconds, self.remaining()))
        self.emit(result)
        return result
