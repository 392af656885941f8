"""Pass rates over several runs: one series for each task and reader, and when it changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from quickstarted.report import wording
from quickstarted.results import Results, TaskResult
from quickstarted.verdict.diff import Change, Comparison, compare_pair

_MOST_DATES, _MOST_CHANGES = 5, 3


@dataclass(frozen=True)
class Point:
    x: float  # across the chart, in percent
    when: str
    task: TaskResult


@dataclass(frozen=True)
class Series:
    name: str
    reader: str
    points: list[Point]
    changes: list[str]  # a sentence for each of the latest

    @property
    def story(self) -> list[str]:
        judged = [point for point in self.points if point.task.evidential_runs]
        if not judged:
            return ["No run gave evidence."]
        rates = {point.task.pass_rate for point in judged}
        steady = "Passed in every judged run" if rates == {1} else "No clear change"
        steady = "Failed in every judged run" if rates == {0} else steady
        lost = self.points[self.points.index(judged[-1]) + 1 :]
        return (self.changes or [f"{steady} since {judged[0].when}."]) + [
            f"No evidence since {point.when}." for point in lost[:1]
        ]

    @property
    def needs_a_look(self) -> bool:
        return bool(self.changes) or not self.points[-1].task.evidential_runs


def _x(index: int, runs: Sequence[Results]) -> float:
    return round(100 * (index + 0.5) / len(runs), 2)


def _changes(points: list[Point]) -> Iterator[str]:
    """Each run is compared with the one before, and with the last change to catch a slow drift."""
    judged = [point for point in points if point.task.evidential_runs]
    since = 0
    for index, point in enumerate(judged[1:], 1):
        for earlier in dict.fromkeys([index - 1, since]):
            found = compare_pair(judged[earlier].task, point.task)
            if found.change in (Change.REGRESSION, Change.IMPROVEMENT):
                yield _sentence(found, judged[earlier].task, point)
                since = index
                break


def _sentence(found: Comparison, before: TaskResult, point: Point) -> str:
    if found.change is Change.REGRESSION:
        what = "Started failing" if before.pass_rate == 1 else "Got worse"
    else:
        what = "Started passing" if point.task.pass_rate == 1 else "Got better"
    changed = [each.name for each in found.pages]
    changed += [f"{each.name} to {', '.join(each.after)}" for each in found.packages]
    changed += [f"the {each.name}" for each in found.conditions]
    more = f" and {len(changed) - 3} more" if changed[3:] else ""
    causes = f" What changed: {', '.join(changed[:3])}{more}." if changed else ""
    rates = f"from {wording.rate(before)} to {wording.rate(point.task)}"
    return f"{what} on {point.when}, {rates}.{causes}"


def trend(runs: Sequence[Results]) -> list[Series]:
    """Those that changed come first. Runs are evenly spaced, and at the same place in each."""
    points: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for index, results in enumerate(runs):
        for task in results.tasks:
            if task.skipped < task.attempts:
                point = Point(_x(index, runs), wording.date(results), task)
                points[task.task, wording.reader(task)].append(point)
    series = [
        Series(*key, each, list(_changes(each))[-_MOST_CHANGES:]) for key, each in points.items()
    ]
    return sorted(series, key=lambda each: not each.needs_a_look)


def axis_dates(runs: Sequence[Results]) -> list[tuple[float, str, str]]:
    """A few runs' places on the axis, each with its day and, if days repeat, its time."""
    last = len(runs) - 1
    chosen = sorted({round(last * step / (_MOST_DATES - 1)) for step in range(_MOST_DATES)})
    stamps = [(index, runs[index].generated_at) for index in chosen]
    repeats = len({stamp[:10] for _, stamp in stamps}) < len(stamps)
    return [
        (_x(index, runs), stamp[:10], stamp[11:16] if repeats else "") for index, stamp in stamps
    ]
