"""Tells what a model's program printed from mere copies of its source, for `expect_output`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from quickstarted.shell.effects import programs

_VIEWERS = frozenset(
    {"cat", "tac", "head", "tail", "less", "more", "nl", "bat", "grep", "egrep", "rg", "sed"}
    | {"awk", "diff", "strings"}
)
_SOURCE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|vue|svelte|rb|go|rs|java|kt|c|cpp|h|php|sh|ipynb|md|rst)$"
)
_QUOTED = re.compile(
    r'^ *File ".*", line \d+.*\n(?: {4,}.*\n)*'  # Python's traceback
    r"|^\S+:\d+: \w*Warning: .*\n  .*\n"
    r"|^\S+:\d+\n.*\n *\^+ *\n"  # Node's
    r"|^[│ ]*(?:[>❱] *)?\d+ +[|│] .*\n"  # a numbered excerpt
    r"|^\++ .*\n",  # set -x
    re.MULTILINE,
)


def without_quoted_source(text: str) -> str:
    return _QUOTED.sub("", text)


def shows_source(part: str, commands: Iterable[str]) -> bool:
    """Whether this part of a command prints source code, or a file that `commands` typed out."""
    calls = programs(part)
    if not calls:
        return False
    first, *rest = calls[0]
    if first == "git":
        return bool({"diff", "show", "grep", "blame"} & set(rest[:2]))
    if first in ("history", "type", "declare") or (first == "tee" and "<<" in part):
        return True
    if first in ("cat", "echo", "printf") and calls[-1][0] == "tee":
        return first != "cat" or not rest
    if any(words[0] not in _VIEWERS | {"sort", "uniq", "cut"} for words in calls):
        return False
    files = [word for word in rest if not word.startswith("-")]
    searches = first in ("rg", "grep") and any(re.match(r"-\w*[rR]", word) for word in rest)
    return searches or any(_SOURCE.search(name) or _was_typed(name, commands) for name in files)


def _was_typed(name: str, commands: Iterable[str]) -> bool:
    target = rf"(?:>|\btee) *['\"]?(?:\S*/)?{re.escape(name.rpartition('/')[2])}(?![\w.])"
    typed = re.compile(rf"(?:^|[;&]) *(?:cat|echo|printf|tee)\b[^;&|\n]*?{target}", re.MULTILINE)
    return any(map(typed.search, commands))
