"""Whose fault it is when a command fails."""

from __future__ import annotations

import difflib
import json
import re
from pathlib import PurePosixPath

from quickstarted.events import Correction, Finding
from quickstarted.plan import cues
from quickstarted.plan.commands import made_files, meaning, named_files, stand_ins, words_of
from quickstarted.plan.corrections import correction
from quickstarted.plan.kinds import is_misspelt
from quickstarted.plan.steps import Doubt, Step
from quickstarted.review import lint
from quickstarted.review.causes import Cause, Kind, diagnose, frames
from quickstarted.review.observed import Observed
from quickstarted.review.output import TERMINAL, Match, compare
from quickstarted.review.progress import Progress, fix, page_says
from quickstarted.shell.syntax import unquoted_parts
from quickstarted.task.tools import tool_for

_GENERAL_TOOLS = words_of(
    "docker docker-compose podman kubectl helm gh aws gcloud az psql mysql mongosh redis-cli nvm "
    "redis-server pyenv brew conda ffmpeg http xclip pbcopy pbpaste start subl zsh fish ipython "
    "jupyter virtualenv mkvirtualenv pipenv bc dot yq rg watch man nc telnet ping dig xxd python2"
)
_SHOWS_A_FAILURE = re.compile(
    r"(?<!\b0 )(?<!\bno )(?:error|exception|fail(?:ed|ure)|fatal|invalid|problem|denied)s?\b", re.I
)
_STANDS_IN = re.compile(r"(?i)(?:^|[/_-])(?:my|your|some|example|sample|foo|path|file|project|src)")
_DENIES = re.compile(
    r"(?i)\b(?:not?|un(?:known|recogni.ed|expected|able)|invalid|cannot|enoent)\b|n't"
)
_NO_SUCH_OPTION = re.compile(
    r"(?i)\b(?:un(?:known|recogni.ed|expected)|no such|not a (?:valid|known|supported))\b.{0,20}"
    r"\b(?:option|flag|argument|parameter|switch)"
    r"|\b(?:option|flag|argument)\b.{0,60}(?:not (?:recogni|supported|exist)|n't exist|is unknown)"
)
# A program without such a subcommand takes the word for a file.
_VERBS = words_of(
    "run compile generate lint check format convert read create start serve analyze analyse parse "
    "validate render scan list show exec execute fix update"
)
_OF_A_PROJECT = re.compile(
    r"(?i)\b(?:no|not|missing|without|add|specify|requires?)\b.{0,60}"
    r"(?:\b(?:director|folder|project|repositor|config|files?\b)|\w\.(?:json|toml|ya?ml|cfg)\b)"
)
_STARTS = {"package.json": "npm init -y", "git repos": "git init"}
_CHECKER = re.compile(r"lint\b|flake|\b(?:ruff|mypy|pyright|bandit|check)\b|spell\b")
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
    return bool(printed) and covers(output, shown) and covers(shown.lower(), printed[-1])


def has_found_faults(observed: Observed) -> bool:
    """A linter that reports on the page's sample has done its job, although it exits 1."""
    step, result = observed.step, observed.result
    is_a_checker = step.role == "use" and _CHECKER.search(step.typed) and result.exit_code == 1
    is_a_report = re.search(
        r"\b[1-9]\d* (?:problem|error|issue|warning|file)s?\b|\.\w+:\d+:\d+", result.output
    )
    return bool(is_a_checker and is_a_report) and not (
        _ERROR_NAME.search(result.output) or step.shown or diagnose(result.output).kind == Kind.API
    )


def has_crashed(progress: Progress, observed: Observed) -> bool:
    """A watcher or a reloader stays up when the program that it runs dies."""
    output = observed.result.output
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
        return _missing_tool(progress, observed, program)
    return None


def judge_failure(progress: Progress, observed: Observed) -> Finding:
    step, result = observed.step, observed.result
    cause = _unknown_word(observed) or diagnose(result.output)
    if cause.kind == Kind.OTHER:  # a later part of the line may have failed for lack of a file
        first = diagnose(result.output.partition("Traceback (most")[0])
        cause = first if first.file_name and first.file_name in step.typed else cause
    if (observed.samples or step.is_synopsis) and not result.not_found:
        if cause.kind == Kind.API and _is_typed(cause.name, observed) and not step.guess:
            return progress.finding("broken", observed)
        what = next(iter(observed.samples), "input")
        return progress.finding("fragment", observed, f"it needs the reader's own {what}")
    if cause.kind in (Kind.OTHER, Kind.PROJECT) and (name := _unsupplied(progress, observed)):
        cause = Cause(Kind.FILE, name, cause.line)
    if step.optional and (cause.kind != Kind.API or step.role == "install"):
        return progress.finding("fragment", observed, "it is optional, and failed")
    if not step.guess and (slip := next(lint.slips(step), None)):
        return progress.finding("broken", observed, slip, origin=step.at(result.line or 1))
    if result.not_found:
        return _missing_program(progress, observed, result.not_found[0])
    if cause.kind in (Kind.OTHER, Kind.INPUT) and _wants_a_project(progress, observed):
        cause = Cause(Kind.PROJECT, line=cause.line)
    is_missing = cause.kind in (Kind.FILE, Kind.PROJECT)
    if is_missing and (finding := _missing_file(progress, observed, cause)):
        return finding
    place = progress.place_in_traceback(frames(result.output))
    origin = place[1] if place else step.at(result.line or 1)
    if doubt := _doubt(progress, step, cause, in_a_block=place is not None):
        return progress.unproven(observed, doubt.what, doubt.corrections, origin=origin)
    return progress.finding("broken", observed, cause.line * result.ok, origin=origin)


