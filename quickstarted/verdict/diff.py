"""Did the docs get better or worse between two runs, and what changed around them?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from quickstarted.results import Results, TaskResult
from quickstarted.verdict.statistics import fisher, is_significant, smallest_p


class Change(StrEnum):
    """In the order in which a reader wants to hear of them."""

    REGRESSION = "regression"
    IMPROVEMENT = "improvement"
    NO_EVIDENCE = "no evidence"
    TOO_FEW = "too few attempts"
    NOISE = "within noise"
    NEW = "new"
    GONE = "gone"
    UNCHANGED = "unchanged"


@dataclass(frozen=True)
class Moved:
    """Something that both runs met, with different values."""

    name: str
    before: list[str]
    after: list[str]


@dataclass(frozen=True)
class Comparison:
    task: str
    change: Change
    before: TaskResult | None = None
    after: TaskResult | None = None
    p: float | None = None  # None where no test was called for
    conditions: tuple[Moved, ...] = ()
    pages: tuple[Moved, ...] = ()
    packages: tuple[Moved, ...] = ()


def _judge(before: TaskResult, after: TaskResult) -> tuple[Change, float | None]:
    if before.skipped == before.attempts and after.skipped == after.attempts:
        return Change.UNCHANGED, None
    if not before.evidential_runs or not after.evidential_runs:
        return Change.NO_EVIDENCE, None
    old, new = (task.passes / task.evidential_runs for task in (before, after))
    direction = Change.REGRESSION if new < old else Change.IMPROVEMENT
    # A replay is deterministic, unless both runs show that the commands themselves are flaky.
    if before.agent == after.agent == "replay" and {old, new} & {0, 1}:
        return Change.UNCHANGED if old == new else direction, None
    p = fisher(before.passes, before.evidential_runs, after.passes, after.evidential_runs)
    if is_significant(p):
        return direction, p
    could_tell = is_significant(smallest_p(before.evidential_runs, after.evidential_runs))
    return Change.NOISE if could_tell else Change.TOO_FEW, p


Facts = Iterable[tuple[str, str | None]]


def _conditions(task: TaskResult) -> Facts:
    for run in task.runs:
        yield "agent", run.agent
        yield "agent version", run.agent_version
        yield "model", run.model_reported or run.model
        yield "image", run.image
        # Our own images get a new id on every machine, though they are built from the same sources.
        image_id = run.image_id and run.image_id.removeprefix("sha256:")[:12]
        yield ("image recipe", run.image_recipe) if run.image_recipe else ("image id", image_id)
        yield from ((f"version of {name}", version) for name, version in run.tools.items())
        yield "prompt", run.prompt_hash and run.prompt_hash[:12]


def _pages(task: TaskResult) -> Facts:
    return (page for run in task.runs for page in run.page_hashes.items())


def _packages(task: TaskResult) -> Facts:
    return ((f"{p.name} ({p.ecosystem})", p.version) for run in task.runs for p in run.downloads)


def _moved(facts: Callable[[TaskResult], Facts], *pair: TaskResult) -> tuple[Moved, ...]:
    """What only one run met is left out: a run that fails early meets less."""
    old: dict[str, set[str]] = defaultdict(set)
    new: dict[str, set[str]] = defaultdict(set)
    for values, task in zip((old, new), pair, strict=True):
        for name, value in facts(task):
            if value:
                values[name].add(value)
    changed = sorted(name for name in old.keys() & new.keys() if old[name] != new[name])
    return tuple(Moved(name, sorted(old[name]), sorted(new[name])) for name in changed)


def compare_pair(before: TaskResult, after: TaskResult) -> Comparison:
    change, p = _judge(before, after)
    return Comparison(
        task=after.task,
        change=change,
        before=before,
        after=after,
        p=p,
        conditions=_moved(_conditions, before, after),
        pages=_moved(_pages, before, after),
        packages=_moved(_packages, before, after),
    )


_LIKENESS: tuple[Callable[[TaskResult], Hashable], ...] = (
    lambda task: (task.agent, task.model, task.image_id),
    lambda task: (task.agent, task.model),
    lambda task: None,
)


def _compare_task(before: list[TaskResult], after: list[TaskResult]) -> Iterator[Comparison]:
    """Where a task has results for several models or images, like is compared with like."""
    for key in _LIKENESS:
        for new in list(after):
            if old := next((task for task in before if key(task) == key(new)), None):
                before = [task for task in before if task is not old]
                after = [task for task in after if task is not new]
                yield compare_pair(old, new)
    yield from (Comparison(task.task, Change.NEW, after=task) for task in after)
    yield from (Comparison(task.task, Change.GONE, before=task) for task in before)


def compare(before: Results, after: Results) -> list[Comparison]:
    sides: dict[str, tuple[list[TaskResult], list[TaskResult]]] = defaultdict(lambda: ([], []))
    for side, results in enumerate((before, after)):
        for task in results.tasks:
            sides[task.task][side].append(task)
    found = [comparison for pair in sides.values() for comparison in _compare_task(*pair)]
    order = list(Change)
    return sorted(found, key=lambda comparison: order.index(comparison.change))
