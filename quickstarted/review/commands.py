"""Whose fault it is when a command fails."""

from __future__ import annotations

import difflib
import re

from quickstarted.events import Finding, Origin
from quickstarted.plan import cues
from quickstarted.plan.commands import calls, made_files, named_files, stand_ins
from quickstarted.plan.corrections import correction
from quickstarted.plan.kinds import PROGRAMS
from quickstarted.plan.steps import Doubt, Step
from quickstarted.review import lint, missing, unknown_words
from quickstarted.review.causes import SERVICES, Cause, Kind, diagnose, frames
from quickstarted.review.observed import Observed
from quickstarted.review.output import TERMINAL, Match, compare
from quickstarted.review.progress import Progress, fix, page_says

_SHOWS_A_FAILURE = re.compile(
    r"(?<!\b0 )(?<!\bno )(?:error|exception|fail(?:ed|ure)?|fatal|invalid|problem|denied)s?\b"
    r"(?!:? +0\b)",
    re.I,
)
_CHECKER = re.compile(r"lint\b|flake|\b(?:ruff|mypy|pyright|bandit|check)\b|spell\b")
_FINDING = re.compile(r"\.\w+:\d+:\d+\b|^ *\d+:\d+\S* +(?:warning|error)\b", re.MULTILINE)
_SERVICE_ADDRESS = re.compile(rf"(?:{SERVICES})[\w+]*://")
_ERROR_NAME = re.compile(r"\b[A-Z]\w+Error\b")


def is_the_failure_shown(observed: Observed) -> bool:
    """The page shows this very failure, and no other."""
    shown, output = "\n".join(observed.step.shown), observed.result.output
    if not shown.strip() or observed.result.not_found or observed.result.timed_out:
        return False
    if (
        set(_ERROR_NAME.findall(output)[-1:]) - set(_ERROR_NAME.findall(shown))
        and "..." not in shown
    ):
        return False
    printed = [line for line in output.lower().split("\n") if line.strip()]

    def covers(whole: str, part: str) -> bool:
        return compare(part, whole, TERMINAL).match == Match.SAME

    errors = [line for line in shown.lower().split("\n") if _SHOWS_A_FAILURE.search(line)][:20]
    own = [line for line in printed if _SHOWS_A_FAILURE.search(line) and len(line.split()) > 2][:20]
    if any(covers(output.lower(), x) or any(covers(x, y) for y in own) for x in errors):
        return True
    if printed and difflib.get_close_matches(printed[-1].strip(), [shown.strip().lower()], 1, 0.9):
        return True  # the same message, a little reworded
    return bool(printed) and covers(output, shown) and covers(shown.lower(), printed[-1])


def has_found_faults(observed: Observed) -> bool:
    """A linter that reports on a sample has done its job, although it exits 1."""
    step, result = observed.step, observed.result
    is_a_checker = _CHECKER.search(step.typed) or any(map(_FINDING.search, step.shown))
    is_a_checker = is_a_checker and step.role == "use" and result.exit_code == 1
    if observed.samples and result.exit_code == 1 and not result.output.strip():
        return not observed.proven_unknown  # a search that finds nothing
    is_a_report: object = re.search(
        r"\b[1-9]\d* (?:problem|error|issue|warning|file)s?\b|\.\w+:\d+:\d+", result.output
    )
    kind = (unknown_words.unknown_word(observed) or diagnose(result.output)).kind
    if observed.samples and kind == Kind.OTHER and not is_a_report:
        is_a_report = result.output.strip() and not _SHOWS_A_FAILURE.search(result.output)
    is_as_shown = _shows_another_error(step) and _SHOWS_A_FAILURE.search(result.output)
    has_broken = _ERROR_NAME.search(result.output) or kind == Kind.API
    is_as_shown = is_as_shown or (
        any(map(_FINDING.search, step.shown)) and _FINDING.search(result.output)
    )
    return bool(is_a_checker and (is_as_shown if step.shown else is_a_report)) and not has_broken


def why_it_is_a_sketch(observed: Observed) -> str:
    """For a failed command that was never meant to be the page's first result."""
    typed, output = observed.step.typed, observed.result.output
    if [len(words) for words in calls(typed)] == [1] and re.match(r"(?i)\s*usage:", output):
        return "it only shows how the program is used"
    if _SERVICE_ADDRESS.search(typed) and diagnose(output).kind in (Kind.MODULE, Kind.MACHINE):
        return "it needs a database or another service"
    return ""


def has_crashed(progress: Progress, observed: Observed) -> bool:
    """A watcher or a reloader stays up when the program that it runs dies."""
    output = observed.result.output
    if observed.serves and not progress.reached:
        cause = unknown_words.unknown_word(observed) or diagnose(output)
        if cause.kind == Kind.API and unknown_words.is_typed(cause.name, observed):
            return True
    if not observed.serves or not progress.place_in_traceback(frames(output)):
        return False
    return bool(_ERROR_NAME.search(output)) and not _shows_another_error(observed.step)


