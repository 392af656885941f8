"""The processes that one command has left behind, and how they end."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from quickstarted.sandbox.base import PageCommand
from quickstarted.sandbox.session import readiness
from quickstarted.sandbox.session.job import STOPPED, Child, Job
from quickstarted.sandbox.session.processes import Process, family
from quickstarted.sandbox.session.pty import Pty
from quickstarted.sandbox.session.supervisor import Supervisor

_REPORT_SECONDS = 30


def wait_until(condition: Callable[[], bool], seconds: float) -> None:
    deadline, pause = time.monotonic() + seconds, 0.002
    while not condition() and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(2 * pause, readiness.POLL)


@dataclass(eq=False)
class Running:
    job: Job
    command: PageCommand
    pty: Pty | None  # None for a step in a fresh shell
    pids: set[int]
    folder: str  # in which it runs
    is_daemon: bool = False  # it left the terminal's session, and is not ours to wait for or stop
    had_failed: bool = False  # before the last command that stops things
    reported: bool = field(init=False)
    starting: readiness.Starting = field(init=False)

    def __post_init__(self) -> None:
        self.reported = self.job.failed or self.is_daemon
        settled = self.is_daemon or self.in_foreground
        self.starting = readiness.Starting(self.processes, settled=settled)

    @property
    def in_foreground(self) -> bool:
        return self.job.status is None

    @property
    def is_alive(self) -> bool:
        return bool(self.pids) and not self.job.released

    @property
    def has_failed(self) -> bool:
        return self.job.failed and self.job.exit_code not in STOPPED

    def processes(self, table: list[Process]) -> list[Process]:
        found = family(table, (process for process in table if process.pid in self.pids))
        self.pids = {process.pid for process in found}
        return found

    def wait_for_end(self, seconds: float) -> None:
        """Give its shell the time to report that the command in the foreground has ended."""
        if self.pty:
            self.pty.thaw()
        wait_until(lambda: not self.in_foreground, seconds)

    def collect(self, supervisor: Supervisor, living: set[int]) -> None:
        """Get the status of what has ended. `living` are the pids of all that has not."""
        job, pty = self.job, self.pty
        if self.in_foreground and not self.pids & living:
            self.wait_for_end(1)
        ended = [child for child in job.running_children if child.pid not in living]
        if not ended:
            return
        if pty and pty.is_frozen:
            pty.flush()
            for child in ended:
                job.child_ended(child, _status_of_zombie(supervisor, child))
        elif pty is None or pty.job is None:
            can_report = not pty.is_closed if pty else bool(job.shells & living)
            if pty and can_report:
                pty.reap()
            seconds = _REPORT_SECONDS * can_report
            wait_until(lambda: all(child.status is not None for child in ended), seconds)
            for child in ended:
                child.status = child.status or 0


def _status_of_zombie(supervisor: Supervisor, child: Child) -> int:
    """The last field of /proc/PID/stat is what `wait` would return."""
    rows = supervisor.ask(f"__qs_rows </proc/{child.pid}/stat")
    code = os.waitstatus_to_exitcode(int(rows[0].split()[-1])) if rows else 0
    return code if code >= 0 else 128 - code
