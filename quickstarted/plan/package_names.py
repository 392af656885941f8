"""What a package's name says about the programs and modules that it brings."""

from __future__ import annotations

import re
from collections.abc import Iterable


def program_of(package: str) -> str:
    """`@acme/lint-cli` most likely installs `lint`."""
    return package.rpartition("/")[2].removesuffix("-cli")


def words_in(*names: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", " ".join(names).lower()))


def telling_words(packages: Iterable[str]) -> set[str]:
    """The words by which a text can be seen to mention one of these packages."""
    return {word for word in words_in(*packages) if len(word) > 2} - {"python", "node"}
