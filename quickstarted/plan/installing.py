"""Installs that a reader does although the page gives them late, or not at all."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from quickstarted.plan import cues
from quickstarted.plan.commands import NODE_MANAGERS, REGISTRY_MANAGERS, calls
from quickstarted.plan.kinds import PROGRAMS
from quickstarted.plan.package_names import package_of, program_of, words_in
from quickstarted.plan.parts import Part, Typed, installed_packages

FRESH_START = "mkdir -p /workspace/by-hand && cd /workspace/by-hand"
ADDED = "the page does not give this command"
_ACTIVATE = re.compile(
    r"(?i)\bactivat\w+\b.{0,60}\b(?:environment|venv)|environment.{0,60}\bactivat"
)
_RUNS_OTHERWISE = re.compile(r"(?i)\bglobal(?:ly)?\b|\bnpx\b|\bPATH`|npm (?:run )?scripts?\b")
_GENERAL_TOOLS = frozenset({"pipenv", "virtualenv"})
_ONLY_HELPS = re.compile(r"pip|npm|@types/\S+")
_GLOBAL = re.compile(r" (?:-g|--global|global)\b")
ONLY_A_COMMAND = re.compile(rf"{_GLOBAL.pattern}|pipx|tool install")
_STARTS_A_PROJECT = {"uv": "uv init --bare", "poetry": "poetry init -n", "pdm": "pdm init -n"}


@dataclass(frozen=True)
class OwnPackage:
    """The package that a page is about."""

    manager: str  # pip or npm
    name: str
    evidence: str  # where the name comes from
    programs: tuple[str, ...] = ()  # that it is known to install


def _installs(part: Part) -> bool:
    installs = (each for each in part.kept if each.meaning.role == "install" and not each.optional)
    return any(not _ONLY_HELPS.fullmatch(" ".join(each.meaning.packages)) for each in installs)


def _serves(install: Part, user: Part) -> bool:
    """Whether it installs a package by the very name that an example imports."""
    modules = user.example.modules if user.example else frozenset()
    return any(modules & set(each.meaning.packages) for each in install.kept)


def _uses(part: Part) -> bool:
    if any(each.meaning.asks and each.meaning.program not in PROGRAMS for each in part.kept):
        return True
    runs_code = part.kind in ("example", "file") and not part.skipped
    return runs_code or any(each.meaning.role in ("use", "scaffold") for each in part.kept)


def with_installs(parts: list[Part], own: list[OwnPackage], prose: str) -> list[Part]:
    """`own` is empty if the task prepares the workspace itself."""
    first_use = next((index for index, part in enumerate(parts) if _uses(part)), None)
    installs = [index for index, part in enumerate(parts) if _installs(part)]
    needed = (x for x in installs if first_use is not None and _serves(parts[x], parts[first_use]))
    install = next(needed, next(iter(installs), None))
    if first_use is not None and (install is None or install > first_use):
        moved = _install_first(parts, first_use, install) if install else None
        added = _own_install(parts, first_use, own)
        parts = moved or [*parts[:first_use], *added, *parts[first_use:]]
    parts = _with_general_tools(_with_fresh_starts(_with_importable_package(parts)))
    return _with_project(_with_activation(parts) if _ACTIVATE.search(prose) else parts)


def _install_first(parts: list[Part], first_use: int, install: int) -> list[Part] | None:
    """Only if all that comes between could need it, and none of it prepares for it."""
    part, between = parts[install], parts[first_use:install]
    names = {name for each in part.kept for name in each.meaning.packages}
    prepared = any(
        each.meaning.role == "scaffold" or each.meaning.program in ("cd", "source", ".")
        for earlier in between
        for each in earlier.kept
    )
    first_uses = [earlier for earlier in between if _uses(earlier)][:3]
    text = " ".join(earlier.block.text for earlier in first_uses).lower().replace("_", "-")
    is_needed = any(name.rpartition("/")[2].partition("-")[0] in text for name in names)
    is_needed |= bool(names) and "install" in part.block.heading.lower()
    if prepared or not is_needed or _uses(part):
        return None
    goes_on = any(map(_uses, parts[install + 1 :]))
    for earlier in between:
        earlier.is_a_teaser = goes_on
    part.assumption = f"Ran the install at {part.place} first, although it comes after its use."
    return [*parts[:first_use], part, *between, *parts[install + 1 :]]


def _own_install(parts: list[Part], first_use: int, own: list[OwnPackage]) -> list[Part]:
    if any(each.meaning.manager in REGISTRY_MANAGERS for each in parts[first_use].kept):
        return []  # `npx` and `uvx` fetch it themselves
    language = next((part.example.language for part in parts if part.example), None)
    manager = {"python": "pip", "javascript": "npm"}.get(language or "")
    package = next((each for each in own if manager in (None, each.manager)), None)
    if package is None:
        return []
    is_tool = package.manager == "npm" and any(
        x.meaning.role == "use" or x.meaning.asks for x in parts[first_use].kept
    )
    text = f"{package.manager} install {'-g ' * is_tool}{shlex.quote(package.name)}"
    why = f"the page has no install, and {package.evidence} names that package"
    return [added_command(parts[first_use], text, f"Ran `{text}`: {why}.")]


def _with_importable_package(parts: list[Part]) -> list[Part]:
    """A page may install its package only as a command, and then show it as a library too."""
    as_commands: dict[str, str] = {}
    for index, part in enumerate(parts):
        for each in part.kept:
            means = each.meaning
            manager = "npm" if means.manager in NODE_MANAGERS else "pip"
            for name in means.packages:
                as_commands.pop(name, None)
                as_commands |= {name: manager} if ONLY_A_COMMAND.search(each.text) else {}
        modules = part.example.modules if part.kind == "example" and part.example else ()
        for name in sorted(as_commands.keys() & set(map(package_of, modules))):
            text = f"{as_commands[name]} install {shlex.quote(name)}"
            added = added_command(part, text, f"Ran `{text}`, for the examples that import it.")
            return [*parts[:index], added, *parts[index:]]
    return parts


def leaves_the_setup_out(parts: list[Part]) -> bool:
    """Whether the page has examples, but no install, and its first ones have no import."""
    installs = [each for part in parts for each in part.kept if each.meaning.packages]
    if not installs or not all(each.guess == ADDED for each in installs):
        return False
    words = words_in(installs[0].meaning.packages[0]) - {"python", "js"}
    examples = [part.example for part in parts if part.kind == "example" and part.example]
    modules = " ".join(name for each in examples[:3] for name in each.modules).lower()
    return bool(examples) and not any(word in modules for word in words)


def _with_fresh_starts(parts: list[Part]) -> list[Part]:
    """After a scaffolder, a section that does the same by hand starts in a folder of its own."""
    result: list[Part] = []
    scaffolded: tuple[str, ...] | None = None  # the headings of the scaffolder
    for part in parts:
        headings = part.block.headings
        is_another = scaffolded is not None and any(
            cues.ANOTHER_WAY.search(x) for x in headings if x not in scaffolded
        )
        if is_another and not part.is_left_out and part.kind in ("commands", "file"):
            start = added_command(
                part, FRESH_START, f"Started again in an empty folder at {part.place}."
            )
            result += [replace(start, kind="stop", commands=[]), start]
            scaffolded = None
        elif any(each.meaning.role == "scaffold" for each in part.kept):
            scaffolded = headings
        result.append(part)
    return result


def _with_general_tools(parts: list[Part]) -> list[Part]:
    """Pages take some of Python's tools for granted, as they do pip."""
    lacking = _GENERAL_TOOLS - installed_packages(parts)
    for index, part in enumerate(parts):
        for tool in lacking & {words[0] for each in part.kept for words in calls(each.text)}:
            added = added_command(part, f"pip install {tool}", f"Installed {tool}.")
            return _with_general_tools([*parts[:index], added, *parts[index:]])
    return parts