def _unknown_word(observed: Observed) -> Cause | None:
    """An option or a subcommand that the program does not have, however its error words that."""
    step, lines = observed.step, observed.result.output.split("\n")[-200:]
    if step.role != "use" or lines[0].startswith("Traceback"):
        return None
    flags = re.findall(r"(?<!\S)--([a-z][\w-]+)", unquoted_parts(step.typed))
    word = next(iter(meaning(step.typed).operands), "")
    for line in filter(_DENIES.search, (each.strip()[:400] for each in lines)):
        said = re.findall(r"[\w-]+", re.sub(r"(?<!\w)-+", "", line))
        if _NO_SUCH_OPTION.search(line) and (flag := next((x for x in flags if x in said), "")):
            return Cause(Kind.API, f"--{flag}", line)
        if re.fullmatch(r"[a-z][a-z-]+", word) and word in said:
            is_a_command = re.search(rf"(?i)\b(?:command|action)\W+{word}\b", line)
            is_taken_for_a_file = re.search(rf"(?:['\"`/]|: ){word}(?:['\"`:]|$)", line)
            if is_a_command or (is_taken_for_a_file and word in _VERBS):
                return Cause(Kind.API, word, line)
    return None


def _is_typed(name: str, observed: Observed) -> bool:
    """Whether what the program does not know is an option or a subcommand that the page gives."""
    words = re.findall(r"[\w-]+", unquoted_parts(observed.step.typed))
    is_ours = any(name in each for each in observed.samples)
    return not is_ours and name.partition("=")[0].lstrip("-") in (x.lstrip("-") for x in words)


def _wants_a_project(progress: Progress, observed: Observed) -> bool:
    """A tool says that it has nothing to work on, and the page has indeed given it nothing."""
    output = observed.result.output
    is_empty = not (progress.saved or progress.made_a_folder) and observed.step.role == "use"
    return is_empty and bool(_OF_A_PROJECT.search(output[-1500:])) and not frames(output)


def _unsupplied(progress: Progress, observed: Observed) -> str | None:
    """An argument that the error names, and that no step before can have made."""
    step = observed.step
    earlier = progress.steps_before(step)
    if step.role != "use" or any(each.role == "scaffold" for each in earlier):
        return None
    made = " ".join(
        each.typed
        for each in earlier
        if each.role != "use" or ">" in each.typed or " -o" in each.typed
    )
    operands = [x for x in meaning(step.typed).operands if _STANDS_IN.search(x) and " " not in x]
    names = (x for x in [*named_files(step.typed), *operands] if x not in made)
    return next((name for name in names if name in observed.result.output), None)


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
    is_as_told = step.origin.passage and not progress.reached and (is_api or in_a_block)
    if step.guess and not is_as_told:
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
        return Doubt(f"it needs something that the sandbox lacks ({cause.line})")
    is_in_prose = all(map(progress.prose_asks_for, (cause.name, "package.json")))
    if cause.is_a_missing_script and is_in_prose:
        edit = fix(step, "run", f"npm pkg set scripts.{cause.name}=COMMAND")
        return Doubt("the page asks for an edit only in a sentence", (edit,))
    if (
        cause.kind == Kind.MODULE
        and progress.page_is_check
        and (is_lenient or not progress.page_installs)
    ):
        install = progress.install(step, cause.name)
        return Doubt(f"it needs `{cause.name}`, which the page does not install", (install,))
    is_wrong = is_api or cause.kind in (Kind.NAME, Kind.MODULE) or step.shown
    if not is_wrong and step.role == "use" and page_says(step, cues.FAILURE):
        return Doubt("the page speaks of an error there", (fix(step, "fails"),))
    has_scripts = "package.json" in progress.saved or progress.made_a_folder
    if is_lenient and cause.is_a_missing_script and not (has_scripts and progress.is_early(step)):
        return Doubt("it is for a project that the page does not make")
    if is_lenient and not _is_proof_by_itself(progress, step, cause, in_a_block):
        return Doubt("it may need something that the page does not supply")
    return None


