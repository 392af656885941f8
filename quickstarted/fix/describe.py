"""What `qs fix` says about a repair."""

from __future__ import annotations

from collections.abc import Iterator

from quickstarted.fix.repair import Outcome, Repair
from quickstarted.report import wording
from quickstarted.report.text import details

_MOST_REFUSALS = 5


def describe(outcome: Outcome) -> Iterator[str]:
    run = outcome.run
    is_proven = bool(outcome.changes) or (outcome.is_patched and run.passed)
    if is_proven:
        yield from _proven(outcome)
    else:
        yield f"{run.task}: {'nothing to fix' if outcome.is_clean else 'no patch was found'}."
    if outcome.is_clean:
        return
    if is_proven:
        yield "  Still to fix:"
    yield from details(run)
    if outcome.withheld:
        yield "  These changes helped, but are not offered without a pass:"
        yield from (f"    {wording.one_line(change)}" for change in outcome.withheld)
    if outcome.then:
        yield f"  With them: {wording.one_line(outcome.then.reason)}"
    for refusal in outcome.refusals[:_MOST_REFUSALS]:
        yield f"  Not fixed: {wording.one_line(refusal)}."


def _proven(outcome: Outcome) -> Iterator[str]:
    tested = f" {outcome.run.coverage.sentence}" if outcome.run.coverage else ""
    yield f"{outcome.run.task}: a rerun passes with the patch.{tested}"
    yield from (f"  {wording.one_line(change)}" for change in outcome.changes)


def patch_file(repair: Repair) -> str:
    """The diff, under comment lines that explain it. `git apply` and `patch` pass over those."""
    lines = (line for each in repair.outcomes if each.changes for line in _proven(each))
    return "".join(f"# {line}\n" for line in lines) + repair.patch.diff()
