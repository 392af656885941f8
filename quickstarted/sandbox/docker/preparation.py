"""A task's setup: run afresh, or shown as reused from a snapshot."""

from __future__ import annotations

import dataclasses
import time

from quickstarted.events import Download, Emit, Event, Setup
from quickstarted.sandbox.docker.sandbox import DockerSandbox
from quickstarted.sandbox.docker.snapshots import Snapshot
from quickstarted.sandbox.session import supervisor
from quickstarted.task.model import Task


def run_setup(sandbox: DockerSandbox, emit: Emit) -> bool:
    """Run the setup, and return whether an image of the container would stand for its result."""
    for command in sandbox.task.setup:
        emit(result := sandbox.run_setup(command))
        if not result.ok:
            sandbox.info = dataclasses.replace(sandbox.info, set_up=False)
            return False
    if sandbox.task.setup and sandbox.has_running_processes():
        sandbox.move_check_to(sandbox.container.open(supervisor.COMMAND)[1])
        return False
    return True


def log_reused_setup(task: Task, snapshot: Snapshot, emit: Emit) -> None:
    logged = [event for event in snapshot.events if isinstance(event, Setup | Download)]
    events: list[Event] = [*logged] or [Setup(command=step, exit_code=0) for step in task.setup]
    for event in events:
        if isinstance(event, Setup):
            event = dataclasses.replace(event, reused=True, duration=0)
        emit(dataclasses.replace(event, ts=time.time()))
