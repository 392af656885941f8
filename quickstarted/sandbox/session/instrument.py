"""A script that reports each line as it starts, and can stop at the first that fails."""

from __future__ import annotations

import re

from quickstarted.shell.syntax import Line, is_complete, split_lines

_AND = re.compile(r"\s*&&")
_EXIT = re.compile(r"\s*exit\b")
_ERREXIT = re.compile(r"set(?:\s+[-+\w]+)*\s+([-+])(?:[a-zA-Z]*e|o\s+errexit)")


def _report(place: str, policy: str, bash: bool) -> str:
    # `$_` and `$?` come out as they went in, and `set -e` and `set -x` see nothing.
    pipe = '"${PIPESTATUS[*]}"' if bash else "0"
    return f'{{ __qs_at {place} {policy} $? {pipe} "${{_-}}" && : "${{_-}}"; }} 2>/dev/null'


def _parts(text: str, line: Line) -> list[Line]:
    return [Line(line.number, text[a:b].rstrip(), start=a) for a, b in line.parts]


def instrument(
    text: str, *, strict: bool, bash: bool, by_part: bool = False
) -> tuple[str, list[Line]]:
    """Return the script, whose line numbers are those of `text`, and the places that it reports.

    `set -e` alone lets `a && b` and `! a` fail unseen, so the status is looked at between lines.
    `by_part` looks inside `a; b` and `a && b` too, as a model chains much on one line.
    """
    if not re.search(r"[\n;&|]", text.strip()):
        return text, [Line(1, text.strip())]
    pieces: list[str] = []
    places: list[Line] = []
    stops, policy, copied = strict, "go", 0
    for line in split_lines(text):
        for place in _parts(text, line) if by_part else [line]:
            if "PIPESTATUS" not in place.text:  # which a report would overwrite
                leaves = ":exit" if strict and _EXIT.match(place.text) else ""
                report = _report(f"{len(places)}{leaves}", policy, bash)
                joint = ";" if place.start == line.start else _joint(text, places[-1])
                pieces += text[copied : place.start], f"{report}{joint} "
                copied = place.start
            places.append(place)
            policy = "go"
        for part in _parts(text, line):
            if switch := _ERREXIT.match(part.text):
                stops = strict and switch[1] == "-"
        policy = "guard" if line.guard else "stop" if stops else "go"
    pieces.append(text[copied:])
    if is_complete(text):
        pieces.append(f"\n{_report(':exit' if strict else 'end', policy, bash)}")
    return "".join(pieces), places


def _joint(text: str, before: Line) -> str:
    """A report after `a &&` must not let what follows it run in any case."""
    return " &&" if _AND.match(text, before.start + len(before.text)) else ";"
