"""One command of a coding agent: the host's end of scripts/agent-command.sh."""

from __future__ import annotations

import contextlib
import io
import re
import shlex
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from quickstarted.errors import HarnessError
from quickstarted.events import ToolResult
from quickstarted.sandbox.base import WORKSPACE
from quickstarted.sandbox.session import readiness
from quickstarted.sandbox.session.activity import Activity
from quickstarted.sandbox.session.agent_echo import Echo
from quickstarted.sandbox.session.instrument import Role
from quickstarted.sandbox.session.job import KILLED, STOPPED, TIMED_OUT, Job
from quickstarted.sandbox.session.processes import Process, family, started_since
from quickstarted.sandbox.session.shells import TICK, Shells
from quickstarted.sandbox.session.supervisor import Marks, write_file

_STOPPED = {*STOPPED, KILLED}  # by a signal, as when the agent stops its own server
_LONGEST_ROW = 1 << 16
_TIMED_OUT = "\nThe command ran out of time, and was stopped.\n"
_LAST_SECONDS = 10  # of its time, in which a command that serves is left running


@dataclass
class Context:
    """What all the commands of one agent share."""

    shells: Shells
    await_network: Callable[[str], None]
    flush_network: Callable[[], None]
    folder: str = WORKSPACE  # where the last command ended


