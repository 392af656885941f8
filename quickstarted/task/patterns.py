"""POSIX extended regular expressions, as `grep -E` reads them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_MAX_REPEATS = 100_000  # `regex` unrolls counted repeats, so nested ones multiply in memory
_TOKEN = re.compile(
    r"\\."
    r"|\[\^?\]?(?:\[:[a-z]+:\]|[^\]])*+\]"  # a bracket expression
    r"|\{\d+(?:,\d*)?\}"
    r"|.",
    re.DOTALL,
)
_IN_BRACKETS = re.compile(r"\[:[a-z]+:\]|\\[dswDSW]|[\\\[]")
_ANCHORS = {r"\<": r"\m", r"\>": r"\M", r"\`": r"\A", r"\'": r"\Z"}


def compile_ere(text: str) -> regex.Pattern[str]:
    """Compile for `search` on one line; raises ValueError with a sentence."""
    import regex

    tokens = _TOKEN.findall(text)
    if _unrolled(tokens) > _MAX_REPEATS:
        raise ValueError("its counted repeats are too large. Use + or *")
    try:
        return regex.compile("".join(map(_translate, tokens)), regex.V0)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(
            f"not a regular expression: {error}. For literal text, use `contains`"
        ) from None


def _translate(token: str) -> str:
    if token == "{":  # would start one of the module's fuzzy matches, such as {e}
        return r"\{"
    if token.startswith("[") and len(token) > 1:
        # Between POSIX brackets a backslash stands for itself; \d, \s and \w are kept as classes.
        return "[" + _IN_BRACKETS.sub(lambda m: m[0] if m[0][1:] else "\\" + m[0], token[1:])
    return _ANCHORS.get(token, token)


def _unrolled(tokens: list[str]) -> int:
    """How many atoms the pattern has once each counted repeat is written out."""
    groups, last = [0], 1
    for token in tokens:
        if token == "(":
            groups.append(0)
        elif token.startswith("{") and len(token) > 1:
            times = int(token[1:-1].split(",")[0][:9]) or 1
            groups[-1] += last * (times - 1)
            last = min(last * times, _MAX_REPEATS + 1)
        elif token not in "*+?":
            last = groups.pop() if token == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