def judge_interruption(progress: Progress, observed: Observed) -> Finding | None:
    """A step that did not get to its end, for a reason on our side."""
    step, result = observed.step, observed.result
    if result.question is not None and result.question.startswith("("):  # it asks nothing
        return progress.finding("fragment", observed, "it reads its input from the keyboard")
    if result.question is not None:
        question = " ".join(
            re.sub(r"[^\w ,'/-].*|^\W+", " ", result.question.strip(" ?◆◇│")).split()
        )
        answer = correction("answer", step.block, question[:60] or result.question[:60], "ANSWER")
        return progress.unproven(
            observed, f'it asked "{result.question}", and nothing says what to answer', [answer]
        )
    if result.timed_out:
        return progress.unproven(observed, "it did not end", [fix(step, "leave_running")])
    if result.port_in_use:
        return progress.unproven(
            observed, f"an earlier step's server holds port {result.port_in_use}"
        )
    for program in result.not_found[:1] if step.example else ():
        return missing.judge_tool(progress, observed, program)
    return None


def _cause(progress: Progress, observed: Observed) -> Cause:
    output = observed.result.output
    cause = unknown_words.unknown_word(observed) or diagnose(output)
    if cause.kind == Kind.API and not observed.proven_unknown:  # a first error may explain it
        first = diagnose(output.partition(cause.line)[0][-1000:])
        cause = first if first.kind == Kind.PROJECT and "rror" in first.line else cause
    if cause.kind == Kind.OTHER:  # a later part of the line may have crashed for lack of a file
        first = diagnose(output.partition("Traceback (most")[0])
        cause = first if first.file_name and first.file_name in observed.step.typed else cause
    if cause.kind in (Kind.OTHER, Kind.PROJECT) and (
        name := missing.unsupplied_file(progress, observed)
    ):
        return Cause(Kind.FILE, name, cause.line)
    if cause.kind in (Kind.OTHER, Kind.INPUT) and missing.wants_a_project(progress, observed):
        return Cause(Kind.PROJECT, line=cause.line)
    return cause


def _judge_on_samples(
    progress: Progress, observed: Observed, cause: Cause, origin: Origin
) -> Finding:
    """Our input may be at fault for anything but a word that the program does not know."""
    step, is_gone = observed.step, cause.kind == Kind.API and not cause.is_a_missing_script
    is_the_pages = unknown_words.is_typed(cause.name, observed) or progress.is_written(cause.name)
    is_the_pages |= not (cause.name or step.is_synopsis) and "argument" in cause.line
    if is_gone and is_the_pages and not (step.guess or _is_passed_on(step, cause)):
        if not progress.is_early(step):
            return progress.finding("friction", observed, f"this command fails: {cause.line}")
        said = cause.line * bool(observed.proven_unknown)
        return progress.finding("broken", observed, said, origin=origin)
    doubt = progress.doubt_about(cause) if cause.kind == Kind.MODULE else None
    if cause.kind == Kind.MACHINE and cause.name:
        doubt = progress.lacks(step, cause)
    if doubt:
        return progress.unproven(observed, doubt.what, doubt.corrections)
    return progress.lacks_the_readers_own(observed)


def judge_failure(progress: Progress, observed: Observed) -> Finding:
    step, result, cause = observed.step, observed.result, _cause(progress, observed)
    if step.kind == "save" and step.file_line == 0:  # by a command of ours
        return progress.unproven(observed, f"it could not be merged into {step.file}")
    place = progress.place_in_traceback(frames(result.output))
    origin = place[1] if place else step.at(result.line or 1)
    if (observed.samples or step.is_synopsis) and not result.not_found:
        return _judge_on_samples(progress, observed, cause, origin)
    if progress.page_is_check and (why := why_it_is_a_sketch(observed)):
        return progress.finding("fragment", observed, why)
    if step.optional and (cause.kind != Kind.API or step.role == "install"):
        return progress.finding("fragment", observed, "it is optional, and failed")
    if not step.guess and (slip := next(lint.slips(step), None)):
        return progress.finding("broken", observed, slip, origin=step.at(result.line or 1))
    if result.not_found:
        return missing.judge_program(progress, observed, result.not_found[0])
    is_missing = cause.kind in (Kind.FILE, Kind.PROJECT)
    if is_missing and (finding := missing.judge_file(progress, observed, cause)):
        return finding
    if doubt := _doubt(progress, step, cause, in_a_block=place is not None):
        return progress.unproven(observed, doubt.what, doubt.corrections, origin=origin)
    is_news = result.ok or bool(observed.proven_unknown)
    return progress.finding("broken", observed, cause.line * is_news, origin=origin)


