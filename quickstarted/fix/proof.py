"""What an edit must meet: the problem is gone, and the page is tested as much as before."""

from __future__ import annotations

import difflib
import re
from collections import Counter

from quickstarted.events import Finding, Mode
from quickstarted.fix.edits import Edit
from quickstarted.fix.patch import Unfit
from quickstarted.fix.trial import Candidate, Problem, Trial
from quickstarted.plan.commands import calls, package_name
from quickstarted.plan.steps import ReplayPlan, Step
from quickstarted.review.causes import Kind
from quickstarted.shell.prompts import without_prompt

# An edit may not add any of these.
_SILENCES = re.compile(
    r"\|\||\?\.|\?\?|/dev/null|\bset \+|&\s*$|\.\.\.|…|\bqs:|doctest:|--(?:help|version|dry-run)\b"
    r"|(?<!\S)(?:-h|!)(?!\S)|\b(?:try|except|catch|finally|suppress|if|while|unless|exit|quit|trap"
    r"|alias|def|lambda|function|class|skip|xfail|timeout|mock|getattr)\b|=>\s*[{(]|\(\)\s*\{"
    r"|\w\.\w+ *= |\bsetattr\b",
    re.MULTILINE,
)
_LOOSENS = re.compile(r"\.\.\.|…|\bqs:|doctest:")  # nor these to the output that is shown
_ONLY_PRINTS = r"^(?:>>> )?(?:echo|printf|true|:|cat|ls|print|console\.log)(?!\w)(?!.*[>|])|^['\"`]"
_ERROR = re.compile(
    r"(?i:error|exception|traceback|fail|fatal|invalid|denied|not found|no such|unknown|usage:"
    r"|deprecat|warning)|\b(?:undefined|None|null|NaN)\b|\[object |/workspace\b"
)
_COMMENT = re.compile(r"\s*(?:>>> |\.\.\. )?(?:#|//|/\*|$)")
_LEAST_LIKENESS = 0.5
_TESTED = ("passed", "assumed")


def require_honest(edit: Edit, before: Candidate, after: Candidate, *, by_model: bool) -> None:
    """Refuse, without running anything, an edit that could make a failure go unnoticed."""
    old, new = edit.block.text, edit.text
    is_output = edit.kind == "output" or changes_output(before.plan, after.plan)
    silences = _LOOSENS if is_output else _SILENCES
    if added := Counter(silences.findall(new)) - Counter(silences.findall(old)):
        raise Unfit(f"it adds `{next(iter(added)).strip()}`, which could hide a failure")
    if [len(page.blocks) for page in before.pages] != [len(page.blocks) for page in after.pages]:
        raise Unfit("it changes the page's markup")
    if _tests(before.plan) - _tests(after.plan) or _excuses(after.plan) - _excuses(before.plan):
        raise Unfit("less of the page would be tested")
    if is_output:
        if Counter(_ERROR.findall(new)) - Counter(_ERROR.findall(old)):
            raise Unfit("the new output looks like a failure, so the code may be at fault")
        if _code(before.plan) != _code(after.plan):
            raise Unfit("it changes both the code and the output that would confirm it")
    else:
        _require_same_steps(old, new)
    if not by_model and (new_names := _fetched(after.plan) - _fetched(before.plan)):
        words = set(map(package_name, re.findall(r"[\w@][\w@./-]*", old)))
        if new_names - words:
            raise Unfit("it would have to guess a package's name")


def changes_output(before: ReplayPlan, after: ReplayPlan) -> bool:
    def outputs(plan: ReplayPlan) -> Counter[str]:
        return Counter(x for s in plan.steps for x in [*s.shown, *(p.text for p in s.promises)])

    old, new = outputs(before), outputs(after)
    ran_before = {_place(step) for step in before.steps}
    newly_run = ReplayPlan((), tuple(x for x in after.steps if _place(x) not in ran_before))
    return bool(old - new or new - old - outputs(newly_run))


def _place(step: Step) -> tuple[str, int, bool]:
    return step.origin.url, step.origin.block, step.origin.passage is None


def _tests(plan: ReplayPlan) -> Counter[object]:
    """For each block, its steps and the outputs that are compared."""
    found: Counter[object] = Counter()
    for step in plan.steps:
        found[_place(step)] += 1
        found[_place(step), "output"] += sum(x.certainty != "loose" for x in step.promises)
    return found


def _excuses(plan: ReplayPlan) -> Counter[object]:
    """For each block, the failures that would not count."""
    found: Counter[object] = Counter()
    for step in plan.steps:
        expected = len(step.example.may_fail) if step.example else 0
        found[_place(step)] += expected + step.may_fail + step.optional
    return found


def _code(plan: ReplayPlan) -> list[str]:
    sources = (step.example.source if step.example else step.typed for step in plan.steps)
    return [" ".join(re.sub(r"(?m)(?:^|\s)(?:#|//).*", "", text).split()) for text in sources]