def programs_of(packages: Collection[str], own: Sequence[OwnPackage]) -> set[str]:
    declared = {name for each in own if each.name.lower() in packages for name in each.programs}
    return declared | set(map(program_of, packages))


def with_local_programs(
    parts: list[Part], own: Sequence[OwnPackage], prose: str, *, is_check: bool
) -> list[Part]:
    """A page may call a tool by its bare name. It should say how else to install or to run it."""
    is_told = _RUNS_OTHERWISE.search(prose)
    programs: set[str] = set()
    for index, part in enumerate(parts):
        for each in part.kept:
            means = each.meaning
            if means.manager in NODE_MANAGERS and _GLOBAL.search(each.text):
                return parts
            if means.manager in NODE_MANAGERS:
                programs |= programs_of(means.packages, own)
            elif means.program in programs and "node_modules" not in each.text:
                if not (is_told or is_check):
                    return parts
                if not (is_told or each.is_synopsis):
                    each.mistake = "a local install is not on the PATH, so put `npx` before it"
                why = f"Ran `{means.program}` from node_modules, as `npx` or a script would."
                added = added_command(part, 'PATH="$PWD/node_modules/.bin:$PATH"', why)
                return [*parts[:index], added, *parts[index:]]
    return parts


def _with_activation(parts: list[Part]) -> list[Part]:
    """uv makes an environment, which the prose tells the reader to activate."""
    if any("activate" in each.text for part in parts for each in part.kept):
        return parts
    for index, part in enumerate(parts):
        if any(re.match(r"uv (?:add|sync|venv)\b", each.text) for each in part.kept):
            added = added_command(part, "source .venv/bin/activate", "Activated uv's environment.")
            return [*parts[: index + 1], added, *parts[index + 1 :]]
    return parts


def _with_project(parts: list[Part]) -> list[Part]:
    """`uv add` and its like take a project for granted, and `uv pip` an environment."""
    has_one = False
    for index, part in enumerate(parts):
        for each in part.kept:
            if each.meaning.role == "scaffold" or each.meaning.program.endswith(
                ("init", "new", "clone")
            ):
                return parts
            has_one |= "venv" in each.text or "--system" in each.text
            if each.text.startswith("uv pip ") and not has_one:
                why = f"Made an environment, since `{each.text}` needs one."
                added = added_command(part, "uv venv --seed && source .venv/bin/activate", why)
                return [*parts[:index], added, *parts[index:]]
            start = _STARTS_A_PROJECT.get(each.meaning.manager)
            if start and " add " in each.text:
                added = added_command(
                    part, start, f"Ran `{start}`, since `{each.text}` needs a project."
                )
                added.commands[0].runs_as = f"[ -f pyproject.toml ] || {start}"
                return [*parts[:index], added, *parts[index:]]
    return parts


def added_command(before: Part, text: str, assumption: str) -> Part:
    """A command that the page does not give."""
    return Part(
        origin=replace(before.origin, passage=before.block),
        block=before.block,
        kind="commands",
        lines=[1],
        key=before.key,
        commands=[Typed(text, guess=ADDED)],
        assumption=assumption,
    )
