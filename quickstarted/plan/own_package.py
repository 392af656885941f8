"""Which package a page is about, for a page that never says how to install it.

A name is taken only from the project's manifest or from the page's link to a registry. One that
was guessed from an import could belong to a stranger.
"""

from __future__ import annotations

import contextlib
import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from quickstarted.markup.failures import ReadError
from quickstarted.markup.page import Page
from quickstarted.markup.project import read_text, real
from quickstarted.plan.installing import OwnPackage

_NAME = r"(?:@[\w.-]+/)?[A-Za-z0-9][\w.-]*"
_LINKS = {
    "pip": re.compile(rf"//[^/]*pypi[^/]*/(?:project|pypi|p)/({_NAME})"),
    "npm": re.compile(rf"//[^/]*npm[^/]*/package/({_NAME})"),
}


def own_packages(pages: Sequence[Page], root: Path) -> list[OwnPackage]:
    local = any("://" not in page.url for page in pages)
    return [*(_from_manifests(root) if local else ()), *_from_links(pages)]


def _from_manifests(root: Path) -> Iterator[OwnPackage]:
    for manager, file in (("pip", "pyproject.toml"), ("npm", "package.json")):
        with contextlib.suppress(ReadError, ValueError, AttributeError, RecursionError):
            if not real(root / file).is_relative_to(root):
                continue
            text = read_text(root / file)
            data = json.loads(text) if manager == "npm" else tomllib.loads(text)
            data = data.get("project") or data.get("tool", {}).get("poetry") or data
            if re.fullmatch(_NAME, str(data.get("name") or "")) and not data.get("private"):
                yield OwnPackage(manager, data["name"], file)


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
