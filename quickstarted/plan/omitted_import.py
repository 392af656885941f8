"""Imports a JavaScript library for a page that uses it as a script tag's global."""

from __future__ import annotations

import re
from collections.abc import Sequence

from quickstarted.plan.package_names import package_of
from quickstarted.plan.parts import Part


def supply_the_import(parts: Sequence[Part], packages: frozenset[str]) -> None:
    """Only under the package's own name, and only if no block imports that package."""
    examples = [(part, part.example) for part in parts if part.example]
    imported = {package_of(name) for _, example in examples for name in example.modules}
    defined = {name for _, example in examples for name in example.defines}
    owners = {_letters(package): package for package in sorted(packages - imported)}
    is_first = True
    for part, example in examples:
        if part.kind != "example" or part.skipped or example.language != "javascript":
            continue
        for name in sorted(x for x in example.uses - defined if _letters(x) in owners):
            example.add_to_prelude(f'import {name} from "{owners[_letters(name)]}"')
            if is_first:
                part.mistake = f"the page never imports `{name}`"
                part.assumption = f"Imported `{name}`, which the page takes for granted."
            is_first = False


def _letters(name: str) -> str:
    return re.sub(r"^@.*/|^node-|[.-]?js$|[\W_]", "", name.lower())
