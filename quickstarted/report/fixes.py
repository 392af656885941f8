"""What to fix first: the places in the docs that failed, and the attempts that did not count."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from quickstarted.report.wording import count
from quickstarted.results import Blame, Classification, Friction, Results, Run


@dataclass
class Fix:
    """One place in the docs, with the evidence from the first attempt that had trouble there."""

    blame: Blame | None
    command: str
    output: str
    reason: str = ""
    advice: str | None = None
    way_round: list[str] = field(default_factory=list)
    worked_around: bool = False  # the command failed, a model got past it, and the check failed
    failed: list[Run] = field(default_factory=list)
    stumbled: list[Run] = field(default_factory=list)  # those that had friction here

    @property
    def runs(self) -> list[Run]:
        return self.failed + self.stumbled

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(run.task for run in self.runs))

    @property
    def title(self) -> str:
        return (self.blame.heading or self.blame.url) if self.blame else self.tasks[0]

    @property
    def tally(self) -> str:
        parts = [f"{count(len(self.failed), 'attempt')} failed"] if self.failed else []
        if self.stumbled:
            verb = "passed with" if all(run.passed for run in self.stumbled) else "had"
            parts.append(f"{count(len(self.stumbled), 'attempt')} {verb} friction")
        more = f" and {len(self.tasks) - 4} more" if self.tasks[4:] else ""
        return f"{', '.join(self.tasks[:4])}{more}: {', '.join(parts)}"

    @property
    def doubt(self) -> str:
        """Why the place is only a guess, if it is."""
        if self.worked_around:
            return (
                "This command from the docs failed. The model worked around it, but still did not "
                "reach the goal, so this is the likeliest cause."
            )
        if self.blame and self.blame.guess:
            return (
                "This page is a guess: it was the last one read, and no command from the docs "
                "explains the failure."
            )
        return ""


def _place(blame: Blame) -> Hashable:
    return blame.url, blame.heading, blame.block, blame.block_line


def _from_friction(friction: Friction) -> Fix:
    return Fix(friction.blame, friction.command, friction.output, friction.reason)


def _gaps(run: Run) -> Iterator[Fix]:
    # Results of other writers have no blame or failure, only the last page and the check.
    blame = run.blame or (Blame(url=run.suspect_page, guess=True) if run.suspect_page else None)
    if blame and blame.guess and run.friction:
        first = run.friction[0]
        guess = first.blame.model_copy(update={"guess": True})
        yield Fix(guess, first.command, first.output, run.reason, None, first.way_round, True)
    else:
        shown = run.failure or run.success_check
        command = run.failure.command if run.failure else ""
        yield Fix(blame, command, shown.output if shown else "", run.reason, run.advice)
    for gap in run.other_gaps:
        command, output = (gap.failure.command, gap.failure.output) if gap.failure else ("", "")
        yield Fix(gap.blame, command, output, gap.reason)


def rank_fixes(results: Results) -> list[Fix]:
    """Most failures first, then most friction. Among equals, guesses come last."""
    fixes: dict[Hashable, Fix] = {}
    for run in results.runs:
        if run.classification is Classification.DOCS_GAP:
            places = {_place(f.blame) if f.blame else (run.task, f.command): f for f in _gaps(run)}
            for place, fix in places.items():
                fixes.setdefault(place, fix).failed.append(run)
    for run in results.runs:
        for place, friction in {_place(f.blame): f for f in run.friction}.items():
            fix = fixes.setdefault(place, _from_friction(friction))
            if run.passed or not any(run is each for each in fix.failed):
                fix.stumbled.append(run)
            fix.way_round = fix.way_round or friction.way_round
    return sorted(
        fixes.values(),
        key=lambda fix: (-len(fix.failed), -len(fix.stumbled), not fix.blame or fix.blame.guess),
    )


def not_counted(results: Results) -> list[list[Run]]:
    """The attempts that say nothing about the docs, grouped by task and cause, most first."""
    alike: dict[tuple[str, ...], list[Run]] = defaultdict(list)
    for run in results.runs:
        if not run.evidential and run.classification is not Classification.SKIPPED:
            alike[run.matrix_task or run.task, run.classification, run.reason].append(run)
    return sorted(alike.values(), key=len, reverse=True)
