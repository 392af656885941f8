"""A small project that stands for the reader's, where a page's tool works on one."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from quickstarted.plan.choices import NO_PROJECT
from quickstarted.plan.commands import (
    NODE_MANAGERS,
    made_files,
    named_files,
)
from quickstarted.plan.installing import added_command
from quickstarted.plan.parts import Part, Typed, installed_packages
from quickstarted.plan.sample_texts import content_of
from quickstarted.plan.samples import is_a_tool, is_input, is_setting
from quickstarted.project import NEW_PROJECT

_NODE = ("package.json", "README.md", "src/index.js")
_PYTHON = ("pyproject.toml", "README.md", "my_project/__init__.py", "tests/test_my_project.py")
_COMMIT = (
    "printf 'node_modules\\n*venv\\n' > .gitignore && git init -q -b main && "
    f"git config user.name Reader && git config user.email reader@{NEW_PROJECT}.test && "
    "git add . && git commit -qm 'chore: start'"
)
_HAS_ONE = re.compile(
    r"(?i)\byour (?:\w+ )?(?:project|repo(?:sitory)?|code ?base|package|code|tests?|dependencies)\b"
    r"|\b(?:project|repo(?:sitory)?)(?:'s)? root|\broot (?:directory |folder )?of\b"
    r"|\b(?:existing|current|git) (?:project|repo)|\bpackage\.json\b"
)
_TAKES_ONE = re.compile(r"^pytest| (?:-D|--save-dev|--dev|package\.json|pyproject\.toml)\b")
_BRINGS_ITS_INPUT = re.compile(r"""\||<|://|["'][^"']* [^"']*["']""")
_STARTS_ONE = re.compile(r"\b(?:git|npm|uv|poetry|pdm|pnpm|yarn|flit) init\b|^(?:cd|mkdir) ")


def with_a_sample_project(parts: list[Part], prose: str) -> list[Part]:
    """Only if the page's first use is a tool that is given nothing else to work on."""
    if any(name.startswith("pytest") for name in installed_packages(parts)):
        for each in (x for part in parts for x in part.commands if x.meaning.program == "pytest"):
            each.skipped = "" if each.skipped == NO_PROJECT else each.skipped
    typed = [each for part in parts for each in part.kept]
    remarks = " ".join(part.block.text for part in parts if part.kept)
    is_told = _HAS_ONE.search(f"{prose} {remarks}") or any(_TAKES_ONE.search(x.text) for x in typed)
    if not is_told or not _needs_one(parts):
        return parts
    is_node = any(each.meaning.manager in NODE_MANAGERS for each in typed)
    files = _NODE if is_node else _PYTHON
    for each in filter(is_a_tool, typed):
        each.made_up = files[:1]
    first = next(part for part in parts if not part.is_left_out)
    start = added_command(
        first,
        "git init  # of a sample project",
        "Worked in a small sample project, in place of the reader's.",
    )
    start.commands[0].runs_as = " && ".join([*map(_written, files), f"{{ {_COMMIT} || :; }}"])
    return [start, *parts]


def _needs_one(parts: Sequence[Part]) -> bool:
    for part in (each for each in parts if not each.skipped):
        if is_input(part) or (part.kind == "example" and part.example and part.example.acts):
            return False
        for each in part.kept:
            if _STARTS_ONE.search(each.text) or each.meaning.makes:
                return False
            if is_a_tool(each) and not each.meaning.asks:
                return _lacks_input(each)
            if each.meaning.role == "scaffold" or made_files(each.text):
                return False
    return False


def _lacks_input(typed: Typed) -> bool:
    names = (name for name in named_files(typed.text) if not is_setting(name))
    return not (any(names) or _BRINGS_ITS_INPUT.search(typed.text))


def _written(name: str) -> str:
    folder = name.rpartition("/")[0] or "."
    return f"mkdir -p {folder} && printf %s {shlex.quote(content_of(name).decode())} > {name}"
