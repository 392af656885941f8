"""`quickstarted.yaml`: defaults for `qs run` and for tasks."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from quickstarted.project import CONFIG_NAME, project_root, real
from quickstarted.task.document import Keys, Place, Problem, TaskError, is_unset, read_document
from quickstarted.task.fields import Image, ProjectPath, Section
from quickstarted.task.model import Task
from quickstarted.task.problems import locate, unknown_key, validated

# A task that sets one key of a pair does not inherit the other.
_RIVALS: dict[tuple[str, ...], str] = {
    ("docs", "entrypoint"): "path",
    ("docs", "path"): "entrypoint",
}
# Half a default would add assertions that the task never made.
_TAKEN_WHOLE = {("success",)}


class RunDefaults(Section):
    """Defaults for the flags of the same names."""

    backend: Literal["auto", "docker"] | None = Field(None, description="Default of --backend.")
    image: Image | None = Field(None, description="Default of --image.")
    cache_dir: ProjectPath | None = Field(None, description="Default of --cache-dir.")
    prices: ProjectPath | None = Field(None, description="Default of --prices.")
    out: ProjectPath | None = Field(None, description="Default of --out.")
    junit: ProjectPath | None = Field(None, description="Default of --junit.")
    workers: int | None = Field(None, ge=1, le=256, description="Default of --workers.")


class _ConfigFile(Section):
    run: RunDefaults = Field(default_factory=RunDefaults)
    tasks: dict[str, Any] = Field({})


@dataclass(frozen=True)
class Config:
    file: Path | None = None
    run: RunDefaults = field(default_factory=RunDefaults.model_construct)
    tasks: Keys = field(default_factory=Keys)  # as typed; checked with each task that it joins


def load_config(start: Path | None = None) -> Config:
    """The nearest config in `start`, by default the current folder, or above it."""
    folder = real(start or Path.cwd())
    candidates = (each / CONFIG_NAME for each in (folder, *folder.parents))
    file = next(filter(os.path.lexists, candidates), None)
    if file is None:
        return Config()
    root = project_root(file, file)
    refuse_link_out(file, root)
    data, problems = read_document(file)
    tasks = data["tasks"] if isinstance(data.get("tasks"), Keys) else Keys()
    for key in tasks.keys() - Task.key_names():
        problems.append(Problem(locate(tasks, [key])[0], f"tasks: {unknown_key(Task, key)}"))
    return Config(file, validated(_ConfigFile, data, root, problems).run, tasks)


def refuse_link_out(file: Path, root: Path) -> None:
    """Errors quote a file, so a link must not get one from elsewhere read as YAML."""
    target = real(file)
    if not target.is_relative_to(root) or ".git" in target.relative_to(root).parts:
        message = f"this is a link that leads outside the project, {root}. Use a copy."
        raise TaskError([Problem(Place(file), message)])


def with_defaults(own: Keys, defaults: Keys, where: tuple[str, ...] = ()) -> Keys:
    """Mappings merge key by key; any other value of the task's own stands as it is."""
    merged = Keys(own)
    merged.place = own.place
    for key, default in defaults.items():
        path = (*where, key)
        if isinstance(own.get(key), Keys) and isinstance(default, Keys):
            if path not in _TAKEN_WHOLE:
                merged[key] = with_defaults(own[key], default, path)
        elif not _has(own, key) and not _has(own, _RIVALS.get(path, key)):
            if key in own and where[-1:] == ("env",):  # there, empty is a value
                continue
            merged.pop(key, None)  # so that the key is the config's, with its line
            merged[key] = default
    return merged


def _has(keys: Keys, key: str) -> bool:
    return key in keys and not is_unset(keys[key])
