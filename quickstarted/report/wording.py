"""Phrases that every format shares, and the cleaning of text that others wrote."""

from __future__ import annotations

import re
from collections import defaultdict

from quickstarted.report.excerpts import shortened
from quickstarted.results import Blame, Classification, Failure, Results, Run, TaskResult
from quickstarted.text import without_colour
from quickstarted.verdict import summary

VERDICTS = {
    Classification.PASSED: "passed",
    Classification.DOCS_GAP: "docs gap",
    Classification.BUDGET_EXHAUSTED: "out of budget",
    Classification.INFRA_ERROR: "service unavailable",
    Classification.HARNESS_ERROR: "could not test",
    Classification.AGENT_REFUSAL: "model declined",
    Classification.SKIPPED: "skipped",
}
_LABELS = {str(name): label for name, label in VERDICTS.items()}
_BREAKS = re.compile("\r+\n?|[\u2028\u2029]")
# Control characters, overrides of the writing direction, and what UTF-8 or XML cannot carry.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# A part of the check and a visit with a browser stand where a command would, but nobody types them.
_NOT_TYPED = re.compile(r"expect_output|wait_http|serve|\(open \S+\)")
_OTHER_BUDGETS = {
    "memory": "Raise --memory.",
    "max_spend": "Raise --max-spend.",
    "context": "Lower max_output_chars under budgets, or choose a model with a larger context.",
}


def plain(text: str) -> str:
    """Text without colour codes, and with a mark for each character that is not for reading."""
    if text.isprintable() or text.replace("\n", "").isprintable():
        return text
    return _UNSAFE.sub("\ufffd", _BREAKS.sub("\n", without_colour(text)))


def one_line(text: str, width: int = 1000) -> str:
    line = " ".join(plain(text).split())
    return line if len(line) <= width else line[: width - 3] + "..."


def whole(text: str) -> str:
    return plain(text).rstrip().lstrip("\n")


def excerpt(text: str, lines: int = 15, chars: int = 2000) -> str:
    return shortened(whole(text), lines, chars)


def typed(command: str, lines: int = 15, chars: int = 2000) -> str:
    """What a step typed. The text of a `>>>` session also holds the results that the page shows."""
    if _NOT_TYPED.fullmatch(command):
        return ""
    if is_session(command):
        command = "\n".join(re.findall(r"^(?:>>>|\.\.\.)(?: .*)?$", command, re.MULTILINE))
    return excerpt(command, lines, chars)


def is_session(command: str) -> bool:
    return command.startswith(">>> ")


def is_example(command: str, blame: Blame | None) -> bool:
    """Whether a step is a whole block of several lines, such as a program, and so has no prompt."""
    block = ((blame and blame.block) or "").strip()
    return is_session(command) or ("\n" in block and command.strip() == block)


def first_lines(text: str, most: int) -> str:
    kept = whole(text).split("\n")
    more = [f"[{count(len(kept) - most, 'more line')}]"] if kept[most + 1 :] else kept[most:]
    return "\n".join(line[:500] for line in kept[:most] + more)


def lines(text: str) -> str:
    return count(text.count("\n") + 1, "line")


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:].rstrip('.')}."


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
    if blame.url.partition("#")[0] == blame.file:  # a local page is its own source
        parts = [parts[2], parts[1]]
    why = "it failed and was worked around" if blame.block else "the last page read"
    guess = f" (a guess: {why})" if blame.guess else ""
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
    model = task.model or ", ".join(task.models_reported)
    is_coding_agent = any(run.agent_version for run in task.runs)
    return f"{task.agent} with {model}" if is_coding_agent else model or task.agent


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
    """Empty without evidence, and for replays that all agree, since no chance is involved."""
    if not task.pass_rate_interval or (task.agent == "replay" and task.pass_rate in (0, 1)):
        return ""
    return " to ".join(map(percent, task.pass_rate_interval))


def caveats(task: TaskResult) -> list[str]:
    """What a pass rate leaves out."""
    notes = []
    if task.discarded:
        kinds = (f"{_LABELS.get(name, name)} ({n})" for name, n in task.discarded.items())
        note = f"Not counted: {', '.join(kinds)}."
        if (worst := summary.rate_had_they_failed(task)) is not None:
            note += f" Had they failed, the rate would be {percent(worst)}."
        notes.append(note)
    if task.attempts > 1 and (budget := summary.budget_to_raise(task)):
        usual = f"Raise {budget} under budgets in the task." if budget.startswith("max_") else ""
        advice = _OTHER_BUDGETS.get(budget, usual)
        notes.append(f"Most attempts ran out of budget ({budget}). {advice}".strip())
    if rough := sum(1 for run in task.runs if run.passed and run.friction):
        notes.append(
            f"{rough} passed with friction: the reader got through, but the page looks wrong."
        )
    return notes


def tools(run: Run) -> str:
    return ", ".join(f"{name} {version}" for name, version in run.tools.items())


def left_out(results: Results) -> str:
    names = results.sweep.left_out if results.sweep else []
    listed = ", ".join(names[:10]) + (f" and {len(names) - 10:,} more" if names[10:] else "")
    return f"--changed left out {count(len(names), 'unchanged task')}: {listed}." if names else ""


def headline(results: Results) -> str:
    """The suite's outcome, counted in tasks."""
    gaps = {task.task for task in results.tasks if task.passes < task.evidential_runs}
    passed = {task.task for task in results.tasks if task.passes} - gaps
    rough = len(passed & {run.task for run in results.runs if run.passed and run.friction})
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
