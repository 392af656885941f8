"""Reads what a run left: results.json and traces."""

from __future__ import annotations

import contextlib
import functools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from quickstarted.errors import UsageError
from quickstarted.events import EVENT_TYPES, Event
from quickstarted.report import files
from quickstarted.results import SCHEMA_VERSION, Results, Run
from quickstarted.verdict.statistics import wilson
from quickstarted.verdict.summary import summarize, totals

_MAJOR = int(SCHEMA_VERSION.partition(".")[0])
_DOWNLOAD = re.compile(r'\{"ts": [\d.]+, "type": "(?:download|egress_allowed)"')


@dataclass(frozen=True)
class StoredRun:
    results: Results
    file: Path

    @property
    def directory(self) -> Path:
        return self.file.parent


def _results_file(path: Path) -> Path:
    return path / files.RESULTS if path.is_dir() else path


def _parse(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{path} is not a results file: it is not whole JSON ({error})."
        ) from error


def _journal_beside(path: Path) -> list[Run]:
    """The attempts in a run's journal, less a line that was cut off."""
    journal = path.parent / files.JOURNAL
    if path.name != files.RESULTS or journal.is_symlink():
        return []
    runs = []
    try:
        with (
            contextlib.suppress(FileNotFoundError, NotADirectoryError),
            journal.open("rb") as lines,
        ):
            for line in lines:
                with contextlib.suppress(ValueError, RecursionError):
                    runs.append(Run.model_validate(json.loads(line)))
    except OSError as error:
        raise UsageError(f"Cannot read {journal}: {error.strerror}.") from error
    return runs


def _add_runs(results: Results, runs: list[Run]) -> None:
    order = results.sweep.tasks if results.sweep else {}
    by_task: dict[str, dict[int, Run]] = {name: {} for name in order}
    for run in [*results.runs, *runs]:
        by_task.setdefault(run.task, {})[run.attempt] = run
    results.tasks = [task for each in by_task.values() for task in summarize(each.values())]
    results.totals = totals(results.tasks)


def load_results(path: Path) -> Results:
    """Load a results.json, given the file or its folder, with the attempts in its journal."""
    path = _results_file(path)
    newer_runs = _journal_beside(path)  # first: a run in progress moves them into results.json
    data = _parse(path)
    if not isinstance(data, dict) or not {"schema_version", "tasks"} <= data.keys():
        raise UsageError(f"{path} is not a results file of quickstarted.")
    version = str(data["schema_version"])[:20]
    major = version.partition(".")[0]
    if major != str(_MAJOR):
        newer = major.isdecimal() and int(major) > _MAJOR
        raise UsageError(
            f"{path} has schema version {version!r}, and this quickstarted reads {_MAJOR}.x."
            + (" It is from a newer release: upgrade to read it." if newer else "")
        )
    try:
        results = Results.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "sweep"
        raise UsageError(f"{path} is damaged at {place!r}: {first['msg']}.") from error
    if newer_runs and results.interrupted:
        _add_runs(results, newer_runs)
    for task in results.tasks:
        if task.evidential_runs and not task.pass_rate_interval:
            task.pass_rate_interval = wilson(task.passes, task.evidential_runs)
    return results


def find_runs(paths: list[Path]) -> list[StoredRun]:
    """Load each path: a results file, the folder of a run, or a folder of such folders."""
    found: list[Path] = []
    for path in paths:
        own = _results_file(path)
        found += [own] if own.exists() else sorted(path.glob(f"*/{files.RESULTS}")) or [own]
    return [StoredRun(load_results(path), path) for path in found]


@functools.cache
def _adapter(kind: str) -> TypeAdapter[Event]:
    return TypeAdapter(EVENT_TYPES[kind])


def _events(path: Path, downloads: bool) -> Iterator[Event]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for line in lines:
            if not downloads and _DOWNLOAD.match(line):
                continue
            try:
                data = json.loads(line)
                yield _adapter(data["type"]).validate_python(data)
            except (ValueError, KeyError, TypeError, RecursionError):
                continue


def read_trace(path: Path, *, downloads: bool = True) -> list[Event]:
    """A trace's events, less lines that are cut off or of a type that this release lacks.

    Without `downloads`, the requests that were answered are left out. They are most of a trace.
    """
    try:
        return list(_events(path, downloads))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def find_trace(path: Path) -> Path:
    """The file itself, or the one trace in a folder."""
    if not path.is_dir():
        return path
    found = sorted(trace for up in ("", "*/", "*/*/") for trace in path.glob(up + files.TRACE))
    if len(found) != 1:
        choices = "".join(f"\n  {trace}" for trace in found[:20])
        raise UsageError(f"{path} holds {len(found)} traces. Name one.{choices}")
    return found[0]


def attempt_file(directory: Path, run: Run, repeat: int, name: str) -> Path | None:
    """One of an attempt's files, if it is there. A results file cannot point outside its folder."""
    try:
        relative = files.attempt_path(run.task, run.attempt, repeat) / name
    except UsageError:
        return None
    path = directory / relative
    return path if path.is_file() and not files.link_below(directory, relative) else None


def events_of(directory: Path, run: Run, repeat: int, *, downloads: bool = True) -> list[Event]:
    path = attempt_file(directory, run, repeat, files.TRACE)
    return read_trace(path, downloads=downloads) if path else []
