"""Leaves out the commands that a newcomer on Linux would not type."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import zip_longest

from quickstarted.plan import cues
from quickstarted.plan.alternatives import skip_other_managers, skip_repeats
from quickstarted.plan.commands import (
    FOREIGN_MANAGERS,
    REGISTRY_MANAGERS,
    calls,
    made_files,
    needs_a_manifest,
    needs_a_project,
    placeholders,
)
from quickstarted.plan.corrections import correction
from quickstarted.plan.parts import Part, Typed, installed_packages, kept_commands
from quickstarted.plan.prose import NEWEST_FOLDER
from quickstarted.plan.steps import Doubt
from quickstarted.project import NEW_PROJECT

NO_PROJECT = "it needs a project that the page does not make"
_NAMES_A_PROJECT = re.compile(r"name|project|app\b|dir|folder|site", re.IGNORECASE)
_UNINSTALLS = re.compile(r"\b(?:pip3?|pipx|npm|yarn|pnpm|uv(?: tool| pip)?) (?:uninstall|remove)\b")
_NEEDS_AN_ACCOUNT = re.compile(
    r"^(?:npx |uv run |python3? -m )?[\w-]+ (?:publish|upload|deploy|login)(?!\S)"
)
_SETS_DOCKER_UP = re.compile(
    r"get\.docker\.|install .*\bdocker(?:\.io|-ce)\b|(?:usermod .*|newgrp )docker"
)
_LISTS_OPTIONS = re.compile(r" -\w(?: [A-Z_]+)?(?:, ?| ?\| ?|/)--\w| --[\w-]+(?:, ?|\||/)--?\w")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "package.json")
_HUGE = re.compile(r"torch|tensorflow|jax|cuda|gpu|spark|^(?:all|full|complete|dev|tests?|docs?)$")
_FOR_THE_COMMAND = {"cli", "standard", "default", "console"}  # extras


def choose(parts: Sequence[Part], *, has_project: bool) -> None:
    """`has_project` says that the task puts files into the workspace."""
    open_parts = [part for part in parts if part.kept and not part.is_chosen]
    for part in open_parts:
        _skip_other_systems(part)
        for each in part.kept if cues.ONLY_IF.match(cues.last_sentence(part.block.before)) else ():
            each.optional |= each.meaning.role == "use"
    _find_scaffolders(parts)
    _fill_project_names(open_parts)
    skip_other_managers(parts)
    skip_repeats(parts)
    _skip_optional_installs(parts)
    _skip_what_lacks_its_start(parts, has_project)
    installed = installed_packages(parts)
    for part in open_parts:
        part.doubts += filter(None, (_doubt(part, each, installed) for each in part.commands))


def _skip_other_systems(part: Part) -> None:
    for each in part.kept:
        above = part.rows[each.row - 1].strip() if each.row and part.rows else ""
        said = f"{above if above.startswith('#') else ''} {each.text.partition(' #')[2]}"
        elsewhere = cues.OTHER_SYSTEM.search(said) and not cues.THIS_SYSTEM.search(said)
        is_windows = "windows" in f"{said} {cues.last_sentence(part.block.before)}".lower()
        is_portable = each.meaning.manager in REGISTRY_MANAGERS or each.meaning.role == "use"
        is_portable &= not is_windows or bool(each.meaning.packages)
        if each.meaning.manager in FOREIGN_MANAGERS:
            each.skipped = f"for {each.meaning.manager}"
        elif (elsewhere or cues.is_for_another_system(part.block)) and not is_portable:
            each.skipped = "for another system"
        elif _SETS_DOCKER_UP.search(each.text):
            each.skipped = "an alternative to the engine that `docker: true` supplies"
        elif _LISTS_OPTIONS.search(each.text):
            each.skipped = "a synopsis of an option"
        elif _UNINSTALLS.search(each.text):
            each.skipped = "it uninstalls"
        elif _NEEDS_AN_ACCOUNT.search(each.text):
            each.skipped = "it needs an account"


def _find_scaffolders(parts: Sequence[Part]) -> None:
    """A command has made a project if the next one enters a folder that it names."""
    typed = [each for _, each in kept_commands(parts)]
    for each, following in zip_longest(typed, typed[1:], fillvalue=Typed("")):
        later = (*calls(each.text)[1:], *calls(following.text))
        entered = next((words[1:2] for words in later if words[0] == "cd"), ())
        if each.meaning.role == "use" and set(entered) & set(each.meaning.operands):
            each.makes = entered[0]


def _fill_project_names(parts: Sequence[Part]) -> None:
    """Any name will do for a new project. Other placeholders are the reader's to fill."""
    filled: set[str] = set()
    made: set[str] = set()
    unnamed = False  # a wizard has asked for the project's name
    for part, each in kept_commands(parts):
        blanks, means = placeholders(each.text), each.meaning
        makes = means.role == "scaffold" or means.program in ("mkdir", "uv init", "poetry new")
        if means.program == "cd" and unnamed and len(means.operands) == 1 and "&&" not in each.text:
            each.runs_as = (
                NEWEST_FOLDER if blanks else f"{each.text} 2>/dev/null || {NEWEST_FOLDER}"
            )
            part.assumption = f"Took the folder at {part.place} for the one that the wizard made."
        elif means.role == "install" and blanks and all("version" in x.lower() for x in blanks):
            each.text = re.sub(rf"(?:@|==)(?:{'|'.join(map(re.escape, blanks))})", "", each.text)
            part.assumption = f"Installed the latest version, where the page has {blanks[0]}."
        elif blanks and all(x in filled or (makes and _NAMES_A_PROJECT.search(x)) for x in blanks):
            filled.update(blanks)
            each.text = re.sub("|".join(map(re.escape, blanks)), NEW_PROJECT, each.text)
            part.assumption = f"Typed {NEW_PROJECT} for {blanks[0]}."
        elif means.program in ("cd", "source", ".") and _is_the_readers(each, made):
            each.skipped = "an alternative to the workspace, where any folder will do"
        elif unset := re.match(r"\$\{?(\w+)\}?/bin/", each.text):
            each.runs_as = f"${{{unset[1]}:+${unset[1]}/bin/}}{each.text[unset.end() :]}"
        elif blanks:
            each.skipped = f"it has the placeholder {blanks[0]}"
        made.update(each.meaning.makes.split("/") if not each.skipped else ())
        if means.role == "scaffold" or means.program == "cd":
            unnamed = means.role == "scaffold" and not means.makes


