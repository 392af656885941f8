"""Commands that a word processor changed, or that lack their quotes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial

from quickstarted.fix.edits import Edit, lines_of, with_rows
from quickstarted.fix.trial import Problem, Trial

_LEFT_ALONE = r"""(?P<kept>"(?:\\.|[^"\\])*"|'[^']*'|(?<!\S)(?:#|//) .*)"""
_STRAIGHT = str.maketrans("“”„‘’\xa0", '"""\'\' ', "\u200b")  # noqa: RUF001
_CURLY = r"[“”„][^“”\"]*[“”\"]|[‘’][^‘’']*[‘’']|[“”‘’\xa0\u200b]"  # noqa: RUF001
_DASH = r"(?<!\S)(?:-?[–—−]+-?)(?P<flag>\w[\w-]*|(?=\s))|(?<=\w)[–‑](?=\w)"  # noqa: RUF001
_REQUIREMENT = (
    r"(?<!\S)@?\w[\w./@^-]*(?:\[[\w, -]+\](?:[<>=~!][\w.,<>=~!*]*)?|[\w.,=~!]*[<>][\w.,<>=~!*]+)"
)
_ADDRESS = r"(?<!\S)(?:https?://|localhost|127\.0\.0\.1)[^\s'\"]*&[^\s'\"]+"
_JSON = r"(?<=[ =])\{\s*\"[^']*\}"
_EXPORT = r"(\bexport \w+=)([^\s'\"#;&|]+(?: [^\s'\"#;&|=]+)+)(?=\s*$|\s+#)"
_SUDO = r"sudo ((?:echo|cat|printf)\b[^|>]*?) *>(>?) *(/\S+)"


def _outside_quotes(pattern: str, change: Callable[[re.Match[str]], str], row: str) -> str:
    return re.sub(f"{pattern}|{_LEFT_ALONE}", lambda m: m["kept"] or change(m), row)


def _straight_quotes(row: str) -> str:
    """An apostrophe between curly double quotes is text, and stays."""

    def straight(match: re.Match[str]) -> str:
        text = match[0]
        return text[0].translate(_STRAIGHT) + text[1:-1] + text[1:][-1:].translate(_STRAIGHT)

    return _outside_quotes(_CURLY, straight, row)


def _as_typed(row: str, *, short_flags: int) -> str:
    """A flag of up to `short_flags` letters gets one hyphen, and a longer one two."""

    def hyphens(match: re.Match[str]) -> str:
        flag = match["flag"]
        return "-" if flag is None else ("-" if 0 < len(flag) <= short_flags else "--") + flag

    return _outside_quotes(_DASH, hyphens, _straight_quotes(row))


def typography(trial: Trial, problem: Problem) -> Iterator[Edit]:
    step, block = trial.step_of(problem), problem.block
    if step and step.kind == "command" and step.block == block:
        for short in (1, 100):  # `-p` and `--port` first, then `-rf`
            text = with_rows(block, lines_of(step), partial(_as_typed, short_flags=short))
            yield Edit(block, text, "Replaced typographic quotes or dashes.", "spelling")
    elif not problem.shown:
        text = with_rows(block, range(1, len(problem.rows) + 1), _straight_quotes)
        yield Edit(block, text, "Replaced typographic quotes.", "spelling")


def quoting(trial: Trial, problem: Problem) -> Iterator[Edit]:
    step = trial.step_of(problem)
    if not step or step.kind != "command":
        return

    def quoted(row: str) -> str:
        if step.role == "install":
            row = _outside_quotes(_REQUIREMENT, lambda m: f'"{m[0]}"', row)
        if "not a valid identifier" in problem.output:
            row = re.sub(_EXPORT, r'\1"\2"', row)
        row = _outside_quotes(_ADDRESS, lambda m: f'"{m[0]}"', row)
        return _outside_quotes(_JSON, lambda m: f"'{m[0]}'", row)

    def with_tee(row: str) -> str:
        return re.sub(_SUDO, lambda m: f"{m[1]} | sudo tee {'-a ' * bool(m[2])}{m[3]}", row)

    for change, what in (
        (quoted, "Quoted an argument that the shell would otherwise interpret."),
        (with_tee, "Used `sudo tee`, since `sudo` does not cover a redirection."),
    ):
        yield Edit(step.block, with_rows(step.block, lines_of(step), change), what, "spelling")
