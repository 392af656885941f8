"""Whose fault it is when an example lacks an import, or an import fails."""

from __future__ import annotations

import difflib
import re
import sys

from quickstarted.events import Correction
from quickstarted.plan import cues
from quickstarted.plan.commands import words_of
from quickstarted.plan.examples import Example
from quickstarted.plan.installing import ONLY_A_COMMAND
from quickstarted.plan.package_names import package_of, telling_words
from quickstarted.plan.steps import Step
from quickstarted.review.causes import Cause, Kind, diagnose
from quickstarted.review.observed import Observed, Record
from quickstarted.review.progress import READERS_OWN, Progress

_USUALLY_IMPORTED = words_of(
    "Path Optional List Dict Any Union Annotated dataclass timedelta timezone Decimal Enum np pd "
    "plt pprint"
)
# Also the names of modules, but likelier those of a reader's variables.
_VARIABLES = words_of("string code token array email html queue test types url stream")
_MODULE_LACKS = re.compile(r"cannot import name|module '\S+' has no attribute|export (?:named )?'")
Judgement = tuple[str, str, *tuple[Correction, ...]]  # a finding's kind, reason and corrections


def judge_a_name(progress: Progress, step: Step, cause: Cause, error: Record) -> Judgement | None:
    """For a name that a module does not have. None for any other failure."""
    example = step.example
    assert example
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
    return None


def _may_be_a_type(progress: Progress, example: Example, name: str) -> bool:
    """TypeScript's compiler drops an import that nothing uses as a value."""
    code = example.source if progress.reached else progress.plan.code
    is_a_value = re.search(rf"\b{re.escape(name)}\s*[.(]", code)
    is_its_main_use = example.acts and name in example.unused_imports and not progress.reached
    is_typed = example.is_typescript or (example.language != "python" and progress.reached)
    is_typed &= not is_its_main_use
    return is_typed and name[:1].isupper() and not is_a_value


def is_never_imported(progress: Progress, observed: Observed, name: str) -> bool:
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


def is_forgotten(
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


def judge_a_module(progress: Progress, step: Step, cause: Cause) -> Judgement:
    assert step.example
    name = package_of(cause.name) or cause.name
    install = progress.install(step, name)
    lacks = f"it needs `{cause.name}`, which the page does not install"
    installs = (x.typed for x in progress.plan.steps if x.role == "install")
    is_elsewhere = any(map(ONLY_A_COMMAND.search, installs))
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
