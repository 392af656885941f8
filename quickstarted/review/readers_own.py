"""Whether an example failed only for a file or a value that is the reader's to supply."""

from __future__ import annotations

import re

from quickstarted.plan.naming import quoted_files
from quickstarted.plan.steps import Step
from quickstarted.review.causes import Kind, diagnose
from quickstarted.review.observed import Observed, Record
from quickstarted.review.progress import Progress

_FOLDER = re.compile(r"""["'](\.\.?/[\w./*-]+|[\w.-]+/(?:\*[\w./*-]*)?)["']""")
_DECLARED = re.compile(r"(?m)^var ([\w$]+)")
_LOADS = re.compile(r"\b(?:import|require)\b")


def worked_at_first(observed: Observed) -> bool:
    """Whether an example called its library, and only then lacked values or arguments."""
    example, errors = observed.step.example, [x for x in observed.records if x.is_failure]
    if example and example.imports and errors and errors[0].exits:
        return bool(re.search(r"(?im)^\W*usage:", observed.result.output))
    others = (x for x in errors if not used_too_early(observed.step, x))
    if not (example and errors) or any(diagnose(x.error).kind != Kind.NAME for x in others):
        return False
    above = "\n".join(example.source.split("\n")[: max(errors[0].line - 1, 0)])
    called = re.findall(r"(?m)^(?!\s|#|//|@).*?(?<![\w.])([\w$]+)[\w.]*\(", above)
    return bool(example.imports.keys() & set(called))


def may_be_the_samples_fault(observed: Observed, error: Record) -> bool:
    """An attribute that is only read may be a field of the reader's data."""
    step, cause = observed.step, diagnose(error.error)
    reached = "".join(_up_to_the_end_of(step, error))
    if all(name in step.typed and name not in reached for name in observed.samples):
        return False
    is_read = "object has no attribute" in cause.line and f".{cause.name}(" not in step.typed
    return is_read or cause.kind not in (Kind.API, Kind.MODULE, Kind.NAME)


def unsupplied_path(progress: Progress, step: Step, error: Record) -> str:
    """A library that is given a path to nothing may fail in any words."""
    if error.frames and error.frames[-1][0] in progress.labels:
        return ""
    above, statement = _up_to_the_end_of(step, error)
    paths = [*quoted_files(statement), *_FOLDER.findall(statement)]
    earlier = " ".join(each.typed for each in progress.steps_before(step) if not each.example)
    is_an_import = _LOADS.search(statement)
    return next((x for x in paths if x not in earlier + above and not is_an_import), "")


def used_too_early(step: Step, error: Record) -> str:
    """A name for the reader's own value, which JavaScript knows because it is declared below."""
    above, statement = _up_to_the_end_of(step, error)
    passed = set(re.findall(r"[(,] ?([\w$]+)(?=[,)])", statement))
    declared = set(_DECLARED.findall(step.typed)) - set(_DECLARED.findall(above + statement))
    return min(passed & declared, default="")


def _up_to_the_end_of(step: Step, error: Record) -> tuple[str, str]:
    """The code above the top-level statement that failed, and that statement."""
    rows, start = step.typed.splitlines(keepends=True), max(error.line - 1, 0)
    rest = "".join(rows[start:])
    return "".join(rows[:start]), re.split(r"\n(?=[\w#/>])", rest)[0] if error.line else rest