class WatchedCommand:
    """Implements `AgentCommand`."""

    _job: Job
    _echo: Echo
    _deadline: float

    def __init__(
        self, context: Context, connection: io.RawIOBase, number: int, text: str, folder: str
    ) -> None:
        self.number = number
        self._context = context
        self._shells = shells = context.shells
        self._connection = connection
        self._text = text
        self._folder = folder
        self._path = f"{shells.supervisor.folder}/command-{number}"
        self._shell = 0
        self._starting = readiness.Starting(self._processes)
        self._served = False  # it has listened on a port
        self._in_front = True  # it is the command that the trace is at
        self._may_fail_late = False
        self._is_overdue = False  # it was still at work when its time was up
        self._row = bytearray()

    @property
    def _has_ended(self) -> bool:
        return self._job.status is not None

    def prepare(self) -> str:
        if self._folder != self._context.folder:
            self._text = f"cd {shlex.quote(self._folder)}\n{self._text}"
        self._context.folder = self._folder
        return self._text

    def run(self, seconds: float, max_chars: int, is_awaited: Callable[[], bool]) -> ToolResult:
        shells, self._echo = self._shells, Echo(self._connection, max_chars)
        self._context.await_network(self._text)
        job = self._job = shells.new_job(self._text, Role.MODEL)
        shells.supervisor.send(write_file(self._path, self._script()))
        job.before = shells.processes.pids()  # and the script is written once they are known
        if shells.output:
            shells.output.begin(self._text)
        threading.Thread(target=self._listen, daemon=True).start()
        self._deadline = job.started + seconds

        def look() -> bool:
            activity, waits = self._look()
            if waits:
                self._echo.catch_up()
            is_late = self._deadline - time.monotonic() < min(_LAST_SECONDS, seconds / 2)
            return waits and (is_awaited() or (is_late and bool(activity.ports)))

        if not shells.wait(job, seconds, look):
            job.released = True
            shells.processes.kill(self._with_daemons)
        shells.supervisor.ensure_alive()
        self._in_front = False
        self._may_fail_late = job.status is None
        self._echo.catch_up(for_good=True)
        return self._result(server=job.status is None)

    def stays(self) -> bool:
        while not (self._has_ended or self._served or self._is_overdue):
            activity, waits = self._look()
            if waits and not (activity.runnable or activity.sleeps or activity.connected):
                break
            self._is_overdue = time.monotonic() > self._deadline and not self._served
            time.sleep(TICK)
        return not self._has_ended

    def _look(self) -> tuple[Activity, bool]:
        """What it is doing, and whether a reader would go on without it."""
        survey = self._shells.survey()
        activity = survey.of(self._processes(survey.table))
        self._served |= bool(activity.ports)
        self._starting.settled = False  # it may have gone back to work
        return activity, bool(activity.processes) and self._starting.is_ready(activity, set())

    def late_failure(self) -> ToolResult | None:
        if not (self._may_fail_late and (self._has_ended or self._is_overdue)):
            return None
        self._may_fail_late = False
        if not self._has_ended:
            return replace(self._result(late=True), exit_code=TIMED_OUT, timed_out=True)
        self._shells.finish(self._job)
        stopped = self._job.exit_code in _STOPPED and not self._job.limit
        return self._result(late=True) if self._job.failed and not stopped else None

    def _script(self) -> str:
        folder, job = self._shells.supervisor.folder, self._job
        start = (  # on a line of its own, which a syntax error in the command cannot spoil
            f"unset __qs_number; exec 9>&1; . {folder}/variables; . {folder}/instrument; "
            f'set --; __qs_job={job.id} __qs_allow=1; __qs_say begin "$BASHPID"'
        )
        end = f'{{ __qs_status=$?; pwd >|{self._path}.folder; __qs_say folder "$PWD"; }} 2>&-'
        ending = f'\n{end}; exit "$__qs_status"' if job.script.cuts.complete else ""
        return f"{start}\n{job.script.body}{ending}"

    def _processes(self, table: list[Process]) -> list[Process]:
        return family(table, (process for process in table if process.pid == self._shell))

    def _with_daemons(self, table: list[Process]) -> list[Process]:
        return [*self._processes(table), *started_since(table, self._job.before, {1})]

    def _result(self, **fields: object) -> ToolResult:
        job = self._job
        self._shells.finish(job)
        if self._served and job.status in _STOPPED and not job.limit:
            job.status, fields["server"] = 0, True
        self._context.flush_network()
        return job.outcome(ToolResult, self._shells.supervisor.folder, **fields)

    def _listen(self) -> None:
        marks = Marks(self._shells.supervisor.key, self._printed, self._marked)
        with contextlib.suppress(OSError, HarnessError):
            self._connection.write(b"\n")
            while data := self._connection.read(1 << 18):
                marks.feed(data)
        self._job.end(KILLED)
        self._connection.close()

    def _printed(self, data: bytes) -> None:
        job = self._job
        self._echo.write(data)
        data = data.replace(b"\r\n", b"\n")
        if job.status is None:
            job.capture.write(data)
        if self._shells.output:
            self._row += data
            whole = len(self._row) > _LONGEST_ROW
            self._keep(len(self._row) if whole else self._row.rfind(b"\n") + 1)

    def _keep(self, size: int) -> None:
        """Pass whole rows on for `expect_output`."""
        if size and self._shells.output:
            self._shells.output.write(self._row[:size].decode(errors="replace"))
            del self._row[:size]

    def _marked(self, kind: str, payload: str) -> None:
        job = self._job
        if kind == "begin" and payload.isdecimal():
            self._shell = int(payload)
            if job.timed_out:  # before it had even begun
                self._shells.processes.kill(self._processes)
        elif kind == "folder" and self._in_front:
            self._context.folder = payload
        elif kind == "closed" and payload.isdecimal():
            self._echo.close(_TIMED_OUT if job.timed_out else "")
            self._end_part(failed=payload != "0")
            job.end(int(payload))
        elif kind == "at":
            statuses = set(re.findall(r"\d+", payload.partition(" ")[2]))
            self._end_part(failed=bool(statuses - {"0", "141", str(TIMED_OUT)}))
            job.reach(payload)
        elif kind == "missing":
            self._shells.jobs.marked(job, kind, payload)

    def _end_part(self, *, failed: bool) -> None:
        self._keep(len(self._row))
        if self._in_front and self._shells.output:
            part = self._job.line.text if self._job.line else ""
            self._shells.output.end_part(part, failed=failed and not self._served, by_model=True)
