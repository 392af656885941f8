"""The folder that a run writes. An attempt is on disk from the moment that it has finished."""

from __future__ import annotations

import contextlib
import itertools
import json
import platform
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quickstarted import __version__
from quickstarted.errors import UsageError
from quickstarted.report import files, history, html
from quickstarted.report.markdown import run_markdown
from quickstarted.report.reading import StoredRun, events_of, load_results
from quickstarted.results import MOST_ATTEMPTS, Environment, Results, Run, Sweep, TaskResult
from quickstarted.verdict.summary import Attempt, planned, summarize, totals, unfinished

_SHORT_RUN = 100  # attempts, up to which results.json is replaced after each one
_WRITING_SHARE = 0.01  # of a longer run's time


def _json(value: dict[str, Any]) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _with_list(head: bytes, items: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    """Fill the empty list that ends a JSON object with items that are JSON already, one a line."""
    yield head.removesuffix(b"]}")
    for index, item in enumerate(items):
        yield b",\n" if index else b"\n"
        yield from item
    yield b"\n]}"


@dataclass(frozen=True, slots=True)
class _Summary:
    """An entry of `tasks` without its runs, and the numbers of those attempts."""

    task: TaskResult
    head: bytes
    attempts: list[int]


def _parsed(line: bytes) -> Run:
    return Run.model_validate(json.loads(line))


def _summaries_of(lines: Iterable[bytes]) -> Iterator[_Summary]:
    for task in summarize(map(_parsed, lines)):
        attempts, task.runs = [run.attempt for run in task.runs], []
        yield _Summary(task, _json(task.model_dump(exclude={"runs"}) | {"runs": []}), attempts)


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
    """Use `RunStore.open`. Until `finish`, results.json says that the run was interrupted.

    Replacing results.json costs more with every attempt, so a long run does it less and less
    often. The attempts in between are appended to a journal, which `load_results` reads too.
    """

    def __init__(self, directory: Path, sweep: Sweep, repeat: int) -> None:
        self.directory = directory
        self.pending: list[Attempt] = planned(sweep, repeat)
        self.moved_to: Path | None = None  # where an earlier run in this folder went
        self._sweep, self._repeat = sweep, repeat
        self._started = time.monotonic()
        self._lock = threading.Lock()
        self._count = 0
        self._next_write = 0.0
        # Attempts are held as JSON, which takes a small part of the memory of the objects.
        self._lines: dict[str, dict[int, bytes]] = {name: {} for name in sweep.tasks}
        self._summaries: dict[str, list[_Summary]] = {}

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
                needed += [Path(files.REPORT_HTML), Path(files.JOURNAL)]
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
        """Take in attempts whose files are in place."""
        self._started -= seconds
        self._count += len(runs)
        for run in runs:
            self._lines.setdefault(run.task, {})[run.attempt] = _json(run.model_dump())
            self._summaries.pop(run.task, None)

    def add(self, run: Run) -> None:
        """Record a finished attempt, from any thread."""
        folder = files.attempt_path(run.task, run.attempt, self._repeat)
        run.trace = (folder / files.TRACE).as_posix()
        with self._lock:
            self.adopt([run])
            if self._count <= _SHORT_RUN or time.monotonic() >= self._next_write:
                self._write(interrupted=True)
            else:
                files.append_line(
                    self.directory / files.JOURNAL, self._lines[run.task][run.attempt]
                )
        report = run_markdown(run, events_of(self.directory, run, self._repeat, downloads=False))
        path = self.attempt_dir(run.task, run.attempt) / files.REPORT_MD
        files.replace_file(path, [report.encode(errors="replace")])

    def finish(self, interrupted: bool = False) -> Results:
        with self._lock:
            results = self._write(interrupted)
            results.tasks = [
                each.task.model_copy(update={"runs": list(map(_parsed, self._lines_of(each)))})
                for each in self._summarized()
            ]
        page = html.render([StoredRun(results, self.directory / files.RESULTS)])
        files.replace_file(self.directory / files.REPORT_HTML, [page.encode(errors="replace")])
        return results

    def _summarized(self) -> list[_Summary]:
        """Only the tasks with new attempts are summed up again."""
        for name in self._lines.keys() - self._summaries.keys():
            self._summaries[name] = list(_summaries_of(self._lines[name].values()))
        return [each for name in self._lines for each in self._summaries[name]]

    def _lines_of(self, summary: _Summary) -> list[bytes]:
        return [self._lines[summary.task.task][number] for number in summary.attempts]

    def _write(self, interrupted: bool) -> Results:
        """Replace results.json, and return what it holds besides `tasks`."""
        started = time.monotonic()
        summaries = self._summarized()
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
            totals=totals([each.task for each in summaries]),
        )
        tasks = (_with_list(x.head, ([line] for line in self._lines_of(x))) for x in summaries)
        chunks = _with_list(_json(results.model_dump()), tasks)
        files.replace_file(self.directory / files.RESULTS, itertools.chain(chunks, [b"\n"]))
        (self.directory / files.JOURNAL).unlink(missing_ok=True)
        self._next_write = started + (time.monotonic() - started) / _WRITING_SHARE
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
