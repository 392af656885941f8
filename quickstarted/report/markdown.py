"""Markdown: an attempt's report.md, and a suite for a CI job's summary."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from quickstarted.events import EgressBlocked, Event
from quickstarted.report import wording
from quickstarted.report.fixes import Fix, rank_fixes
from quickstarted.report.text import sandbox_commands
from quickstarted.report.wording import excerpt, one_line, plain
from quickstarted.results import Results, Run

_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARK = re.compile(r"^\d+(?=[.)](?: |$))|^(?=[-+])")
_MOST_FIXES, _MOST_TASKS = 20, 500  # GitHub drops a summary of more than 1 MiB


def _text(text: str, width: int = 1000) -> str:
    return _LIST_MARK.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", one_line(text, width)))


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _fenced(text: str) -> str:
    text = plain(text)
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}" if text else ""


def _table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = [[_text(str(cell), 300) for cell in row] for row in rows]
    lines = [titles, ["---"] * len(titles), *body] if body else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {_text(item)}" for item in items)


def _section(title: str, body: str) -> str:
    return f"## {title}\n\n{body}" if body else ""


def _document(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _evidence(command: str, output: str, way_round: Sequence[str] = ()) -> Iterator[str]:
    yield _fenced(excerpt(command, 40))
    if shown := excerpt(output, 40, 4000):
        yield f"It printed:\n\n{_fenced(shown)}"
    if way_round:
        yield "The way round:\n\n" + _fenced(excerpt("\n".join(way_round)))


def _findings(run: Run) -> Iterator[str]:
    if run.failure:
        yield f"## What failed\n\n{wording.failed_command(run.failure).capitalize()}:"
        yield from _evidence(run.failure.command, run.failure.output)
    if run.blame:
        yield _section("Where in the docs", _text(wording.blamed_place(run.blame)))
        yield _fenced(run.blame.block or "")
    for friction in run.friction:
        yield _section("Friction", _text(wording.blamed_place(friction.blame)))
        yield from _evidence(friction.command, friction.output, friction.way_round)
    yield _section("What to do next", _text(run.advice or ""))
    yield _section("Notes", _bullets(run.notes))
    yield _section("The kept sandbox", _fenced("\n".join(sandbox_commands(run))))


def _record(run: Run, events: Sequence[Event]) -> Iterator[str]:
    yield _section("Pages read", _bullets(run.docs_pages_read))
    plan = ((e.url, e.heading, e.first_line, e.action, e.reason) for e in run.plan)
    yield _section("Plan", _table(["Page", "Heading", "Block", "Action", "Why"], plan))
    steps = ((n, s.command, s.exit_code, s.provenance) for n, s in enumerate(run.steps, 1))
    yield _section("Steps", _table(["Step", "Command", "Exit status", "Provenance"], steps))
    downloads = (
        (p.ecosystem, p.name, p.version, "the task's packages" if p.given else "registry")
        for p in run.downloads
    )
    yield _section("Downloads", _table(["Ecosystem", "Package", "Version", "From"], downloads))
    refused = Counter(
        (f"{event.host}:{event.port}", event.reason + (", ignored" if event.ignored else ""))
        for event in events
        if isinstance(event, EgressBlocked)
    )
    rows = ((*key, times) for key, times in refused.items())
    yield _section("Refused hosts", _table(["Host", "Why", "Times"], rows))


def run_markdown(run: Run, events: Sequence[Event] = ()) -> str:
    cost = run.estimated_cost_usd
    facts = {
        "Attempt": run.attempt,
        "Agent": run.agent,
        "Model": run.model_reported or run.model,
        "Image": f"{run.image} {run.image_id or ''}".strip(),
        "Stop reason": run.stop_reason,
        "Time": wording.seconds(run.duration_seconds),
        "Tokens": run.tokens.total,
        "Cost": cost and wording.dollars(cost),
    }
    return _document(
        [
            f"# {_text(f'{run.task}: {run.classification}')}",
            _text(run.reason),
            _bullets(f"{name}: {value}" for name, value in facts.items() if value),
            *_findings(run),
            *_record(run, events),
        ]
    )


def _fix(number: int, fix: Fix) -> Iterator[str]:
    yield f"### {number}. {_text(fix.title, 200)}"
    place = wording.blamed_place(fix.blame) if fix.blame else ""
    yield _bullets(filter(None, [fix.tally, place, fix.reason]))
    yield from _evidence(fix.command, excerpt(fix.output), fix.way_round)


def suite_markdown(results: Results) -> str:
    fixes = rank_fixes(results)
    rows = [
        (
            task.task,
            reader,
            wording.rate(task),
            wording.interval(task),
            " ".join(wording.caveats(task) + [r.reason for r in task.runs if not r.evidential][:1]),
        )
        for task, reader in zip(results.tasks, wording.readers(results.tasks), strict=True)
    ]
    cut = len(fixes) > _MOST_FIXES or len(rows) > _MOST_TASKS
    return _document(
        [
            f"# quickstarted: {wording.headline(results)}",
            _text(wording.progress(results)),
            _table(["Task", "Reader", "Result", "95% interval", "Notes"], rows[:_MOST_TASKS]),
            _text(wording.spending(results)),
            "## What to fix" if fixes else "",
            *(part for n, fix in enumerate(fixes[:_MOST_FIXES], 1) for part in _fix(n, fix)),
            "The rest is in report.html." if cut else "",
        ]
    )
