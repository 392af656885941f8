"""Runs commands in fresh shells, each within its time, through one supervisor."""

from __future__ import annotations

import contextlib
import queue
import time
from collections.abc import Callable, Collection

from quickstarted.events import Limit
from quickstarted.sandbox.session import output
from quickstarted.sandbox.session.instrument import instrument
from quickstarted.sandbox.session.job import KILLED, TIMED_OUT, Job, Lane
from quickstarted.sandbox.session.output import Capture, Printed
from quickstarted.sandbox.session.processes import Processes, started_since
from quickstarted.sandbox.session.supervisor import (
    DESCRIPTOR,
    STDERR,
    STDOUT,
    Supervisor,
    write_file,
)

READER, HARNESS = STDOUT, STDERR  # the lanes: only the reader's counts for `expect_output`
TICK = 0.25

OnMark = Callable[[Job, str, str], None]


class Shells:
    def __init__(
        self,
        supervisor: Supervisor,
        as_root: Callable[[str], object],
        max_chars: int,
        printed: Printed | None = None,
    ) -> None:
        self.supervisor = supervisor
        self.processes = Processes(supervisor, as_root)
        self.lanes = {READER: Lane(printed), HARNESS: Lane()}
        supervisor.listeners.update(self.lanes)
        self._max_chars = max_chars
        self._printed = printed
        self._killed_for_memory = False

    def prepare(
        self, text: str, lane: int, *, strict: bool, by_part: bool = False
    ) -> tuple[Job, str]:
        """Make a job the current one of its lane, and return it with its script."""
        body, lines = instrument(
            text, strict=strict, bash=self.supervisor.has_bash, by_part=by_part
        )
        job = Job(lines, Capture(self._max_chars), by_part)
        pids = self.supervisor.ask("for __qs_path in /proc/[0-9]*; do __qs_row $__qs_path; done")
        job.before = {int(path.removeprefix("/proc/")) for path in pids}
        if self._printed and lane == READER:
            self._printed.begin_command()
        self.lanes[lane].job = self.lanes[lane].jobs[job.id] = job
        return job, body

    def start(self, name: str, path: str, lane: int) -> int:
        """Start a script whose end is reported under `name`; return the pid that waits for it."""
        (pid,) = self.supervisor.ask(f"__qs_start {name} {path} >&{DESCRIPTOR[lane]}; __qs_row $!")
        return int(pid)

    def run(
        self,
        text: str,
        lane: int,
        seconds: float,
        *,
        name: str = "step",
        prelude: str = ":",
        on_mark: OnMark | None = None,
    ) -> Job:
        """Run `text` in a fresh shell, up to the first line that fails."""
        job, body = self.prepare(text, lane, strict=True)
        folder = self.supervisor.folder
        path = f"{folder}/{name}"
        self.supervisor.send(write_file(path, f". {folder}/instrument; {prelude}; {body}"))
        waiter = self.start(job.id, path, lane)
        if not self.wait(job, lane, seconds, waiter, on_mark=on_mark):
            self.kill(job)
        self.finish(job, lane)
        return job

    def wait(
        self,
        job: Job,
        lane: int,
        seconds: float,
        waiter: int,
        *,
        on_mark: OnMark | None = None,
        leave: Callable[[], bool] = lambda: False,
    ) -> bool:
        """Wait until the job ends or `leave` says so. False means that it must be stopped."""
        deadline = job.started + seconds
        next_tick = job.started + TICK
        while job.status is None or not job.marks.empty():
            with contextlib.suppress(queue.Empty):
                pause = max(0, min(next_tick, deadline) - time.monotonic())
                kind, payload = job.marks.get(timeout=pause)
                if on_mark and kind != "end":
                    on_mark(job, kind, payload)
            if job.status is None and time.monotonic() >= min(next_tick, deadline):
                if self._overran(job, deadline):
                    return False
                self._watch(job, lane, waiter)
                if job.status is None and leave():
                    break
                next_tick = time.monotonic() + TICK
        return True

    def _overran(self, job: Job, deadline: float) -> bool:
        if job.capture.size > output.MAX_BYTES:
            job.limit = "output"
            job.end(KILLED)
        elif time.monotonic() >= deadline:
            job.timed_out = True
            job.end(TIMED_OUT)
        return job.timed_out or job.limit == "output"

    def _watch(self, job: Job, lane: int, waiter: int) -> None:
        """Notice a job that killed its own waiter, and a disk that is full only for a while."""
        self.supervisor.ask(
            f"kill -0 {waiter} || __qs_say end {job.id} {KILLED} >&{DESCRIPTOR[lane]}"
        )
        job.limit = job.limit or self.processes.exhausted()

    def kill(self, job: Job, shells: Collection[int] = ()) -> None:
        """Kill all that a job started. `shells` are older processes that started some for it."""
        parents = {1, self.supervisor.pid, *shells}
        self.processes.kill(lambda table: started_since(table, job.before, parents))

    def finish(self, job: Job, lane: int) -> None:
        self.lanes[lane].job = None
        # A background server that the kernel killed is missed only by a later command.
        self._killed_for_memory |= job.limit == "memory"
        if job.failed:
            earlier: Limit | None = "memory" if self._killed_for_memory else None
            job.limit = job.limit or self.processes.exhausted() or earlier
            self._killed_for_memory = False
            if self._printed and lane == READER:
                self._printed.forget_command()
