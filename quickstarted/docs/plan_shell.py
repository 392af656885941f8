"""From a block's text to the commands that a reader would type."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from quickstarted.shell import is_complete, split_lines

_MAX_TRIES = 200  # lines at which one open command is parsed again to see whether it ends
_PROMPT = re.compile(
    r"(?P<indent> *)(?:\([\w. /~-]{1,40}\) ?)?"  # an active environment
    r"(?:(?:\[[\w.-]+@[^\]]{1,80}\]|[\w.-]+@[\w.-]+(?:[: ][\w.~/-]*)? ?)[$#%]"
    r"|(?:[~/][\w.~/-]* ?|(?:ba|z)?sh-[\d.]+|[\w.-]+:[\w.~/-]+ ?)?(?P<sign>[$%❯➜λ]))"  # noqa: RUF001
    r"(?:[ \t\xa0]+|$)"
)
_ARROW = re.compile(r"(?P<indent> *)(?:\([\w.-]{1,40}\) ?)?(?P<sign>>)(?: +|$)")
# `#` is a comment far more often than root's prompt, so only these are taken for commands.
_ROOT = re.compile(
    r" *# +(?=(?:apt(?:-get)?|dnf|yum|zypper|apk|pipx|pip3?|npm|gem|snap) +(?:-\S+ +)*"
    r"(?:install|update|upgrade|add)\b|(?:pacman|useradd|mkdir|ln|tar|curl|dpkg|rpm) +-"
    r"|(?:chmod|chown|mkdir|cp|cd|touch|wget|curl)(?: +\S+)? +\S*/|systemctl |make install$)"
)
_HEREDOC = re.compile(r"""(?<!<)<<(?!<)-? *\\?['"]?([A-Za-z_][\w-]*)""")
_MAY_GO_ON = re.compile(r"""["'`({]|(?:\||&&) *(?:#.*)?$|\b(?:if|for|while|until|case)\b""")
_MAY_END = re.compile(r"""["'`)}]|\b(?:fi|done|esac)\b""")
_GOES_ON = re.compile(r"(?:\\|\||&&) *$")
_COMMENT = re.compile(r"\s*(?:#|// |$)")
_SHOWN_FAILURE = re.compile(
    r"^[^\w\n]{0,9}(?:[\w.-]+: )?(?:error|fatal)(?::|[ ─╮]+\n)\W{0,9}([a-z]+(?: [a-z]+)?)"
    r"|^=* ?\b(\d+ failed)\b"
    r"|^(?:\w+\.)*(\w+(?:Error|Exception)):",
    re.IGNORECASE | re.MULTILINE,
)
# Runs a command that the page shows failing. It may fail, but only with the page's own words.
MAY_FAIL = (
    'qs_may_fail() { qs_out=$(mktemp); eval "$1" >"$qs_out" 2>&1; qs_status=$?; cat "$qs_out"; '
    '[ $qs_status -lt 126 ] && grep -qiF -- "$2" "$qs_out" || return $qs_status; }'
)


@dataclass(frozen=True)
class Command:
    row: int  # from 0
    text: str
    output: tuple[str, ...] = ()  # what the page shows after it, from `output_row` on
    output_row: int = 0
    guard: bool = False

    @property
    def shown_failure(self) -> str | None:
        """The first words of the error that the page shows under this command."""
        match = _SHOWN_FAILURE.search("\n".join(self.output))
        return match[match.lastindex or 0] if match else None


def is_comment(row: str) -> bool:
    return bool(_COMMENT.match(row))


def prompt_of(rows: list[str]) -> re.Match[str] | None:
    """The prompt on the first row that is no comment."""
    first = next((row for row in rows if not is_comment(row)), "")
    return _PROMPT.match(first) or _ARROW.match(first)


def has_prompt(rows: list[str]) -> bool:
    return any((match := _PROMPT.match(row)) and row[match.end() :] for row in rows)


def has_root_prompt(rows: list[str]) -> bool:
    return bool(rows and _ROOT.match(rows[0]))


def commands(rows: list[str], *, bare: bool, root: bool = False) -> Iterator[Command]:
    """With `bare`, rows are commands until a prompt appears. With `root`, `#` is a prompt."""
    first, index = prompt_of(rows), 0
    while index < len(rows):
        row = rows[index]
        if bare and not first:
            first = _PROMPT.match(row)
        start = _typed_from(row, first, root and not bare)
        prompted = start is not None
        bare = bare and not prompted
        if not (prompted or bare) or is_comment(row[start:]):
            index += 1
            continue
        following = _Rows(rows, index + 1, first, root and not bare)
        typed = _gather(row[start:].lstrip(), following, prompted)
        end = index + len(typed)
        output = tuple(following.until_prompt(end)) if prompted or _opens_session(rows, end) else ()
        for line in split_lines("\n".join(typed)):
            yield Command(index + line.number - 1, line.text, output, end, line.guard)
        index = end + len(output)


def _opens_session(rows: list[str], index: int) -> bool:
    return any(row.lstrip().startswith(">>> ") for row in rows[index : index + 1])


def _typed_from(row: str, first: re.Match[str] | None, root: bool) -> int | None:
    """Where the command starts, if the row has a prompt like the block's first."""
    if root and (match := _ROOT.match(row)):
        return match.end()
    match = first.re.match(row) if first else _PROMPT.match(row)
    if not match or (first and len(match["indent"]) > len(first["indent"]) + 1):
        return None
    # Output has `%` and arrows of its own, so a block keeps to its first sign.
    return match.end() if match["sign"] in (None, first["sign"] if first else "$", "$") else None


@dataclass(frozen=True)
class _Rows:
    """The rows after a command's first."""

    rows: list[str]
    start: int
    first: re.Match[str] | None
    root: bool

    def all(self, start: int) -> Iterator[str]:
        return (self.rows[index] for index in range(start, len(self.rows)))

    def until_prompt(self, start: int) -> Iterator[str]:
        return takewhile(lambda r: _typed_from(r, self.first, self.root) is None, self.all(start))

    def after_secondary_prompts(self) -> Iterator[str]:
        marked = takewhile(lambda row: row == ">" or row.startswith("> "), self.all(self.start))
        return (row[2:] for row in marked)


def _gather(line: str, following: _Rows, prompted: bool) -> list[str]:
    """The rows of one command. One that never ends is left for the real shell to refuse."""
    opens = _HEREDOC.search(line) or _GOES_ON.search(line) or _MAY_GO_ON.search(line)
    if not opens or (is_complete(line) and not _HEREDOC.search(line)):
        return [line]
    if prompted and (typed := _until_complete(line, following.after_secondary_prompts())):
        return typed
    if typed := _until_complete(line, following.all(following.start)):
        return typed
    if is_complete(line):
        return [line]
    typed = [line]
    for row in following.until_prompt(following.start):
        if prompted and not _GOES_ON.search(typed[-1]):
            break
        typed.append(row)
    return typed


def _may_end(previous: str, row: str) -> bool:
    return not _GOES_ON.search(row) and bool(_MAY_END.search(row) or _GOES_ON.search(previous))


def _until_complete(line: str, rows: Iterator[str]) -> list[str] | None:
    typed, tries = [line], 0
    ends = _HEREDOC.findall(line)
    for row in rows:
        previous = typed[-1]
        typed.append(row)
        if ends:
            if row.strip() != ends[0]:
                continue
            ends.pop(0)
        elif row.startswith("$ "):
            return None
        elif (ends := _HEREDOC.findall(row)) or not _may_end(previous, row):
            continue
        if not ends and is_complete("\n".join(typed)):
            return typed
        if (tries := tries + 1) > _MAX_TRIES:
            break
    return None
