"""report.html: one file that needs nothing else."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from quickstarted.report import wording
from quickstarted.report.fixes import rank_fixes
from quickstarted.report.reading import StoredRun, events_of
from quickstarted.report.timeline import timeline
from quickstarted.report.trend import trend
from quickstarted.results import Blame, Classification, Results, Run, TaskResult
from quickstarted.verdict import summary

if TYPE_CHECKING:
    from jinja2 import Environment
    from markdown_it import MarkdownIt

_TEMPLATES = Path(__file__).with_name("templates")
_AROUND = 8  # lines of a long block shown on each side of the one that failed
# Every run needs these; the others are compiled only by a report that has their section.
_ALWAYS = ("report.html", "rates.html", "attempts.html")


def _run_tone(run: Run) -> str:
    if run.passed:
        return "warn" if run.friction else "good"
    return "bad" if run.evidential else "none"


def _task_tone(task: TaskResult) -> str:
    if not task.evidential_runs:
        return "none"
    return "good" if task.passes == task.evidential_runs else "bad"


def _block_lines(blame: Blame) -> list[tuple[int, str, bool]]:
    """Each line's number, in the source file where that is known, and whether it is the one."""
    at = blame.block_line or 1
    offset = blame.line - at if blame.line else 0
    lines = enumerate((blame.block or "").rstrip("\n").split("\n"), 1)
    return [
        (n + offset, text, n == blame.block_line) for n, text in lines if abs(n - at) <= _AROUND
    ]


def _with_code(text: str) -> Markup:
    """A sentence, with what stands between backticks set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(wording.plain(text)))))


@functools.cache
def _markdown() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False})


def _prose(markdown: str) -> Markup:
    """A page's words, without the addresses of its links and the marks of its emphasis."""
    (line,) = _markdown().parseInline(" ".join(markdown.split()))
    parts = line.children or ()
    return _with_code("".join(f"`{p.content}`" if p.tag == "code" else p.content for p in parts))


def _discarded(results: Results) -> list[list[Run]]:
    alike: dict[tuple[str, ...], list[Run]] = defaultdict(list)
    for run in results.runs:
        if not run.evidential and run.classification is not Classification.SKIPPED:
            alike[run.task, run.classification, run.reason].append(run)
    return sorted(alike.values(), key=len, reverse=True)


def _worst_first(row: tuple[TaskResult, str]) -> tuple[int, float]:
    task = row[0]
    rank = 3 if task.skipped == task.attempts else ("bad", "none", "good").index(_task_tone(task))
    return rank, task.pass_rate or 0


@functools.cache
def _environment() -> Environment:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Not isinstance: the output of a macro is a subclass of str, and is markup.
        finalize=lambda value: wording.plain(value) if type(value) is str else value,
    )
    environment.globals |= {
        "say": wording,
        "with_code": _with_code,
        "prose": _prose,
        "run_tone": _run_tone,
        "task_tone": _task_tone,
        "block_lines": _block_lines,
        "anchor": lambda run: f"run-{run.task}-{run.attempt}",
        "style": (_TEMPLATES / "style.css").read_text(encoding="utf-8"),
    }
    return environment


def preload() -> None:
    """Compile the templates now, while the caller waits for something else."""
    for name in _ALWAYS:
        _environment().get_template(name)


def render(sources: Sequence[StoredRun]) -> str:
    """The report of the last run, with the trend if others came before it."""
    *earlier, newest = sources
    results = newest.results
    rows = zip(results.tasks, wording.readers(results.tasks), strict=True)
    history = [*(source.results for source in earlier), results]
    template = _environment().get_template("report.html")
    return template.render(
        results=results,
        status=summary.exit_status(results),
        rows=sorted(rows, key=_worst_first),
        fixes=rank_fixes(results),
        discarded=_discarded(results),
        history=history,
        trend=trend(history) if earlier else {},
        moments=lambda run: timeline(events_of(newest.directory, run, results.repeat)),
    )
