"""From attempts to pass rates, totals and the exit status."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from quickstarted.events import Stop, Tokens
from quickstarted.results import Classification, Results, Run, Sweep, TaskResult, Totals
from quickstarted.verdict.statistics import wilson

CLEAN, DOCS_GAP, NO_EVIDENCE, INTERRUPTED = 0, 1, 2, 130

Attempt = tuple[str, int]  # a task's name, and the attempt's number from 1


def planned(sweep: Sweep, repeat: int) -> list[Attempt]:
    """The attempts of a sweep, or of its shard, in the order in which they run.

    A shard is a stretch of the attempts sorted by name: it does not depend on the order of the
    arguments, and a task's attempts stay together, where they share an image and a setup.
    """
    attempts = [(task, number) for task in sweep.tasks for number in range(1, repeat + 1)]
    index, count = sweep.shard or (1, 1)
    mine = {a for i, a in enumerate(sorted(attempts)) if i * count // len(attempts) == index - 1}
    return [attempt for attempt in attempts if attempt in mine]


def unfinished(results: Results) -> list[Attempt]:
    """The planned attempts that have not run, or that were cut short by the suite's own stop."""
    if results.sweep is None:
        return []
    cut_short = (Stop.MAX_SPEND, Stop.API_REJECTED)
    done = {(run.task, run.attempt) for run in results.runs if run.stop_reason not in cut_short}
    return [attempt for attempt in planned(results.sweep, results.repeat) if attempt not in done]


def _conditions(run: Run) -> tuple[str | None, ...]:
    image = run.image_recipe or run.image_id  # each shard of a sweep builds our images anew
    tools = " ".join(map("@".join, sorted(run.tools.items())))
    reader = run.agent, run.agent_version, run.model, run.model_reported
    return run.task, *reader, run.image, image, tools


@dataclass
class _Pool:
    """Attempts that were made under the same conditions, on the same version of each page."""

    conditions: tuple[str | None, ...]
    pages: dict[str, str] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)

    def fits(self, run: Run) -> bool:
        pairs = zip(_conditions(run), self.conditions, strict=True)
        return all(not own or own == shared for own, shared in pairs) and all(
            self.pages.get(url, version) == version for url, version in run.page_hashes.items()
        )


def summarize(runs: Iterable[Run]) -> list[TaskResult]:
    """One result for each agent, model, image and version of the docs among a task's attempts.

    An attempt that ended before it knew one of those joins the first group that it fits.
    """
    pools: list[_Pool] = []
    for run in sorted(runs, key=lambda run: (-sum(map(bool, _conditions(run))), run.attempt)):
        pool = next((pool for pool in pools if pool.fits(run)), None)
        if pool is None:
            pools.append(pool := _Pool(_conditions(run)))
        pool.pages |= run.page_hashes
        pool.runs.append(run)
    return [_task_result(pool.runs) for pool in pools]


def image_of(task: TaskResult) -> str | None:
    """What identifies the image. Ours get a new id on every machine that builds them."""
    return next((run.image_recipe for run in task.runs if run.image_recipe), task.image_id)


def page_versions(task: TaskResult) -> dict[str, str]:
    return {url: version for run in task.runs for url, version in run.page_hashes.items()}


def _task_result(runs: list[Run]) -> TaskResult:
    known = runs[0]
    classes = Counter(run.classification for run in runs)
    passes = classes.pop(Classification.PASSED, 0)
    evidential = passes + classes.pop(Classification.DOCS_GAP, 0)
    skipped = classes.pop(Classification.SKIPPED, 0)
    gaps = (run for run in runs if run.classification is Classification.DOCS_GAP)
    return TaskResult(
        task=known.task,
        agent=known.agent,
        model=known.model_reported or known.model,
        image=known.image or None,
        image_id=known.image_id,
        attempts=len(runs),
        passes=passes,
        evidential_runs=evidential,
        pass_rate=passes / evidential if evidential else None,
        pass_rate_interval=wilson(passes, evidential) if evidential else None,
        discarded={str(name): count for name, count in sorted(classes.items())},
        skipped=skipped,
        models_reported=[known.model_reported] if known.model_reported else [],
        suspect_pages=Counter(run.suspect_page for run in gaps if run.suspect_page),
        tokens=_tokens(runs),
        estimated_cost_usd=_cost(runs),
        runs=sorted(runs, key=lambda run: run.attempt),
    )


def _tokens(parts: Sequence[Run | TaskResult]) -> Tokens:
    counters = [vars(part.tokens) for part in parts]
    return Tokens(**{name: sum(part[name] for part in counters) for name in vars(Tokens())})


def _cost(parts: Sequence[Run | TaskResult]) -> float | None:
    costs = [part.estimated_cost_usd for part in parts if part.estimated_cost_usd is not None]
    return round(sum(costs), 6) if costs else None


def totals(tasks: Sequence[TaskResult]) -> Totals:
    unpriced = (task for task in tasks if task.estimated_cost_usd is None and task.tokens.total)
    return Totals(
        runs=sum(task.attempts for task in tasks),
        tokens=_tokens(tasks),
        estimated_cost_usd=_cost(tasks),
        unpriced_models=sorted({task.model or task.agent for task in unpriced}),
    )


def rate_had_they_failed(task: TaskResult) -> float | None:
    """The pass rate with every discarded attempt taken as a failure, where that differs."""
    discarded = sum(task.discarded.values())
    return task.passes / (task.evidential_runs + discarded) if discarded and task.passes else None


def budget_to_raise(task: TaskResult) -> str | None:
    """The budget that ran out most often, where budgets ended most of the attempts."""
    ended = [run for run in task.runs if run.classification is Classification.BUDGET_EXHAUSTED]
    budgets = Counter(run.budget for run in ended if run.budget)
    return budgets.most_common(1)[0][0] if budgets and 2 * len(ended) > task.attempts else None


def without_evidence(results: Results) -> list[str]:
    """The tasks that were tried, or were to be, and say nothing about their docs."""
    due = [task.task for task in results.tasks if task.discarded]
    due += [task for task, _ in unfinished(results)]
    judged = {task.task for task in results.tasks if task.evidential_runs}
    return [task for task in dict.fromkeys(due) if task not in judged]


def exit_status(results: Results, strict: bool = False) -> int:
    if results.interrupted:
        return INTERRUPTED
    if any(task.passes < task.evidential_runs for task in results.tasks):
        return DOCS_GAP
    # A shard may be left with nothing to run; whether the sweep ran anything shows at the merge.
    is_part = results.sweep and results.sweep.shard and results.sweep.shard[1] > 1
    all_unchanged = results.sweep and results.sweep.left_out and not results.sweep.tasks
    nothing_ran = not (is_part or all_unchanged or any(task.passes for task in results.tasks))
    if nothing_ran or without_evidence(results):
        return DOCS_GAP if strict else NO_EVIDENCE
    return CLEAN
