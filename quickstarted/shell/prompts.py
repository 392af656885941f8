"""The prompts that docs put in front of commands."""

from __future__ import annotations

import re

PROMPT = re.compile(
    r"(?P<indent> *)(?:\([\w. /~-]{1,40}\) ?)?"  # an active environment
    r"(?:bash:|[\w.-]+ [\w.~/-]+\$"
    r"|(?:\[[\w.-]+@[^\]]{1,80}\]|[\w.-]+@[\w.-]+(?:[: ][\w.~/-]*)? ?)[$#%]"
    r"|(?:[~/][\w.~/-]* ?|(?:ba|z)?sh-[\d.]+|[\w.-]+:[\w.~/-]+ ?)?(?P<sign>[$%❯➜λ]))"  # noqa: RUF001
    r"(?:[ \t\xa0]+|$)"
)
# Output and quotations start with `>` too, so it counts only on a block's first row.
ARROW = re.compile(r"(?P<indent> *)(?:\([\w.-]{1,40}\) ?)?(?P<sign>>)(?: +|$)")


def match_prompt(row: str) -> re.Match[str] | None:
    return PROMPT.match(row) or ARROW.match(row)


def without_prompt(row: str) -> str:
    prompt = match_prompt(row)
    return row[prompt.end() :] if prompt else row
