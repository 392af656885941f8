"""A word that the tool does not know, a file under another name, and a missing `cd`."""

from __future__ import annotations

import difflib
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath

from quickstarted.fix.edits import Edit, lines_of, with_commands, with_rows
from quickstarted.fix.trial import Problem, Trial
from quickstarted.plan.commands import calls, meaning, named_files
from quickstarted.plan.steps import Step
from quickstarted.review.causes import Kind

_SUGGESTS = re.compile(
    r"(?:did you (?:perhaps )?mean|(?:maybe|perhaps) you meant|most similar \w+ (?:is|are)"
    r"|similar \w+ exists?|possible options?:)(.*(?:\n.*){0,4})",
    re.IGNORECASE,
)
_WORD = re.compile(r"-{0,2}[A-Za-z_$](?:[\w$]|[-:](?=\w))*")
_IS_MISSING = re.compile(
    r"(?im)^.{0,300}(?:no such|no module|not found|not exist|ENOENT"
    r"|(?:cannot|can't|could not|unable to) (?:find|open|import|locate|resolve)).{0,300}"
)
_PROGRAMS = (".py", ".js", ".mjs", ".cjs", ".ts")
_ACTS = re.compile(r"(?m)^(?:await |for |with )|^[\w.$]+\(|__main__")
_MOST = 3  # edits of one kind, each of which costs a rerun
_LEAST_LIKENESS = 0.55


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one.lstrip("-").lower(), other.lstrip("-").lower()).ratio()


def _renamed(old: str, new: str, row: str) -> str:
    return re.sub(rf"(?<![\w$-]){re.escape(old)}(?![\w$-])", lambda _: new, row)


def suggestion(trial: Trial, problem: Problem) -> Iterator[Edit]:
    """What the tool itself suggests, for a word that its message names."""
    step, block = trial.step_of(problem), problem.block
    is_command = bool(step and step.kind == "command" and step.block == block)
    lines = lines_of(step) if step and is_command else range(1, len(problem.rows) + 1)
    typed = _WORD.findall(step.typed if step and is_command else problem.row)
    output = problem.output[-6000:]
    offered = [
        word
        for match in _SUGGESTS.finditer(output)
        for word in _WORD.findall(re.sub(" # .*", "", match[1]))[:30]
    ]
    if problem.cause.kind == Kind.NAME:  # Python also offers built-ins that only look alike
        code = "\n".join(each.typed for each in trial.plan.steps)
        offered = sorted(set(offered) & set(_WORD.findall(code)))
    named = set(_WORD.findall(_SUGGESTS.sub("", output)))
    pairs = {
        (old, new): _likeness(old, new)
        for old in typed[:100]
        for new in offered[:100]
        if old in named and new not in typed and (old[0] == "-") <= (new[0] == "-")
    }
    for old, new in sorted(pairs, key=lambda pair: -pairs[pair])[:_MOST]:
        if pairs[old, new] >= _LEAST_LIKENESS:
            text = with_rows(block, lines, partial(_renamed, old, new))
            what = f"Replaced `{old}` with `{new}`, as the error message suggests."
            yield Edit(block, text, what, "spelling" if _only_installs(text) else "guess")


def _only_installs(text: str) -> bool:
    return meaning(text).role == "install"


def file_name(trial: Trial, problem: Problem) -> Iterator[Edit]:
    """Name the file or the folder that an earlier step made, in place of one that none did."""
    step = trial.step_of(problem)
    if not step or problem.shown:
        return
    cause, block = problem.cause, problem.block
    module = f"{cause.name}.py" if cause.kind == Kind.MODULE else ""
    named = named_files(step.typed) if step.kind == "command" else []
    complaints = " ".join(_IS_MISSING.findall(problem.output[-6000:]))
    missing = map(PurePosixPath, dict.fromkeys(filter(None, [*named, cause.file_name, module])))
    lines = lines_of(step) if step.block == block else [problem.origin.line]
    unused = list(_unused([*trial.steps_before(step), step]))
    edits = (
        Edit(block, text, f"Replaced `{old}` with `{new}`, which is the name that the page gives.")
        for wrong in missing
        if _mentions(complaints, wrong.stem)
        for right, maker in unused
        for old, new in _spellings(wrong, right)
        if _suits(maker, new, step)
        if (text := with_rows(block, lines, partial(_file_renamed, old, new))) != block.text
    )
    yield from list({edit.text: edit for edit in edits}.values())[:_MOST]


