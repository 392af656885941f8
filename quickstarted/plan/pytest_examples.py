"""Has pytest run the first example that is written as tests, on a page about a pytest plugin."""

from __future__ import annotations

import re
from collections.abc import Sequence

from quickstarted.plan.installing import added_command
from quickstarted.plan.parts import Part

_FILE = "test_example.py"
_TESTS = re.compile(r"(?m)^(?:async )?def (?:test|describe_)|^class Test")


def with_tests_run(parts: list[Part], packages: frozenset[str]) -> list[Part]:
    """Like a sample, the run counts against the page only for a name that does not exist."""
    if not any(name.startswith("pytest-") for name in packages):
        return parts
    for index, part in enumerate(parts):
        code = part.example if not part.skipped else None
        if code and _TESTS.search(code.source) and not code.problem:
            return parts if part.kind == "file" else _run(parts, index)
    return parts


def _run(parts: Sequence[Part], index: int) -> list[Part]:
    part = parts[index]
    assert part.example
    if part.example.is_transcript or any(_defines_for(x, part) for x in parts[:index]):
        return list(parts)
    part.kind, part.file, part.named_by = "file", _FILE, "its being tests"
    part.assumption = f"Saved the tests at {part.place} as {_FILE}, and had pytest run them."
    run = added_command(part, f"pytest -q --tb=native {_FILE}", "")
    run.commands[0].made_up, run.commands[0].guess = ("pyproject.toml",), ""
    install = added_command(part, "pip install pytest", "")
    return [*parts[: index + 1], install, run, *parts[index + 1 :]]


def _defines_for(earlier: Part, part: Part) -> bool:
    return bool(earlier.example and part.example and earlier.example.defines & part.example.uses)
