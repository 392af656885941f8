"""The tools that a task can ask for, written `name` or `name@version`."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass

_VERSION = re.compile(r"\d{1,4}(\.\d{1,4}){0,3}", re.ASCII)


@dataclass(frozen=True)
class Tool:
    programs: str  # the commands that it supplies, with spaces between them
    default: str = ""  # the version that a bare name means; if empty, the newest
    needs: str | None = None  # another tool that comes along


# The largest come first, which lets images with several tools share their first layers.
TOOLS = {
    "gcc": Tool("gcc g++ cc c++ pkg-config"),
    "rust": Tool("cargo rustc rustdoc rustfmt", needs="gcc"),
    "java": Tool("java javac jar jshell keytool", "21"),
    "dotnet": Tool("dotnet"),
    "go": Tool("go gofmt", needs="gcc"),
    "node": Tool("node npm npx corepack yarn yarnpkg pnpm pnpx", "22"),
    "python": Tool("python python3 pip pip3", "3.13"),
    "ruby": Tool("ruby gem bundle bundler irb rake", "3.4"),
    "php": Tool("php"),
    "gradle": Tool("gradle", needs="java"),
    "maven": Tool("mvn", needs="java"),
    "bun": Tool("bun bunx"),
    "deno": Tool("deno"),
    "pnpm": Tool("pnpm pnpx", needs="node"),
    "yarn": Tool("yarn yarnpkg", "1", needs="node"),
    "uv": Tool("uv uvx"),
    "poetry": Tool("poetry"),
    "pdm": Tool("pdm"),
    "hatch": Tool("hatch"),
    "pipx": Tool("pipx"),
    "cmake": Tool("cmake ctest cpack"),
}
_SUPPLIERS = {program: name for name, tool in TOOLS.items() for program in tool.programs.split()}
_OTHER_NAMES = {"nodejs": "node", "golang": "go", "openjdk": "java", "jdk": "java", "c": "gcc"}


def split(entry: str) -> tuple[str, str]:
    """The name and the version, which may be empty."""
    name, _, version = entry.partition("@")
    return name, version


def tool_for(program: str) -> str | None:
    """The entry under `tools` that supplies a command: `rust` for `cargo`.

    It is None for an unknown command, and for one that our images have without `tools`.
    """
    if versioned := re.fullmatch(r"(?:python|pip)(3\.\d{1,2})", program):
        return None if versioned[1] == TOOLS["python"].default else f"python@{versioned[1]}"
    name = _SUPPLIERS.get(program)
    return None if name == "python" else name


def checked(typed: str) -> str:
    """The entry in its normal form. The ValueError for a wrong one names the nearest right ones."""
    name, version = re.fullmatch(r"([^@=<>~^:\s]*)(.*)", typed.strip(), re.DOTALL).groups()  # type: ignore[union-attr]
    name = name.lower()
    if name not in TOOLS:
        raise ValueError(f"`{typed[:60]}` is not a known tool. {_suggestion(name)}")
    if not version:
        return name
    if name == "gcc":
        raise ValueError("`gcc` is Debian's compiler, and takes no version. Write `gcc`")
    if not (version.startswith("@") and _VERSION.fullmatch(version[1:])):
        number = _VERSION.search(version)
        example = number[0] if number else TOOLS[name].default or "1.2"
        raise ValueError(
            f"`{typed[:60]}` is not a tool with a version. Write `{name}@{example}` or `{name}`"
        )
    return name + version


def _suggestion(name: str) -> str:
    if name.startswith(("docker", "compose")) and name != "composer":
        return "For Docker and Compose, write `docker: true`"
    known = {**_SUPPLIERS, **_OTHER_NAMES, **{each: each for each in TOOLS}}
    if (glued := re.fullmatch(r"([a-z]+)-?(\d[\d.]*)", name)) and glued[1] in known:
        return f"Did you mean `{known[glued[1]]}@{glued[2]}`?"
    close = [name] if name in known else difflib.get_close_matches(name[:60], known, 3, 0.7)
    if nearest := dict.fromkeys(f"`{known[each]}`" for each in close):
        return f"Did you mean {' or '.join(nearest)}?"
    return f"The tools are {', '.join(sorted(TOOLS))}. Install anything else under `setup`"


def merged(entries: Iterable[str], overrides: Iterable[str]) -> list[str]:
    """Both lists as one, in which an override replaces the entry of the same name."""
    return list({split(entry)[0]: entry for entry in (*entries, *overrides)}.values())


def resolved(entries: Iterable[str]) -> dict[str, str]:
    """Name to version of all that must be installed, in a fixed order."""
    wanted = dict(map(split, entries))
    needed = {TOOLS[name].needs for name in wanted}
    if wanted.get("python") == "":  # the image's own will do
        del wanted["python"]
    return {
        name: wanted.get(name) or tool.default
        for name, tool in TOOLS.items()
        if name in wanted or name in needed
    }


def nearest_versions(wanted: str, available: Iterable[str]) -> list[str]:
    """Up to two versions below the wanted one and two above it, with as many parts as it has."""

    def parts(version: str) -> tuple[int, ...]:
        return tuple(map(int, version.split(".")))

    target = parts(wanted)
    known = sorted({parts(each)[: len(target)] for each in available if _VERSION.fullmatch(each)})
    near = [v for v in known if v < target][-2:] + [v for v in known if v > target][:2]
    return [".".join(map(str, version)) for version in near]
