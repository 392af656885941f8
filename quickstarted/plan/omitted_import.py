"""Imports that a page's examples take for granted."""

from __future__ import annotations

import re
from collections.abc import Sequence

from quickstarted.plan import python
from quickstarted.plan.package_names import package_of
from quickstarted.plan.parts import Part
from quickstarted.plan.prose import CODE_SPAN


def supply_imports_from_prose(parts: Sequence[Part], prose: str) -> None:
    """As in "assuming `import acme as A`"."""
    spans = (x for x in CODE_SPAN.findall(prose) if x.startswith(("import ", "from ")))
    told = {name: code for x in spans for name, code in python.read_block([x]).imports.items()}
    for part in parts if told else ():
        if part.kind == "example" and part.example and part.example.language == "python":
            for name in sorted(part.example.uses & told.keys()):
                part.example.add_to_prelude(told[name])
                part.assumption = part.assumption or f"Ran `{told[name]}`, as the text says."
            told = {name: code for name, code in told.items() if name not in part.example.defines}


def supply_a_global(parts: Sequence[Part], packages: frozenset[str]) -> None:
    """A JavaScript library that the page calls by its own name, and that no block imports."""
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