def _mentions(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))


def _unused(steps: Sequence[Step]) -> Iterator[tuple[PurePosixPath, Step]]:
    """The files and folders that no later step has named yet, the latest first."""
    for index, each in reversed(list(enumerate(steps[:-1]))):
        name = each.file or (meaning(each.typed).makes if each.kind == "command" else "")
        path = PurePosixPath(name)
        later = (x.typed for x in steps[index + 1 :] if x.kind == "command")
        if name and not any(path.name in (*named_files(x), *x.split()) for x in later):
            yield path, each


def _suits(maker: Step, name: str, user: Step) -> bool:
    """A file of settings would run without an error, and show nothing."""
    is_run = user.kind == "command" and meaning(user.typed).program in ("python", "node")
    return not (is_run and name.endswith(_PROGRAMS)) or bool(_ACTS.search(maker.block.text))


def _spellings(wrong: PurePosixPath, right: PurePosixPath) -> Iterator[tuple[str, str]]:
    """A command names a file whole, or a module without its ending."""
    if wrong.suffix == right.suffix or (wrong.suffix and wrong.stem == right.stem):
        yield str(wrong), str(right)
    if right.suffix in (".py", ".js") and wrong.suffix in ("", right.suffix):
        module = str(right.with_suffix(""))
        yield wrong.stem, module.replace("/", ".") if right.suffix == ".py" else module


def _file_renamed(old: str, new: str, row: str) -> str:
    """Only the first: in `app:app` the second word is no file."""
    pattern = rf"(?<![\w:.-]){re.escape(old)}(?![\w.-])"
    return re.sub(pattern, lambda _: new, row, count=1)


def missing_cd(trial: Trial, problem: Problem) -> Iterator[Edit]:
    step = trial.step_of(problem)
    cause = problem.cause
    # In another folder, a linter or a test runner could pass only for having nothing to do.
    finds_nothing = cause.kind in (Kind.FILE, Kind.PROJECT, Kind.MODULE) or "script" in cause.line
    if not (step and step.kind == "command" and problem.is_gap and finds_nothing):
        return
    steps = [*trial.steps_before(step), step]
    for index, folder in list(_folders(steps))[:2]:
        cd, what = [f"cd {shlex.quote(folder)}"], f"Added the missing `cd {folder}`."
        maker, following = steps[index], steps[index + 1]
        if following.kind == "command" and not following.origin.passage:
            yield Edit(following.block, with_commands(following, before=cd), what)
        elif maker.kind == "command" and not (maker.shown or maker.origin.passage):
            yield Edit(maker.block, with_commands(maker, after=cd), what)
        if not step.origin.passage:
            yield Edit(step.block, with_commands(step, before=cd), what)


def _folders(steps: Sequence[Step]) -> Iterator[tuple[int, str]]:
    """Folders that the steps before the last may have made and none entered, latest first."""
    typed = [words for each in steps if each.kind == "command" for words in calls(each.typed)]
    seen = {".", *(str(PurePosixPath(words[-1])) for words in typed if words[0] == "cd")}
    for index, each in reversed(list(enumerate(steps[:-1]))):
        name = str(PurePosixPath(each.file).parent)
        if each.kind == "command":
            means = meaning(each.typed)
            last = means.operands[-1] if means.role == "use" and means.operands else ""
            name = str(PurePosixPath(means.makes or ("" if "." in last[1:] else last)))
        if name not in seen and re.fullmatch(r"\w[\w./-]*", name):
            seen.add(name)
            yield index, name
