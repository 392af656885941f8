"""The reader that needs no model: it runs a list of commands, or the pages' own blocks."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from quickstarted.events import AgentFinal, Note, Stop, ToolResult
from quickstarted.readers.toolbox import Toolbox
from quickstarted.sandbox.terminal import Server
from quickstarted.shell import simple_commands

if TYPE_CHECKING:
    from quickstarted.docs.plan import PlanStep

_STOPS_A_SERVER = re.compile(r"kill|\b(?:stop|down|shutdown|restart)\b")


def _stop(tools: Toolbox, result: ToolResult) -> AgentFinal:
    if not result.timed_out:
        return AgentFinal(stop_reason=Stop.COMMAND_FAILED)
    spent = tools.remaining() == 0
    return AgentFinal(stop_reason=Stop.MAX_SECONDS if spent else Stop.MAX_COMMAND_SECONDS)


def replay_list(tools: Toolbox, commands: list[str]) -> AgentFinal:
    for command in commands:
        if not (result := tools.fresh_shell(command)).ok:
            return _stop(tools, result)
    return AgentFinal(stop_reason=Stop.COMPLETED)


def replay_pages(tools: Toolbox, steps: tuple[PlanStep, ...]) -> AgentFinal:
    serving: dict[Server, PlanStep] = {}
    for step in steps:
        result = tools.page_step(step)
        # Pages start the same server twice, and count on a Ctrl-C between the two.
        again = any(_programs(step) & _programs(earlier) for earlier in serving.values())
        if again and not result.ok and not result.timed_out:
            tools.terminal.stop_servers()
            serving.clear()
            tools.emit(Note(text=f"Stopped the running server, to try `{step.command}` again."))
            result = tools.page_step(step)
        if result.server:
            serving[tools.terminal.servers[-1]] = step
        if result.ok and not _STOPS_A_SERVER.search(step.command):
            result = _late_failure(tools, serving) or result
        elif result.ok:
            serving.clear()
        if not result.ok:
            return _stop(tools, result)
    return AgentFinal(stop_reason=Stop.COMPLETED)


def _programs(step: PlanStep) -> set[str]:
    calls = (words for _, words in simple_commands(step.command))
    return {next((word for word in words if "=" not in word), "") for words in calls} - {"cd", ""}


def _late_failure(tools: Toolbox, serving: dict[Server, PlanStep]) -> ToolResult | None:
    """A command that was left running as a server, and has since failed."""
    for server, step in serving.items():
        if server.job.failed:
            return tools.page_step(step, ran=server.job)
    return None
