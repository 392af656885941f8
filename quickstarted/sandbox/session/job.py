"""One command while it runs: its output, the line it has reached, and how it ends."""

from __future__ import annotations

import itertools
import queue
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from quickstarted.events import Limit, Outcome
from quickstarted.sandbox.session.instrument import Script
from quickstarted.sandbox.session.output import Capture
from quickstarted.sandbox.session.program_output import ProgramOutput
from quickstarted.shell.syntax import Line

OutcomeT = TypeVar("OutcomeT", bound=Outcome)

TIMED_OUT, NOT_FOUND, KILLED = 124, 127, 137
_HARMLESS = {"0", "141"}  # 141: a writer whose reader had seen enough, as in `cmd | head`
STOPPED = {129, 130, 143}  # by SIGHUP, SIGINT or SIGTERM
_NOT_FOUND = re.compile(r"([\w.+-]+)['\u2019]?: (?:command )?not found$", re.MULTILINE)
_OWN_ERROR = re.compile(r"^Traceback|^\w*Error\b|: No such file or directory$", re.MULTILINE)
_OUR_CALL = re.compile(r"\{ __qs_\w+ [^\n]*?; \} 2>/dev/null(?:;| &&)? ?")  # in a syntax error
_BROKEN_PIPE = re.compile(r"broken ?pipe|EPIPE", re.IGNORECASE)
_ids = itertools.count(1)


class Failure(NamedTuple):
    status: int
    line: Line | None


@dataclass
class Child:
    """A job that a command started with `&`."""

    pid: int
    line: Line | None
    status: int | None = None


class Job:
    def __init__(self, script: Script, capture: Capture) -> None:
        self.id = str(next(_ids))
        self.script = script
        self.capture = capture
        self.before: set[int] = set()  # the processes that were there when it began
        self.after: set[int] | None = None  # and when it ended, if its shell said so
        self.shells: set[int] = set()  # the processes of ours that run it
        self.started = time.monotonic()
        self.ended: float | None = None
        self.status: int | None = None  # the shell's
        self.failure: Failure | None = None  # the first, wherever it stood; it may come late
        self.cut_off: Failure | None = None  # of a pipe's writer, after its reader had left
        self.released = False  # it was stopped on purpose, so how it ends is no failure
        self.timed_out = False
        self.limit: Limit | None = None
        self.line = script.places[0] if script.places else None
        self.line_printed_from = 0
        self.screen_from = 0  # the size of its terminal's screen when it began
        self.stumbled: Line | None = None  # the first line that failed without failing the job
        self.missing: list[tuple[str, str]] = []  # each command not found, and its line
        self.children: list[Child] = []
        self.awaited = 0  # how many of them have had their time to start
        self.served: int | None = None  # how the server that it started with qs_serve ended
        self.marks: queue.SimpleQueue[tuple[str, str]] = queue.SimpleQueue()

    @property
    def exit_code(self) -> int:
        return self.failure.status if self.failure else self.status or 0

    @property
    def failed(self) -> bool:
        return bool(self.exit_code)

    @property
    def failing_line(self) -> Line | None:
        return (self.failure and self.failure.line) or self.line

    @property
    def running_children(self) -> list[Child]:
        return [child for child in self.children if child.status is None]

    def fail(self, status: int, line: Line | None) -> None:
        if not (self.failure or self.released):
            self.failure = Failure(status, line or self.line)

    def end(self, status: int) -> None:
        if self.status is None:
            self.status, self.ended = 0 if self.released else status, time.monotonic()
            self.marks.put(("end", ""))

    def reach(self, report: str) -> None:
        """Move on to the line that a report names, and note whether the last one failed."""
        place, _, statuses = report.partition(" ")
        failures = set(re.findall(r"\d+", statuses)) - _HARMLESS  # a script may have set IFS
        if failures and place.partition(":")[0] != "0":  # the first line follows another command
            self.stumbled = self.stumbled or self.line
        index, places = place.partition(":")[0], self.script.places
        if index.isdigit() and int(index) < len(places) and not self.failure:
            self.line, self.line_printed_from = places[int(index)], self.capture.size

    def child_ended(self, child: Child, status: int) -> None:
        child.status = status
        was_killed = status == KILLED and "kill" in self.script.text
        if status and status not in STOPPED and not was_killed:
            self.fail(status, child.line)

    def judge_cut_off(self) -> None:
        """A writer that was cut off has failed only if it shows an error of its own."""
        output = self.capture.text() if self.cut_off else ""
        if self.cut_off and _OWN_ERROR.search(output) and not _BROKEN_PIPE.search(output):
            self.fail(*self.cut_off)

    def outcome(self, make: Callable[..., OutcomeT], folder: str, **more: object) -> OutcomeT:
        """The job as an event. `folder` holds our scripts, and is no news in a shell's message."""
        line = self.failing_line if self.failed else self.stumbled if self.script.as_typed else None
        our_file = rf"{re.escape(folder)}/(?:terminal\d+: (?:line )?\d+: )?"
        output = re.sub(our_file, "", _OUR_CALL.sub("", self.capture.text()))
        missing = [name for name, _ in self.missing]
        if not missing and self.exit_code == NOT_FOUND:  # said by sh, or by a script that it ran
            missing = _NOT_FOUND.findall(output)
        return make(
            exit_code=self.exit_code,
            output=output,
            duration=round((self.ended or time.monotonic()) - self.started, 3),
            timed_out=self.timed_out and not self.failure,
            line=line.number if line else None,
            line_text=line.text if line else "",
            limit=self.limit if self.failed else None,
            not_found=tuple(dict.fromkeys(missing)),
            **more,
        )


