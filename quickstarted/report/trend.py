"""Pass rates over several runs: one series for each task and reader."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from quickstarted.report import wording
from quickstarted.results import Results, TaskResult


@dataclass(frozen=True)
class Point:
    x: float  # across the chart, in percent
    when: str
    task: TaskResult


def trend(runs: Sequence[Results]) -> dict[tuple[str, str], list[Point]]:
    """The runs stand at even distances, oldest first, and at the same place in every series."""
    series: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for index, results in enumerate(runs):
        x = round(100 * (index + 0.5) / len(runs), 2)
        for task in results.tasks:
            if task.skipped < task.attempts:
                point = Point(x, wording.date(results), task)
                series[task.task, wording.reader(task)].append(point)
    return series
