"""Attempts and suites as plain lines for a terminal or a CI log."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator

from quickstarted.report import wording
from quickstarted.report.advice import next_steps
from quickstarted.report.fixes import rank_fixes
from quickstarted.report.grid import grids
from quickstarted.report.wording import excerpt, one_line, plain
from quickstarted.results import Blame, Classification, Friction, Results, Run
from quickstarted.text import without_ci_commands

_MOST_FIXES = 3
_CI_VARIABLES = ("CI", "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "TF_BUILD")
_LABELS = {
    Classification.PASSED: "PASS",
    Classification.DOCS_GAP: "FAIL",
    Classification.SKIPPED: "SKIP",
}


def printable(text: str) -> str:
    """Text that neither a terminal nor a CI runner takes for a command."""
    text = plain(text)
    return without_ci_commands(text) if any(map(os.environ.get, _CI_VARIABLES)) else text


def quoted(text: str, mark: str = "|", indent: int = 4) -> list[str]:
    """Lines that neither a person nor a CI runner can mistake for our own."""
    lines = (f"{' ' * indent}{mark} {line}".rstrip() for line in plain(text).splitlines())
    return list(map(without_ci_commands, lines))


def sandbox_commands(run: Run) -> list[str]:
    if not run.sandbox:
        return []
    sandbox = shlex.quote(run.sandbox)
    task = shlex.quote(run.task_file or "TASK")
    return [f"qs shell {sandbox}", f"qs check {task} --sandbox {sandbox}", f"qs clean {sandbox}"]


def _evidence(command: str, output: str, blame: Blame | None = None) -> list[str]:
    mark, indent = ("", 3) if wording.is_example(command, blame) else ("$", 4)
    return quoted(wording.typed(command), mark, indent) + quoted(excerpt(output))


def _failures(run: Run) -> Iterator[str]:
    if run.reason and not run.passed:
        yield f"  {one_line(run.reason)}"
    if run.failure:
        if not run.reason.lower().removeprefix("the ").startswith(run.failure.phase):
            yield f"  {wording.failed_command(run.failure)}:"  # the reason names another command
        yield from _evidence(run.failure.command, run.failure.output, run.blame)
    if run.blame:
        yield f"  page: {one_line(wording.blamed_place(run.blame))}"
    for gap in run.other_gaps:
        yield f"  also broken: {one_line(wording.blamed_place(gap.blame))}"
        yield f"    {one_line(gap.reason)}"
        if gap.failure:
            yield from _evidence(gap.failure.command, gap.failure.output, gap.blame)


def _friction(friction: Friction) -> Iterator[str]:
    yield f"  friction: {one_line(wording.blamed_place(friction.blame))}"
    if friction.reason:
        yield f"    {one_line(friction.reason)}"
    yield from _evidence(friction.command, friction.output)
    if friction.way_round:
        yield "  what worked instead:"
        yield from quoted(excerpt("\n".join(friction.way_round)), "$")


def details(run: Run) -> Iterator[str]:
    """What happened in an attempt and what to do about it, below its heading."""
    yield from _failures(run)
    for friction in run.friction:
        yield from _friction(friction)
    if run.coverage:
        yield f"  tested: {one_line(run.coverage.sentence)}"
    yield from (f"  assumed: {one_line(assumption)}" for assumption in run.assumptions)
    yield from (f"  note: {one_line(note)}" for note in run.notes)
    for index, step in enumerate(next_steps(run)):
        yield f"  {'      ' if index else 'next: '}{one_line(step.instruction)}"
        if step.paste:  # not indented, because the indentation would be pasted too
            yield from ("", without_ci_commands(plain(step.paste)), "")
    if run.sandbox:
        yield "  The sandbox is kept. To enter it, check again, or remove it:"
        yield from (f"    {one_line(command)}" for command in sandbox_commands(run))
    elif run.failure:
        yield "  To look around in the container, run it again with --keep-sandbox."


def describe_run(run: Run) -> str:
    label = _LABELS.get(run.classification, "INCONCLUSIVE")
    facts = [run.model_reported or run.model or run.agent, wording.seconds(run.duration_seconds)]
    if run.attempt > 1:
        facts.insert(0, f"attempt {run.attempt}")
    verdict = f"{run.classification}{' with friction' if run.passed and run.friction else ''}"
    if label == "INCONCLUSIVE":
        verdict = f"{wording.VERDICTS[run.classification]} ({verdict})"
    heading = one_line(f"[{label}] {run.task} ({', '.join(facts)}): {verdict}")
    return printable("\n".join([heading, *details(run)]))


def summary(results: Results) -> str:
    names = [
        one_line(f"{task.task} ({reader})")
        for task, reader in zip(results.tasks, wording.readers(results.tasks), strict=True)
    ]
    width = max(map(len, names), default=0)
    lines = []
    for name, task in zip(names, results.tasks, strict=True):
        rate = wording.rate(task)
        if interval := wording.interval(task):
            rate += f", {wording.percent(task.pass_rate or 0)} (95% interval {interval})"
        lines.append(f"  {name:{width}}  {rate}")
        lines += [f"      {one_line(note)}" for note in wording.caveats(task)]
    lines += [
        f"  Matrix of {one_line(f'{grid.task}: {grid.explanation}')}" for grid in grids(results)
    ]
    if results.totals.runs > 1:
        lines += [
            f"  Fix: {one_line(wording.blamed_place(fix.blame))} ({one_line(fix.tally, 200)})"
            for fix in rank_fixes(results)[:_MOST_FIXES]
            if fix.blame
        ]
    took = f"{wording.count(results.totals.runs, 'attempt')} in "
    took += wording.seconds(results.duration_seconds)
    spent = one_line(wording.spending(results))
    lines.append(f"{wording.headline(results)}. {took}{'; ' + spent if spent else ''}.")
    return printable("\n".join(filter(None, [*lines, wording.progress(results)])))
