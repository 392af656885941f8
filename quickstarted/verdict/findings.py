"""Page replay's verdict and coverage, from its findings and what the network did meanwhile."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from quickstarted import events as ev
from quickstarted.results import Blame, Classification, Coverage, Friction
from quickstarted.verdict.blame import Trail, blame_of
from quickstarted.verdict.excuses import Verdict, excuse
from quickstarted.verdict.timeline import Command

_TASK_KEYS = ("tools:", "setup:", "success:", "files:")
_MOST_NOTES = 10


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


class Findings:
    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        self._timeline = trail.timeline
        self.all = trail.timeline.all(ev.Finding)

    def command(self, finding: ev.Finding) -> Command | None:
        return self._timeline.steps[finding.step - 1] if finding.step else None

    def blame(self, finding: ev.Finding) -> Blame:
        return blame_of(self._trail.pages.place(finding.origin))

    def where(self, finding: ev.Finding) -> str:
        blame = self.blame(finding)
        if blame.line:
            return f"{blame.file}:{blame.line}"
        return f"{blame.url}" + (f' ("{blame.heading}")' if blame.heading else "")

    def _excuse(self, finding: ev.Finding) -> Verdict | None:
        command = self.command(finding)
        return excuse(command) if command else None

    @cached_property
    def gaps(self) -> list[ev.Finding]:
        """The proven ones, in the order of their steps."""
        broken = (each for each in self.all if each.kind == "broken" and not self._excuse(each))
        return sorted(broken, key=lambda each: each.step or 0)

    @cached_property
    def obstacle(self) -> ev.Finding | None:
        """What kept the main path from being tested."""
        failures = (each for each in self.all if each.kind in ("broken", "unproven"))
        needed = (x for x in failures if x.main_path or (x.step and not self._has_a_result))
        return next((each for each in needed if each not in self.gaps), None)

    @cached_property
    def _has_a_result(self) -> bool:
        return any(each.is_result for each in self.all)

    @property
    def doubt_of_the_check(self) -> ev.Finding | None:
        """Something left out that a check which fails may have needed."""
        return next((x for x in self.all if x.kind == "unproven" and not x.step), None)

    def reason(self, finding: ev.Finding) -> str:
        command = self.command(finding)
        assert command
        if not finding.reason:
            return f"{command.name} exited {command.outcome.exit_code}."
        return f"{command.name}: {finding.reason}{'.' * (finding.reason[-1] not in '.?!')}"

    def verdict(self) -> Verdict | None:
        if self.gaps:
            first = self.gaps[0]
            advice = f"Fix {self.where(first)}."
            return Verdict(Classification.DOCS_GAP, self.reason(first), advice, self.command(first))
        if not (finding := self.obstacle):
            return None
        if verdict := self._excuse(finding):
            return verdict
        command = self.command(finding)
        reason = (
            f"{command.name} could not be tested: {finding.reason}" if command else finding.reason
        )
        return Verdict(Classification.HARNESS_ERROR, f"{reason}.", self.advice(finding), command)

    def advice(self, finding: ev.Finding) -> str:
        """The lines to paste: into the page if there is no task file, and else into the task."""
        start, fixes = self._timeline.start, finding.corrections
        if not fixes:
            general = "Add a whole example to the page, or write a task with an explicit check."
            return "\n    ".join([general, *self._way_round(finding)])
        first = fixes[0]
        if start.page_only and all(each.comment for each in fixes):
            place = f"{first.file}:{first.line}" if first.line else first.file
            lines = [f"Put this above the code block at {place}:", *(x.comment for x in fixes)]
        else:
            under = "" if first.yaml.startswith(_TASK_KEYS) else " under `replay`"
            task = (
                f"Write a task with `qs init {start.task_file}`, and add"
                if start.page_only
                else "Add"
            )
            where = under if start.page_only else f"{under} in the task"
            lines = [f"{task} this{where}:", *(each.yaml for each in fixes)]
        return "\n    ".join([*lines, *self._way_round(finding)])

    def _way_round(self, finding: ev.Finding) -> list[str]:
        """Where a later example worked, leaving the step out lets that one decide."""
        skip = finding.leave_out
        if not (skip and skip.comment and self._has_a_result and self._timeline.start.page_only):
            return []
        lead = f"Or leave it out, with this above the block at {skip.file}:{skip.line}:"
        return [] if skip in finding.corrections else [lead, skip.comment]

    def friction(self) -> Iterator[Friction]:
        for finding in (each for each in self.all if each.kind == "friction"):
            command = self.command(finding)
            yield Friction(
                blame=self.blame(finding),
                command=command.text if command and len(command.text) < 200 else "",
                output="",
                way_round=[],
                reason=finding.reason[:1].upper() + finding.reason[1:] + ".",
            )

    def notes(self) -> Iterator[str]:
        """A line for each step that ran and showed nothing."""
        untested = [
            each
            for each in self.all
            if each.step and each.kind not in ("worked", "friction")
            if each not in self.gaps and (not self.obstacle or each.step != self.obstacle.step)
        ]
        for finding in untested[:_MOST_NOTES]:
            yield f"Not tested: {self.where(finding)}: {self._why_untested(finding)}."
        if untested[_MOST_NOTES:]:
            yield f"{len(untested) - _MOST_NOTES} more steps were not tested: see the report."

    def _why_untested(self, finding: ev.Finding) -> str:
        verdict = self._excuse(finding)
        return verdict.reason.rstrip(".") if verdict else finding.reason

    @cached_property
    def entries(self) -> list[ev.PlanEntry]:
        """The plan, with what came of each block."""
        status: dict[tuple[str, int], tuple[int, ev.BlockStatus, str]] = {}
        gaps = set(map(id, self.gaps))
        for finding in (each for each in self.all if each.step and each.kind != "friction"):
            command = self.command(finding)
            outcome: tuple[int, ev.BlockStatus, str] = (1, "passed", "")
            if id(finding) in gaps:
                outcome = (3, "failed", "")
            elif finding.kind != "worked":
                outcome = (2, "not_tested", self._why_untested(finding))
            blamed = [finding.origin] if id(finding) in gaps else []
            for origin in [command.origin if command else None, *blamed]:
                if origin and not origin.passage:
                    key = origin.url, origin.block
                    status[key] = max(status.get(key, outcome), outcome)
        plan = self._timeline.last(ev.Plan)
        return [
            _with_status(x, *status.get((x.url, x.block), (0, "", ""))[1:])
            for x in (plan.entries if plan else ())
        ]

    def coverage(self) -> Coverage:
        blocks = [each for each in self.entries if not each.is_output]
        untested = [each for each in blocks if each.status == "not_tested"]
        ran, compared = len(blocks) - len(untested), sum(each.compared for each in self.all)
        fragments = sum(each.reason.startswith("a fragment") for each in untested) + len(
            {
                (x.origin.url, x.origin.block)
                for x in self.all
                if x.kind == "fragment" and not x.origin.passage
            }
        )
        sentence = (
            f"Ran {ran} of {_count(len(blocks), 'block')}, compared {_count(compared, 'output')}"
        )
        others = len(untested) - fragments
        left = [_count(fragments, "fragment")] * bool(fragments)
        left += [_count(others, "other block" if fragments else "block")] * (others > 0)
        sentence += f"; {' and '.join(left)} not tested." if left else "."
        return Coverage(
            blocks=len(blocks),
            ran=ran,
            compared=compared,
            not_tested=len(untested),
            sentence=sentence,
        )


def _with_status(entry: ev.PlanEntry, status: ev.BlockStatus, why: str) -> ev.PlanEntry:
    if status == "passed" and entry.assumed:
        status = "assumed"
    if not status and not entry.is_output:
        status, why = "not_tested", "" if entry.action == "skip" else "an earlier step failed"
    return replace(entry, status=status, reason=f"{entry.reason}; {why}" if why else entry.reason)
