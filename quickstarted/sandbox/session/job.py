"""One command while it runs: its output, the line it has reached, and how it ends."""

from __future__ import annotations

import itertools
import queue
import re
import time
from collections.abc import Callable
from typing import TypeVar

from quickstarted.events import Limit, Outcome
from quickstarted.sandbox.session.output import Capture, Printed
from quickstarted.shell.syntax import Line

OutcomeT = TypeVar("OutcomeT", bound=Outcome)

TIMED_OUT, NOT_FOUND, KILLED = 124, 127, 137
_HARMLESS = {"0", "141"}  # 141: a writer whose reader had seen enough, as in `cmd | head`
_ids = itertools.count(1)


class Job:
    def __init__(self, lines: list[Line], capture: Capture, by_part: bool) -> None:
        self.id = str(next(_ids))
        self.lines = lines
        self.capture = capture
        self.by_part = by_part
        self.started = time.monotonic()
        self.ended: float | None = None
        self.status: int | None = None
        self.doomed = 0  # a failure that neither a subshell nor an EXIT trap can take back
        self.timed_out = False
        self.limit: Limit | None = None
        self.before: set[int] = set()  # the processes that were there when it began
        self.line = lines[0] if lines else None
        self.line_printed_from = 0
        self.stumbled: Line | None = None  # the first line that failed without ending the job
        self.missing: list[tuple[str, str]] = []  # each command not found, and its line
        self.served: int | None = None  # how the server that it started with qs_serve ended
        self.marks: queue.SimpleQueue[tuple[str, str]] = queue.SimpleQueue()

    @property
    def failed(self) -> bool:
        return bool(self.status)

    def end(self, status: int) -> None:
        if self.status is None:
            self.status, self.ended = status or self.doomed, time.monotonic()
            self.marks.put(("end", ""))

    def reach(self, report: str) -> set[str]:
        """Move on to the line that a report names. Return how the last one failed, if it did."""
        place, _, statuses = report.partition(" ")
        failures = set(re.findall(r"\d+", statuses)) - _HARMLESS  # a script may have set IFS
        if failures:
            self.stumbled = self.stumbled or self.line
        index = place.partition(":")[0]
        if index.isdigit() and int(index) < len(self.lines) and not self.doomed:
            self.line, self.line_printed_from = self.lines[int(index)], self.capture.size
        return failures

    def outcome(self, make: Callable[..., OutcomeT], folder: str, **more: object) -> OutcomeT:
        """The job as an event. `folder` holds our scripts, and is no news in a shell's message."""
        line = self.line if self.failed else self.stumbled
        return make(
            exit_code=self.status or 0,
            output=self.capture.text().replace(f"{folder}/", ""),
            duration=round((self.ended or time.monotonic()) - self.started, 3),
            timed_out=self.timed_out,
            line=line.number if line else None,
            line_text=line.text if line else "",
            limit=self.limit if self.failed else None,
            **more,
        )


class Lane:
    """One of the supervisor's two streams. Background processes keep printing into theirs."""

    def __init__(self, printed: Printed | None = None) -> None:
        self.job: Job | None = None
        self.jobs: dict[str, Job] = {}  # by every id whose end is theirs
        self._printed = printed

    def printed(self, data: bytes) -> None:
        if self._printed:
            self._printed.write(data)
        if (job := self.job) and job.status is None:
            job.capture.write(data)

    def marked(self, kind: str, payload: str) -> None:
        words = payload.split()
        if kind == "end":
            if ended := self.jobs.pop(words[0], None):
                ended.end(int(words[1]))
        elif job := self.job:
            if kind == "at":
                failures = job.reach(payload) - {str(TIMED_OUT)}  # as of `timeout 5 SERVER`
                if self._printed and job.by_part:  # `crash | tail` exits 0, with a traceback
                    self._printed.end_part(forget=bool(failures))
            elif kind == "doomed":
                job.doomed = job.doomed or int(payload)
            elif kind == "missing":
                job.missing.append((payload, job.line.text if job.line else ""))
            elif kind == "served":
                job.served = int(payload)
            else:
                job.marks.put((kind, payload))
