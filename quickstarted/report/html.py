"""report.html: one file that needs nothing else."""

from __future__ import annotations

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from quickstarted.report import files, wording
from quickstarted.report.advice import next_steps
from quickstarted.report.excerpts import is_error
from quickstarted.report.fixes import Fix, not_counted, rank_fixes
from quickstarted.report.grid import grids
from quickstarted.report.pages import marked_pages, shown_attempt
from quickstarted.report.reading import StoredRun, events_of
from quickstarted.report.timeline import Moment, timeline
from quickstarted.report.trend import axis_dates, trend
from quickstarted.results import Blame, Results, Run, TaskResult
from quickstarted.verdict import summary

if TYPE_CHECKING:
    from jinja2 import Environment
    from markdown_it import MarkdownIt

_TEMPLATES = Path(__file__).with_name("templates")
_AROUND = 8  # lines of a long block shown on each side of the one that failed
_MOST_ALIKE = 20  # attempts of a task that end the same way and are shown with all their output
_MOST_PATCH_CHARS = 1_000_000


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
    """A sentence, with the text between backticks set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(wording.plain(text)))))


def _with_errors(output: str) -> Markup:
    """A failed command's output, with the lines that look like its error highlighted."""
    lines = output.split("\n")
    return Markup("\n").join(Markup("<mark>%s</mark>") % x if is_error(x) else x for x in lines)


@functools.cache
def _markdown() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False})


def _prose(markdown: str) -> Markup:
    """A page's words, without the addresses of its links and the marks of its emphasis."""
    (line,) = _markdown().parseInline(" ".join(markdown.split()))
    parts = line.children or ()
    return _with_code("".join(f"`{p.content}`" if p.tag == "code" else p.content for p in parts))


def _anchor(run: Run) -> str:
    return f"run-{run.task}-{run.attempt}"


def _cards(results: Results) -> list[Fix | list[Run]]:
    """Docs gaps, then the attempts that did not count, then friction."""
    fixes = rank_fixes(results)
    friction = [fix for fix in fixes if not fix.failed]
    return [*(fix for fix in fixes if fix.failed), *not_counted(results), *friction]


def _cards_of(cards: list[Fix | list[Run]]) -> dict[str, list[int]]:
    """The numbers of the cards that each attempt appears on, by the attempt's anchor."""
    numbers = defaultdict(list)
    for number, card in enumerate(cards, 1):
        for run in card.runs if isinstance(card, Fix) else card:
            numbers[_anchor(run)].append(number)
    return numbers


def _with_output(runs: list[Run]) -> Iterator[tuple[Run, bool]]:
    """Each attempt, and whether its output is shown. A long sweep repeats the same output."""
    seen: Counter[tuple[str, bool]] = Counter()
    for run in runs:
        seen[kind := (run.reason, bool(run.friction))] += 1
        yield run, seen[kind] <= _MOST_ALIKE


def _first_to_print(printed: dict[tuple[str, str], Run], run: Run, moment: Moment) -> Run:
    """The first attempt in which this command printed just this. `printed` remembers them."""
    return printed.setdefault((moment.text, moment.output), run)


def _patch_lines(directory: Path) -> list[tuple[str, str]]:
    """Each line of the run's patch, if it has one, with its tone."""
    path = directory / files.PATCH
    if path.is_symlink() or not path.is_file():
        return []
    with path.open(encoding="utf-8", errors="replace") as file:
        lines = file.read(_MOST_PATCH_CHARS).rstrip("\n").split("\n")
    return [(line, {"+": "good", "-": "bad"}.get(line[:1], "")) for line in lines]


def _worst_first(row: tuple[TaskResult, str]) -> tuple[int, float]:
    task = row[0]
    rank = 3 if task.skipped == task.attempts else ("bad", "none", "good").index(_task_tone(task))
    return rank, task.pass_rate or 0


@functools.cache
def _environment() -> Environment:
    import jinja2

    from quickstarted.report.template_cache import TemplateCache

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        bytecode_cache=TemplateCache(Path(__file__)),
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
        "with_errors": _with_errors,
        "next_steps": next_steps,
        "prose": _prose,
        "run_tone": _run_tone,
        "task_tone": _task_tone,
        "block_lines": _block_lines,
        "anchor": _anchor,
        "image_of": summary.image_of,
        "marked_pages": marked_pages,
        "timeline": timeline,
        "with_output": _with_output,
        "first_to_print": _first_to_print,
        "style": (_TEMPLATES / "style.css").read_text(encoding="utf-8"),
    }
    return environment


def render(sources: Sequence[StoredRun]) -> str:
    """The report of the last run, with the trend if others came before it."""
    *earlier, newest = sources
    results = newest.results
    named = zip(results.tasks, wording.readers(results.tasks), strict=True)
    rows, cards = sorted(named, key=_worst_first), _cards(results)
    history = [*(source.results for source in earlier), results]
    template = _environment().get_template("report.html")
    return template.render(
        results=results,
        status=summary.exit_status(results),
        rows=rows,
        has_intervals=any(map(wording.interval, results.tasks)),
        cards=cards,
        cards_of=_cards_of(cards),
        grids=grids(results),
        replays=[run for task, _ in rows if (run := shown_attempt(task))],
        patch=_patch_lines(newest.directory),
        history=history,
        trend=trend(history) if earlier else [],
        dates=axis_dates(history),
        events=lambda run: events_of(newest.directory, run, results.repeat, downloads=False),
    )
