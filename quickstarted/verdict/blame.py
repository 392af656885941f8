"""Which block is at fault, and where a model had to find its own way."""

from __future__ import annotations

from functools import cached_property

from quickstarted.results import Blame, Friction
from quickstarted.shell.effects import LOOKING_PROGRAMS, only_looks
from quickstarted.verdict.excuses import excuse
from quickstarted.verdict.provenance import Pages, Place, calls
from quickstarted.verdict.timeline import Command, Timeline

_WAY_ROUND = 5
_ONLY_LOOK = LOOKING_PROGRAMS - {"curl"}  # a request is often the very step that a page asks for
_TIMED_OUT = 124  # by us, or by a `timeout` round a server


def blame_of(place: Place) -> Blame:
    block = place.block
    return Blame(
        url=f"{place.url.partition('#')[0]}#{block.anchor}" if block.anchor else place.url,
        heading=block.heading or None,
        block=block.text,
        file=block.file,
        line=block.line and block.line + place.line - 1,
        block_line=place.line,
        before=block.before,
        after=block.after,
    )


class Trail:
    """A reader's commands, set against the pages."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.pages = Pages(timeline.reads, in_order=not timeline.is_replay)

    def place(self, command: Command) -> Place | None:
        """Where the part of a command that failed stands."""
        return self.pages.source(command, command.failing_text).place

    def _repeats(self, later: Command, command: Command) -> bool:
        if not later.outcome.ok:
            return False
        wanted = [c for c in calls(command.failing_text) if c.program not in _ONLY_LOOK]

        def does_it(text: str) -> bool:
            return bool(wanted) and any(call.does_what(wanted[-1]) for call in calls(text))

        if later.stumbled:  # which may be elsewhere, as in `pkill acme; acme run`
            return does_it(later.text) and not does_it(later.failing_text)
        return later.text == command.text or does_it(later.text)

    def made_good_by(self, command: Command) -> Command | None:
        """The later command that did the same thing and succeeded."""
        later = [] if self.timeline.is_replay else self.timeline.steps[command.number :]
        return next((step for step in later if self._repeats(step, command)), None)

    @cached_property
    def unresolved(self) -> list[Command]:
        """The commands that went wrong and were not made good, in order."""
        steps = self.timeline.steps
        return [step for step in steps if step.stumbled and not self.made_good_by(step)]

    def friction(self) -> list[Friction]:
        """For a model's pass: documented commands that failed, each with the workaround, if any."""
        found: dict[tuple[str, int], Friction] = {}
        for command in self.timeline.steps:
            place = self.place(command) if command.stumbled else None
            if not place or command.outcome.exit_code == _TIMED_OUT or excuse(command):
                continue
            way_round = self._way_round(command)
            if way_round or not (command.outcome.ok or self.made_good_by(command)):
                found.setdefault(
                    (place.url, place.index),
                    Friction(
                        blame=blame_of(place),
                        command=command.failing_text,
                        output=command.outcome.output,
                        way_round=way_round[:_WAY_ROUND],
                    ),
                )
        return list(found.values())

    def _way_round(self, command: Command) -> list[str]:
        """What the model did that no page told it to, up to the point where it got on."""
        retry = self.made_good_by(command)
        way = []
        for step in self.timeline.steps[command.number : retry.number if retry else None]:
            if not step.outcome.ok or only_looks(step.text):
                continue
            if self.pages.source(step).provenance != "documented":
                way.append(step.text)
            elif way and not retry:
                break
        return way
