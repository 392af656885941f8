"""For an inconclusive run: the change to the task, or the page comment, that lets it be judged."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from quickstarted.fix.patch import Patch, Unfit
from quickstarted.fix.trial import Trial
from quickstarted.fix.yaml_edit import Keys, with_value
from quickstarted.results import TaskEdit
from quickstarted.run.task_edit import task_edit
from quickstarted.task.loading import is_page_only

# Nothing here opens a host, grants anything or leaves a step untested.
_ALLOWED = {"budgets", "tools", "save", "run", "include", "replace", "leave_running"}
_PLACEHOLDER = re.compile(r"\b(?:COMMAND|FILE|VALUE|ANSWER)\b")


def advised(trial: Trial) -> tuple[Patch, str]:
    """The patch that does what the run advises, and a sentence that describes it."""
    run, task, patch = trial.run, trial.candidate.task, trial.candidate.patch
    if is_page_only(task):
        if not run.corrections or not all(each.comment for each in run.corrections):
            raise Unfit("no comment in the page can settle that")
        for each in run.corrections:
            _require_harmless(trial, yaml.safe_load(each.yaml))
            patch = patch.with_comment(task.root, each.file, each.line, each.comment)
        return patch, f"{run.corrections[0].file}: Added `{run.corrections[0].comment}`."
    return _in_the_task(trial, run.task_edit)


def larger_budget(trial: Trial) -> tuple[Patch, str]:
    run = trial.run.model_copy(update={"corrections": []})
    return _in_the_task(trial, task_edit(run, trial.candidate.task))


def _in_the_task(trial: Trial, edit: TaskEdit | None) -> tuple[Patch, str]:
    task, patch = trial.candidate.task, trial.candidate.patch
    if not (edit and edit.file):
        raise Unfit("no change to a task file can settle that")
    present = task.model_dump(mode="json", by_alias=True)
    text, names = patch.text(task.file), []
    for keys, value in _differences(yaml.safe_load(edit.yaml), present):
        names.append(str(keys[keys[0] == "replay"]))
        _require_harmless(trial, {names[-1]: value})
        text = with_value(text, keys, value)
    what = f"{edit.file}: Changed `{'`, `'.join(dict.fromkeys(names))}`."
    return patch.with_text(task.root, task.file, text), what


def _differences(wanted: Any, present: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if isinstance(wanted, dict) and isinstance(present, dict):
        for key, value in wanted.items():
            yield from _differences(value, present.get(key), (*keys, key))
    elif wanted != present:
        yield keys, wanted


def _require_harmless(trial: Trial, change: dict[str, Any]) -> None:
    for key, value in change.items():
        text = " ".join(value.values()) if isinstance(value, dict) and key in _ALLOWED else value
        if key not in _ALLOWED or _PLACEHOLDER.search(str(text)):
            raise Unfit(f"what to put under `{key}` is for you to decide")
        if key == "run" and not str(text).startswith("cd "):
            raise Unfit("it would have to guess a package's name")
        is_last = len(trial.timeline.steps) >= len(trial.plan.steps)
        if key == "leave_running" and is_last and trial.candidate.task.success.from_docs:
            raise Unfit("no later step would show that the command works and does not hang")
