"""Shell text as a reader types it: one line at a time, where a line may span several."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from quickstarted.shell.cuts import Cuts

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_BASH_NODES = frozenset(
    {"[[", "((", "&>", "|&", "<<<", "function", "array", "subscript", "process_substitution"}
    | {"ansi_c_string", "brace_expression"}
)
_BASH_WORDS = re.compile(
    r"(?:declare|shopt|mapfile|readarray|pushd|popd)\b|set\b.*pipefail|\[ .* == |\$\{\w+[/^,]"
)
# A program and plain words, as most commands are. Such a line needs no parser.
_PLAIN_CALL = re.compile(
    r"(?!(?:if|then|elif|else|fi|for|while|until|do|done|case|esac|in|select|function|time|coproc"
    r"|declare|typeset|export|readonly|local|unset|unsetenv)\b)"
    r"[a-z][a-z0-9_-]*(?: [A-Za-z0-9_./@:-]+)*"
)
_QUOTED_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|(?<!\S)#.*""")


@dataclass(frozen=True)
class Line:
    """Whole commands that a shell runs on one press of Enter."""

    number: int  # of its first line in the text, from 1
    text: str
    start: int = 0  # its offset in the text
    parts: tuple[tuple[int, int], ...] = ()  # the offsets of what `;` and `&&` separate


@functools.cache
def _bash() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _parse(text: str) -> Node:
    from tree_sitter import Parser

    return Parser(_bash()).parse(text.encode(errors="replace") + b"\n").root_node


def _source(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def is_complete(text: str) -> bool:
    """Whether a shell would run this text, and not wait for more."""
    return Cuts(text).complete


def heredoc_bodies(text: str) -> list[str]:
    return [text[each.start : each.end] for each in Cuts(text).heredocs if each.closed]


def unclosed_heredoc(text: str) -> tuple[int, str] | None:
    """The line that opens a heredoc which is never closed, and a sentence that says so."""
    for each in Cuts(text + "\n").heredocs if "<<" in text else ():
        if not each.closed:
            number = text.count("\n", 0, each.start - 1) + 1
            return number, f"The heredoc is never closed: no line holds just `{each.word}`."
    return None


def without_heredocs(text: str) -> str:
    """The text without the bodies of its heredocs, which are data."""
    pieces, copied = [], 0
    for each in Cuts(text).heredocs if "<<" in text else ():
        pieces.append(text[copied : each.start])
        copied = each.end
    return "".join([*pieces, text[copied:]])


def unquoted_parts(text: str) -> str:
    """The text without its heredocs, quoted strings and comments."""
    return _QUOTED_OR_COMMENT.sub("", without_heredocs(text))


def split_lines(text: str, cuts: Cuts | None = None) -> list[Line]:
    """Cut a script between its top-level commands. One that is left open takes all the rest."""
    if _PLAIN_CALL.fullmatch(text):
        return [Line(1, text, 0, ((0, len(text)),))]
    lines: list[Line] = []
    spans, number = (cuts or Cuts(text)).spans, 1
    for span in spans:
        number += text.count("\n", lines[-1].start if lines else 0, span.start)
        line = text[text.rfind("\n", 0, span.start) + 1 : span.end].rstrip("\n")
        lines.append(Line(number, line, span.start, span.parts))
    return lines


def simple_commands(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line and the unquoted words of each program call, in order."""
    if _PLAIN_CALL.fullmatch(text):
        yield 1, text.split()
        return
    stack = [_parse(text)]
    while stack:
        node = stack.pop()
        if node.type in ("command", "declaration_command"):
            parts = (c for c in node.children if "redirect" not in c.type)
            yield node.start_point.row + 1, [_source(part).strip("'\"") for part in parts]
        stack.extend(reversed(node.children))


def bash_only(text: str) -> str | None:
    """The first piece of a script that plain sh would not understand."""
    stack = [_parse(text)]
    while stack:
        node = stack.pop()
        telling = node.type in ("command", "declaration_command", "test_command", "expansion")
        if node.type in _BASH_NODES or (telling and _BASH_WORDS.match(_source(node))):
            return _source(node)
        stack.extend(reversed(node.children))
    return None
