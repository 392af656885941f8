"""The reader that does what the pages say, block by block."""

from __future__ import annotations

import re
from dataclasses import replace

from quickstarted.events import AgentFinal, Mode, Note, Plan, Stop, ToolCall, ToolResult
from quickstarted.plan import PlanError, PlanStep, make_plan
from quickstarted.readers.reader import Tools
from quickstarted.readers.replay import REPLAY, stopped_by
from quickstarted.sandbox.base import PageCommand
from quickstarted.shell.syntax import simple_commands
from quickstarted.task.model import Task
from quickstarted.task.replay import PageReplay

_STOPS_A_SERVER = re.compile(r"kill|\b(?:stop|down|shutdown|restart)\b")


class PageReplayer:
    name = REPLAY
    model: str | None = None

    def mode(self, task: Task) -> Mode:
        return Mode.PAGE

    def read(self, tools: Tools) -> AgentFinal:
        assert isinstance(tools.task.replay, PageReplay)
        pages = tools.route.pages()
        for page in pages:
            tools.docs.record(page)
        try:
            plan = make_plan(pages, tools.task.replay)
        except PlanError as error:
            tools.emit(Plan(entries=error.entries))
            raise
        tools.emit(Plan(entries=plan.entries))
        return _replay(tools, plan.steps)


def _replay(tools: Tools, steps: tuple[PlanStep, ...]) -> AgentFinal:
    terminal = tools.sandbox.terminal()
    serving: dict[PageCommand, PlanStep] = {}
    for step in steps:
        command = PageCommand(text=step.command)
        result = _run(tools, step, command)
        # Pages start the same server twice, and count on a Ctrl-C between the two.
        again = any(_programs(step) & _programs(earlier) for earlier in serving.values())
        if again and not result.ok and not result.timed_out:
            terminal.stop_servers()
            serving.clear()
            tools.emit(Note(text=f"Stopped the running server, to try `{step.command}` again."))
            result = _run(tools, step, command)
        if result.server:
            serving[command] = step
        if result.ok and _STOPS_A_SERVER.search(step.command):
            serving.clear()
        elif result.ok and (late := terminal.late_failure()) and late[0] in serving:
            step = serving[late[0]]
            result = _run(tools, step, *late)
        if not result.ok:
            return stopped_by(tools, step.command, result)
    return AgentFinal(stop_reason=Stop.COMPLETED)


def _run(
    tools: Tools, step: PlanStep, command: PageCommand, ended: ToolResult | None = None
) -> ToolResult:
    typed = step.typed.removeprefix("$ ") or step.command

    def run(seconds: float) -> ToolResult:
        result = ended or tools.sandbox.terminal().replay(command, seconds=seconds)
        return replace(result, line=1, line_text=typed) if result.line else result

    return tools.logged(ToolCall(tool="bash", command=typed, origin=step.origin), run)


def _programs(step: PlanStep) -> set[str]:
    calls = (words for _, words in simple_commands(step.command))
    return {next((word for word in words if "=" not in word), "") for words in calls} - {"cd", ""}
