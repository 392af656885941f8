"""Which package a page is about, for a page that never says how to install it.

The name comes from the project's manifest, the page's link to a registry, or the page's own name
for the project. An import alone is never enough: that name may be a stranger's package.
"""

from __future__ import annotations

import configparser
import contextlib
import json
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from quickstarted.markup.failures import ReadError
from quickstarted.markup.page import Page
from quickstarted.markup.project import read_text, real
from quickstarted.plan.installing import OwnPackage
from quickstarted.plan.kinds import PROGRAMS, SCRIPTS, SESSIONS
from quickstarted.project import folders_above

_NAME = r"(?:@[\w.-]+/)?[A-Za-z0-9][\w.-]*"
_UNREADABLE = (
    *(ReadError, ValueError, AttributeError, LookupError, TypeError, RecursionError),
    configparser.Error,
)
_IMPORTS = {
    "pip": re.compile(
        r"^\s*(?:>>> )?(?:from|import) ([a-z]\w+)(?:[ .]|$)(?!.*['\"])", re.MULTILINE
    ),
    "npm": re.compile(rf"""(?:\bfrom |\brequire\()["']({_NAME})["'/]"""),
}
_PROGRAM = re.compile(r"^(?:\$ )?([a-z][a-z0-9-]{2,}) (?:-|[a-z]+\b(?![(.]))", re.MULTILINE)
_SIGNS = {
    "pip": re.compile(r"(?i)\bpython\b|\.py\b|\bpip\b"),
    "npm": re.compile(r"(?i)\bnode\.?js\b|package\.json|\bnpm\b"),
}
_PROPER_NAME = re.compile(r"\b[A-Z]\w+(?: [A-Z][a-z]+\b)?")
_WITH_ITS_LANGUAGE = re.compile(r"(?:py(?:thon)?|node)-.*|.*-(?:py(?:thon)?|js)")
_LINKS = {
    "pip": re.compile(rf"//[^/]*pypi[^/]*/(?:project|pypi|p)/({_NAME})"),
    "npm": re.compile(rf"//[^/]*npm[^/]*/package/({_NAME})"),
}


def own_packages(pages: Sequence[Page], root: Path) -> list[OwnPackage]:
    folders = dict.fromkeys(folder for page in pages for folder in folders_above(root, page.url))
    declared = [package for folder in folders for package in _from_manifests(folder, root)]
    return [*declared, *_from_links(pages), *_from_name(pages)]


def _from_manifests(folder: Path, root: Path) -> Iterator[OwnPackage]:
    for file, read in _MANIFESTS.items():
        with contextlib.suppress(*_UNREADABLE):
            if not real(folder / file).is_relative_to(root):
                continue
            data = read(read_text(folder / file))
            if re.fullmatch(_NAME, name := str(data.get("name") or "")) and not data.get("private"):
                manager, key = ("npm", "bin") if file == "package.json" else ("pip", "scripts")
                programs = data.get(key) or ()
                names = [name.rpartition("/")[2]] if isinstance(programs, str) else programs
                yield OwnPackage(manager, name, file, tuple(map(str, names)))


def _pyproject(text: str) -> Mapping[str, Any]:
    data = tomllib.loads(text)
    return data.get("project") or data.get("tool", {}).get("poetry") or {}


def _setup_cfg(text: str) -> Mapping[str, Any]:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return parser["metadata"]


def _setup_py(text: str) -> Mapping[str, Any]:
    match = re.search(r"""\bsetup\(\s*name ?= ?["']([\w.-]+)["']""", text)
    return {"name": match and match[1]}


_MANIFESTS: dict[str, Callable[[str], Mapping[str, Any]]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    "package.json": json.loads,
}


def _from_links(pages: Sequence[Page]) -> Iterator[OwnPackage]:
    """The package must be the one in the page's title or in its code, and not one of many."""
    for manager, pattern in _LINKS.items():
        links = (pattern.search(link) for page in pages for link in sorted(page.links))
        names = Counter(match[1] for match in links if match)
        titles = " ".join(page.title for page in pages).lower()
        code = " ".join(block.text for page in pages for block in page.blocks[:3]).lower()
        for name in names:
            word = name.lower().rpartition("/")[2]
            if word in titles or (
                len(names) == 1 and word.replace("-", "_") in code.replace("-", "_")
            ):
                yield OwnPackage(manager, name, "its link to the registry")


def _from_name(pages: Sequence[Page]) -> Iterator[OwnPackage]:
    """A module or a program that the title, or the prose again and again, calls the project."""
    code = "\n".join(block.text for page in pages for block in page.blocks[:10])
    prose = " ".join(each.block.text for page in pages for each in page.passages[:50])
    title = " ".join(page.title for page in pages)
    titled = _words(f"{title} {title.replace(' ', '')}")
    plain = re.sub(r"`[^`]*`|\]\([^)]*\)", " ", prose)
    said = _words(plain)
    # A name with a capital, in one word or two, is likelier a product than a common word.
    proper = _words(" ".join(x.replace(" ", "") for x in _PROPER_NAME.findall(plain)))
    found = [(manager, x) for manager, pattern in _IMPORTS.items() for x in pattern.findall(code)]
    ecosystems = [name for name, sign in _SIGNS.items() if sign.search(f"{code} {prose}")]
    shell = "\n".join(
        x.text
        for page in pages
        for x in page.blocks[:10]
        if x.language in SCRIPTS | SESSIONS or x.text.startswith("$ ")
    )
    found += [(ecosystems[0], x) for x in _PROGRAM.findall(shell) if len(ecosystems) == 1]
    mentions = titled + titled + said
    for manager, name in sorted(dict.fromkeys(found), key=lambda x: -mentions[_product(x[1])]):
        word = name.lower().replace("_", "-")
        longer = (x for x in (*titled, *said) if x != word and word in x.split("-"))
        has_another_name = any(map(_WITH_ITS_LANGUAGE.fullmatch, longer))
        is_general = name in sys.stdlib_module_names or name in PROGRAMS
        is_installed = re.search(rf"(?i)\b{re.escape(name)}\W{{0,3}}(?:is )?installed", prose)
        is_the_only = proper[word] and {name} == {x for _, x in found} - sys.stdlib_module_names
        is_named = titled[_product(name)] or said[_product(name)] > 1 or is_installed or is_the_only
        if is_named and not (is_general or has_another_name):
            yield OwnPackage(manager, word, "the page")


def _product(name: str) -> str:
    """All packages under a scope come from those who own it."""
    return name.lower().replace("_", "-").lstrip("@").partition("/")[0]


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[a-z0-9]+(?:[-_][a-z0-9]+)*", text.lower().replace("_", "-")))
