"""Markdown: an attempt's report.md, and a suite for a CI job's summary."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from quickstarted.events import EgressBlocked, Event
from quickstarted.report import wording
from quickstarted.report.advice import next_steps
from quickstarted.report.fixes import Fix, not_counted, rank_fixes
from quickstarted.report.grid import Grid, grids
from quickstarted.report.pages import mark, shown_attempt, why
from quickstarted.report.text import sandbox_commands
from quickstarted.report.wording import excerpt, one_line, plain
from quickstarted.results import Results, Run

_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARK = re.compile(r"^\d+(?=[.)](?: |$))|^(?=[-+])")
_IN_DOCS = {"documented": "yes", "adapted": "adapted", "improvised": "no"}
_MOST_FIXES, _MOST_TASKS, _MOST_BLOCKS = 20, 500, 100
_MOST_PATCH_CHARS = 30_000
_MOST_BYTES = 900_000  # GitHub drops a summary of more than 1 MiB


def _text(text: str, width: int = 1000) -> str:
    return _LIST_MARK.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", one_line(text, width)))


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _fenced(text: str, language: str = "text") -> str:
    text = plain(text)
    return f"{_ticks(text, 3)}{language}\n{text}\n{_ticks(text, 3)}" if text else ""


def _table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = [[_text(str(cell), 300) for cell in row] for row in rows]
    lines = [titles, ["---"] * len(titles), *body] if body else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {_text(item)}" for item in items if item)


def _section(title: str, body: str) -> str:
    return f"## {title}\n\n{body}" if body else ""


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))


def _document(parts: Iterable[str]) -> str:
    return _joined(parts) + "\n"


def _evidence(command: str, output: str, way_round: Sequence[str] = ()) -> Iterator[str]:
    yield _fenced(wording.typed(command, 40))
    if shown := excerpt(output, 40, 4000):
        yield f"It printed:\n\n{_fenced(shown)}"
    if way_round:
        yield "What worked instead:\n\n" + _fenced(excerpt("\n".join(way_round)))


def _advice(run: Run) -> str:
    return _joined(_joined([_text(text), _fenced(paste)]) for text, paste in next_steps(run))


def _tested(run: Run, most: int | None = None) -> str:
    """How much was tested, what was assumed, and what came of each block."""
    rows = [(e.url, e.heading, e.first_line, mark(e)[0], why(e)) for e in run.plan]
    parts = [
        _text(wording.sentence(run.coverage.sentence)) if run.coverage else "",
        _bullets(f"Assumed: {assumption}" for assumption in run.assumptions[:most]),
        _table(["Page", "Heading", "Block", "Result", "Why"], rows[:most]),
        f"And {wording.count(len(rows) - most, 'more block')}." if most and rows[most:] else "",
    ]
    return _joined(parts)


def _findings(run: Run) -> Iterator[str]:
    if run.failure:
        yield f"## What failed\n\n{wording.failed_command(run.failure).capitalize()}:"
        yield from _evidence(run.failure.command, run.failure.output)
    if run.blame:
        yield _section("Where in the docs", _text(wording.blamed_place(run.blame)))
        yield _fenced(run.blame.block or "")
    for gap in run.other_gaps:
        yield _section("Also broken", _bullets([wording.blamed_place(gap.blame), gap.reason]))
        if gap.failure:
            yield from _evidence(gap.failure.command, gap.failure.output)
    for friction in run.friction:
        yield _section(
            "Friction", _bullets([wording.blamed_place(friction.blame), friction.reason])
        )
        yield from _evidence(friction.command, friction.output, friction.way_round)
    yield _section("What to do next", _advice(run))
    yield _section("Notes", _bullets(run.notes))
    yield _section("The kept sandbox", _fenced("\n".join(sandbox_commands(run))))


def _record(run: Run, events: Sequence[Event]) -> Iterator[str]:
    yield _section("Pages read", _bullets(run.docs_pages_read))
    yield _section("What was tested", _tested(run))
    steps = (
        (n, s.command, s.exit_code, _IN_DOCS[s.provenance]) for n, s in enumerate(run.steps, 1)
    )
    yield _section("Steps", _table(["Step", "Command", "Exit status", "In the docs"], steps))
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
        "Agent": f"{run.agent} {run.agent_version or ''}".strip(),
        "Model": run.model_reported or run.model,
        "Image": f"{run.image} {run.image_id or ''}".strip(),
        "Tools": wording.tools(run),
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


def _fix(number: int, fix: Fix) -> str:
    place = wording.blamed_place(fix.blame) if fix.blame else ""
    return _joined(
        [
            f"### {number}. {_text(fix.title, 200)}",
            _bullets([fix.tally, place, fix.reason, fix.doubt]),
            *_evidence(fix.command, excerpt(fix.output), fix.way_round),
        ]
    )


def _not_counted(runs: list[Run]) -> str:
    run = runs[0]
    title = f"{run.matrix_task or run.task}: {wording.count(len(runs), 'attempt')} did not count"
    return _joined([f"### {_text(title)}", _text(run.reason), _advice(run)])


def _grid(grid: Grid) -> str:
    titles = [*grid.keys[:-1], *(f"{grid.keys[-1]} {value}" for value in grid.columns)]
    rows = (
        [*values, *(", ".join(map(wording.rate, cell)) or "not run" for cell in cells)]
        for values, cells in grid.rows
    )
    table = _table(list(map(_text, titles)), rows)
    return _section(f"Matrix of {_text(grid.task)}", _joined([_text(grid.explanation), table]))


def _rates(results: Results) -> str:
    rows = []
    for task, reader in zip(results.tasks, wording.readers(results.tasks), strict=True):
        rate = wording.rate(task)
        if interval := wording.interval(task):
            rate += f" (95% interval {interval})"
        run = shown_attempt(task)
        tested = [wording.sentence(run.coverage.sentence)] if run and run.coverage else []
        rows.append((task.task, reader, rate, " ".join(tested + wording.caveats(task))))
    return _table(["Task", "Reader", "Result", "Notes"], rows[:_MOST_TASKS])


def patch_markdown(patch: str) -> str:
    shown = _fenced(patch.rstrip("\n"), "diff") if len(patch) < _MOST_PATCH_CHARS else ""
    how = "It is `fix.patch` in the results. Apply it in the project's root with `git apply`."
    return _document([_section("A patch with which a rerun passes", _joined([how, shown]))])


def suite_markdown(results: Results) -> str:
    fixes, uncounted = rank_fixes(results), not_counted(results)
    replays = list(filter(None, map(shown_attempt, results.tasks)))
    replays.sort(key=lambda run: run.passed)
    parts = [
        f"# quickstarted: {wording.headline(results)}",
        _text(wording.progress(results)),
        _text(wording.left_out(results)),
        _rates(results),
        _text(wording.spending(results)),
        "## What to fix" if fixes or uncounted else "",
        *(_fix(number, fix) for number, fix in enumerate(fixes[:_MOST_FIXES], 1)),
        *map(_not_counted, uncounted[:_MOST_FIXES]),
        *map(_grid, grids(results)),
        "## What was tested" if replays else "",
        *(
            f"### {_text(run.task)}\n\n{_tested(run, _MOST_BLOCKS)}"
            for run in replays[:_MOST_FIXES]
        ),
    ]
    sizes = itertools.accumulate(len(part.encode()) + 2 for part in parts)
    kept = [part for part, size in zip(parts, sizes, strict=True) if size <= _MOST_BYTES]
    longest = max(len(fixes), len(uncounted), len(replays))
    cut = len(kept) < len(parts) or longest > _MOST_FIXES or len(results.tasks) > _MOST_TASKS
    return _document([*kept, "The rest is in report.html." if cut else ""])
