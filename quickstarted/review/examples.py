"""Whose fault it is when an example raises."""

from __future__ import annotations

import difflib
import re
import sys
from dataclasses import replace

from quickstarted.events import Correction, Finding
from quickstarted.plan import cues
from quickstarted.plan.commands import package_name, words_of
from quickstarted.plan.steps import Step
from quickstarted.review.causes import Cause, Kind, diagnose
from quickstarted.review.observed import Observed, Record
from quickstarted.review.progress import Progress, fix, page_says

_USUALLY_IMPORTED = words_of(
    "Path Optional List Dict Any Union Annotated dataclass timedelta timezone Decimal Enum np pd "
    "plt pprint"
)
# Also the names of modules, but likelier those of a reader's variables.
_VARIABLES = words_of("string code token array email html queue test types url stream")
_MODULE_LACKS = re.compile(r"cannot import name|module '\S+' has no attribute|export (?:named )?'")
_SERVICE = re.compile(r"(?i)mysql|postgres|oracle|mssql|mongo|redis|amqp|cockroach|memcache")
_READERS_OWN = re.compile(r"(?:[.~#]|@/|my|your|some|path\b|app\b|foo|example|project|models?\b)")


def judge_failure(progress: Progress, observed: Observed) -> Finding | None:
    """None if the example did all that it should."""
    errors = [each for each in observed.records if each.error]
    errors = [each for each in errors if not (each.latent and progress.reached)]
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
    step, cause = observed.step, diagnose(error.error)
    example = step.example
    assert example
    if error.exits:  # as a command-line program does when it is given no arguments
        cause = replace(cause, kind=Kind.INPUT)
    place = progress.place_in_traceback(error.frames[::-1])
    origin = place[1] if place else step.at(error.line or _line_with(step, cause.name))

    def finding(kind: str, reason: str, *fixes: Correction) -> Finding:
        if kind == "unproven":
            return progress.unproven(observed, reason, fixes, origin=origin)
        return progress.finding(kind, observed, reason, origin=origin, corrections=fixes)

    if step.may_fail:
        return finding("worked", "")
    if step.origin.passage:
        return finding("fragment", "the site's hidden set-up failed here")
    is_gone = _MODULE_LACKS.search(cause.line) and cause.name in step.typed
    if (
        is_gone
        and example.imports
        and not (progress.reached and page_says(step, cues.NOT_TODAYS_WAY))
        and not example.prelude
    ):
        return finding("broken", cause.line)
    if example.uses & progress.unfinished:
        return finding("fragment", "it builds on an example that did not finish")
    line = (step.typed.split("\n")[origin.line - 1 : origin.line] or [""])[0]
    if cause.kind not in (Kind.API, Kind.NAME) and _SERVICE.search(line) and "import" not in line:
        return finding("fragment", "it needs a database or another service")
    if cause.kind == Kind.NAME:
        if _never_imports(progress, cause.name):
            return finding("broken", f"{cause.line}, and the page never imports it")
        if _lacks_an_import(progress, step, cause.name, error, every):
            return finding("broken", cause.line)
        return finding(
            "fragment",
            f"it uses `{cause.name}`, which the page does not define",
            fix(step, "prelude", f"{cause.name} = VALUE"),
        )
    if cause.kind == Kind.MODULE:
        return finding(*_missing_module(progress, step, cause))
    if cause.kind == Kind.FILE or (cause.kind == Kind.PROJECT and progress.reached):
        doubt = progress.doubt_about(cause)
        if doubt and cause.file_name and cause.file_name in doubt.text:
            return finding("unproven", doubt.what, *doubt.corrections)
        what = cause.file_name or "a file"
        return finding(
            "fragment",
            f"it needs {what}, which the page does not supply",
            fix(step, "run", f"COMMAND THAT MAKES {what}"),
        )
    if cause.kind == Kind.INPUT:
        return finding("fragment", "it needs arguments or input from its user")
    if cause.kind == Kind.MACHINE:
        return finding("unproven", f"it needs something that the sandbox lacks ({cause.line})")
    if why := _why_unsure(progress, step, cause, error):
        return finding("fragment" if example.has_blanks or example.exports else "unproven", why)
    return finding("broken", cause.line)


