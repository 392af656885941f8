"""Recognise a package's ecosystem, name and version in the path of a download."""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import unquote

_PATTERNS = [
    ("pypi", r"/(?P<name>[^/-]+)-(?P<version>[^/-]+)(-[^/-]+){3,4}\.whl"),
    ("pypi", r"/packages/(.+/)?(?P<name>[^/]+)-(?P<version>\d[^/-]*)\.(tar\.gz|zip)"),
    ("npm", r"/(?P<name>(@[^/]+/)?(?P<base>[^/]+))/-/(@[^/]+/)?(?P=base)-(?P<version>[^/]+)\.tgz"),
    ("deb", r"/(?P<name>[^/_]+)_(?P<version>[^/_]+)_[^/_]+\.deb"),
    ("crates", r"/crates/(?P<name>[^/]+)/(?P=name)-(?P<version>[^/]+)\.crate"),
    ("crates", r"^/crates/(?P<name>[^/]+)/(?P<version>[^/]+)/download"),
    ("go", r"^/(?P<name>.+)/@v/(?P<version>[^/]+)\.zip"),
    ("rubygems", r"/gems/(?P<name>[^/]+?)-(?P<version>\d[^/-]*)(-[^/]+)?\.gem"),
    ("conda", r"/(?P<name>[^/]+)-(?P<version>[^/-]+)-[^/-]+\.conda"),
    ("maven", r"/(?P<name>[^/]+)/(?P<version>[^/]+)/(?P=name)-(?P=version)\.jar"),
]
_MAX_PATH = 512


class Package(NamedTuple):
    ecosystem: str
    name: str
    version: str


def python_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def identify(path: str) -> Package | None:
    if len(path) > _MAX_PATH:
        return None
    path = unquote(path)
    for ecosystem, pattern in _PATTERNS:
        if match := re.search(pattern + r"\Z", path):
            name = python_name(match["name"]) if ecosystem == "pypi" else match["name"]
            return Package(ecosystem, name, match["version"])
    return None