class Jobs:
    """Hands each report of a shell to the job that it is about, which may have ended long ago."""

    def __init__(self) -> None:
        self._by_id: dict[str, Job] = {}
        self._children: dict[str, tuple[Job, Child]] = {}

    def add(self, job: Job) -> None:
        self._by_id[job.id] = job

    def marked(self, current: Job | None, kind: str, payload: str) -> None:
        words = payload.split()
        if kind in ("end", "failed", "cut", "started"):
            if job := self._by_id.get(words[0]):
                self._about(job, kind, [int(word) for word in re.findall(r"-?\d+", payload)[1:]])
        elif kind in ("reaped", "waited"):
            if found := self._children.pop(payload.partition(" ")[0], None):
                # After `wait PID`, the status is that of the `wait`.
                found[0].child_ended(found[1], int(words[1]) if kind == "reaped" else 0)
        elif current is None:
            return
        elif kind == "at":
            current.reach(payload)
        elif kind == "missing":
            current.missing.append((payload, current.line.text if current.line else ""))
        elif kind == "served":
            current.served = int(payload)
        else:
            current.marks.put((kind, payload))

    def _about(self, job: Job, kind: str, numbers: list[int]) -> None:
        if kind == "end":
            if job.status is None:
                job.after = set(numbers[1:]) or None
            job.end(numbers[0])
        elif kind == "started":
            job.children.append(child := Child(numbers[0], job.script.line_at(numbers[1])))
            self._children[str(child.pid)] = job, child
        elif job.script.as_typed:  # only noted, for blame and for a saved replay
            job.stumbled = job.stumbled or (job.line if kind == "failed" else None)
        elif kind == "cut":
            job.cut_off = job.cut_off or Failure(numbers[0], job.script.line_at(numbers[1]))
        elif not job.failure:
            job.fail(numbers[0], job.script.line_at(numbers[1]))


class Lane:
    """One of the supervisor's two streams. Background processes keep printing into theirs."""

    def __init__(self, jobs: Jobs, output: ProgramOutput | None = None) -> None:
        self.job: Job | None = None
        self.earlier: list[Job] = []  # those that left jobs in the background
        self._jobs = jobs
        self._output = output

    def printed(self, data: bytes) -> None:
        if self._output:
            self._output.write_stream(data)
        if (job := self.job) and job.status is None:
            job.capture.write(data)
        for each in self.earlier:
            if each.running_children:
                each.capture.write(data)

    def marked(self, kind: str, payload: str) -> None:
        if kind == "at" and self._output and self.job and self.job.line:
            self._output.end_part(self.job.line.text, failed=False, by_model=False)
        self._jobs.marked(self.job, kind, payload)
