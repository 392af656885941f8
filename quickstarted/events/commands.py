"""Events of the commands that run in a sandbox."""

from __future__ import annotations

from typing import Literal

from quickstarted.events.base import Event
from quickstarted.events.replay import Origin

Limit = Literal["memory", "processes", "output", "disk"]


class Outcome(Event):
    """How one command ended."""

    exit_code: int
    output: str = ""  # head and tail, within max_output_chars
    duration: float = 0.0
    timed_out: bool = False
    line: int | None = None  # the line that failed, from 1
    line_text: str = ""
    limit: Limit | None = None  # what ran out while a failed command ran
    not_found: tuple[str, ...] = ()  # programs that the shell could not find

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out


class Setup(Outcome, name="setup"):
    command: str
    reused: bool = False


class ToolCall(Event, name="tool_call"):
    tool: str
    command: str | None = None
    url: str | None = None
    origin: Origin | None = None
    via: str | None = None  # a coding agent's tool that wrote a file, as `command` would


class ToolResult(Outcome, name="tool_result"):
    """Follows each `bash` call."""

    server: bool = False  # it was left running
    question: str | None = None  # what it asked, if it was stopped for want of an answer
    answered: tuple[tuple[str, str], ...] = ()  # each question that was answered, and the answer
    late: bool = False  # the failure of an earlier step, which had been left running
    port_in_use: int | None = None  # it failed for a port that an earlier step's server holds


class CheckStart(Event, name="check_start"):
    pass


class SuccessCheck(Outcome, name="success_check"):
    missing_tools: tuple[str, ...] = ()  # general tools, such as jq, that it needed and lacked
