"""From the command line's arguments to checked tasks."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from quickstarted.errors import UsageError
from quickstarted.project import CONFIG_NAME, project_root, real
from quickstarted.task.config import Config, refuse_link_out, with_defaults
from quickstarted.task.document import (
    Keys,
    Problem,
    TaskError,
    parse_document,
    read_bytes,
    read_document,
    shown,
)
from quickstarted.task.model import Task
from quickstarted.task.problems import Where, dotted, locate, validated
from quickstarted.text import escaped

__all__ = [
    "Loaded",
    "TaskError",
    "example_files",
    "load_draft",
    "load_each",
    "load_task",
    "load_tasks",
]

EXAMPLES = real(Path(__file__).parent.parent / "examples")
NO_FILE = ".task-of-a-page"  # what stands for the file of a task that has none
_TASK_KEY = re.compile(rb"""(?m)(?:^|[{,] ?)["']?(?:goal|success|replay)["']?:""")
_ENDINGS = (".yaml", ".yml")


@dataclass(frozen=True)
class Loaded:
    """A task beside the text that it was read from."""

    task: Task
    data: Keys

    def problem(self, where: Where, message: str) -> Problem:
        return Problem(locate(self.data, where)[0], f"{dotted(where)}: {message}")


def load_task(path: Path | str, config: Config | None = None) -> Task:
    return _load_file(Path(path), config or Config()).task


def load_tasks(arguments: list[str], examples: list[str], config: Config) -> list[Task]:
    """A suite, or a TaskError with the problems of all its files."""
    results = list(load_each(arguments, examples, config))
    if errors := [result for result in results if isinstance(result, TaskError)]:
        raise TaskError(problem for error in errors for problem in error.problems)
    return [result.task for result in results if isinstance(result, Loaded)]


def load_each(
    arguments: list[str], examples: list[str], config: Config
) -> Iterator[Loaded | TaskError]:
    """Each task that the arguments name, or what is wrong with it."""
    files = {real(file): file for file in _find(arguments)} if arguments or not examples else {}
    shipped = dict.fromkeys(map(_example, examples))
    names: dict[str, Path] = {}
    for file in [*(file for key, file in files.items() if key not in shipped), *shipped]:
        try:
            loaded = (
                _load(file, EXAMPLES, Config()) if file in shipped else _load_file(file, config)
            )
        except TaskError as error:
            yield error
            continue
        first = names.setdefault(loaded.task.name.lower(), file)
        if first == file:
            yield loaded
        else:
            message = (
                f"{shown(first)} has this name too, and their results would collide. Rename one."
            )
            yield TaskError([loaded.problem(["name"], message)])


def load_draft(text: str, path: Path, config: Config) -> Task:
    """The task that `text` would be if it were saved at `path`."""
    root = project_root(path, config.file)
    refuse_link_out(path, root)
    own, problems = parse_document(real(path), text.encode())
    return validated(Task, with_defaults(own, config.tasks), root, problems).located(
        real(path), root
    )


def is_page_only(task: Task) -> bool:
    """Whether the task was made up for a page, and has no file."""
    return task.file.name == NO_FILE


def holds_tasks(folder: Path) -> bool:
    """A docs folder may have YAML files of other kinds."""
    for file in _in_folder(folder):
        with contextlib.suppress(ValueError):
            if _TASK_KEY.search(read_bytes(file)):
                return True
    return False


def example_files() -> dict[str, Path]:
    return {file.stem: file for file in _in_folder(EXAMPLES)}


def argument_for(task: Task) -> str:
    """What names the task on a command line in the current folder."""
    if is_page_only(task):
        page = task.docs.route[0]
        return os.path.relpath(unquote(page[7:])) if page.startswith("file://") else page
    shipped = task.file.parent == EXAMPLES
    return f"--example={task.file.stem}" if shipped else os.path.relpath(task.file)


def _example(name: str) -> Path:
    files = example_files()
    if name not in files:
        raise UsageError(f"No example is named {escaped(name)}. There are: {', '.join(files)}.")
    return files[name]


def _find(arguments: list[str]) -> Iterator[Path]:
    for argument in arguments or ["tasks" if Path("tasks").is_dir() else "."]:
        named = argument.endswith(_ENDINGS) and not glob.has_magic(argument)
        if (named or os.path.lexists(argument)) and not os.path.isdir(argument):  # noqa: PTH112
            yield Path(argument)
            continue
        # Path.glob takes no absolute pattern.
        matches = glob.glob(argument, recursive=True)  # noqa: PTH207
        paths = [Path(argument)] if os.path.lexists(argument) else sorted(map(Path, matches))
        files = [file for path in paths for file in _in_folder(path)]
        if not files:
            what = "holds no .yaml or .yml task" if paths else "matches no file"
            raise UsageError(
                f"`{escaped(argument)}` {what}. Name a docs page, as in `qs run README.md`, "
                "write a task with `qs init PAGE`, or try `qs run --example hello`."
            )
        yield from files


def _in_folder(path: Path) -> list[Path]:
    entries = sorted(path.iterdir()) if path.is_dir() else [path]
    return [
        entry
        for entry in entries
        if entry.suffix.lower() in _ENDINGS
        and entry.name != CONFIG_NAME
        and not entry.name.startswith(".")
        and not entry.is_dir()
    ]


def _load_file(path: Path, config: Config) -> Loaded:
    root = project_root(path, config.file)
    refuse_link_out(path, root)
    return _load(real(path), root, config)


def _load(file: Path, root: Path, config: Config) -> Loaded:
    own, problems = read_document(file)
    if not own:
        raise TaskError([Problem(own.place, "the file is empty. `qs init URL` writes a task.")])
    data = with_defaults(own, config.tasks)
    loaded = Loaded(validated(Task, data, root, problems).located(file, root), data)
    if leaks := list(_leaks(loaded)):
        raise TaskError(leaks)
    return loaded


def _leaks(loaded: Loaded) -> Iterator[Problem]:
    """Ways in which the reader would get to see the check."""
    task = loaded.task
    hidden = [task.file, locate(loaded.data, ["success"])[0].file, task.success.file]
    for name, source in task.files.items():
        if any(file and source.samefile(file) for file in hidden):
            yield loaded.problem(
                ["files", name], "this would show the reader the check. Remove it."
            )
