"""A run as it happens: plain lines, and on a terminal a live row for each attempt under way."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from quickstarted import events as ev
from quickstarted.api import Finished, Watcher
from quickstarted.report.files import REPORT_HTML
from quickstarted.report.text import describe_run, printable, quoted, summary
from quickstarted.results import Classification, Run

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_COLOURS = {Classification.PASSED: "green", Classification.DOCS_GAP: "red"}


def _first_line(text: str) -> str:
    first, more, _ = text.strip().partition("\n")
    return printable(first[:110] + (" ..." if more or len(first) > 110 else ""))


def _activity(event: ev.Event) -> str | None:
    match event:
        case ev.Setup():
            return f"setup{' (reused)' if event.reused else ''}: {_first_line(event.command)}"
        case ev.ToolCall(command=str(command)):
            return f"$ {_first_line(command)}"
        case ev.DocsRead():
            return f"read {_first_line(event.url)}"
        case ev.EgressBlocked(ignored=False):
            return f"refused {_first_line(event.host)}"
        case ev.ApiRetry():
            return f"the API failed; trying again in {event.wait:.0f} s"
        case ev.CheckStart():
            return "check"
    return None


class Console(Watcher):
    def __init__(
        self, *, verbose: bool, quiet: bool, repeat: int, file: TextIO | None = None
    ) -> None:
        self._file = file or sys.stdout
        self._verbose, self._quiet, self._repeat = verbose, quiet, repeat
        self._lock = threading.Lock()
        self._live: Progress | None = None
        self._rows: dict[tuple[str, int], TaskID] = {}
        self._said: set[int] = set()
        self._last: dict[tuple[str, int], str] = {}

    def __enter__(self) -> Console:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _say(self, text: str, colour: str | None = None) -> None:
        # A reader of our output that goes away, as `head` does, must not cost the results.
        with self._lock, contextlib.suppress(OSError):
            if self._live:
                first, _, rest = text.partition("\n")
                self._live.console.out(first, style=colour, highlight=False)
                if rest:
                    self._live.console.out(rest, highlight=False)
            else:
                print(text, file=self._file)

    def _label(self, task: str, attempt: int) -> str:
        return f"{task} #{attempt}" if self._repeat > 1 else task

    def progress(self, text: str) -> None:
        self._say(printable(text))

    def started(self, attempts: int) -> None:
        if self._file.isatty() and not self._quiet and os.environ.get("TERM") != "dumb":
            from rich import console, progress, table

            self._live = progress.Progress(
                progress.SpinnerColumn(),
                progress.TimeElapsedColumn(),
                progress.TextColumn(
                    "{task.description}",
                    markup=False,
                    table_column=table.Column(no_wrap=True, ratio=1),
                ),
                console=console.Console(file=self._file),
                transient=True,
                expand=True,
            )
            self._live.start()

    def event(self, task: str, attempt: int, event: ev.Event) -> None:
        key, label, activity = (task, attempt), self._label(task, attempt), _activity(event)
        live = self._live
        if live and isinstance(event, ev.RunStart):
            self._rows[key] = live.add_task(f"{label}  starting")
        elif live and isinstance(event, ev.RunEnd):
            live.remove_task(self._rows.pop(key))
        if isinstance(event, ev.RunEnd):
            self._last.pop(key, None)
        if self._quiet:
            return
        if activity and activity != self._last.get(key):
            self._last[key] = activity
            if live and key in self._rows:
                live.update(self._rows[key], description=f"{label}  {activity}")
            if self._verbose or not live:
                self._say(f"[{label}] {activity}")
        if self._verbose and isinstance(event, ev.Outcome) and event.output.strip():
            self._say("\n".join(quoted(event.output)))

    def finished(self, run: Run) -> None:
        """What an earlier attempt of the task has said is not said again."""
        text = describe_run(run)
        news = hash((run.task, run.reason, run.sandbox, str(run.friction), *run.notes))
        if news in self._said:
            text = text.partition("\n")[0] + ("" if run.passed else ", as before")
        self._said.add(news)
        self._say(text, _COLOURS.get(run.classification, "yellow"))

    def conclude(self, finished: Finished) -> None:
        self._say(f"\n{summary(finished.results)}")
        report = finished.directory / REPORT_HTML
        shown = report.relative_to(Path.cwd()) if report.is_relative_to(Path.cwd()) else report
        self._say(f"Report: {printable(str(shown))}")
