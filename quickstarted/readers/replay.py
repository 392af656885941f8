"""The readers that need no model: one runs a list of commands, the other the pages' own blocks."""

from __future__ import annotations

from functools import partial

from quickstarted.errors import HarnessError
from quickstarted.events import AgentFinal, Mode, Stop, ToolCall, ToolResult
from quickstarted.readers.reader import Tools
from quickstarted.shell.syntax import bash_only
from quickstarted.task.model import Task

REPLAY = "replay"

_JOB_SECONDS = 30


def stopped_by(tools: Tools, command: str, result: ToolResult) -> AgentFinal:
    """How a replay ends after this command failed."""
    if result.timed_out:
        spent = tools.remaining() == 0
        return AgentFinal(stop_reason=Stop.MAX_SECONDS if spent else Stop.MAX_COMMAND_SECONDS)
    if not tools.sandbox.info.has_bash and (piece := bash_only(command)):
        raise HarnessError(f"A step needs bash for `{piece}`, and the image has none.")
    return AgentFinal(stop_reason=Stop.COMMAND_FAILED)


def report_late_failure(tools: Tools, wait_seconds: float = 0) -> bool:
    """Log the failure of a list's step that had left something running, if there is one."""
    if late := tools.sandbox.terminal().late_failure(wait_seconds=wait_seconds):
        tools.emit(ToolCall(tool="bash", command=late[0].text))
        tools.emit(late[1])
    return late is not None


class ListReplay:
    """Runs each command of the task's list in a fresh shell, without waiting for the docs."""

    name = REPLAY
    model: str | None = None

    def mode(self, task: Task) -> Mode:
        return Mode.LIST

    def read(self, tools: Tools) -> AgentFinal:
        final = self._run(tools)
        for page in tools.route.pages():  # so that each command can be looked up in them
            tools.docs.record(page)
        return final

    def _run(self, tools: Tools) -> AgentFinal:
        def run(command: str, seconds: float) -> ToolResult:
            return tools.sandbox.run(command, seconds=seconds)

        assert isinstance(tools.task.replay, list)
        for command in tools.task.replay:
            result = tools.logged(ToolCall(tool="bash", command=command), partial(run, command))
            if not result.ok:
                return stopped_by(tools, command, result)
            if report_late_failure(tools):
                return AgentFinal(stop_reason=Stop.COMMAND_FAILED)
        failed = report_late_failure(tools, min(_JOB_SECONDS, tools.remaining()))
        return AgentFinal(stop_reason=Stop.COMMAND_FAILED if failed else Stop.COMPLETED)
