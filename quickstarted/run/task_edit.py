"""YAML to paste into a task whose attempt was inconclusive.

A second `budgets:` or `network:` in a file is an error, so the change is merged into the task's
present values, and the result replaces the whole key.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

import yaml

from quickstarted.results import Run, TaskEdit
from quickstarted.task.loading import EXAMPLES, is_page_only
from quickstarted.task.model import Budgets, Task

Tree = dict[str, Any]

# Paths under the other keys are absolute once loaded, so they cannot be written back.
_MERGEABLE = {"budgets", "network", "replay", "tools", "env", "setup", "services", "secrets"}


def task_edit(run: Run, task: Task) -> TaskEdit | None:
    """`task` is as it was loaded, before a matrix or --allow changed it."""
    has_file = not is_page_only(task) and task.file.parent != EXAMPLES
    # Without a task file, a correction goes into the page, as the advice says.
    if run.evidential or (run.corrections and not has_file):
        return None
    if not (changes := list(_changes(run, task))):
        return None
    keys = {key for change in changes for key in change} & _MERGEABLE
    edited = task.model_dump(mode="json", by_alias=True, exclude_unset=True, include=keys)
    for change in changes:
        edited = _merged(edited, change)
    present = task.model_dump(mode="json", by_alias=True, include=keys)
    facts = (fact for change in changes for fact in _present_values(change, present))
    return TaskEdit(
        file=os.path.relpath(task.file) if has_file else None,
        now=" ".join(dict.fromkeys(facts)),
        yaml=yaml.safe_dump(_tidy(edited), sort_keys=False, allow_unicode=True, width=1000).strip(),
    )


def _changes(run: Run, task: Task) -> Iterator[Tree]:
    if run.corrections:
        for change in (_mapping(correction.yaml) for correction in run.corrections):
            yield change if _is_of_task(change) else {"replay": change}
    elif run.budget in Budgets.key_names():
        if limit := getattr(task.budgets, run.budget):
            yield {"budgets": {run.budget: max(2 * limit, getattr(Budgets(), run.budget))}}
    else:
        quoted = map(_mapping, re.findall(r"`([^`]+)`", run.advice or ""))
        yield from [change for change in quoted if _is_of_task(change)][:1]


def _mapping(text: str) -> Tree:
    try:
        value = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError):  # advice also quotes commands
        return {}
    return value if isinstance(value, dict) else {}


def _is_of_task(change: Tree) -> bool:
    return bool(change) and change.keys() <= {*Task.key_names()}


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    if isinstance(old, list) and isinstance(new, list):
        return old + [item for item in new if item not in old]
    return new


def _present_values(change: Tree, present: Tree, under: str = "") -> Iterator[str]:
    for key, value in change.items():
        now = present.get(key)
        if isinstance(value, dict) and isinstance(now, dict) and not under:
            yield from _present_values(value, now, f" under `{key}`")
        elif key in present:
            shown = ", ".join(map(str, now)) if isinstance(now, list | dict) else _tidy(now)
            yield f"`{key}`{under} is now {shown}." if shown else f"The task has no `{key}`{under}."


def _tidy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tidy(each) for key, each in value.items() if each is not None}
    return int(value) if isinstance(value, float) and value.is_integer() else value
