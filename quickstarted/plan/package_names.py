"""What a package's name says about the programs and modules that it brings."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable

from quickstarted.plan.commands import package_name

_NODE_MODULES = re.compile(
    r"node:|(?:fs|path|os|https?|util|url|crypto|events|stream|assert|child_process|zlib|net"
    r"|buffer|readline|querystring|cluster|process|worker_threads)(?:/|$)"
)


def is_built_in(module: str, language: str) -> bool:
    if language == "python":
        return module in sys.stdlib_module_names
    return bool(_NODE_MODULES.match(module))


def package_of(module: str) -> str:
    """`@acme/kit/parts` is in `@acme/kit`."""
    return package_name(re.sub(r"^((?:@[^/]+/)?[^/]+)/.*", r"\1", module))


def program_of(package: str) -> str:
    """`@acme/lint-cli` most likely installs `lint`."""
    return package.rpartition("/")[2].removesuffix("-cli")


def words_in(*names: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", " ".join(names).lower()))


def telling_words(packages: Iterable[str]) -> set[str]:
    """The words by which a text can be seen to mention one of these packages."""
    return {word for word in words_in(*packages) if len(word) > 2} - {"python", "node"}
