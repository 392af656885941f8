"""GitHub Actions: the job's summary, and annotations on the docs' own lines."""

from __future__ import annotations

import itertools
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from quickstarted.report import wording
from quickstarted.report.advice import next_steps
from quickstarted.report.fixes import Fix, rank_fixes
from quickstarted.report.markdown import suite_markdown
from quickstarted.report.pages import shown_attempt
from quickstarted.results import Results, Run
from quickstarted.text import without_ci_commands
from quickstarted.verdict.summary import without_evidence

_MOST_NOTICES = 10  # GitHub shows no more for one step
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def _inert(text: str) -> str:
    """The runner copies an annotation into the log, where its lines are read like any other."""
    return without_ci_commands(wording.plain(text))


def _command(level: str, message: str, **properties: object) -> str:
    fields = ",".join(
        f"{name}={_inert(str(value)).translate(_IN_PROPERTY)}"
        for name, value in properties.items()
        if value
    )
    return f"::{level} {fields}::{_inert(message).translate(_IN_MESSAGE)}"


def _annotation(fix: Fix) -> str:
    way_round = "\n".join(["What worked instead:", *fix.way_round]) if fix.way_round else ""
    parts = [
        fix.reason,
        fix.doubt,
        fix.tally,
        wording.blamed_place(fix.blame) if fix.blame else "",
        wording.typed(fix.command, 5, 500),
        wording.excerpt(fix.output, 10, 1000),
        wording.excerpt(way_round, 10, 1000),
    ]
    sure = fix.blame if fix.blame and fix.blame.file and not fix.blame.guess else None
    return _command(
        "error" if fix.failed else "warning",
        "\n".join(filter(None, parts)),
        file=sure and sure.file,
        line=sure and sure.line,
        title=wording.one_line(f"{'Docs gap' if fix.failed else 'Friction'}: {fix.title}", 200),
    )


def _no_evidence(task: str, run: Run | None) -> str:
    title = f"No evidence: {task}"
    if run is None:
        return _command("warning", "It did not run.", title=title)
    advice = (part for step in next_steps(run) for part in step)
    message = "\n".join(filter(None, [run.reason or run.classification, *advice]))
    file, line = next(((each.file, each.line) for each in run.corrections if each.file), ("", 0))
    edited = run.task_edit and run.task_edit.file
    return _command("warning", message, file=file or edited, line=line, title=title)


def _partly_tested(results: Results) -> Iterator[str]:
    for run in filter(None, map(shown_attempt, results.tasks)):
        if run.evidential and run.coverage and (run.coverage.not_tested or run.assumptions):
            lines = [wording.sentence(run.coverage.sentence)]
            lines += [f"Assumed: {assumption}" for assumption in run.assumptions[:10]]
            yield _command("notice", "\n".join(lines), title=f"What was tested: {run.task}")


def workflow_commands(results: Results) -> list[str]:
    """One for each place to fix, each task without evidence and each partly tested page."""
    last = {run.task: run for run in results.runs}
    return [
        *map(_annotation, rank_fixes(results)),
        *(_no_evidence(task, last.get(task)) for task in without_evidence(results)),
        *itertools.islice(_partly_tested(results), _MOST_NOTICES),
    ]


def publish(results: Results) -> None:
    for annotation in workflow_commands(results):
        print(annotation)
    add_to_summary(suite_markdown(results))


def add_to_summary(markdown: str) -> None:
    if target := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(target).open("a", encoding="utf-8") as file:
            file.write(f"\n{markdown}")
    else:
        print("GITHUB_STEP_SUMMARY is not set, so no job summary was written.", file=sys.stderr)
