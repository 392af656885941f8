"""Calls the function of a first example that does nothing but define it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from quickstarted.plan.examples import Example, Piece
from quickstarted.plan.parts import Part

_TAKES_NOTHING = re.compile(
    r"(?m)^(?:(?P<waits>async )?(?:def|function) (?P<name>\w+) ?\(\)"
    r"|const (?P<constant>\w+) = (?:async )?\(\) =>)"
)


def call_the_first_function(parts: Sequence[Part]) -> None:
    """Only a function that takes no arguments, and that the page never names again."""
    text = "\n".join(part.block.text for part in parts if part.is_block and not part.skipped)
    for part in (each for each in parts if not each.skipped):
        example = part.example if part.kind == "example" else None
        if any(x.meaning.role == "use" for x in part.kept) or (example and example.acts):
            return
        if not example or example.problem or example.exports or example.is_transcript:
            continue
        for found in list(_TAKES_NOTHING.finditer(example.source))[-1:]:
            name = found["name"] or found["constant"]
            if len(re.findall(rf"\b{name}\b", text)) == 1 and example.imports:
                _call(example, f"{name}()", waits=bool(found["waits"]))
                part.made_up += (f"call of {name}()",)
                part.assumption = f"Called {name}(), which the page only defines at {part.place}."
                return


def _call(example: Example, call: str, *, waits: bool) -> None:
    example.acts = True
    if example.language == "python":
        example.pieces = [*example.pieces, Piece(1, "await " * waits + call)]
    else:
        example.program += f"\n;{call};"
