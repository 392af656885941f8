"""What to fix first: the places in the docs at which attempts failed or stumbled."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from quickstarted.report.wording import count
from quickstarted.results import Blame, Classification, Results, Run


@dataclass
class Fix:
    """One place, with the evidence of the first attempt that failed there, else that stumbled."""

    blame: Blame | None
    command: str
    output: str
    reason: str = ""
    advice: str | None = None
    way_round: list[str] = field(default_factory=list)
    failed: list[Run] = field(default_factory=list)
    stumbled: list[Run] = field(default_factory=list)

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
        parts += [f"{len(self.stumbled)} passed with friction"] if self.stumbled else []
        return f"{', '.join(self.tasks)}: {', '.join(parts)}"


def _place(blame: Blame) -> Hashable:
    return blame.url, blame.heading, blame.block, blame.block_line


def _from_gap(run: Run) -> Fix:
    # Results of other writers have no blame or failure, only the last page and the check.
    last_page = Blame(url=run.suspect_page, guess=True) if run.suspect_page else None
    shown = run.failure or run.success_check
    return Fix(
        blame=run.blame or last_page,
        command=run.failure.command if run.failure else "",
        output=shown.output if shown else "",
        reason=run.reason,
        advice=run.advice,
    )


def rank_fixes(results: Results) -> list[Fix]:
    """Most failures first, then most friction; a guess comes after a sure place of its weight."""
    fixes: dict[Hashable, Fix] = {}
    for run in results.runs:
        if run.classification is Classification.DOCS_GAP:
            fix = _from_gap(run)
            place = _place(fix.blame) if fix.blame else (run.task, fix.command)
            fixes.setdefault(place, fix).failed.append(run)
    for run in results.runs:
        for place, friction in {_place(f.blame): f for f in run.friction if run.passed}.items():
            fix = fixes.setdefault(place, Fix(friction.blame, friction.command, friction.output))
            fix.stumbled.append(run)
            fix.way_round = fix.way_round or friction.way_round
    return sorted(
        fixes.values(),
        key=lambda fix: (-len(fix.failed), -len(fix.stumbled), not fix.blame or fix.blame.guess),
    )