def _is_proof_by_itself(progress: Progress, step: Step, cause: Cause, in_a_block: bool) -> bool:
    """After the first result, the failure must lie in what the page gives at this step."""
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


def _missing_tool(progress: Progress, observed: Observed, program: str) -> Finding:
    tool = tool_for(program)
    line = (
        f"tools: [{tool}]" if tool else f"setup: {json.dumps([f'COMMAND THAT INSTALLS {program}'])}"
    )
    return progress.unproven(observed, f"the sandbox has no `{program}`", [Correction(yaml=line)])


def _missing_program(progress: Progress, observed: Observed, program: str) -> Finding:
    step, packages = observed.step, progress.plan.packages
    broken = progress.finding("broken", observed, origin=step.at(observed.result.line or 1))
    if tool_for(program) or program in _GENERAL_TOOLS:
        return _missing_tool(progress, observed, program)
    is_typo = is_misspelt(program, 0.8) or difflib.get_close_matches(program, packages, 1, 0.85)
    if is_typo and program not in packages and progress.is_near(step) and not step.guess:
        return broken
    if doubt := progress.doubt_about(Cause(Kind.MODULE, program)):
        return progress.unproven(observed, doubt.what, doubt.corrections)
    if step.guess:
        return progress.unproven(observed, step.guess)
    if not progress.page_is_check:
        return broken
    if re.match(r"my|your", program):
        return progress.finding("fragment", observed, f"`{program}` is the reader's own program")
    if not re.fullmatch(r"[a-z][\w.-]*", program) or cues.output_certainty(step.block):
        return progress.unproven(observed, "that line may be output, and no command")
    if progress.reached or not progress.page_installs:
        install = progress.install(step, program, is_a_program=True)
        return progress.unproven(observed, f"the page does not install `{program}`", [install])
    return broken


def _has_another_name(progress: Progress, step: Step, name: str) -> bool:
    """Whether the page has made a file that is plainly the one which this step lacks."""
    suffix, steps = PurePosixPath(name).suffix, progress.steps_before(step)
    if steps and steps[-1].kind == "save" and PurePosixPath(steps[-1].file).suffix == suffix != "":
        return True
    used = " ".join(each.typed for each in progress.plan.steps if each.kind == "command")
    if suffix and any(
        x.endswith(suffix) and PurePosixPath(x).stem not in used for x in progress.saved
    ):
        return True
    before = (each.typed for each in steps[-20:] if each.kind == "command")
    made = {*progress.saved, *(x for text in before for x in made_files(text))}
    return bool(difflib.get_close_matches(name, made - {name}, 1, 0.85))


def _missing_file(progress: Progress, observed: Observed, cause: Cause) -> Finding | None:
    """None where the rules for any failure apply."""
    step, name = observed.step, cause.file_name
    program = meaning(step.typed).program
    doubt = progress.doubt_about(cause)
    if doubt and name and name in doubt.text:
        return None
    if observed.in_the_project:
        copy = Correction(yaml=f"files: {json.dumps(dict([observed.in_the_project]))}")
        why = f"{name} is a file of the project, which the task does not copy in"
        return progress.unproven(observed, why, [copy])
    if observed.found_elsewhere:
        folder = PurePosixPath(observed.found_elsewhere).parent
        by_wizard = any(
            x.role == "scaffold" and not meaning(x.typed).makes for x in progress.plan.steps
        )
        if by_wizard or doubt or step.guess:
            return progress.unproven(
                observed, f"{name} is in {folder}", [fix(step, "run", f"cd {folder}")]
            )
        return None
    is_shown_working = step.promises and progress.saved and not progress.reached
    if _has_another_name(progress, step, name) or (
        is_shown_working and not progress.prose_asks_for(name)
    ):
        return None
    starts = (command for sign, command in _STARTS.items() if sign in observed.result.output)
    make = fix(step, "run", next(starts, f"COMMAND THAT MAKES {name or 'THE FILES'}"))
    if progress.prose_asks_for(name):
        return progress.unproven(observed, f"the page asks for {name} only in a sentence", [make])
    is_basic = program in ("source", ".", "cat", "export") or (
        program == "cd" and progress.made_a_folder
    )
    if is_basic and (program == "cd" or not (_STANDS_IN.search(name) or "|" in step.typed)):
        return None
    if (
        not progress.page_is_check
        or (progress.saved and not name)
        or step.role in ("install", "scaffold")
    ):
        return None
    why = f"it needs {name or 'a project'}, which the page does not supply"
    return progress.finding("fragment", observed, why, corrections=(make,))
