"""A script that reports each line as it starts, and can stop at the first that fails."""

from __future__ import annotations

import re

from quickstarted.shell import Line, is_complete, split_lines

_ERREXIT = re.compile(r"\bset\s+([-+])(?:[a-df-z]*e|o\s+errexit)")


def _report(number: int, policy: str, bash: bool) -> str:
    # `$_` and `$?` come out as they went in, and `set -e` and `set -x` see nothing.
    pipe = '"${PIPESTATUS[*]}"' if bash else "0"
    return f'{{ __qs_at {number} {policy} $? {pipe} "${{_-}}" && : "${{_-}}"; }} 2>/dev/null'


def instrument(text: str, *, strict: bool, bash: bool) -> tuple[str, list[Line]]:
    """Return the script, whose line numbers are those of `text`, and its lines.

    `set -e` alone lets `a && b` and `! a` fail unseen, so the status is looked at between lines.
    """
    if "\n" not in text.strip() and not re.search(r"&&|\|", text):
        return text, [Line(1, text.strip())]
    lines = split_lines(text)
    if not is_complete(text):
        return text, lines
    rows = text.split("\n")
    stops, policy = strict, "go"
    for line in lines:
        if "PIPESTATUS" not in line.text:  # which a report would overwrite
            rows[line.number - 1] = f"{_report(line.number, policy, bash)}; {rows[line.number - 1]}"
        if switches := _ERREXIT.findall(line.text):
            stops = strict and switches[-1] == "-"
        policy = "guard" if line.guard else "stop" if stops else "go"
    return "\n".join([*rows, _report(0, policy, bash)]), lines
