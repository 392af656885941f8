"""Turns the ways in which a JavaScript block shows results into comments, row for row."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from quickstarted.plan.javascript_parser import parse

_AFTER_A_COMMENT = re.compile(r"(?m)(//.*\n+)(?=[\[(])")
_RESULT = re.compile(r"(?m)^> .*(?:\n[ \t}\]].*)*")


def as_plain_code(rows: Sequence[str]) -> list[str]:
    """A result ends its statement, although a `[` or `(` below would go on with it in a file."""
    rows = _with_output_as_comments(_without_prompts(rows))
    apart, count = _AFTER_A_COMMENT.subn(r"\1;", "\n".join(rows))
    return apart.split("\n") if count and _parses(apart) else rows


def _parses(source: str) -> bool:
    return not parse(source.encode(errors="replace"), typescript=False).has_error


def _without_prompts(rows: Sequence[str]) -> list[str]:
    """In a transcript of Node's prompt, output becomes a result comment.

    Where code stands above the first `>`, that sign marks a result instead.
    """
    first = next((row for row in rows if row.strip() and not row.startswith(("//", "$ "))), "")
    if not first.startswith("> "):
        return _RESULT.sub(_as_a_comment, "\n".join(rows)).split("\n")
    return [
        re.sub(r"^(?:>|\.\.\.) ", "", row)
        if row.startswith(("> ", "... ")) or row.strip() in ("", "undefined")
        else f"//=> {row}"
        for row in rows
    ]


def _as_a_comment(result: re.Match[str]) -> str:
    return "//=" + result[0].replace("\n", "\n//=> ")


def _with_output_as_comments(rows: list[str]) -> list[str]:
    """Some pages put a printed object or array bare at the end of the block."""
    ends = [index for index, row in enumerate(rows) if row.strip()]
    for above, start in reversed(list(pairwise(ends))):
        if rows[start][0] in "{[" and re.match(r"console\.log\(.*\);?$", rows[above]):
            rest = "\n".join(rows[start:])
            if "(" not in rest and _parses(f"({rest})"):
                return [*rows[:start], *(f"//=> {row}" for row in rows[start:])]
    return rows
