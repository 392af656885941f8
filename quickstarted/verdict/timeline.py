"""A trace, read as commands, each with its outcome and the traffic that it caused."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar

from quickstarted import events as ev

EventT = TypeVar("EventT", bound=ev.Event)


@dataclass(frozen=True, eq=False)
class Command:
    phase: Literal["setup", "step", "check"]
    number: int  # within its phase, from 1
    text: str
    outcome: ev.Outcome
    traffic: tuple[ev.Egress, ...] = ()
    origin: ev.Origin | None = None
    pages_read: int = 0  # how many reads came before it

    @property
    def stumbled(self) -> bool:
        """It failed, or a line or a pipeline in it did and a later command hid that."""
        return not self.outcome.ok or self.outcome.line is not None

    @property
    def failing_text(self) -> str:
        return self.outcome.line_text or self.text

    @property
    def name(self) -> str:
        """How a sentence refers to it, such as "Step 2, line 1 (`make`)"."""
        label = {"setup": f"Setup step {self.number}", "step": f"Step {self.number}"}
        name = label.get(self.phase, "The check")
        if self.outcome.line and (self.phase == "check" or "\n" in self.text.strip()):
            name += f", line {self.outcome.line}"
        first, more, _ = self.failing_text.strip().partition("\n")
        shown = f"{first[:100]} ..." if more or len(first) > 100 else first
        return f"{name} (`{shown}`)" if shown else name


class Timeline:
    def __init__(self, events: Iterable[ev.Event]) -> None:
        self.events = list(events)
        self.start = self.last(ev.RunStart) or ev.RunStart(task="", agent="")
        self.final = self.last(ev.AgentFinal)
        commands = _commands(self.events)
        self.setup = [command for command in commands if command.phase == "setup"]
        self.steps = [command for command in commands if command.phase == "step"]
        self.check = next((command for command in commands if command.phase == "check"), None)

    def all(self, kind: type[EventT]) -> list[EventT]:
        return [event for event in self.events if isinstance(event, kind)]

    def last(self, kind: type[EventT]) -> EventT | None:
        return next(reversed(self.all(kind)), None)

    @property
    def is_replay(self) -> bool:
        return self.start.mode.is_replay

    @cached_property
    def reads(self) -> list[ev.DocsRead]:
        return self.all(ev.DocsRead)

    @cached_property
    def docs_failures(self) -> list[ev.DocsReadError | ev.DocsReadBlocked]:
        """Of pages that could not be read at any time."""
        read = {page.url for page in self.reads}
        failures = (e for e in self.events if isinstance(e, ev.DocsReadError | ev.DocsReadBlocked))
        return [failure for failure in failures if failure.url not in read]


def _commands(events: Sequence[ev.Event]) -> list[Command]:
    commands: list[Command] = []
    counts = {"setup": 0, "step": 0, "check": 0}
    traffic: list[ev.Egress] = []
    call = ev.ToolCall(tool="bash")
    reads = 0

    def add(phase: Literal["setup", "step", "check"], text: str, outcome: ev.Outcome) -> None:
        counts[phase] += 1
        origin = call.origin if phase == "step" else None
        commands.append(Command(phase, counts[phase], text, outcome, tuple(traffic), origin, reads))
        traffic.clear()

    for event in events:
        match event:
            case ev.Egress():
                traffic.append(event)
            case ev.DocsRead():
                reads += 1
            case ev.ToolCall(tool="bash"):
                call = event
                traffic.clear()
            case ev.CheckStart():
                traffic.clear()
            case ev.Setup():
                add("setup", event.command, event)
            case ev.ToolResult(late=True):
                _fail_late(commands, call, event, events)
            case ev.ToolResult():
                add("step", call.command or "", event)
            case ev.SuccessCheck():
                add("check", "", event)
    return commands


def _fail_late(
    commands: list[Command], call: ev.ToolCall, result: ev.ToolResult, events: Sequence[ev.Event]
) -> None:
    """Give a step that was left running its true outcome, and all traffic since it began."""
    for index, step in reversed(list(enumerate(commands))):
        if step.phase == "step" and (step.text, step.origin) == (call.command, call.origin):
            since = (e for e in events if step.outcome.ts < e.ts <= result.ts)
            later = [event for event in since if isinstance(event, ev.Egress)]
            commands[index] = replace(step, outcome=result, traffic=(*step.traffic, *later))
            return
