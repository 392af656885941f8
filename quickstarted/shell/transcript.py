"""From a block's text to the commands that a reader would type."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from quickstarted.shell.cuts import Cuts
from quickstarted.shell.prompts import PROMPT, match_prompt
from quickstarted.shell.syntax import is_complete, split_lines

_MAX_ROWS = 200  # at which one open command is parsed again, to see whether it ends there
# `#` is a comment far more often than root's prompt, so only these are taken for commands.
_ROOT = re.compile(
    r" *# +(?!.* (?:to|the|into|first|if|or|your?)\b)"
    r"(?=(?:apt(?:-get)?|dnf|yum|zypper|apk|pipx|pip3?|npm|gem|snap) +(?:-\S+ +)*"
    r"(?:install|update|upgrade|add)\b|(?:pacman|useradd|mkdir|ln|tar|curl|dpkg|rpm) +-"
    r"|(?:chmod|chown|mkdir|cp|cd|touch|wget|curl)(?: +\S+)? +\S*/|systemctl |make install$)"
)
_MAY_GO_ON = re.compile(r"""["'`({]|(?:\||&&) *(?:#.*)?$|\b(?:if|for|while|until|case)\b""")
_MAY_END = re.compile(r"""["'`)}]|\b(?:fi|done|esac)\b""")
_GOES_ON = re.compile(r"(?:\\|\||&&) *$")
_STRAY_FLAG = re.compile(r" +--?[a-z][\w-]*(?:[= ]\S|$)")
_CONTINUES = re.compile(
    r"^(?:(?:heredoc|[db]?quote|pipe|cmd(?:and|or|subst)|for|if|then) ?)*>(?: |$)"
)
_COMMENT = re.compile(r"\s*(?:#|// |$)")


@dataclass(frozen=True)
class Command:
    row: int  # from 0
    text: str
    output: tuple[str, ...] = ()  # what the page shows after it, from `output_row` on
    output_row: int = 0


def is_comment(row: str) -> bool:
    return bool(_COMMENT.match(row))


def prompt_of(rows: list[str]) -> re.Match[str] | None:
    """The prompt on the first row that is no comment."""
    first = next((row for row in rows if not is_comment(row)), "")
    return match_prompt(first)


def has_prompt(rows: list[str]) -> bool:
    return any((match := PROMPT.match(row)) and row[match.end() :] for row in rows)


def has_root_prompt(rows: list[str]) -> bool:
    return bool(rows and _ROOT.match(rows[0]))


def commands(rows: list[str], *, bare: bool, root: bool = False) -> Iterator[Command]:
    """With `bare`, rows are commands until a prompt appears. With `root`, `#` is a prompt."""
    block, index = _Transcript(rows, root), 0
    while index < len(rows):
        row = rows[index]
        start = block.typed_from(row)
        prompted = start is not None
        bare = bare and not prompted
        if not (prompted or bare) or is_comment(row[start:]):
            index += 1
            continue
        typed = block.gather(row[start:].lstrip(), index + 1, prompted)
        end = index + len(typed)
        opens_session = any(row.lstrip().startswith(">>> ") for row in rows[end : end + 1])
        output = tuple(block.until_prompt(end)) if prompted or opens_session else ()
        if _lacks_backslash(typed[-1], output):
            yield Command(index, "\n".join([*typed, output[0]]))
            index = end + len(output)
            continue
        for line in split_lines("\n".join(typed)):
            yield Command(index + line.number - 1, line.text, output, end)
        index = end + len(output)


def _lacks_backslash(row: str, output: tuple[str, ...]) -> bool:
    """An indented flag under a command is its next line, and fails as it would for a reader."""
    flag = bool(output and _STRAY_FLAG.match(output[0]))
    return flag and not re.search(r"help|-h\b|\b(?:cat|grep|head|tail|echo|printf)\b", row)


class _Transcript:
    def __init__(self, rows: list[str], root: bool) -> None:
        self._rows = rows
        self._root = root
        self._first = prompt_of(rows)
        self._last_at = {_CONTINUES.sub("", row).strip(): at for at, row in enumerate(rows)}

    def typed_from(self, row: str) -> int | None:
        """Where the command starts, if the row has a prompt like the block's first."""
        if self._root and (match := _ROOT.match(row)):
            return match.end()
        first = self._first
        match = first.re.match(row) if first else PROMPT.match(row)
        if not match or (first and len(match["indent"]) > len(first["indent"]) + 1):
            return None
        # Output has `%` and arrows of its own, so a block keeps to its first sign.
        return match.end() if match["sign"] in (None, "$", first and first["sign"]) else None

    def until_prompt(self, start: int) -> Iterator[str]:
        return takewhile(lambda row: self.typed_from(row) is None, self._from(start))

    def gather(self, line: str, start: int, prompted: bool) -> list[str]:
        """The rows of one command. One that never ends is left for the real shell to refuse."""
        if not self._heredocs(line, start) and (
            not (_GOES_ON.search(line) or _MAY_GO_ON.search(line)) or is_complete(line)
        ):
            return [line]
        marked = (_CONTINUES.sub("", x) for x in takewhile(_CONTINUES.match, self._from(start)))
        if prompted and (typed := self._complete(line, start, marked)):
            return typed
        if typed := self._complete(line, start, self._from(start)):
            return typed
        if is_complete(line):
            return [line]
        typed = [line]
        for row in self.until_prompt(start):
            if prompted and not _GOES_ON.search(typed[-1]):
                break
            typed.append(row)
        return typed

    def _from(self, start: int) -> Iterator[str]:
        return (self._rows[index] for index in range(start, len(self._rows)))

    def _heredocs(self, row: str, start: int) -> list[str]:
        """The words that end the row's heredocs, of those that stand further down."""
        opened = Cuts(row + "\n").heredocs if "<<" in row else ()
        return [each.word for each in opened if self._last_at.get(each.word, -1) >= start]

    def _complete(self, line: str, start: int, rows: Iterator[str]) -> list[str] | None:
        typed, tries, ends = [line], 0, self._heredocs(line, start)
        for number, row in enumerate(rows, start + 1):
            typed.append(row)
            if ends:
                if row.strip() != ends[0]:
                    continue
                ends.pop(0)
            elif self._first and (self._is_next_command(row) or len(typed) > _MAX_ROWS):
                break
            elif (ends := self._heredocs(row, number)) or not _may_end(typed[-2], row):
                continue
            if not ends and is_complete("\n".join(typed)):
                return typed
            if (tries := tries + 1) > _MAX_ROWS:
                break
        return None

    def _is_next_command(self, row: str) -> bool:
        return not row.startswith(" ") and self.typed_from(row) is not None


def _may_end(previous: str, row: str) -> bool:
    return not _GOES_ON.search(row) and bool(_MAY_END.search(row) or _GOES_ON.search(previous))
