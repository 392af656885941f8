"""A sandbox as the reader finds it: files copied in and setup done, afresh or from a snapshot."""

from __future__ import annotations

import contextlib
import dataclasses
import re
import time
from collections.abc import Iterator, Mapping

from quickstarted.errors import HarnessError
from quickstarted.events import Download, Event, Setup, Trace
from quickstarted.run.check import reads_output
from quickstarted.sandbox import files
from quickstarted.sandbox.container import Sandbox
from quickstarted.sandbox.engine import EngineError
from quickstarted.sandbox.fleet import Fleet, Order
from quickstarted.sandbox.shells import HARNESS
from quickstarted.sandbox.snapshots import Snapshot, setup_key
from quickstarted.task.model import Task

_DOWNLOADS = re.compile(r"\b(?:install|add|create|sync|clone|npx|uvx|curl|wget|apt|apt-get|go)\b")


def _ensure_granted(task: Task, secrets: Mapping[str, str]) -> None:
    if missing := [name for name in task.secrets if name not in secrets]:
        flags = " ".join(f"--secret {name}" for name in missing)
        raise HarnessError(
            f"The task needs a secret that was not granted. If you trust it: {flags}"
        )


def likely_downloads(task: Task) -> bool:
    """Whether to start the gateway ahead of need. A wrong guess costs time, and nothing else."""
    listed = task.replay if isinstance(task.replay, list) else None
    return listed is None or any(map(_DOWNLOADS.search, [*task.setup, *listed]))


@contextlib.contextmanager
def prepared(
    fleet: Fleet, task: Task, trace: Trace, secrets: Mapping[str, str], *, again: bool
) -> Iterator[tuple[Sandbox, bool]]:
    """Yield the sandbox and whether its setup succeeded. `again`: more attempts will follow."""
    _ensure_granted(task, secrets)
    order = Order(task, trace.emit, secrets, keep_printed=reads_output(task))
    with contextlib.ExitStack() as stack:
        hidden = [task.file, task.success.file or task.file]
        archive = stack.enter_context(files.pack(task.files, hidden)) if task.files else None
        key = setup_key(task, fleet.image(task), fleet.options, archive)
        with fleet.snapshots.claim(key) as snapshot:
            sandbox = _from_snapshot(stack, fleet, order, snapshot) if snapshot else None
            ready = True
            if sandbox is None:
                sandbox = stack.enter_context(
                    fleet.sandbox(dataclasses.replace(order, files=archive))
                )
                ready = _set_up(fleet, sandbox, trace, key, again)
        yield sandbox, ready


def _from_snapshot(
    stack: contextlib.ExitStack, fleet: Fleet, order: Order, snapshot: Snapshot
) -> Sandbox | None:
    try:
        sandbox = stack.enter_context(
            fleet.sandbox(dataclasses.replace(order, snapshot=snapshot.image))
        )
    except EngineError as error:
        if error.status == 404:  # another qs has just removed it
            return None
        raise
    logged = [event for event in snapshot.events if isinstance(event, Setup | Download)]
    events: list[Event] = [*logged] or [
        Setup(command=step, exit_code=0) for step in order.task.setup
    ]
    for event in events:
        if isinstance(event, Setup):
            event = dataclasses.replace(event, reused=True, duration=0)
        order.emit(dataclasses.replace(event, ts=time.time()))
    return sandbox


def _set_up(fleet: Fleet, sandbox: Sandbox, trace: Trace, key: str | None, again: bool) -> bool:
    task, shells, started = sandbox.task, sandbox.shells, time.monotonic()
    for command in task.setup:
        sandbox.expect(command)
        job = shells.run(command, HARNESS, task.budgets.max_command_seconds, name="setup")
        sandbox.channel.sync()
        trace.emit(job.outcome(Setup, shells.supervisor.folder, command=command))
        if job.failed:
            return False
    if task.setup and sandbox.has_running_processes():
        sandbox.part_check_from_setup()
    elif key:
        fleet.snapshots.offer(key, sandbox, trace.events, time.monotonic() - started, again=again)
    return True
