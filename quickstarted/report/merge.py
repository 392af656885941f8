"""Joins the shards of a sweep into the run that one machine would have made."""

from __future__ import annotations

from pathlib import Path

from quickstarted.errors import UsageError
from quickstarted.report import files
from quickstarted.report.reading import StoredRun, attempt_file, find_runs
from quickstarted.report.store import RunStore, sweep_changes
from quickstarted.results import Results, Sweep
from quickstarted.verdict.summary import planned


def _shard_of(source: StoredRun) -> tuple[Sweep, int, int]:
    sweep = source.results.sweep
    if sweep is None or sweep.shard is None:
        raise UsageError(f"{source.directory} is not a shard: it was run without --shard.")
    own = set(planned(sweep, source.results.repeat))
    if any((run.task, run.attempt) not in own for run in source.results.runs):
        raise UsageError(f"{source.directory} holds attempts that are not of its shard.")
    return sweep, *sweep.shard


def _whole_sweep(shards: list[StoredRun]) -> Sweep:
    first = shards[0]
    sweep, _, count = _shard_of(first)
    seen: dict[int, Path] = {}
    for shard in shards:
        _, index, own_count = _shard_of(shard)
        changes = sweep_changes(shard.results, sweep, first.results.repeat)
        if own_count != count:
            changes.append(f"it is one of {own_count} shards, not of {count}")
        if changes:
            raise UsageError(
                f"{shard.directory} is not of the same sweep as {first.directory}: "
                f"{'; '.join(changes[:5])}."
            )
        if index in seen:
            raise UsageError(
                f"Shard {index}/{count} is repeated: {seen[index]} and {shard.directory}."
            )
        seen[index] = shard.directory
    if len(seen) < count:
        missing = [
            f"{i}/{count}" for i in range(1, min(count, len(seen) + 20) + 1) if i not in seen
        ]
        raise UsageError(f"A shard is missing: {', '.join(missing)}. Name the folder of each.")
    return sweep


def _copy_attempts(shard: StoredRun, store: RunStore) -> None:
    for run in shard.results.runs:
        folder = store.attempt_dir(run.task, run.attempt)
        for name in files.ATTEMPT_FILES:
            if path := attempt_file(shard.directory, run, shard.results.repeat, name):
                files.replace_file(folder / name, [path.read_bytes()])


def merge_shards(paths: list[Path], out: Path) -> Results:
    """The shards stay as they are. One that was cut off makes the whole an interrupted run."""
    shards = []
    for source in find_runs(paths):
        if source.directory.resolve() != out.resolve():
            shards.append(source)
        elif source.results.sweep and source.results.sweep.shard:
            raise UsageError(f"--out {out} is one of the shards. Name another folder.")
    if not shards:
        raise UsageError(f"There are no shards in {', '.join(map(str, paths))}.")
    sweep = _whole_sweep(shards)
    repeat = shards[0].results.repeat
    with RunStore.open(out, tasks=sweep.tasks, repeat=repeat, left_out=sweep.left_out) as store:
        for shard in shards:
            _copy_attempts(shard, store)
        runs = [run for shard in shards for run in shard.results.runs]
        store.adopt(runs, max(shard.results.duration_seconds for shard in shards))
        return store.finish(any(shard.results.interrupted for shard in shards))
