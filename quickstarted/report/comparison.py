"""`qs diff` as text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from quickstarted.report import wording
from quickstarted.report.text import printable
from quickstarted.results import Classification, Results, TaskResult
from quickstarted.verdict.diff import Change, Comparison, Moved, compare
from quickstarted.verdict.statistics import SIGNIFICANCE, smallest_p


def _rate(task: TaskResult | None) -> str:
    if task is None:
        return "not run"
    discarded = sum(task.discarded.values())
    return wording.rate(task) + (f" ({discarded} discarded)" if discarded else "")


def _moved(moved: Moved) -> str:
    return f"{moved.name} {', '.join(moved.before)} -> {', '.join(moved.after)}"


def _explanation(found: Comparison) -> Iterator[str]:
    before, after = found.before, found.after
    if not before or not after:
        return
    if found.change is Change.TOO_FEW:
        sizes = before.evidential_runs, after.evidential_runs
        yield (
            f"No outcome of {sizes[0]} against {sizes[1]} attempts could have shown a difference "
            f"(at best p = {smallest_p(*sizes):.2g}; it takes p < {SIGNIFICANCE}). Raise --repeat."
        )
    elif found.p is not None:
        yield f"Fisher's exact test: p = {found.p:.2g}"
    if found.change is Change.REGRESSION:
        gaps = [run for run in after.runs if run.classification is Classification.DOCS_GAP]
        yield from (run.reason for run in gaps[:1] if run.reason)
        yield from (f"page: {wording.blamed_place(run.blame)}" for run in gaps[:1] if run.blame)
    yield from (f"docs changed: {page.name}" for page in found.pages)
    yield from (f"dependency moved: {_moved(package)}" for package in found.packages)
    yield from (f"conditions differ: {_moved(condition)}" for condition in found.conditions)
    if found.change in (Change.REGRESSION, Change.IMPROVEMENT) and not found.pages:
        recorded = all(any(run.page_hashes for run in task.runs) for task in (before, after))
        yield "No page that both runs read has changed." if recorded else "Pages were not compared."


def describe_diff(before: Results, after: Results) -> tuple[str, bool]:
    """The comparison, worst first, and whether it holds a regression."""
    comparisons = compare(before, after)
    lines = []
    for found in comparisons:
        reader = next(wording.reader(task) for task in (found.after, found.before) if task)
        rates = f"{_rate(found.before)} -> {_rate(found.after)}"
        lines.append(wording.one_line(f"[{found.change}] {found.task} ({reader}): {rates}"))
        lines += [f"    {wording.one_line(line)}" for line in _explanation(found)]
    for name, results in (("first", before), ("second", after)):
        if note := wording.progress(results):
            lines.append(f"The {name} run is not a whole sweep. {note}")
    changes = Counter(found.change for found in comparisons)
    regressions = changes.pop(Change.REGRESSION, 0)
    others = [f"{change}: {number}" for change, number in changes.items()]
    lines.append("; ".join([wording.count(regressions, "regression"), *others]) + ".")
    return printable("\n".join(lines)), bool(regressions)