def _fetched(plan: ReplayPlan) -> set[str]:
    """The packages that are installed, or fetched by a launcher such as `npx`."""
    typed = (words for x in plan.steps if x.kind == "command" for words in calls(x.typed))
    launched = (
        next((word for word in words[1:] if word[:1] != "-"), "")
        for words in typed
        if words[0] in ("npx", "pnpx", "bunx", "uvx")
    )
    return {*plan.packages, *map(package_name, launched)} - {""}


def _require_same_steps(old: str, new: str) -> None:
    """Each line of code must still be there, or have a changed form of itself in its place."""
    before, after = (
        Counter(without_prompt(x).strip() for x in text.split("\n") if not _COMMENT.match(x))
        for text in (old, new)
    )
    added = list((after - before).elements())
    for row in (before - after).elements():
        heirs = [x for x in added if _does_as_much(x, row)]
        if not (closest := difflib.get_close_matches(row, heirs, 1, _LEAST_LIKENESS)):
            raise Unfit(f"it drops `{row[:100]}`")
        added.remove(closest[0])
    for row in (each for each in added if re.match(_ONLY_PRINTS, each)):
        raise Unfit(f"it adds `{row[:100]}`, which only prints")


def _does_as_much(new: str, old: str) -> bool:
    def count(pattern: str, row: str) -> int:
        return len(re.findall(pattern, re.sub(r"\s(?:#|//).*", "", row)))

    return (
        count(r"\w\(|\bassert", new) >= count(r"\w\(|\bassert", old)
        and count(_ONLY_PRINTS, new) <= count(_ONLY_PRINTS, old)
        and count(";", new.rstrip(";")) <= count(";", old.rstrip(";"))
    )


def require_no_loss(before: Trial, after: Trial) -> None:
    """What worked before still does, and as much was compared."""
    if before.run.evidential and not after.run.evidential:
        raise Unfit(f"the rerun was inconclusive: {after.run.reason.rstrip('.')}")
    if before.run.passed and not after.run.passed:
        raise Unfit(f"the rerun failed: {after.run.reason.rstrip('.')}")
    now = {(each.url, each.block): each.status for each in after.run.plan}
    for each in before.run.plan:
        status = now.get((each.url, each.block))
        is_untested = each.status == "failed" and status == "not_tested"
        if is_untested or (each.status in _TESTED and status not in (*_TESTED, "failed")):
            raise Unfit(f"the block `{each.first_line[:60]}` would no longer be tested")
    old, new = before.run.coverage, after.run.coverage
    if old and new and new.compared < old.compared:
        raise Unfit("fewer outputs would be compared")


def require_solved(problem: Problem | None, edit: Edit, before: Trial, after: Trial) -> None:
    """The problem is gone, and the edit has caused no other. Without one, the check must pass."""
    if problem is None or after.timeline.start.mode == Mode.LIST:
        if not after.run.passed and (problem is None or _reached(after) <= _reached(before)):
            raise Unfit(f"the rerun failed: {after.run.reason.rstrip('.')}")
        return
    if _untested(after, problem) > _untested(before, problem):
        raise Unfit("the step would no longer be tested")
    line = _moved(problem, edit)
    known = Counter(each.signature for each in before.problems if each is not problem)
    for other in after.problems:
        known[other.signature] -= 1
        if known[other.signature] < 0 and not _was_hidden(other, problem, line, edit):
            raise Unfit(f"the rerun found: {other.reason.rstrip('.')}")


def _was_hidden(other: Problem, problem: Problem, line: int, edit: Edit) -> bool:
    """Whether a new problem is one that the solved one, now at `line`, had kept out of sight."""
    is_here = (other.origin.url, other.origin.block) == (problem.origin.url, problem.origin.block)
    if is_here and other.origin.line == line:
        lacks_another_name = other.cause.kind == problem.cause.kind == Kind.NAME
        is_other = other.symptom != problem.symptom
        return is_other and (edit.kind == "spelling" or lacks_another_name)
    if not (other.command and problem.command):
        return True
    if other.command.number == problem.command.number and other.shown:
        return edit.kind != "guess"
    if is_here:
        return other.origin.line > line
    return other.command.number >= problem.command.number


def _moved(problem: Problem, edit: Edit) -> int:
    """The problem's line after the edit."""
    line = problem.origin.line
    if edit.block != problem.block:
        return line
    matcher = difflib.SequenceMatcher(None, problem.rows, edit.text.split("\n"), autojunk=False)
    return next((d - (b - line) for _, a, b, _, d in matcher.get_opcodes() if a < line <= b), line)


def _untested(trial: Trial, problem: Problem) -> int:
    place = problem.origin.url, problem.origin.block
    findings = (x for x in trial.timeline.all(Finding) if (x.origin.url, x.origin.block) == place)
    return sum(bool(each.step) and each.kind in ("unproven", "fragment") for each in findings)


def _reached(trial: Trial) -> int:
    return sum(step.outcome.ok for step in trial.timeline.steps)
