"""Whose fault it is when an example raises."""

from __future__ import annotations

import re
from dataclasses import replace

from quickstarted.events import Finding
from quickstarted.plan import cues
from quickstarted.plan.corrections import correction
from quickstarted.plan.naming import quoted_files
from quickstarted.plan.steps import Step
from quickstarted.review import imports, readers_own
from quickstarted.review.causes import SERVICES, Cause, Kind, diagnose
from quickstarted.review.imports import Judgement
from quickstarted.review.observed import Observed, Record
from quickstarted.review.progress import Progress, fix, page_says

_OF_PLAIN_VALUES = re.compile(r"\.(?:forEach|map|filter|push|slice|split|then) is not a function")
_ABSOLUTE_PATH = re.compile(r"""["']((/\w[\w/.-]+/)[\w.-]+)["']""")
_PROGRAM_FAILED = re.compile(r"Command failed|CalledProcessError|npm error")
_SERVICE = re.compile(SERVICES, re.IGNORECASE)


def judge_failure(progress: Progress, observed: Observed) -> Finding | None:
    """None if the example did all that it should."""
    errors = [each for each in observed.records if each.error]
    errors = [each for each in errors if not each.latent or progress.is_early(observed.step)]
    # A comment such as "# fails" does not excuse a function that is gone.
    failures = [
        each
        for each in errors
        if not each.expected
        or (not each.shown and diagnose(each.error).kind in (Kind.API, Kind.NAME))
    ]
    if not failures and observed.result.ok:
        return _swallowed(progress, observed)
    output = observed.result.output
    exits = 0 < observed.result.exit_code < 126 and not re.search(r"Error\b|has exited", output)
    failures = failures or [Record("", 0, error=output or "It failed.", exits=exits)]
    if readers_own.may_be_the_samples_fault(observed, failures[0]):
        return progress.lacks_the_readers_own(observed)
    first, *later = (_judge(progress, observed, each, failures) for each in failures)
    if first.kind == "fragment":  # what follows a name that the reader supplies may still be wrong
        assert observed.step.example
        own = observed.step.example.defines  # these hold nothing after the first failure
        causes = (diagnose(each.error) for each in failures[1:])
        gone = (
            x
            for x, y in zip(later, causes, strict=True)
            if y.kind == Kind.API and y.name not in own
        )
        return next((each for each in gone if each.kind == "broken"), first)
    return first


def _swallowed(progress: Progress, observed: Observed) -> Finding | None:
    """An example that catches and prints its errors ends well whatever happens."""
    output, step = observed.result.output, observed.step
    if not re.search(r"\b\w*Error\b|\bECONN", output) or any(x.error for x in observed.records):
        return None
    cause = diagnose(output)
    shown = " ".join([step.block.text, step.block.after, *(each.text for each in step.promises)])
    if cause.kind in (Kind.OTHER, Kind.INPUT) or cause.line[-20:] in shown:
        return None
    if cause.kind == Kind.API and (not cause.name or cause.name not in step.typed):
        return None
    return _judge(progress, observed, Record("", 0, error=output), [])


def _judge(progress: Progress, observed: Observed, error: Record, every: list[Record]) -> Finding:
    step, place = observed.step, progress.place_in_traceback(error.frames[::-1])
    cause = _cause(error, f"{step.typed}\n{place[0].block.text if place else ''}")
    called = re.search(r"(\w+)\(\) (?:missing|takes)", cause.line)
    if called and f"def {called[1]}(" in progress.plan.code:  # the page's own, and no library's
        cause = replace(cause, kind=Kind.OTHER)
    if cause.kind == Kind.OTHER and (name := readers_own.used_too_early(step, error)):
        return progress.finding("fragment", observed, f"it uses `{name}` before it has a value")
    origin = place[1] if place else step.at(error.line or _line_with(step, cause.name))
    line = "".join(step.typed.split("\n")[origin.line - 1 : origin.line])
    kind, reason, *fixes = (
        _at_first_sight(progress, step, cause, error, line)
        or _something_missing(progress, observed, cause, error, every)
        or _unsure(progress, step, cause, error)
        or ("broken", cause.line)
    )
    if kind == "unproven":
        return progress.unproven(observed, reason, fixes, origin=origin)
    return progress.finding(kind, observed, reason, origin=origin, corrections=tuple(fixes))


def _cause(error: Record, code: str) -> Cause:
    """`code` is what the page gives of the code that failed."""
    cause = diagnose(error.error)
    if error.exits:  # as a command-line program does when it is given no arguments
        return replace(cause, kind=Kind.INPUT)
    is_ours = cause.name in code or "export named 'default'" in cause.line
    if cause.kind == Kind.API and cause.name.isidentifier() and not is_ours:
        return replace(cause, kind=Kind.OTHER)  # the library asked for that name, and not the page
    paths = (x for x in _ABSOLUTE_PATH.finditer(code) if x[2] in cause.line)
    if cause.kind == Kind.OTHER and (path := next(paths, None)):
        return replace(cause, kind=Kind.FILE, name=path[1])
    return cause


