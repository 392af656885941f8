#!/usr/bin/env python3
"""Runs or resumes one shard of a sweep. The last shard to finish merges them all.

The exit status is 0 once the shard is done, or that of the sweep for the one that merges, 3 for
bad usage, and 75 if the shard was cut off and should be started again.
"""

import argparse
import contextlib
import fcntl
import json
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

NO_EVIDENCE, BAD_USAGE, TRY_AGAIN, INTERRUPTED = 2, 3, 75, 130


@contextlib.contextmanager
def locked(path: Path) -> Iterator[TextIO]:
    """Open a file to read and append, once no other pod has it open."""
    with path.open("a+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        yield file


def done_shards(sweep: Path, add: int | None = None) -> set[int]:
    """They are kept in one file, which even a network file system reads afresh under a lock."""
    with locked(sweep / "done") as file:
        if add:
            print(add, file=file)
        file.seek(0)
        return set(map(int, file.read().split()))


def qs(*arguments: str | Path) -> int:
    """Run qs. If we are told to stop, let it save its results, and exit."""
    with subprocess.Popen(["qs", *arguments]) as process:
        try:
            return process.wait()
        finally:
            process.terminate()


def run_shard(folder: Path, shard: str, arguments: list[str]) -> None:
    """Return once the shard needs no further try."""
    results = folder / "results.json"
    resume = ["--resume"] if results.exists() else []
    status = qs("run", *arguments, "--shard", shard, "--out", folder, *resume)
    if status == BAD_USAGE:
        sys.exit(BAD_USAGE)
    reached_max_spend = status == INTERRUPTED  # another try would spend as much again
    is_whole = results.exists() and not json.loads(results.read_bytes())["interrupted"]
    if not (is_whole or reached_max_spend):
        sys.exit(TRY_AGAIN)


def merge(sweep: Path) -> int:
    """Merge the shards, unless that has been done, and return the status of the sweep."""
    merged = sweep / "merged"
    with locked(sweep / "exit-status") as file:
        if known := file.read():
            return int(known)
        junit = merged / "junit.xml"
        status = qs("merge", sweep / "shards", "--out", merged, "--junit", junit, "--exit-status")
        if status < 0:
            return TRY_AGAIN
        status = NO_EVIDENCE if status == INTERRUPTED else status
        print(status, file=file)
        return status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index", type=int, required=True, help="of this shard, from 0")
    parser.add_argument("--shards", type=int, required=True, help="how many there are")
    parser.add_argument("--out", type=Path, required=True, help="a folder that all of them share")
    parser.add_argument("arguments", nargs="*", help="of `qs run`, after --")
    options = parser.parse_args()
    if not 0 <= options.index < options.shards:
        print(f"--index {options.index} is not below --shards {options.shards}.", file=sys.stderr)
        return BAD_USAGE
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(TRY_AGAIN))
    number, shards = options.index + 1, options.out / "shards"
    shards.mkdir(parents=True, exist_ok=True)
    with locked(shards / f"{number}.lock"):  # the pod that this one replaces may still be ending
        if number not in done_shards(options.out):
            run_shard(shards / str(number), f"{number}/{options.shards}", options.arguments)
        finished = len(done_shards(options.out, add=number))
    print(f"{finished} of {options.shards} shards are done.", flush=True)
    return merge(options.out) if finished == options.shards else 0


if __name__ == "__main__":
    sys.exit(main())
