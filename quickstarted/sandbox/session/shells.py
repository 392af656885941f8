"""Runs commands in fresh shells, each within its time, through one supervisor."""

from __future__ import annotations

import contextlib
import queue
import shlex
import time
from collections.abc import Callable

from quickstarted.events import Limit
from quickstarted.sandbox.session import readiness
from quickstarted.sandbox.session.activity import Survey
from quickstarted.sandbox.session.instrument import Role, instrument
from quickstarted.sandbox.session.job import KILLED, TIMED_OUT, Job, Jobs, Lane
from quickstarted.sandbox.session.output import MAX_BYTES, Capture
from quickstarted.sandbox.session.processes import (
    Process,
    Processes,
    family,
    parse_pids,
    started_since,
)
from quickstarted.sandbox.session.program_output import ProgramOutput
from quickstarted.sandbox.session.supervisor import (
    DESCRIPTOR,
    STDERR,
    STDOUT,
    Supervisor,
    write_file,
)
from quickstarted.shell.syntax import unclosed_heredoc

READER, HARNESS = STDOUT, STDERR  # the lanes: only the reader's counts for `expect_output`
TICK = 0.25
_SYNTAX_ERROR = 2

OnMark = Callable[[Job, str, str], None]


class Shells:
    def __init__(
        self,
        supervisor: Supervisor,
        as_root: Callable[[str], object],
        max_chars: int,
        kept: ProgramOutput | None = None,
    ) -> None:
        self.supervisor = supervisor
        self.processes = Processes(supervisor, as_root)
        self.jobs = Jobs()
        self.output = kept
        self._lanes = {READER: Lane(self.jobs, kept), HARNESS: Lane(self.jobs)}
        supervisor.listeners.update(self._lanes)
        self._max_chars = max_chars
        self._killed_for_memory = False

    def survey(self) -> Survey:
        return Survey(self.supervisor.ask("__qs_survey"))

    def new_job(self, text: str, role: Role, *, on_terminal: bool = False) -> Job:
        script = instrument(text, role, bash=self.supervisor.has_bash, on_terminal=on_terminal)
        job = Job(script, Capture(self._max_chars))
        self.jobs.add(job)
        return job

    def begin(self, text: str, lane: int, role: Role = Role.STEP) -> Job:
        """Make a job the current one of its lane."""
        job = self._lanes[lane].job = self.new_job(text, role)
        if self.output and lane == READER:
            self.output.begin(text)
        return job

    def run(
        self,
        text: str,
        lane: int,
        seconds: float,
        *,
        name: str = "step",
        role: Role = Role.STEP,
        prelude: str = ":",
        on_mark: OnMark | None = None,
    ) -> Job:
        """Run `text` in a fresh shell, up to the first failure."""
        job = self.begin(text, lane, role)
        # A shell that stays for its background jobs may still read its file.
        name += f"-{job.id}" if job.script.starts_jobs and lane == READER else ""
        path, descriptor = f"{self.supervisor.folder}/{name}", DESCRIPTOR[lane]
        (started,) = self.supervisor.ask(
            f"{write_file(path, self._fresh_script(job, lane, path, prelude))}\n"
            f'set -- /proc/[0-9]*; __qs_start {job.id} {path} >&{descriptor}; __qs_row $! "$*"'
        )
        waiter, _, pids = started.partition(" ")
        job.before = parse_pids(pids)
        job.shells.add(int(waiter))

        def notice_lost_waiter() -> bool:
            self.supervisor.ask(
                f"kill -0 {waiter} || __qs_say end {job.id} {KILLED} >&{descriptor}"
            )
            return False

        if not self.wait(job, seconds, notice_lost_waiter, on_mark):
            self.kill(job)
        self._lanes[lane].job = None
        if job.running_children:
            self._lanes[lane].earlier.append(job)
        self.finish(job)
        if job.failed and self.output and lane == READER:
            self.output.printed.forget_command()
        return job

    def _fresh_script(self, job: Job, lane: int, path: str, prelude: str) -> str:
        own = shlex.quote(" ".join(job.script.cuts.functions))
        start = (
            f". {self.supervisor.folder}/instrument; __qs_job={job.id} __qs_file={path} "
            f"__qs_own={own} __qs_strict=1; {prelude}; "
        )
        if self.supervisor.has_bash:
            start += "__qs_watch_errors; "
        ending = ""
        if job.script.starts_jobs:
            # A reader's jobs may fail later. Those of the setup and the check are judged now.
            last = "__qs_linger $?" if lane == READER else "__qs_await 0 $?"
            ending = f"; {{ {last}; }} 2>/dev/null"
        return start + job.script.body + ending

    def wait(
        self, job: Job, seconds: float, look: Callable[[], bool], on_mark: OnMark | None = None
    ) -> bool:
        """Wait until the job ends or `look` says to leave it. False means that it overran.

        A mark of the kind "look" brings the next look forward.
        """
        deadline = job.started + seconds
        next_look = next_watch = job.started + TICK
        while job.status is None or not job.marks.empty():
            with contextlib.suppress(queue.Empty):
                pause = max(0, min(next_look, deadline) - time.monotonic())
                kind, payload = job.marks.get(timeout=pause)
                if kind == "look":
                    next_look = min(next_look, time.monotonic() + float(payload))
                elif kind == "await":
                    self._await_children(job, int(payload), deadline)
                elif on_mark and kind != "end":
                    on_mark(job, kind, payload)
            if job.status is None and time.monotonic() >= min(next_look, deadline):
                if self._overran(job, deadline):
                    return False
                if time.monotonic() >= next_watch:  # a disk may be full only for a while
                    job.limit = job.limit or self.processes.exhausted()
                    next_watch = time.monotonic() + TICK
                if job.status is None and look():
                    break
                next_look = time.monotonic() + TICK
        return True

    def _await_children(self, job: Job, number: int, deadline: float) -> None:
        """Let a script go on to this line once the jobs that it started with `&` are ready."""

        def children(table: list[Process]) -> list[Process]:
            pids = {child.pid for child in job.running_children}
            return family(table, (p for p in table if p.pid in pids))

        line = job.script.line_at(number)
        started = readiness.Starting(children, settled=job.awaited == len(job.children))
        readiness.wait(self.survey, [started], line.text if line else "", deadline)
        job.awaited = len(job.children)
        self.supervisor.send(f"echo >{self.supervisor.folder}/go-{job.id} &")

    def _overran(self, job: Job, deadline: float) -> bool:
        if job.capture.size > MAX_BYTES:
            job.limit = "output"
            job.end(KILLED)
        elif time.monotonic() >= deadline:
            job.timed_out = True
            job.end(TIMED_OUT)
        return job.timed_out or job.limit == "output"

    def kill(self, job: Job) -> None:
        """Kill all that a job started, daemons too."""
        job.released = True
        parents = {1, self.supervisor.pid, *job.shells}
        self.processes.kill(
            lambda table: [
                process
                for process in started_since(table, job.before, parents)
                if process.pid not in job.shells or process.parent == self.supervisor.pid
            ]
        )

    def finish(self, job: Job) -> None:
        """Settle whether a job that has ended failed, and whether a limit was the cause."""
        job.judge_cut_off()
        if not job.script.as_typed and (unclosed := unclosed_heredoc(job.script.text)):
            job.capture.write(f"{unclosed[1]}\n".encode())
            job.fail(_SYNTAX_ERROR, job.script.row(unclosed[0]))
        # A background server that the kernel killed is missed only by a later command.
        self._killed_for_memory |= job.limit == "memory"
        if job.failed:
            earlier: Limit | None = "memory" if self._killed_for_memory else None
            job.limit = job.limit or self.processes.exhausted() or earlier
            self._killed_for_memory = False
