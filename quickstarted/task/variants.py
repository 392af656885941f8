"""Turns a task with a matrix into one named task for each combination."""

from __future__ import annotations

import hashlib
import itertools
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from quickstarted.errors import UsageError
from quickstarted.task import tools
from quickstarted.task.fields import FaultBelow
from quickstarted.task.matrix import IMAGE, MAX_COMBINATIONS, TABS, Matrix
from quickstarted.task.model import Task
from quickstarted.task.replay import PageReplay
from quickstarted.text import escaped

Axes = Mapping[str, Sequence[str]]

_LONGEST_NAME = 100


@dataclass(frozen=True)
class Variant:
    task: Task  # as it runs
    parent: Task  # as it was loaded
    values: dict[str, str] = field(default_factory=dict)


def expand(
    tasks: Sequence[Task], overrides: Axes | None = None, *, replay: bool = True
) -> list[Variant]:
    """`overrides` are the keys of `--matrix`, which replace a task's own keys of the same name.

    Only page replay chooses tabs, so `tabs` is left out for a model and for a list of commands.
    """
    given = _checked(overrides) if overrides else {}
    if TABS in given and not replay:
        raise UsageError("--matrix tabs: only page replay chooses tabs, and a model picks its own.")
    variants = []
    for task in tasks:
        axes = task.matrix | given
        if not (replay and isinstance(task.replay, PageReplay)):
            axes.pop(TABS, None)
        variants += _variants(task, axes) if axes else [Variant(task, task)]
    return variants


def _checked(overrides: Axes) -> dict[str, list[str]]:
    try:
        return TypeAdapter(Matrix).validate_python(dict(overrides))
    except ValidationError as error:
        first = error.errors()[0]
        fault = first.get("ctx", {}).get("error")
        where = fault.where if isinstance(fault, FaultBelow) else first["loc"]
        flag = " ".join(["--matrix", *map(str, where[:1])])
        reason = first["msg"].removeprefix("Value error, ")
        raise UsageError(escaped(f"{flag}: {reason}{'' if reason[-1] == '?' else '.'}")) from None


def _variants(task: Task, axes: Axes) -> list[Variant]:
    if (size := math.prod(map(len, axes.values()))) > MAX_COMBINATIONS:
        raise UsageError(
            f"With --matrix, {task.name} has {size:,} combinations, and the limit is "
            f"{MAX_COMBINATIONS}. Remove some values."
        )
    combinations = [
        dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())
    ]
    names = [_name(task.name, values) for values in combinations]
    uses = Counter(map(str.lower, names))
    variants = []
    for name, values in zip(names, combinations, strict=True):
        if uses[name.lower()] > 1 or len(name) > _LONGEST_NAME:
            digest = hashlib.sha256(repr((task.name, sorted(values.items()))).encode()).hexdigest()
            name = f"{name[: _LONGEST_NAME - 9]}-{digest[:8]}"
        variants.append(Variant(_applied(task, name, values), task, values))
    return variants


def _name(parent: str, values: dict[str, str]) -> str:
    """Keys are sorted, so that a combination has the same name however it was asked for."""
    parts = (f"{key}-{value}" for key, value in sorted(values.items()))
    return "_".join([parent, *(re.sub(r"[^A-Za-z0-9.]+", "-", part).strip("-") for part in parts)])


def _applied(task: Task, name: str, values: dict[str, str]) -> Task:
    versions = [f"{key}@{value}" for key, value in values.items() if key not in (IMAGE, TABS)]
    changes: dict[str, object] = {
        "name": name,
        "matrix": {},
        "image": values.get(IMAGE, task.image),
        "tools": tools.merged(task.tools, versions),
    }
    if TABS in values and isinstance(task.replay, PageReplay):
        # The first selector that matches a tab wins.
        tabs = [values[TABS], *task.replay.tabs]
        changes["replay"] = task.replay.model_copy(update={"tabs": tabs})
    return task.model_copy(update=changes)
