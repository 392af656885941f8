"""Whose fault it is when an example raises."""

from __future__ import annotations

import difflib
import re
import sys
from dataclasses import replace

from quickstarted.events import Correction, Finding
from quickstarted.plan import cues
from quickstarted.plan.commands import words_of
from quickstarted.plan.corrections import correction
from quickstarted.plan.examples import Example
from quickstarted.plan.package_names import package_of, telling_words
from quickstarted.plan.steps import Step
from quickstarted.review.causes import Cause, Kind, diagnose
from quickstarted.review.observed import Observed, Record
from quickstarted.review.progress import READERS_OWN, Progress, fix, page_says

_USUALLY_IMPORTED = words_of(
    "Path Optional List Dict Any Union Annotated dataclass timedelta timezone Decimal Enum np pd "
    "plt pprint"
)
# Also the names of modules, but likelier those of a reader's variables.
_VARIABLES = words_of("string code token array email html queue test types url stream")
_MODULE_LACKS = re.compile(r"cannot import name|module '\S+' has no attribute|export (?:named )?'")
_OF_PLAIN_VALUES = re.compile(r"\.(?:forEach|map|filter|push|slice|split|then) is not a function")
_ABSOLUTE_PATH = re.compile(r"""["']((/\w[\w/.-]+/)[\w.-]+)["']""")
_Judgement = tuple[str, str, *tuple[Correction, ...]]  # a finding's kind, reason and corrections
_PROGRAM_FAILED = re.compile(r"Command failed|CalledProcessError|npm error")
_SERVICE = re.compile(r"(?i)mysql|postgres|oracle|mssql|mongo|redis|amqp|cockroach|memcache")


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
    if observed.samples and not _is_gone_for_any_input(observed.step, diagnose(failures[0].error)):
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


def _is_gone_for_any_input(step: Step, cause: Cause) -> bool:
    """An attribute that is only read may be a field of the reader's data."""
    is_read = "object has no attribute" in cause.line and f".{cause.name}(" not in step.typed
    return cause.kind in (Kind.API, Kind.MODULE, Kind.NAME) and not is_read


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
    if error.exits:  # as a command-line program does when it is given no arguments
        cause = replace(cause, kind=Kind.INPUT)
    place = progress.place_in_traceback(error.frames[::-1])
    text = f"{step.typed}\n{place[0].block.text if place else ''}"
    if cause.kind == Kind.API and cause.name.isidentifier() and cause.name not in text:
        cause = replace(cause, kind=Kind.OTHER)  # the library asked for that name, and not the page
    paths = (x for x in _ABSOLUTE_PATH.finditer(step.typed) if x[2] in cause.line)
    if cause.kind == Kind.OTHER and (path := next(paths, None)):
        cause = replace(cause, kind=Kind.FILE, name=path[1])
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


def _at_first_sight(
    progress: Progress, step: Step, cause: Cause, error: Record, line: str
) -> _Judgement | None:
    example = step.example
    assert example
    if step.may_fail or (cause.kind == Kind.OTHER and page_says(step, cues.WILL_FAIL)):
        return "worked", ""
    if "node_runner.cjs" in error.error.partition("\n    at ")[2].partition("\n")[0]:
        return "unproven", f"qs could not run it ({cause.line})"
    if step.origin.passage or error.label == "<prelude>":
        return "fragment", "the code that runs unseen before it failed"
    is_outdated = progress.reached and progress.may_be_outdated(step)
    is_gone = _MODULE_LACKS.search(cause.line) and cause.name in step.typed and example.imports
    if is_gone and _may_be_a_type(progress, example, cause.name):
        return "fragment", f"`{cause.name}` may be a type, which only a compiler knows"
    if cause.kind == Kind.API and error.importable and progress.reached:
        return "fragment", f"it takes the import of `{cause.name}` for granted"
    is_for_another = cues.NOT_PLAIN_NODE.search(f"{step.block.before[-100:]} {step.block.text}")
    if (
        example.language != "python"
        and not example.acts
        and is_for_another
        and len(progress.labels) > 1
    ):
        return "fragment", "it may be an import for another runtime than Node"
    if (
        is_gone
        and (own := re.search(r"module '\./(\S+)'", cause.line))
        and own[1] not in progress.saved
    ):
        return "fragment", f"it needs {own[1]}, which the page does not supply"
    if is_gone and not is_outdated:
        return "broken", cause.line
    unfinished = progress.unfinished - (progress.made_alike if cause.kind == Kind.API else set())
    if example.uses & unfinished:
        return "fragment", "it builds on an example that did not finish"
    if "Did you mean to import" in error.error and "node_modules" in cause.line:
        return "fragment", "its import has no file ending, which only a bundler allows"
    if _PROGRAM_FAILED.search(error.error):
        return "fragment", "it runs another program, which failed"
    if cause.kind not in (Kind.API, Kind.NAME) and _SERVICE.search(line) and "import" not in line:
        return "fragment", "it needs a database or another service"
    return None


def _may_be_a_type(progress: Progress, example: Example, name: str) -> bool:
    """TypeScript's compiler drops an import that nothing uses as a value."""
    code = example.source if progress.reached else progress.plan.code
    is_a_value = re.search(rf"\b{re.escape(name)}\s*[.(]", code)
    is_typed = example.is_typescript or (example.language != "python" and progress.reached)
    return is_typed and name[:1].isupper() and not is_a_value