def _at_first_sight(
    progress: Progress, step: Step, cause: Cause, error: Record, line: str
) -> Judgement | None:
    example = step.example
    assert example
    if step.may_fail or (cause.kind == Kind.OTHER and page_says(step, cues.WILL_FAIL)):
        return "worked", ""
    if "node_runner.cjs" in error.error.partition("\n    at ")[2].partition("\n")[0]:
        return "unproven", f"qs could not run it ({cause.line})"
    if step.origin.passage or error.label == "<prelude>":
        return "fragment", "the code that runs unseen before it failed"
    if judgement := imports.judge_a_name(progress, step, cause, error):
        return judgement
    unfinished = progress.unfinished - (progress.made_alike if cause.kind == Kind.API else set())
    if example.uses & unfinished:
        return "fragment", "it builds on an example that did not finish"
    if _PROGRAM_FAILED.search(error.error):
        return "fragment", "it runs another program, which failed"
    if cause.kind not in (Kind.API, Kind.NAME) and _SERVICE.search(line) and "import" not in line:
        return "fragment", "it needs a database or another service"
    return None


def _something_missing(
    progress: Progress, observed: Observed, cause: Cause, error: Record, every: list[Record]
) -> Judgement | None:
    step = observed.step
    if cause.kind == Kind.NAME:
        if imports.is_never_imported(progress, observed, cause.name):
            return "broken", f"{cause.line}, and the page never imports it"
        if imports.is_forgotten(progress, step, cause.name, error, every):
            return "broken", cause.line
        code = "; ".join(x.rstrip(";") for x in observed.imports) or f"{cause.name} = VALUE"
        define = fix(step, "prelude", code)
        return "fragment", f"it uses `{cause.name}`, which the page does not define", define
    if cause.kind == Kind.MODULE:
        return imports.judge_a_module(progress, step, cause)
    if cause.kind == Kind.FILE or (cause.kind == Kind.PROJECT and progress.reached):
        doubt, what = progress.doubt_about(cause), cause.file_name or "a file"
        if doubt and what in doubt.text:
            return "unproven", doubt.what, *doubt.corrections
        make = fix(step, "run", f"COMMAND THAT MAKES {what}")
        if "path/to/" in cause.name and cause.name in step.typed:
            make = correction("replace", step.block, cause.name, what)
        return "fragment", f"it needs {what}, which the page does not supply", make
    if cause.kind == Kind.INPUT:
        return "fragment", "it needs arguments or input from its user"
    if cause.kind == Kind.MACHINE:
        doubt = progress.lacks(step, cause)
        return "unproven", doubt.what, *doubt.corrections
    return None


def _unsure(progress: Progress, step: Step, cause: Cause, error: Record) -> Judgement | None:
    example = step.example
    assert example
    if cause.kind != Kind.API:
        if example.has_blanks or example.exports:
            return "fragment", "it has blanks to fill in, or is loaded by another program"
        is_ours_to_parse = example.language != "python" and not error.line
        is_a_sketch = progress.reached or (is_ours_to_parse and not example.is_mistyped)
        if "SyntaxError" in error.error and (is_a_sketch or example.is_typescript):
            return "unproven", "it is not complete code"
        if path := readers_own.unsupplied_path(progress, step, error):
            make = fix(step, "run", f"COMMAND THAT MAKES {path}")
            return "fragment", f"it may need {path}, which the page does not supply", make
        if step.guess or page_says(step, cues.FAILURE):
            return "unproven", step.guess or "the page speaks of an error there"
    if not progress.reached:
        return None
    is_another_value = example.borrows and _OF_PLAIN_VALUES.search(cause.line)
    if is_another_value or (
        step.borrows_from_afar and not (cause.kind == Kind.API and progress.is_early(step))
    ):
        return "unproven", "it uses a value from another example, which may not be the one it means"
    if progress.may_be_outdated(step):
        return "unproven", "the page may not mean it to work as it stands"
    is_gone = cause.kind == Kind.API and (example.language == "python" or "." in cause.line)
    if not progress.is_early(step) and not (example.stands_alone and is_gone):
        return "friction", f"this example fails, unless it is meant for other values: {cause.line}"
    # An error from deep in a library often says only that the example lacks its setting.
    is_own_line = bool(error.frames) and error.frames[-1][0] in progress.labels
    is_doubted: object = progress.doubt_about(cause) or cues.FAILURE.search(step.block.text)
    is_doubted = is_doubted or cues.HAS_A_REQUIREMENT.search(step.block.before)
    is_doubted = is_doubted or quoted_files(step.typed)  # whose content decides what happens
    is_doubted = is_doubted or (progress.takes_the_readers_files and "Assert" in cause.line)
    goes_on = progress.follows_the_first_result(step) and not progress.untested
    if cause.kind != Kind.API and (is_doubted or not (is_own_line or goes_on)):
        return "unproven", f"it may need something that the page does not supply ({cause.line})"
    return None


def _line_with(step: Step, name: str) -> int:
    lines = step.typed.split("\n")
    return next((number for number, line in enumerate(lines, 1) if name and name in line), 1)