def _why_unsure(progress: Progress, step: Step, cause: Cause, error: Record) -> str:
    example = step.example
    assert example
    is_api = cause.kind == Kind.API
    if error.label == "<prelude>":
        return "the code that was run ahead of it failed"
    if (
        "SyntaxError" in error.error
        and not is_api
        and (example.has_blanks or progress.reached or example.is_typescript)
    ):
        return "it is not complete code"
    if not is_api and (example.has_blanks or example.exports):
        return "it has parts for the reader to fill in, or is loaded by another program"
    if not is_api and step.guess:
        return step.guess
    if not is_api and page_says(step, cues.FAILURE):
        return "the page speaks of an error there"
    if not progress.reached:
        return ""
    if step.borrows_from_afar:
        return "it uses a value from another section, which may not be the one that it means"
    if page_says(step, cues.NOT_TODAYS_WAY) or cues.NOT_TODAYS_WAY.search(step.block.heading):
        return "the page may not mean it to work as it stands"
    if not is_api and (progress.doubt_about(cause) or cues.FAILURE.search(step.block.text)):
        return "it may need something that the page does not supply"
    return ""


def _line_with(step: Step, name: str) -> int:
    lines = step.typed.split("\n")
    return next((number for number, line in enumerate(lines, 1) if name and name in line), 1)


def _never_imports(progress: Progress, name: str) -> bool:
    """The first example uses the package by its name, and nothing on the page loads it."""
    plan = progress.plan
    if progress.reached or name.lower().replace("_", "-") not in plan.packages:
        return False
    loads = rf"(?i)\b(?:import|require|script)\b.{{0,80}}\b{re.escape(name)}\b"
    return not re.search(loads, f"{plan.code}\n{plan.prose}")


def _lacks_an_import(
    progress: Progress, step: Step, name: str, error: Record, every: list[Record]
) -> bool:
    """A first example that imports its library is meant to run as it stands."""
    example = step.example
    assert example
    missing = {cause.name for each in every if (cause := diagnose(each.error)).kind == Kind.NAME}
    if (
        progress.reached
        or example.has_blanks
        or step.guess
        or not (example.imports or step.session)
    ):
        return False
    is_standard = (
        example.language == "python" and name in sys.stdlib_module_names | _USUALLY_IMPORTED
    )
    is_called = re.search(rf"(?<![\w.]){re.escape(name)}[.(]", example.source)
    if (
        (error.importable or is_standard)
        and name not in _VARIABLES
        and (is_called or name[0].isupper())
    ):
        return bool(example.imports)
    known = {x for each in progress.labels.values() if each.example for x in each.example.imports}
    is_misspelt = difflib.get_close_matches(name, known - {name}, 1, 0.75)
    stands_in = example.unused_imports and len(missing - example.defines) == 1
    return bool(is_called and (is_misspelt or stands_in) and not _READERS_OWN.match(name))


def _missing_module(progress: Progress, step: Step, cause: Cause) -> tuple[str, str, Correction]:
    assert step.example
    is_python = step.example.language == "python"
    name = package_name(re.sub(r"^((?:@[^/]+/)?[^/]+)/.*", r"\1", cause.name)) or cause.name
    install = fix(step, "run", f"{'pip' if is_python else 'npm'} install {name}")
    lacks = f"it needs `{cause.name}`, which the page does not install"
    if name in progress.plan.packages and "/" in cause.name.removeprefix(name):
        return "broken", cause.line, install
    if _READERS_OWN.match(cause.name) or progress.reached:
        return "fragment", lacks, install
    if doubt := progress.doubt_about(cause):
        return "unproven", doubt.what, next(iter(doubt.corrections), install)
    required = re.search(
        rf"(?i)(?:requir|depend|install|need|assum)[^.]{{0,120}}\b{re.escape(name)}\b",
        progress.plan.prose,
    )
    is_elsewhere = any(
        " -g" in x.typed or "pipx" in x.typed or "tool install" in x.typed
        for x in progress.plan.steps
        if x.role == "install"
    )
    if not progress.plan.packages or required or step.guess or is_elsewhere or step.example.exports:
        return "unproven", lacks, install
    return "broken", f"{cause.line}, and the page does not install it", install
