"""Values that stand for the reader's own, where an example only names them."""

from __future__ import annotations

import builtins
import json
import re
from collections.abc import Sequence

from quickstarted.plan.commands import words_of
from quickstarted.plan.examples import Example
from quickstarted.plan.parts import Part
from quickstarted.plan.sample_texts import TEXT_ENDINGS, content_of

_TEXTS = words_of("text string str content contents message sentence source code input")
_PATHS = words_of("filename filepath fname path file")
_RECORDS = words_of("data obj payload")
_SETTINGS = words_of("options opts")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def supply_values(parts: Sequence[Part]) -> None:
    """An example that shows its results is left alone, since they would not be ours."""
    examples = [(x, x.example) for x in parts if x.example and not x.skipped]
    defined = {name for _, example in examples for name in example.defines}
    for part, example in examples:
        if part.kind != "example" or example.shown or example.prelude or not example.acts:
            continue
        for name in sorted(example.uses - defined - vars(builtins).keys()):
            if _is_only_passed(name, example):
                _supply(part, example, name)


def _is_only_passed(name: str, example: Example) -> bool:
    """A class, a function or a name with members may be an import that the page forgot."""
    is_used = re.search(rf"(?<![\w.]){re.escape(name)}\s*[.(\[]", example.source)
    return name.lstrip("_")[:1].islower() and not is_used


def _supply(part: Part, example: Example, name: str) -> None:
    words = [word.lower() for word in _WORD.findall(name)] or [""]
    file = f"sample.{next((word for word in words if word in TEXT_ENDINGS), 'txt')}"
    value: object
    if words[-1] in _PATHS:
        value, part.samples = file, (*part.samples, file)
    elif words[-1] in _TEXTS or file != "sample.txt":
        value = content_of(file).decode().strip()
    elif words[-1] in _RECORDS:
        value = json.loads(content_of("sample.json"))
    elif words[-1] in _SETTINGS:
        value = {}
    elif words[0] in ("your", "my", "some"):
        value = "Hello"
    else:
        return
    declares = "var " * (example.language == "javascript")
    example.add_to_prelude(f"{declares}{name} = {json.dumps(value)}")
    part.made_up += (f"`{name}`",)
    part.assumption = part.assumption or (
        f"Used a sample value for `{name}` at {part.place}, which is the reader's own."
    )
