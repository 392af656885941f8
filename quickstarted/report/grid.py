"""The results of a matrix as a table, and which of its values explain the failures."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from quickstarted.report import wording
from quickstarted.results import Results, TaskResult

Combination = tuple[str, ...]  # a value for each key of the matrix
Rule = tuple[tuple[int, str], ...]  # the positions of some keys, each with a value

_MOST_RULES, _MOST_KEYS_IN_A_RULE = 4, 3


@dataclass
class Grid:
    """The last key gives the columns, and the other keys give the rows."""

    task: str
    keys: tuple[str, ...]
    cells: dict[Combination, list[TaskResult]] = field(default_factory=lambda: defaultdict(list))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(combination[-1] for combination in self.cells))

    @property
    def rows(self) -> list[tuple[Combination, list[list[TaskResult]]]]:
        """Each row's values and cells. A cell is empty if its combination has not run."""
        heads, columns = dict.fromkeys(each[:-1] for each in self.cells), self.columns
        return [(head, [self.cells.get((*head, last), []) for last in columns]) for head in heads]

    @property
    def explanation(self) -> str:
        passing, failing, mixed = (self._where(*kind) for kind in ((1, 0), (0, 1), (1, 1)))
        unjudged = len(self.cells) - len(passing) - len(failing) - len(mixed)
        rest = f" {wording.count(unjudged, 'combination')} gave no evidence." if unjudged else ""
        scope = "combination that gave evidence" if unjudged else "combination"
        if not failing and not mixed:
            return f"Every {scope} passes.{rest}" if passing else "No combination gave evidence."
        if not passing and not mixed:
            return f"Every {scope} fails.{rest}"
        rules = [] if mixed else _cover(failing, passing)
        if not rules:
            return f"No value of the matrix explains the failures by itself.{rest}"
        causes = (" and ".join(f"{self.keys[i]} {value}" for i, value in rule) for rule in rules)
        return f"It fails with {', or with '.join(causes)}, and passes otherwise.{rest}"

    def _where(self, passed: int, failed: int) -> set[Combination]:
        """Combinations by whether any of their attempts passed, and whether any failed."""
        return {
            combination
            for combination, tasks in self.cells.items()
            if any(task.passes for task in tasks) == passed
            and any(task.passes < task.evidential_runs for task in tasks) == failed
        }


def _matches(rule: Rule, combination: Combination) -> bool:
    return all(combination[position] == value for position, value in rule)


def _rules(failure: Combination, passing: set[Combination]) -> Iterator[Rule]:
    """Shortest first, the sets of a failure's values that no passing combination has.

    A value is blamed only if changing that value alone turns the failure into a pass.
    """
    differences = [{i for i, value in enumerate(each) if value != failure[i]} for each in passing]
    for size in range(1, _MOST_KEYS_IN_A_RULE + 1):
        for positions in itertools.combinations(range(len(failure)), size):
            excludes_passes = all(difference.intersection(positions) for difference in differences)
            if excludes_passes and all({position} in differences for position in positions):
                yield tuple((position, failure[position]) for position in positions)


def _cover(failing: set[Combination], passing: set[Combination]) -> list[Rule]:
    """A few rules that match every failure and no pass, or none if there are no such rules."""
    candidates = sorted({rule for failure in failing for rule in _rules(failure, passing)})
    chosen: list[Rule] = []
    while failing and candidates and len(chosen) < _MOST_RULES:
        reach = {rule: sum(_matches(rule, each) for each in failing) for rule in candidates}
        chosen.append(min(candidates, key=lambda rule: (-reach[rule], len(rule))))
        failing = {each for each in failing if not _matches(chosen[-1], each)}
    return [] if failing else chosen


def grids(results: Results) -> list[Grid]:
    found: dict[tuple[str, tuple[str, ...]], Grid] = {}
    for task in results.tasks:
        if task.runs and (run := task.runs[0]).matrix_task and run.matrix:
            key = run.matrix_task, tuple(run.matrix)
            found.setdefault(key, Grid(*key)).cells[tuple(run.matrix.values())].append(task)
    return [grid for grid in found.values() if len(grid.cells) > 1]
