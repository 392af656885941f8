"""`>>>` sessions: one Python stays up, and each statement is a step of its own."""

from __future__ import annotations

import ast
import re
import shlex
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from quickstarted.shell.transcript import is_comment, prompt_of

_MAX_UNMARKED = 100  # lines of one statement that lack their `...`
_PROMPT = re.compile(r"( *)>>>(?: |$)")
_LAUNCHER = re.compile(
    r"(?P<runner>(?:(?:uv|poetry|pdm|pipenv|hatch) run )?)"
    r"(?:(?P<python>[\w./-]*python[\d.]*(?: manage\.py shell)?)(?: -[iq])?|ipython3?|bpython)"
    r" *(?:#.*)?"
)
_EXCEPTION = re.compile(r"\s*(?:\w+\.)*([A-Z]\w*)(?::|$)")
_CLIENT = (
    'qs_python() { env -0 >"$QS_PYTHON/env"; printf "%s\\n%s" "${2-}" "$1" >"$QS_PYTHON/in"; '
    'read -r qs_status <"$QS_PYTHON/status"; cat "$QS_PYTHON/out"; return "${qs_status:-1}"; }'
)


@dataclass(frozen=True)
class Statement:
    row: int  # from 0
    text: str
    raises: str = ""  # the exception that the page shows
    output: tuple[str, ...] = ()

    @property
    def command(self) -> str:
        readable = "'" in self.text and not re.search(r'["$`\\!]', self.text)
        quoted = f'"{self.text}"' if readable else shlex.quote(self.text)
        return f"qs_python {quoted} {self.raises}".rstrip()


def is_session(rows: Sequence[str], language: str) -> bool:
    if language in ("pycon", "python-repl") and not prompt_of(list(rows)):
        return any(map(_PROMPT.match, rows))
    banner = ("Python 3", 'Type "help"', "[GCC", "[Clang")
    first = next((row for row in rows if not is_comment(row) and not row.startswith(banner)), "")
    return bool(_PROMPT.match(first))


def launcher(command: str) -> str | None:
    """If the command only opens Python's prompt, the same Python as a program that takes `-c`."""
    match = _LAUNCHER.fullmatch(command.strip())
    return match and match["runner"] + (match["python"] or "python3")


def start_command(python: str) -> str:
    driver = Path(__file__).with_name("driver.py").read_text(encoding="utf-8") + "serve()"
    return f"export QS_PYTHON=$(mktemp -d) && {python} -c \\\n{shlex.quote(driver)} &&\n{_CLIENT}"


def statements(rows: Sequence[str], offset: int = 0) -> Iterator[Statement]:
    # An indented line after `>>>` is a block's body, written with the wrong prompt.
    marks = [(index, match) for index, row in enumerate(rows) if (match := _PROMPT.match(row))]
    starts = [
        index
        for number, (index, match) in enumerate(marks)
        if not (number and marks[number - 1][0] == index - 1 and _is_body(rows, index, match.end()))
    ]
    for start, end in pairwise([*starts, len(rows)]):
        indent = len(rows[start]) - len(rows[start].lstrip())
        source, output = _split([re.sub(f"^ {{0,{indent}}}", "", row) for row in rows[start:end]])
        if not all(map(is_comment, source)) and source[0].strip() not in ("exit()", "quit()"):
            yield Statement(offset + start, "\n".join(source).strip(), _raises(output), output)


def _is_body(rows: Sequence[str], index: int, column: int) -> bool:
    above = rows[index - 1][column:]
    opened = above.rstrip().endswith((":", "(", "[", "{", ",")) or above.startswith(("  ", "@"))
    return opened and (above[:1] == "@" or rows[index][column:].startswith(("  ", *")]}")))


def _split(rows: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """A statement's source and the output under it."""
    count = 1
    while count < len(rows) and re.match(r"(?:\.\.\.|>>>)(?: |$)", rows[count]):
        count += 1
    source = [row[4:] for row in rows[:count]]
    if not _parses(source):
        goes_on = any(row.startswith("  ") for row in source[1:2])
        if _parses(source[:1]) and not goes_on:  # the dots stand for output that is left out
            return source[:1], tuple(rows[1:])
        for end in range(count + 1, min(len(rows), count + _MAX_UNMARKED) + 1):
            indented = end < len(rows) and rows[end].startswith(" ")
            if not indented and _parses([*source, *rows[count:end]]):
                return [*source, *rows[count:end]], tuple(rows[end:])
    return source, tuple(rows[count:])


def _parses(source: list[str]) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            ast.parse("\n".join(source).strip())
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True


def _raises(output: Sequence[str]) -> str:
    names = [match[1] for row in output if (match := _EXCEPTION.match(row))]
    errors = [name for name in names if name.endswith(("Error", "Exception"))]
    if any(row.lstrip().startswith("Traceback") for row in output):
        return (errors or names or ["BaseException"])[-1]
    return errors[-1] if errors else ""
