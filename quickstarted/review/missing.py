"""Whose fault it is when a command lacks a program, a file or a project."""

from __future__ import annotations

import difflib
import json
import re
from pathlib import PurePosixPath

from quickstarted.events import Correction, Finding
from quickstarted.plan import cues
from quickstarted.plan.commands import calls, made_files, meaning, named_files, words_of
from quickstarted.plan.kinds import is_misspelt
from quickstarted.plan.package_names import program_of
from quickstarted.plan.steps import Step
from quickstarted.review.causes import Cause, Kind, diagnose, frames
from quickstarted.review.observed import Observed
from quickstarted.review.progress import Progress, fix
from quickstarted.shell.syntax import unquoted_parts
from quickstarted.task.tools import tool_for

_GENERAL_TOOLS = words_of(
    "docker docker-compose podman kubectl helm gh aws gcloud az psql mysql mongosh redis-cli nvm "
    "redis-server pyenv brew conda ffmpeg http xclip pbcopy pbpaste start subl zsh fish ipython "
    "jupyter virtualenv mkvirtualenv pipenv bc dot yq rg watch man nc telnet ping dig xxd python2"
)
_STANDS_IN = re.compile(r"(?i)(?:^|[/_-])(?:my|your|some|example|sample|foo|path|file|project|src)")
_OF_A_PROJECT = re.compile(
    r"(?i)\b(?:no|not|missing|without|add|specify|requires?)\b.{0,60}"
    r"(?:\b(?:director|folder|project|repositor|config|files?\b)|\w\.(?:json|toml|ya?ml|cfg)\b)"
)
_LIKE_OUTPUT = re.compile(
    r"[^\x00-\x7f]| :|: |\S {3,}\S|\d ?(?:ms|ops/|[kKM]i?B|%)| (?:is|are|was|=) "
)
_STARTS = {"package.json": "npm init -y", "git repos": "git init"}


def wants_a_project(progress: Progress, observed: Observed) -> bool:
    """A tool says that it has nothing to work on, and the page has indeed given it nothing."""
    output = observed.result.output
    is_empty = not (progress.saved or progress.made_a_folder) and observed.step.role == "use"
    said = diagnose(output).line if frames(output) else output[-1500:]
    return is_empty and bool(_OF_A_PROJECT.search(said))


def unsupplied_file(progress: Progress, observed: Observed) -> str | None:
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
    words = (x for x in meaning(step.typed).operands if " " not in x)
    operands = [x.removeprefix("./") for x in words if _STANDS_IN.search(x) or x.startswith("./")]
    names = (x for x in [*named_files(step.typed), *operands] if x not in made)
    return next((name for name in names if name in observed.result.output), None)


def judge_tool(progress: Progress, observed: Observed, program: str) -> Finding:
    tool = tool_for(program)
    line = (
        f"tools: [{tool}]" if tool else f"setup: {json.dumps([f'COMMAND THAT INSTALLS {program}'])}"
    )
    return progress.unproven(observed, f"the sandbox has no `{program}`", [Correction(yaml=line)])


def judge_program(progress: Progress, observed: Observed, program: str) -> Finding:
    step, packages = observed.step, progress.plan.packages
    broken = progress.finding("broken", observed, origin=step.at(observed.result.line or 1))
    others = {words[0] for words in calls(step.typed)} - set(observed.result.not_found)
    works_with_it = others & set(map(program_of, packages))  # as in `scanner | acme`
    if tool_for(program) or program in _GENERAL_TOOLS or works_with_it:
        return judge_tool(progress, observed, program)
    is_typo = is_misspelt(program, 0.8) or difflib.get_close_matches(program, packages, 1, 0.85)
    doubt = progress.doubt_about(Cause(Kind.MODULE, program))
    is_a_real_name = program in packages or (doubt and program in doubt.text)
    if is_typo and not is_a_real_name and progress.is_near(step) and not step.guess:
        return broken
    install = progress.install(step, program, is_a_program=True)
    if doubt:
        has_blanks = any("VALUE" in each.yaml for each in doubt.corrections)
        return progress.unproven(
            observed, doubt.what, [install] if has_blanks else doubt.corrections
        )
    if step.guess:
        return progress.unproven(observed, step.guess)
    if not progress.page_is_check:
        return broken
    if re.match(r"my|your|(?:demo|example|sample|foo|prog(?:ram)?|app|cli|script)\b", program):
        return progress.finding("fragment", observed, f"`{program}` is the reader's own program")
    is_odd = _LIKE_OUTPUT.search(unquoted_parts(step.typed).partition(" #")[0])
    if is_odd or not re.fullmatch(r"[a-z][\w.-]*", program) or cues.output_certainty(step.block):
        return progress.unproven(observed, "that line may be output, and no command")
    installs = (x for x in progress.steps_before(step) if x.role == "install")
    if progress.reached or not (progress.page_installs and any(installs)):
        return progress.unproven(observed, f"the page does not install `{program}`", [install])
    return broken


def _has_another_name(progress: Progress, step: Step, name: str) -> bool:
    """Whether the page has made a file that is plainly the one which this step lacks."""
    suffix, steps = PurePosixPath(name).suffix, progress.steps_before(step)
    if progress.lacks_only_its_ending(name):
        return True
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


def judge_file(progress: Progress, observed: Observed, cause: Cause) -> Finding | None:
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
    start = next((x for sign, x in _STARTS.items() if sign in observed.result.output), "")
    make = fix(step, "run", start or f"COMMAND THAT MAKES {name or 'THE FILES'}")
    if start and step.role == "scaffold" and not meaning(step.typed).makes:
        return progress.unproven(observed, "it sets up a project that is there already", [make])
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
