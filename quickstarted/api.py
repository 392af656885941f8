"""The Python API: load a task, run it, read the result. The CLI is built on it."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from quickstarted.docs.options import DocsOptions
from quickstarted.docs.service import DocsService
from quickstarted.errors import HarnessError
from quickstarted.events import Event
from quickstarted.options import RunOptions
from quickstarted.readers.choices import make_readers, parse_choices
from quickstarted.readers.replay import REPLAY
from quickstarted.readers.task_replay import TaskReplay
from quickstarted.report import store as stores
from quickstarted.report.reading import load_results
from quickstarted.results import Classification, Results, Run
from quickstarted.run.attempt import Attempt, is_skipped
from quickstarted.run.fingerprint import fingerprint
from quickstarted.run.suite import run_suite
from quickstarted.run.suite_context import SuiteContext
from quickstarted.sandbox.docker.backend import DockerBackend
from quickstarted.sandbox.options import SandboxOptions
from quickstarted.selection import AGENT, Selection, select, will_run
from quickstarted.targets import load_targets
from quickstarted.task.config import Config
from quickstarted.task.loading import load_task
from quickstarted.task.model import Task
from quickstarted.task.variants import expand

if TYPE_CHECKING:
    from quickstarted.readers.reader import Reader

__all__ = [
    "DocsOptions",
    "Finished",
    "RunOptions",
    "SandboxOptions",
    "Watcher",
    "load_pages",
    "load_results",
    "load_task",
    "prove",
    "run",
]

_MODEL_WORKERS = 4  # they mostly wait, and more would soon meet an API's rate limit
_MOST_WORKERS = 8
_UNTOUCHED_WAIT_SECONDS = 3


class Watcher:
    """Override these to follow a run. They are called from several threads."""

    def progress(self, text: str) -> None:
        """An image is being pulled or built, or an earlier run was moved."""

    def started(self, attempts: int) -> None:
        """This many attempts are about to run."""

    def event(self, task: str, attempt: int, event: Event) -> None:
        """An event went into a trace."""

    def finished(self, run: Run) -> None:
        """An attempt has finished, and its result is on disk."""


@dataclass(frozen=True)
class Finished:
    results: Results
    directory: Path


def load_pages(
    pages: Sequence[str | Path], docs: DocsOptions | None = None, *, changed: str | None = None
) -> list[Task]:
    """A task for each docs page, given as a file, a URL, a folder or a glob.

    With a git revision as `changed`, only the pages that differ from it are read and returned.
    """
    arguments = list(map(str, [pages] if isinstance(pages, str | Path) else pages))
    if not arguments:
        return []
    docs = docs or DocsOptions()
    wanted = will_run(changed, docs)
    tasks = load_targets(arguments, [], Config(), docs, say=lambda _: None, will_run=wanted)
    return list(filter(wanted, tasks))


def run(
    tasks: Sequence[Task],
    options: RunOptions | None = None,
    watcher: Watcher | None = None,
    reader: Reader | None = None,
) -> Finished:
    """Run the tasks and write their results. `reader` takes the place of `options.agent`.

    A KeyboardInterrupt stops the attempts under way, and the results then say `interrupted`.
    """
    options, watcher = options or RunOptions(), watcher or Watcher()
    selection, readers = _select(tasks, options, watcher, reader)
    docs = DocsService(options.docs)
    with (
        DockerBackend(options.sandbox, watcher.progress) as backend,
        stores.RunStore.open(
            options.out,
            tasks={
                name: fingerprint(task, readers[name], backend.image_name(task), options.docs)
                for name, task in ((name, selection.task(name)) for name in readers)
            },
            repeat=options.repeat,
            shard=options.shard,
            resume=options.resume,
            left_out=selection.left_out,
        ) as store,
    ):
        if store.moved_to:
            watcher.progress(f"The earlier run in {options.out} is now in {store.moved_to}")
        for task in map(selection.task, dict(store.pending)):
            if not is_skipped(task, readers[task.name].mode(task)):
                with contextlib.suppress(HarnessError):  # each of its attempts reports that
                    backend.image(task)
        suite = SuiteContext(
            backend=backend,
            docs=docs,
            reader=next(iter(readers.values()), TaskReplay()),
            secrets=options.secrets,
            repeated=options.repeat > 1,
            probe_affordances=options.probe_affordances,
        )
        try:
            interrupted = _run_pending(suite, backend, selection, readers, store, options, watcher)
            backend.wind_down()
            return Finished(store.finish(interrupted), store.directory)
        except OSError as error:
            raise HarnessError(
                f"Cannot write to {store.directory}: {error.strerror}. It holds the "
                "attempts up to then, and --resume runs the rest."
            ) from error


def _run_pending(
    suite: SuiteContext,
    backend: DockerBackend,
    selection: Selection,
    readers: dict[str, Reader],
    store: stores.RunStore,
    options: RunOptions,
    watcher: Watcher,
) -> bool:
    def attempt(item: tuple[str, int]) -> Run:
        name, number = item
        folder = store.attempt_dir(name, number)
        task, own = selection.task(name), replace(suite, reader=readers[name])
        return Attempt(own, task, number, folder, lambda e: watcher.event(*item, e)).run()

    def finished(result: Run) -> None:
        if not result.evidential:
            _require_engine(backend, store.directory)
        selection.complete(result)
        store.add(result)
        watcher.finished(result)

    cores = min(os.cpu_count() or 1, _MOST_WORKERS)
    only_replay = all(reader.name == REPLAY for reader in readers.values())
    workers = options.workers or (cores if only_replay else _MODEL_WORKERS)
    watcher.started(len(store.pending))
    return run_suite(suite, store.pending, workers, attempt, finished)


def _require_engine(backend: DockerBackend, directory: Path) -> None:
    """Without this, every attempt that is left would fail at once and be recorded as done."""
    try:
        backend.engine.describe()
    except HarnessError as error:
        raise HarnessError(
            f"The Docker engine stopped answering. {directory} holds the attempts that had "
            "finished, and --resume runs the rest."
        ) from error


def _select(
    tasks: Sequence[Task], options: RunOptions, watcher: Watcher, reader: Reader | None
) -> tuple[Selection, dict[str, Reader]]:
    """The tasks as they will run, and the reader of each."""
    if reader:
        selection = select(tasks, options, {reader.name: reader.name == REPLAY}, watcher.progress)
        return selection, dict.fromkeys(selection.variants, reader)
    choices = parse_choices(options.agent, options.model, options.agent_version)
    replays = {choice.label: choice.name == REPLAY for choice in choices}
    selection = select(tasks, options, replays, watcher.progress)
    readers = make_readers(
        choices,
        prices=options.prices,
        refresh_prices=options.refresh_prices,
        max_spend=options.max_spend,
    )
    return selection, {
        name: readers[variant.values.get(AGENT, choices[0].label)]
        for name, variant in selection.variants.items()
    }


def prove(task: Task, options: RunOptions | None = None) -> list[str]:
    """What keeps the check from failing on an untouched workspace and passing after replay.

    Of a matrix, only the first combination is tried.
    """
    options = options or RunOptions()
    task = expand([task], options.matrix)[0].task
    success = task.success
    if success.wait_http and not success.serve:  # nobody is there to start a server
        brief = success.wait_http.model_copy(update={"timeout": _UNTOUCHED_WAIT_SECONDS})
        success = success.model_copy(update={"wait_http": brief})
    idle = task.model_copy(
        update={"name": f"{task.name}.untouched", "replay": [":"], "success": success}
    )
    with tempfile.TemporaryDirectory() as folder:
        scratch = replace(options, out=Path(folder).resolve(), matrix={}, changed=None)
        results = run([idle, task], scratch).results
    if results.interrupted:
        raise KeyboardInterrupt
    before, after = results.runs
    problems = []
    if before.passed:
        problems.append("The check passes on an untouched workspace, so it proves nothing.")
    elif not (before.failure and before.failure.phase == "check"):
        problems.append(f"The check did not run on an untouched workspace. {before.reason}")
    if after.classification == Classification.SKIPPED:
        problems.append("The task has no replay, so nothing shows that the check can pass.")
    elif not after.passed:
        problems.append(f"The task does not pass after replay. {after.reason}")
    return problems