def _is_the_readers(each: Typed, made: set[str]) -> bool:
    path = next(iter(each.meaning.operands), "")
    return bool(re.search(r"path/to|\byour", path)) and not made & set(path.split("/")) - {""}


def _skip_optional_installs(parts: Sequence[Part]) -> None:
    """An extra is installed only if something further down mentions it."""
    last_seen: dict[str, int] = {}
    for index, part in enumerate(parts):
        texts = [x.text for x in part.kept if x.meaning.role != "install"]
        texts += [part.block.text] if part.example and not part.skipped else []
        words = re.findall(r"[a-z0-9]+", " ".join(texts).lower())
        last_seen |= dict.fromkeys([*words, *(f"${x.meaning.program}" for x in part.kept)], index)
    installed: set[str] = set()
    for index, part in enumerate(parts):
        for each in part.kept:
            means = each.meaning
            if means.manager not in REGISTRY_MANAGERS or not means.packages:
                continue
            new = set(means.packages) - installed
            said = f"{cues.last_sentence(part.block.before)} {part.block.heading} {each.text}"
            optional = installed and (each.optional or not new or cues.OPTIONAL.search(said))
            names = [*means.extras, *new]
            signs = [re.split(r"[^a-z0-9]", name)[-1] for name in names]
            is_for_its_command = not means.extras or _FOR_THE_COMMAND & set(means.extras)
            signs += [f"${name}" for name in means.packages if is_for_its_command]
            wanted = any(last_seen.get(sign, -1) >= index for sign in signs) or not names
            code = " ".join(x.block.text for x in parts[index : index + 9] if x.example).lower()
            wanted |= any(len(x) > 4 and x.removesuffix("s") in code for x in means.extras)
            below = (
                x for x in parts[index + 1 : index + 2] if x.block.headings == part.block.headings
            )
            wanted |= any(y.meaning.role == "use" for x in below for y in x.kept)
            is_for_some = cues.CONDITIONAL.match(cues.last_sentence(part.block.before))
            others = (x.meaning.packages for _, x in kept_commands(parts) if x is not each)
            is_a_repeat = means.is_pinned and (
                not new or (is_for_some and any(new & set(x) for x in others))
            )
            if is_a_repeat and not part.is_chosen:
                each.skipped = "another version than the one installed"
            elif optional and not part.is_chosen:
                each.optional = True
                if not wanted or any(map(_HUGE.search, names)):
                    each.skipped = "an optional install that no step asks for"
            installed.update(() if each.skipped else means.packages)


def _skip_what_lacks_its_start(parts: Sequence[Part], has_project: bool) -> None:
    """Commands for a folder or a checkout that only a skipped command would have made."""
    unmade: set[str] = set()
    has_package = has_project
    for part in parts:
        is_saved = part.kind == "file" and not part.skipped
        has_project |= is_saved
        has_package |= is_saved and part.file.endswith(_MANIFESTS)
        lost = ""
        for each in part.commands:
            means = each.meaning
            if part.skipped or each.skipped:
                unmade.add(means.makes)
                continue
            if means.program == "cd" and unmade & set(means.operands) and not each.runs_as:
                lost = "it is for a folder that a skipped command makes"
            if not part.is_chosen:
                has_it = has_package if needs_a_manifest(each.text) else has_project
                each.skipped = lost or NO_PROJECT * (needs_a_project(each.text) and not has_it)
            unmade.discard(means.makes)
            made = means.role == "scaffold" or means.program.endswith((" clone", " init", " new"))
            has_package |= not each.skipped and (made or "package.json" in made_files(each.text))
            has_project |= not each.skipped and (made or ">" in each.text)


def _doubt(part: Part, each: Typed, installed: frozenset[str]) -> Doubt | None:
    if not each.skipped or each.skipped == "for Windows" or _UNINSTALLS.search(each.text):
        return None
    first = each.text.partition("\n")[0]
    what = f"`{first[:60]}` was left out ({each.skipped})"
    if blanks := placeholders(each.text):
        if each.meaning.role == "use":
            return None  # a synopsis, on which nothing depends
        fixes = tuple(correction("replace", part.block, blank, "VALUE") for blank in blanks[:3])
        return Doubt(what, fixes, each.text, each.meaning.role == "install")
    is_covered = installed.issuperset(each.meaning.packages) and not each.meaning.extras
    if is_covered and each.skipped.startswith(("an alternative", "another version", "for ")):
        return None
    is_install, include = each.meaning.role == "install", part.correction("include")
    is_on_its_own = each.meaning.role == "use" and "login" not in each.meaning.operands
    return Doubt(what, (include,), each.text, is_install, needs_its_name=is_on_its_own)
