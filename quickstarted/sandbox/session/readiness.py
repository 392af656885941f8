"""Waits until what runs in the background is ready for the next command, as a reader would."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from quickstarted.sandbox.session.activity import Activity, Idleness, Survey
from quickstarted.sandbox.session.ports import requested_ports
from quickstarted.sandbox.session.processes import Process

POLL = 0.1
# Seconds of idleness after which a job counts as started.
_BLOCKED = 0.5  # it waits for an event
_SLEEPING = 5.0  # it waits for a timer or the network, and may open a port afterwards
_PORT_EXPECTED = 15.0  # the next command requests a port that nothing has opened
_DOWNLOADING = 60.0  # the same, where the job waits for the network
_CPU_SECONDS = 10.0


@dataclass(eq=False)
class Starting:
    """The processes of a job that may still be starting."""

    select: Callable[[list[Process]], list[Process]]
    settled: bool = False
    given_up: set[int] = field(default_factory=set)  # ports that it was given time to open
    idleness: Idleness = field(default_factory=Idleness)

    def is_ready(self, activity: Activity, missing: set[int]) -> bool:
        idle = self.idleness.update(activity)
        if not activity.processes:
            return True
        if activity.ports:
            patience = POLL / 2
        else:
            patience = _SLEEPING if activity.sleeps or activity.connected else _BLOCKED
        self.settled |= idle >= patience or self.idleness.cpu_seconds >= _CPU_SECONDS
        if idle >= (_DOWNLOADING if activity.connected and not activity.ports else _PORT_EXPECTED):
            self.given_up |= missing
        return self.settled and missing <= self.given_up


def wait(
    survey: Callable[[], Survey], jobs: Sequence[Starting], command: str, deadline: float
) -> None:
    """Return once the jobs have started or ended, or the ports that `command` needs are open."""
    wanted = requested_ports(command)
    if not jobs or (not wanted and all(job.settled for job in jobs)):
        return
    for job in jobs:
        job.idleness = Idleness()
    while time.monotonic() < deadline:
        now = survey()
        ready = [
            job.is_ready(now.of(job.select(now.table)), wanted - now.listening) for job in jobs
        ]
        if all(ready) or (wanted and wanted <= now.listening):
            return
        time.sleep(POLL)
