"""The folder that a run writes, and its results.json, which is whole at every moment."""

from __future__ import annotations

import contextlib
import json
import platform
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from quickstarted import __version__
from quickstarted.errors import UsageError
from quickstarted.report import files, history, html
from quickstarted.report.markdown import run_markdown
from quickstarted.report.reading import StoredRun, events_of, load_results
from quickstarted.results import MOST_ATTEMPTS, Environment, Results, Run, Sweep, TaskResult
from quickstarted.verdict.summary import Attempt, planned, summarize, totals, unfinished

preload = html.preload


def _json(value: dict[str, Any]) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _with_list(head: dict[str, Any], key: str, items: list[bytes]) -> Iterator[bytes]:
    """A JSON object whose last member is a list of items that are JSON already, one a line."""
    yield _json(head | {key: []}).removesuffix(b"]}")
    for index, item in enumerate(items):
        yield b",\n" if index else b"\n"
        yield item
    yield b"\n]}"


def sweep_changes(earlier: Results, sweep: Sweep, repeat: int) -> list[str]:
    """How a sweep differs from that of an earlier run, shards aside."""
    if earlier.sweep is None:
        return ["it does not record what it was to run"]
    old, new = earlier.sweep.tasks, sweep.tasks
    changes = [f"it had --repeat {earlier.repeat}"] if earlier.repeat != repeat else []
    changes += [f"it had the task {name!r}" for name in old if name not in new]
    changes += [f"it did not have the task {name!r}" for name in new if name not in old]
    changed = (name for name in new if old.get(name, new[name]) != new[name])
    return changes + [
        f"the task file, local pages, --docs-from, agent, model or image of {name!r} differs"
        for name in changed
    ]


class RunStore:
    """Use `RunStore.open`. Until `finish`, results.json says that the run was interrupted."""

    def __init__(self, directory: Path, sweep: Sweep, repeat: int) -> None:
        self.directory = directory
        self.pending: list[Attempt] = planned(sweep, repeat)
        self.moved_to: Path | None = None  # where an earlier run in this folder went
        self._sweep, self._repeat = sweep, repeat
        self._started = time.monotonic()
        self._lock = threading.Lock()
        self._runs: dict[str, dict[int, tuple[Run, bytes]]] = {name: {} for name in sweep.tasks}
        self._tasks: dict[str, list[tuple[TaskResult, bytes]]] = {name: [] for name in sweep.tasks}

    @classmethod
    @contextlib.contextmanager
    def open(
        cls,
        out: Path | None,
        *,
        tasks: dict[str, str],
        repeat: int = 1,
        shard: tuple[int, int] | None = None,
        resume: bool = False,
        left_out: Sequence[str] = (),
    ) -> Iterator[RunStore]:
        if len(tasks) * repeat > MOST_ATTEMPTS:
            raise UsageError(f"A sweep has at most {MOST_ATTEMPTS:,} attempts. Lower --repeat.")
        sweep = Sweep(tasks=tasks, shard=shard, left_out=list(left_out))
        folders = [files.attempt_path(*attempt, repeat) for attempt in planned(sweep, repeat)]
        store = cls(_folder(out, resume), sweep, repeat)
        with files.locked(store.directory):
            if resume:
                store._resume()
            else:
                needed = [folder / name for folder in folders for name in files.ATTEMPT_FILES]
                needed.append(Path(files.REPORT_HTML))
                store.moved_to = history.make_room(store.directory, needed)
            store._write(interrupted=True)
            yield store

    def _resume(self) -> None:
        earlier = load_results(self.directory)
        changes = sweep_changes(earlier, self._sweep, self._repeat)
        if earlier.sweep and (shard := earlier.sweep.shard) != self._sweep.shard:
            changes.append(f"it was shard {shard[0]}/{shard[1]}" if shard else "it was no shard")
        if changes:
            raise UsageError(
                f"Cannot resume {self.directory}: {'; '.join(changes[:5])}. "
                "Repeat its command, or leave out --resume to start over."
            )
        self.pending = unfinished(earlier)
        for attempt in self.pending:
            self._checked_folder(*attempt)
        self.adopt(earlier.runs, earlier.duration_seconds)

    def _checked_folder(self, task: str, attempt: int) -> Path:
        folder = self.directory / files.attempt_path(task, attempt, self._repeat)
        for name in files.ATTEMPT_FILES:
            files.refuse_links(folder / name, self.directory)
        return folder

    def attempt_dir(self, task: str, attempt: int) -> Path:
        folder = self._checked_folder(task, attempt)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def adopt(self, runs: list[Run], seconds: float = 0.0) -> None:
        """Take in attempts whose files are in place. Only their own tasks are summed up again."""
        self._started -= seconds
        for run in runs:
            self._runs.setdefault(run.task, {})[run.attempt] = run, _json(run.model_dump())
        for name in dict.fromkeys(run.task for run in runs):
            attempts = self._runs[name]
            self._tasks[name] = []
            for task in summarize(run for run, _ in attempts.values()):
                lines = [attempts[run.attempt][1] for run in task.runs]
                text = b"".join(_with_list(task.model_dump(exclude={"runs"}), "runs", lines))
                self._tasks[name].append((task, text))

    def add(self, run: Run) -> None:
        """Record a finished attempt, from any thread."""
        folder = files.attempt_path(run.task, run.attempt, self._repeat)
        run.trace = (folder / files.TRACE).as_posix()
        with self._lock:
            self.adopt([run])
            self._write(interrupted=True)
        report = run_markdown(run, events_of(self.directory, run, self._repeat))
        path = self.attempt_dir(run.task, run.attempt) / files.REPORT_MD
        files.replace_file(path, [report.encode(errors="replace")])

    def finish(self, interrupted: bool = False) -> Results:
        with self._lock:
            results = self._write(interrupted)
        page = html.render([StoredRun(results, self.directory / files.RESULTS)])
        files.replace_file(self.directory / files.REPORT_HTML, [page.encode(errors="replace")])
        return results

    def _write(self, interrupted: bool) -> Results:
        groups = [group for groups in self._tasks.values() for group in groups]
        tasks = [task for task, _ in groups]
        system = platform.uname()
        results = Results(
            quickstarted_version=__version__,
            generated_at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            environment=Environment(
                python=platform.python_version(),
                platform=f"{system.system}-{system.release}-{system.machine}",
                hostname=system.node,
            ),
            repeat=self._repeat,
            duration_seconds=round(time.monotonic() - self._started, 2),
            interrupted=interrupted,
            sweep=self._sweep,
            totals=totals(tasks),
            tasks=tasks,
        )
        head = results.model_dump(exclude={"tasks"})
        chunks = _with_list(head, "tasks", [text for _, text in groups])
        files.replace_file(self.directory / files.RESULTS, [*chunks, b"\n"])
        return results


def _folder(out: Path | None, resume: bool) -> Path:
    folder = out or (history.latest() if resume else history.new_folder())
    files.refuse_links(folder)
    if resume and not (folder / files.RESULTS).is_file():
        raise UsageError(f"There is no run to resume in {folder}. Leave out --resume to start one.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    return folder.absolute()
