"""Keeps what the reader's programs printed, for `expect_output`, and not copies of their source."""

from __future__ import annotations

import re
from collections.abc import Collection

from quickstarted.sandbox.session.output import Printed
from quickstarted.shell.effects import programs

_VIEWERS = frozenset(
    {"cat", "tac", "head", "tail", "less", "more", "nl", "bat", "grep", "egrep", "rg", "sed"}
    | {"awk", "diff", "strings"}
)
_MAY_SHOW = re.compile(rf"\b(?:{'|'.join(_VIEWERS)}|git|tee|history|declare)\b")
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|vue|svelte|rb|go|rs|java|kt|c|cpp|h|php|sh|ipynb)$")
_POINTS_AT_LINE = re.compile(r"^[│ ]*[>❱] *\d+ ", re.MULTILINE)
_EXCERPT = re.compile(r"^[│ ]*(?:[>❱] *)?\d+ +[|│].*\n", re.MULTILINE)
_TRACES = re.compile(r"\b(?:set|bash|sh) +(?:-\w+ +)*-\w*x|xtrace")
_TRACE = re.compile(r"^\++ .*\n", re.MULTILINE)
_TRACE_BYTES = re.compile(_TRACE.pattern.encode(), re.MULTILINE)
_OPEN_TRACE = re.compile(rb"^(\++(?: |\Z)).*\Z", re.MULTILINE)


class ProgramOutput:
    """`given` are the paths that the task copies into the workspace."""

    def __init__(self, printed: Printed, given: Collection[str]) -> None:
        self.printed = printed
        self._given = given
        self._commands: list[str] = []
        self._traces = False
        self._open_trace = b""  # the start of a trace whose row has not ended yet

    def begin(self, command: str) -> None:
        self._commands.append(command)
        self._traces |= bool(_TRACES.search(command))
        self.printed.begin_command()

    def write(self, text: str) -> None:
        """Keep whole rows of text, without the source that an excerpt or `set -x` quotes."""
        if _POINTS_AT_LINE.search(text):
            text = _EXCERPT.sub("", text)
        self.printed.write((_TRACE.sub("", text) if self._traces else text).encode())

    def write_stream(self, data: bytes) -> None:
        """Keep what a shell without a terminal prints, which may be cut anywhere."""
        if self._traces:
            data = _TRACE_BYTES.sub(b"", self._open_trace + data)
            is_open = _OPEN_TRACE.search(data)
            self._open_trace = is_open[1] if is_open else b""
            data = data[: is_open.start()] if is_open else data
        self.printed.write(data)

    def end_part(self, part: str, *, failed: bool, by_model: bool) -> None:
        """Drop what this part of a command printed, if it failed or only showed source."""
        shows = _MAY_SHOW.search(part) and self._shows_source(part, by_model)
        self.printed.end_part(forget=failed or bool(shows))

    def _shows_source(self, part: str, by_model: bool) -> bool:
        """A page may show code that its tool generated. A model has to run something."""
        if not (calls := programs(part)):
            return False
        first, *rest = calls[0]
        if by_model and _echoes(calls, part):
            return True
        if any(words[0] not in _VIEWERS | {"sort", "uniq", "cut"} for words in calls):
            return False
        files = [word for word in rest if not word.startswith("-")]
        sources = [name for name in files if _SOURCE.search(name)]
        if not by_model:
            return any(self._was_typed(name) or self._was_given(name) for name in sources)
        searches = first == "rg" or (first == "grep" and any(map(_is_recursive, rest)))
        return bool(searches or sources) or any(map(self._was_typed, files))

    def _was_given(self, name: str) -> bool:
        name = name.removeprefix("./")
        return any(path in (".", name) or name.startswith(f"{path}/") for path in self._given)

    def _was_typed(self, name: str) -> bool:
        target = rf"(?:>|\btee) *['\"]?(?:\S*/)?{re.escape(name.rpartition('/')[2])}(?![\w.])"
        typed = re.compile(
            rf"(?:^|[;&|]) *(?:cat|echo|printf)\b[^;&|\n]*?(?:\| *(?=tee))?{target}", re.MULTILINE
        )
        return any(map(typed.search, self._commands))


def _is_recursive(option: str) -> bool:
    return bool(re.match(r"-\w*[rR]", option))


def _echoes(calls: list[list[str]], part: str) -> bool:
    """Whether it repeats what the model wrote."""
    first, *rest = calls[0]
    if first == "git":
        return bool({"diff", "show", "grep", "blame"} & set(rest[:2]))
    if calls[-1][0] == "tee" and len(calls) <= 2:
        return first in ("echo", "printf") or (first in ("cat", "tee") and "<<" in part)
    return first in ("history", "declare")
