"""Splits a `>>>` session or an IPython transcript into statements and their output."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from quickstarted.shell.transcript import is_comment, prompt_of

_MAX_UNMARKED = 100  # lines of one statement that lack their `...`
_PROMPT = re.compile(r"( *)(?:>>>|In \[\d+\]:)(?: |$)")
_GOES_ON = re.compile(r"(?:\.\.\.|>>>| +\.{3,}:)(?: |$)")
_LAUNCHER = re.compile(
    r"(?P<runner>(?:(?:uv|poetry|pdm|pipenv|hatch) run )?)"
    r"(?:(?P<python>[\w./-]*python[\d.]*(?: manage\.py shell)?)(?: -[iq]| -m asyncio)?"
    r"|ipython3?|bpython) *(?:#.*)?"
)
_EXCEPTION = re.compile(r"\s*(?:\w+\.)*([A-Z]\w*)(?::|$)")
_LEFT_OUT = re.compile(r"doctest: *\+SKIP|^(?:exit|quit)\(\)$|^help\(")


@dataclass(frozen=True)
class Entry:
    line: int  # from 1
    source: str
    output: str
    output_line: int
    raises: str  # the exception that the page shows


def is_session(rows: Sequence[str], language: str) -> bool:
    if language.startswith(("py", "ipy")) and not prompt_of(list(rows)):
        return any(map(_PROMPT.match, rows))
    banner = ("Python 3", 'Type "help"', "[GCC", "[Clang")
    first = next((row for row in rows if not is_comment(row) and not row.startswith(banner)), "")
    return bool(_PROMPT.match(first))


def launcher(command: str) -> str | None:
    """If the command only opens Python's prompt, the same Python as a program that takes `-c`."""
    match = _LAUNCHER.fullmatch(command.strip())
    return match and match["runner"] + (match["python"] or "python3")


def entries(rows: Sequence[str], parses: Callable[[str], bool]) -> Iterator[Entry]:
    # An indented line after `>>>` is a block's body, written with the wrong prompt.
    marks = [(index, match) for index, row in enumerate(rows) if (match := _PROMPT.match(row))]
    starts = [
        index
        for number, (index, match) in enumerate(marks)
        if not (number and marks[number - 1][0] == index - 1 and _is_body(rows, index, match.end()))
    ]
    if starts and (above := "\n".join(rows[: starts[0]]).rstrip()) and parses(above):
        yield Entry(1, above, "", 1, "")  # definitions above the first prompt
    above_is_open = False
    for start, end in pairwise([*starts, len(rows)]):
        indent = len(rows[start]) - len(rows[start].lstrip())
        own = [re.sub(f"^ {{0,{indent}}}", "", row) for row in rows[start:end]]
        source, output = _split(own, lambda lines: parses("\n".join(lines).strip()))
        text = "\n".join(source).strip()
        is_stray = source[0].startswith("  ") and above_is_open
        above_is_open = is_stray or source[0].rstrip().endswith(":")
        if is_stray:  # the rest of a block's body, after output that cut it off
            continue
        if not all(map(is_comment, source)) and not _LEFT_OUT.search(text):
            yield Entry(start + 1, text, _output(output), start + len(source) + 1, _raises(output))


def _is_body(rows: Sequence[str], index: int, column: int) -> bool:
    above = rows[index - 1][column:]
    opened = above.rstrip().endswith((":", "(", "[", "{", ",")) or above.startswith(("  ", "@"))
    return opened and (above[:1] == "@" or rows[index][column:].startswith(("  ", *")]}")))


def _split(rows: list[str], parses: Callable[[list[str]], bool]) -> tuple[list[str], list[str]]:
    """A statement's source and the output under it."""
    source = [_PROMPT.sub("", rows[0], 1)]
    while len(source) < len(rows) and (match := _GOES_ON.match(rows[len(source)])):
        source.append(rows[len(source)][match.end() :])
    count = len(source)
    if not parses(source):
        goes_on = any(row.startswith("  ") for row in source[1:2])
        if parses(source[:1]) and not goes_on:  # the dots stand for output that is left out
            return source[:1], rows[1:]
        for end in range(count + 1, min(len(rows), count + _MAX_UNMARKED) + 1):
            indented = end < len(rows) and rows[end].startswith(" ")
            if not indented and parses([*source, *rows[count:end]]):
                return [*source, *rows[count:end]], rows[end:]
    return source, rows[count:]


def _output(rows: Sequence[str]) -> str:
    """Without the comments that introduce the next statement."""
    text = "\n".join(row for row in rows if not row.startswith("# "))
    return re.sub(r"(?m)^Out\[\d+\]: ?|^<BLANKLINE>$", "", text).strip("\n")


def _raises(output: Sequence[str]) -> str:
    names = [match[1] for row in output if (match := _EXCEPTION.match(row))]
    errors = [name for name in names if name.endswith(("Error", "Exception"))]
    if any(row.lstrip().startswith("Traceback") for row in output):
        return (errors or names or ["BaseException"])[-1]
    return errors[-1] if errors else ""