def _doubt(progress: Progress, step: Step, cause: Cause, *, in_a_block: bool) -> Doubt | None:
    """What keeps a failure from being proof. `in_a_block`: its traceback leads to the page."""
    is_api, is_lenient = cause.kind == Kind.API, progress.reached and progress.page_is_check
    is_independent = step.role == "install" and cause.kind == Kind.OTHER
    if not is_independent and (earlier := progress.doubt_about(cause)):
        return earlier
    is_written = (
        is_api
        and (in_a_block or not cause.name.startswith("-"))
        and progress.is_written(cause.name)
    )
    if is_written and not progress.may_be_outdated(step):
        return None
    if is_api and _is_passed_on(step, cause):
        return Doubt(f"it runs `{cause.name}`, which the page does not install")
    is_as_told = step.origin.passage and not progress.reached and (is_api or in_a_block)
    is_its_option = is_api and cause.name and f"-{cause.name.lstrip('-')}" in step.typed
    if step.guess and not (is_as_told or (is_its_option and not step.origin.passage)):
        return Doubt(step.guess)
    for blank in stand_ins(step.typed):
        if not is_api or blank in cause.line:
            filled = correction("replace", step.block, blank, "VALUE")
            return Doubt(f"{blank} may be a placeholder", (filled,))
    if cause.kind == Kind.MODULE and f"{cause.name}.py" in progress.saved:
        path = fix(step, "run", "export PYTHONPATH=.")
        return Doubt(f"{cause.name}.py is not where this program looks for modules", (path,))
    if cause.kind == Kind.NAME and re.match(r"some|my|your|do[A-Z_]|foo", cause.name):
        return Doubt(f"`{cause.name}` stands for the reader's own code")
    is_its_own_pin = (
        "No matching version" in cause.line and cause.line.split()[-1].rstrip(".") in step.typed
    )
    if cause.kind == Kind.MACHINE and not (_shows_another_error(step) or is_its_own_pin):
        return progress.lacks(step, cause)
    if cause.is_a_missing_script and all(
        map(progress.prose_asks_for, (cause.name, "package.json"))
    ):
        edit = fix(step, "run", f"npm pkg set scripts.{cause.name}=COMMAND")
        return Doubt("the page asks for an edit only in a sentence", (edit,))
    if (
        cause.kind == Kind.MODULE
        and progress.page_is_check
        and (is_lenient or not progress.page_installs or progress.takes_for_granted(cause.name))
    ):
        install = progress.install(step, cause.name)
        return Doubt(f"it needs `{cause.name}`, which the page does not install", (install,))
    is_wrong = is_api or cause.kind in (Kind.NAME, Kind.MODULE) or step.shown
    is_foretold = page_says(step, cues.FAILURE) or cues.FAILURE.search(
        step.typed.partition(" #")[2]
    )
    if not is_wrong and step.role == "use" and is_foretold:
        return Doubt("the page speaks of an error there", (fix(step, "fails"),))
    has_scripts = "package.json" in progress.saved or progress.made_a_folder
    if is_lenient and cause.is_a_missing_script and not (has_scripts and progress.is_early(step)):
        return Doubt("it is for a project that the page does not make")
    is_mistyped = cause.line.startswith("bash: ") and step.typed.split()[0] in PROGRAMS
    is_a_crash = in_a_block or is_mistyped or _ERROR_NAME.search(cause.line)
    if progress.page_is_check and not (is_wrong or is_a_crash or _is_supplied(progress, step)):
        return Doubt(f"it may need something of the reader's own ({cause.line[:120]})")
    if is_lenient and not is_api and cues.HAS_A_REQUIREMENT.search(step.block.before):
        return Doubt("the page gives a requirement for it")
    if is_lenient and not _is_proof_by_itself(progress, step, cause, in_a_block):
        return Doubt("it may need something that the page does not supply")
    return None


def _is_passed_on(step: Step, cause: Cause) -> bool:
    """Whether the unknown word is another program, which the page's tool is to start."""
    own, _, passed_on = step.typed.partition(" -- ")
    return bool(cause.name) and cause.name in passed_on.split()[:1] and cause.name not in own


def _is_supplied(progress: Progress, step: Step) -> bool:
    """Whether the page gives a tool something to work on, or the step needs nothing."""
    has_input: object = (
        re.search(r"""["'|<]""", step.typed) or progress.saved or progress.made_a_folder
    )
    made = (made_files(x.typed) for x in progress.steps_before(step) if x.kind == "command")
    has_input = (has_input or any(made)) and not progress.takes_the_readers_files
    return step.role != "use" or bool(has_input)


def _is_proof_by_itself(progress: Progress, step: Step, cause: Cause, in_a_block: bool) -> bool:
    """After the first result, the failure must lie in what the page gives at this step."""
    if progress.lacks_only_its_ending(cause.file_name):
        return True
    if progress.may_be_outdated(step) or cause.kind in (Kind.NAME, Kind.FILE, Kind.PROJECT):
        return False
    runs_a_block = any(name in progress.saved for name in named_files(step.typed))
    is_inline = re.match(r"(?:python3? -c|node -[ep]) ", step.typed)
    if in_a_block or is_inline or (progress.is_near(step) and (runs_a_block or step.promises)):
        return cause.kind != Kind.INPUT or progress.is_near(step)
    return cause.kind == Kind.API and (
        cause.name in step.typed if cause.name else progress.is_near(step)
    )


def _shows_another_error(step: Step) -> bool:
    return bool(_SHOWS_A_FAILURE.search("\n".join(step.shown)))
