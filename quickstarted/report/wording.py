"""Phrases that every format shares, and the cleaning of text that others wrote."""

from __future__ import annotations

import re
from collections import defaultdict

from quickstarted.results import Blame, Classification, Failure, Results, TaskResult
from quickstarted.text import without_colour
from quickstarted.verdict import summary

VERDICTS = {
    Classification.PASSED: "passed",
    Classification.DOCS_GAP: "docs gap",
    Classification.BUDGET_EXHAUSTED: "out of budget",
    Classification.INFRA_ERROR: "service failed",
    Classification.HARNESS_ERROR: "harness error",
    Classification.AGENT_REFUSAL: "model declined",
    Classification.SKIPPED: "skipped",
}
_BREAKS = re.compile("\r+\n?|[\u2028\u2029]")
# Control characters, overrides of the writing direction, and what UTF-8 or XML cannot carry.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_OTHER_BUDGETS = {
    "memory": "Raise --memory.",
    "max_spend": "Raise --max-spend.",
    "context": "Lower budgets.max_output_chars, or choose a model with a larger context.",
}


def plain(text: str) -> str:
    """Text without colour codes, and with a mark for each character that is not for reading."""
    if text.isprintable():
        return text
    return _UNSAFE.sub("\ufffd", _BREAKS.sub("\n", without_colour(text)))


def one_line(text: str, width: int = 1000) -> str:
    line = " ".join(plain(text).split())
    return line if len(line) <= width else line[: width - 3] + "..."


def excerpt(text: str, lines: int = 15, chars: int = 2000) -> str:
    """Mostly the end, where an error stands; but one that brings a usage text comes first."""
    whole = plain(text).rstrip().lstrip("\n")
    if len(whole) <= chars and whole.count("\n") <= lines:
        return whole
    start = "\n".join(whole[: chars // 5].split("\n")[: lines // 5]).rstrip()
    end = "\n".join(whole[-chars * 4 // 5 :].split("\n")[-lines * 4 // 5 :])
    return f"{start}\n[...]\n{end}"


def head(text: str, chars: int = 600) -> str:
    return text.strip() if len(text) <= chars else f"{text[:chars].strip()} [...]"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(rate: float) -> str:
    """Rounding never claims that all passed, or that none did."""
    return f"{min(max(rate, 0.01), 0.99) if 0 < rate < 1 else rate:.0%}"


def seconds(duration: float) -> str:
    if duration < 60:
        return f"{duration:.1f} s"
    return f"{duration // 60:.0f} min {duration % 60 // 1:.0f} s"


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 0.1 else f"${cost:.4f}"


def source_line(blame: Blame) -> str:
    return f"{blame.file}:{blame.line}" if blame.file and blame.line else blame.file or ""


def blamed_place(blame: Blame) -> str:
    parts = [blame.url, f'under "{blame.heading}"' if blame.heading else "", source_line(blame)]
    guess = " (a guess: the last page read)" if blame.guess else ""
    return ", ".join(filter(None, parts)) + guess


def failed_command(failure: Failure) -> str:
    name = {"setup": "setup step", "step": "step", "check": "check"}[failure.phase]
    number = f" {failure.number}" if failure.number else ""
    has_lines = failure.phase == "check" or "\n" in failure.command.strip()
    line = f", line {failure.line}" if failure.line and has_lines else ""
    return f"{name}{number}{line}, exit status {failure.exit_code}"


def date(results: Results) -> str:
    return re.sub(r"T(\d\d:\d\d):\d\dZ", r" \1 UTC", results.generated_at)


def reader(task: TaskResult) -> str:
    return task.model or ", ".join(task.models_reported) or task.agent


def readers(tasks: list[TaskResult]) -> list[str]:
    """Who read each result, with the image or the docs' version where that tells two apart."""
    alike: dict[tuple[str, str], list[TaskResult]] = defaultdict(list)
    for task in tasks:
        alike[task.task, reader(task)].append(task)
    return [reader(task) + _difference(task, alike[task.task, reader(task)]) for task in tasks]


def _difference(task: TaskResult, alike: list[TaskResult]) -> str:
    if len(alike) == 1:
        return ""
    image = f" on {image_name(task)}" if len(set(map(image_name, alike))) > 1 else ""
    others = list(map(summary.page_versions, alike))
    for url, version in summary.page_versions(task).items():
        if any(other.get(url, version) != version for other in others):
            return f"{image}, version {version[:7]} of {url}"
    return image


def image_name(task: TaskResult) -> str:
    return f"{task.image or ''} {(task.image_id or '').removeprefix('sha256:')[:12]}".strip()


def rate(task: TaskResult) -> str:
    if not task.evidential_runs:
        return "no evidence" if task.discarded else "skipped"
    return f"{task.passes}/{task.evidential_runs} passed"


def interval(task: TaskResult) -> str:
    """Empty without evidence, and for a single replay, which is a fact and no sample."""
    if not task.pass_rate_interval or (task.agent == "replay" and task.attempts == 1):
        return ""
    return " to ".join(map(percent, task.pass_rate_interval))


def caveats(task: TaskResult) -> list[str]:
    """What a pass rate leaves out."""
    notes = []
    if task.discarded:
        note = "Discarded: " + ", ".join(f"{n} {name}" for name, n in task.discarded.items()) + "."
        if (worst := summary.rate_had_they_failed(task)) is not None:
            note += f" Had they failed, the rate would be {percent(worst)}."
        notes.append(note)
    if budget := summary.budget_to_raise(task):
        usual = f"Raise budgets.{budget}." if budget.startswith("max_") else ""
        advice = _OTHER_BUDGETS.get(budget, usual)
        notes.append(f"Most attempts ran out of budget ({budget}). {advice}".strip())
    if rough := sum(1 for run in task.runs if run.passed and run.friction):
        notes.append(f"{rough} passed with friction: a documented command failed on the way.")
    return notes


def headline(results: Results) -> str:
    """The suite's outcome, counted in tasks."""
    gaps = {task.task for task in results.tasks if task.passes < task.evidential_runs}
    passed = {task.task for task in results.tasks if task.passes} - gaps
    rough = len(passed & {run.task for run in results.runs if run.friction})
    counts = {
        "with a docs gap": len(gaps),
        "without evidence": len(summary.without_evidence(results)),
        f"passed ({rough} with friction)" if rough else "passed": len(passed),
        "skipped": len({task.task for task in results.tasks if task.skipped == task.attempts}),
    }
    found = [(number, label) for label, number in counts.items() if number]
    parts = [f"{n if i else count(n, 'task')} {label}" for i, (n, label) in enumerate(found)]
    return ", ".join(parts) or "Nothing ran"


def progress(results: Results) -> str:
    """A sentence if these results are not those of a whole sweep."""
    notes = []
    if results.sweep and results.sweep.shard:
        notes.append("This is shard {} of {}.".format(*results.sweep.shard))
    if left := len(summary.unfinished(results)):
        notes.append(f"Stopped with {count(left, 'attempt')} to go: add --resume to finish.")
    elif results.interrupted:
        notes.append("The run was interrupted.")
    return " ".join(notes)


def spending(results: Results) -> str:
    totals = results.totals
    if not totals.tokens.total:
        return ""
    text = count(totals.tokens.total, "token")
    if totals.estimated_cost_usd is not None:
        text += f", about {dollars(totals.estimated_cost_usd)}"
    if totals.unpriced_models:
        text += f" (no price for {', '.join(totals.unpriced_models)})"
    return text
