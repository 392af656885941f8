"""The tasks as they will run: those that were loaded, with what the caller's options add."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import ValidationError

from quickstarted.docs.options import DocsOptions
from quickstarted.errors import UsageError
from quickstarted.options import RunOptions
from quickstarted.results import Run
from quickstarted.run.task_edit import task_edit
from quickstarted.task.matrix import TABS
from quickstarted.task.model import Network, Task
from quickstarted.task.variants import Variant, expand
from quickstarted.text import escaped

AGENT = "agent"  # with several agents, the last key of every task's matrix


@dataclass(frozen=True)
class Selection:
    variants: dict[str, Variant]  # by name
    left_out: list[str]  # the tasks that --changed found unchanged

    def task(self, name: str) -> Task:
        return self.variants[name].task

    def complete(self, run: Run) -> None:
        """Add to a result what only the task knows, and the trace does not."""
        variant = self.variants[run.task]
        if variant.values:
            run.matrix, run.matrix_task = variant.values, variant.parent.name
        run.task_edit = task_edit(run, variant.parent)


def select(
    tasks: Sequence[Task],
    options: RunOptions,
    replays: Mapping[str, bool],
    say: Callable[[str], None],
) -> Selection:
    """Apply `--matrix`, `--allow` and `--changed`. Bad input is refused before anything starts.

    `replays` says of each `--agent` whether it is the replay.
    """
    if not (replay := all(replays.values())):
        require_checks(tasks)
    hosts = list(map(_checked_host, options.allow))
    left_out = [] if options.changed is None else _unchanged(tasks, options, replay, say)
    unchanged = set(left_out)
    variants = _for_agents([task for task in tasks if task.name not in unchanged], options, replays)
    names = Counter(variant.task.name.lower() for variant in variants)
    for name in (name for name, uses in names.items() if uses > 1):
        raise UsageError(f"Two of the tasks are named {name}. Rename one.")
    return Selection(
        {each.task.name: replace(each, task=_with_hosts(each.task, hosts)) for each in variants},
        left_out,
    )


def _for_agents(
    tasks: list[Task], options: RunOptions, replays: Mapping[str, bool]
) -> list[Variant]:
    """With several agents, each task runs once for each, under the name TASK_AGENT."""
    if len(replays) == 1:
        return _expanded(tasks, options, all(replays.values()))
    variants = []
    for label, replay in replays.items():
        suffix = re.sub(r"[^A-Za-z0-9.]+", "-", label)
        for each in _expanded(tasks, options, replay):
            task = each.task.model_copy(update={"name": f"{each.task.name}_{suffix}"})
            variants.append(replace(each, task=task, values=each.values | {AGENT: label}))
    order = {task.name: position for position, task in enumerate(tasks)}
    return sorted(variants, key=lambda each: order[each.parent.name])


def _expanded(tasks: list[Task], options: RunOptions, replay: bool) -> list[Variant]:
    if replay and options.matrix.get(TABS):
        from quickstarted.page_tabs import expand_tabs

        # With --changed, a tab may be on a page that is left out.
        return expand_tabs(tasks, options.matrix, options.docs, strict=options.changed is None)
    return expand(tasks, options.matrix, replay=replay)


def will_run(changed: str | None, docs: DocsOptions) -> Callable[[Task], bool] | None:
    """With --changed, the pages of a large folder are compared before any of them is parsed."""
    if changed is None:
        return None
    from quickstarted.run.changes import change_finder

    why = change_finder(changed, docs.docs_from)
    return lambda task: bool(why(task))


def _unchanged(
    tasks: Sequence[Task], options: RunOptions, replay: bool, say: Callable[[str], None]
) -> list[str]:
    from quickstarted.run.changes import change_finder, describe_selection

    ref = options.changed or ""
    why = change_finder(ref, options.docs.docs_from, follows_links=not replay)
    reasons = {task.name: reason for task in tasks if (reason := why(task))}
    for line in describe_selection(tasks, reasons, ref):
        say(line)
    return [task.name for task in tasks if task.name not in reasons]


def _with_hosts(task: Task, hosts: list[str]) -> Task:
    if not hosts:
        return task
    allow = list(dict.fromkeys([*task.network.allow, *hosts]))
    return task.model_copy(update={"network": task.network.model_copy(update={"allow": allow})})


def _checked_host(host: str) -> str:
    try:
        return Network(allow=[host]).allow[0]
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ").rstrip(".")
        raise UsageError(escaped(f"--allow: {reason}.")) from None


def require_checks(tasks: Sequence[Task]) -> None:
    """Refuse tasks that only a replay can be judged on, since a model takes its own steps."""
    names = [task.name for task in tasks if getattr(task.success, "from_docs", False)]
    if names:
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
        raise UsageError(
            f"A model or an MCP client needs a task with an explicit check, but the page itself "
            f"is the check for {listed}. Write a task with `qs init PAGE` if you have none, and "
            "give it a `success.script`, `success.wait_http` or `success.expect_output`."
        )