def _something_missing(
    progress: Progress, observed: Observed, cause: Cause, error: Record, every: list[Record]
) -> _Judgement | None:
    step = observed.step
    if cause.kind == Kind.NAME:
        if _never_imports(progress, observed, cause.name):
            return "broken", f"{cause.line}, and the page never imports it"
        if _lacks_an_import(progress, step, cause.name, error, every):
            return "broken", cause.line
        value = '"Hello"' if re.search(r"(?i)(?:text|string|str)$", cause.name) else "VALUE"
        code = "; ".join(x.rstrip(";") for x in observed.imports) or f"{cause.name} = {value}"
        define = fix(step, "prelude", code)
        return "fragment", f"it uses `{cause.name}`, which the page does not define", define
    if cause.kind == Kind.MODULE:
        return _missing_module(progress, step, cause)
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


def _unsure(progress: Progress, step: Step, cause: Cause, error: Record) -> _Judgement | None:
    example = step.example
    assert example
    if cause.kind != Kind.API:
        if example.has_blanks or example.exports:
            return "fragment", "it has blanks to fill in, or is loaded by another program"
        if "SyntaxError" in error.error and (progress.reached or example.is_typescript):
            return "unproven", "it is not complete code"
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
    is_doubted = progress.doubt_about(cause) or cues.FAILURE.search(step.block.text)
    is_doubted = is_doubted or cues.HAS_A_REQUIREMENT.search(step.block.before)
    goes_on = progress.first_result and progress.is_near(step) and not progress.untested
    if cause.kind != Kind.API and (is_doubted or not (is_own_line or goes_on)):
        return "unproven", f"it may need something that the page does not supply ({cause.line})"
    return None


def _line_with(step: Step, name: str) -> int:
    lines = step.typed.split("\n")
    return next((number for number, line in enumerate(lines, 1) if name and name in line), 1)


def _never_imports(progress: Progress, observed: Observed, name: str) -> bool:
    """The first example uses a name of the package, and nothing on the page loads that."""
    plan, step = progress.plan, observed.step
    is_offered = any(re.search(rf"\b{re.escape(name)}\b", each) for each in observed.imports)
    is_its_name = name.lower().replace("_", "-") in plan.packages
    if progress.reached or not progress.page_installs or not (is_offered or is_its_name):
        return False
    if step.example and any(map(READERS_OWN.match, step.example.uses - {name})):
        return False  # it is a sketch
    names = "|".join(map(re.escape, {name, *telling_words(plan.packages)}))
    loads = rf"(?i)\b(?:import|require|from|script)\b.{{0,80}}\b(?:{names})\b(?!/)"
    return not re.search(loads, plan.code) and not re.search(rf"`{loads[4:]}", plan.prose, re.I)


def _lacks_an_import(
    progress: Progress, step: Step, name: str, error: Record, every: list[Record]
) -> bool:
    """A first example that imports its library is meant to run as it stands."""
    example = step.example
    assert example
    missing = {cause.name for each in every if (cause := diagnose(each.error)).kind == Kind.NAME}
    is_renamed = difflib.get_close_matches(name, example.unused_imports, 1, 0.75)
    if (
        progress.reached
        or (example.has_blanks and not (error.importable or is_renamed))
        or step.guess
        or not (example.imports or example.prelude or step.session)
    ):
        return False
    is_standard = (
        example.language == "python" and name in sys.stdlib_module_names | _USUALLY_IMPORTED
    )
    is_called = re.search(rf"(?<![\w.]){re.escape(name)}[.(]|@{re.escape(name)}\b", example.source)
    if (
        (error.importable or is_standard)
        and name not in _VARIABLES
        and (is_called or name[0].isupper())
    ):
        return bool(example.imports or example.prelude)
    known = {x for each in progress.labels.values() if each.example for x in each.example.imports}
    is_misspelt = difflib.get_close_matches(name, known - {name}, 1, 0.75)
    stands_in = example.unused_imports and len(missing - example.defines) == 1
    return bool(is_called and (is_misspelt or stands_in) and not READERS_OWN.match(name))


def _missing_module(progress: Progress, step: Step, cause: Cause) -> _Judgement:
    assert step.example
    name = package_of(cause.name) or cause.name
    install = progress.install(step, name)
    lacks = f"it needs `{cause.name}`, which the page does not install"
    installs = (x.typed for x in progress.plan.steps if x.role == "install")
    is_elsewhere = any(re.search(r" -+g(?:lobal)?\b|pipx|tool install", x) for x in installs)
    is_a_part = "/" in cause.name.removeprefix(name)
    if name in progress.plan.packages and is_a_part and not is_elsewhere:
        return "broken", cause.line, install
    if name in progress.plan.packages and not progress.reached:
        return "unproven", f"`{name}` is not installed for it at that point", install
    is_a_sample = step.is_a_teaser or step.example.may_be_input
    is_an_aside = (
        not step.example.acts and len(step.example.modules) == 1 and progress.page_installs
    )
    if READERS_OWN.match(cause.name) or progress.reached or is_a_sample or is_an_aside:
        return "fragment", lacks, install
    doubt = progress.doubt_about(cause)
    if doubt and (doubt.is_install or step.example.language == "python"):  # else no file could do
        return "unproven", doubt.what, next(iter(doubt.corrections), install)
    required = name not in progress.plan.packages and progress.takes_for_granted(name)
    if not progress.page_installs or required or step.guess or is_elsewhere or step.example.exports:
        return "unproven", lacks, install
    return "broken", f"{cause.line}, and the page does not install it", install
