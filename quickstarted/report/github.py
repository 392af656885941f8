"""GitHub Actions: the job's summary, and annotations on the docs' own lines."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from quickstarted.report import wording
from quickstarted.report.fixes import Fix, rank_fixes
from quickstarted.report.markdown import suite_markdown
from quickstarted.results import Results
from quickstarted.text import without_ci_commands
from quickstarted.verdict.summary import without_evidence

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
    way_round = "\n".join(["The way round:", *fix.way_round]) if fix.way_round else ""
    parts = [
        fix.reason,
        fix.tally,
        wording.blamed_place(fix.blame) if fix.blame else "",
        wording.excerpt(fix.command, 5, 500),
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


def workflow_commands(results: Results) -> list[str]:
    """One for each place to fix, however many attempts met it, and for each unjudged task."""
    reasons = {run.task: run.reason or run.classification for run in results.runs}
    return [_annotation(fix) for fix in rank_fixes(results)] + [
        _command("warning", reasons.get(task, "It did not run."), title=f"No evidence: {task}")
        for task in without_evidence(results)
    ]


def publish(results: Results) -> None:
    for annotation in workflow_commands(results):
        print(annotation)
    if target := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(target).open("a", encoding="utf-8") as file:
            file.write(f"\n{suite_markdown(results)}")
    else:
        print("GITHUB_STEP_SUMMARY is not set, so no job summary was written.", file=sys.stderr)
