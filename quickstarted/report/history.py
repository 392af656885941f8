"""`.quickstarted/runs/`: the home of runs without `--out`, and of those moved out of one."""

from __future__ import annotations

import contextlib
import itertools
import shutil
import time
from pathlib import Path

from quickstarted.errors import UsageError
from quickstarted.report import files
from quickstarted.report.reading import load_results
from quickstarted.results import Results
from quickstarted.verdict.summary import unfinished

RUNS = Path(".quickstarted", "runs")


def new_folder(when: float | None = None) -> Path:
    """An empty folder named after a time in UTC."""
    ignore = RUNS.parent / ".gitignore"
    for path in (RUNS, ignore):
        files.refuse_links(path)
    RUNS.mkdir(parents=True, exist_ok=True)
    if not ignore.exists():
        ignore.write_text("*\n", encoding="utf-8")
    stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(when))
    numbers = itertools.count(2)
    folder = RUNS / stamp
    while True:
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            return folder
        folder = RUNS / f"{stamp}-{next(numbers)}"


def latest() -> Path:
    found = list(RUNS.glob(f"*/{files.RESULTS}"))
    if not found:
        raise UsageError(f"There is no run in {RUNS}. Name the folder of one.")
    return max(found, key=lambda path: (path.stat().st_mtime_ns, path)).parent


def _own_files(directory: Path, results: Results) -> list[Path]:
    attempts = {(run.task, run.attempt) for run in results.runs}.union(unfinished(results))
    folders = {files.attempt_path(*attempt, results.repeat) for attempt in attempts}
    own = [folder / name for folder in sorted(folders) for name in files.ATTEMPT_FILES]
    kept = (run for run in results.runs if run.sandbox)
    copies = {files.attempt_path(r.task, r.attempt, results.repeat) / files.WORKSPACE for r in kept}
    # The PyPI package of this name writes suite.md, and records no sweep.
    own.append(Path(files.REPORT_HTML if results.sweep else "suite.md"))
    own += [Path(files.PATCH), Path(files.JOURNAL)]
    # results.json goes last: if the move is cut off, the next run knows what is left to move.
    own.append(Path(files.RESULTS))
    for path in [*copies, *own]:
        files.refuse_links(directory / path, directory)
    return [path for path in copies if (directory / path).is_dir()] + [
        path for path in own if (directory / path).is_file()
    ]


def make_room(directory: Path, needed: list[Path]) -> Path | None:
    """Move an earlier run's own files away, and return where to. Other files are never touched."""
    earlier = directory / files.RESULTS
    files.refuse_links(earlier, directory)
    try:
        own = _own_files(directory, load_results(earlier)) if earlier.exists() else []
    except UsageError as error:
        raise UsageError(f"{error} It stays as it is: choose another --out.") from error
    for path in sorted(set(needed).difference(own)):
        files.refuse_links(directory / path, directory)
        in_the_way = [up for up in path.parents if (directory / up).is_file()]
        if in_the_way or (directory / path).exists():
            raise UsageError(
                f"{directory / next(iter(in_the_way), path)} is in the way, and is not from an "
                "earlier run. Move it, or choose another --out."
            )
    if not own:
        return None
    target = new_folder(earlier.stat().st_mtime)
    for path in own:
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(directory / path, target / path)
        for folder in path.parents[:-1]:
            with contextlib.suppress(OSError):  # it holds something else too
                (directory / folder).rmdir()
    return target
