"""Where a script's commands start and end.

tree-sitter cannot be trusted with this. It joins `a | b | c` to a next line that redirects, and
ends a heredoc at any row that starts like its delimiter, and either would hide a failing line.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from quickstarted.shell.pipelines import Pipeline, Pipelines

_EXPANSION = r"\\.|`(?:\\.|[^`\\])*`|\$\(\(|\$[({]"
_QUOTE = r"""\$'(?:\\.|[^'\\])*'|'[^']*'"""
_WORD = r"""[^\s;&|()<>\\'"`$]"""
_CODE = re.compile(
    rf"""{_EXPANSION}|{_QUOTE}|(?P<comment>(?<![^\s;&|(])#[^\n]*)"""
    r"|<<<|;;&?|;&|&[&>]|\|[|&]?|[<>][&|]|\(\(|\([ \t]*\)"
    rf"""|<<-?[ \t]*(?P<heredoc>(?:{_WORD}|\\.|'[^'\n]*'|"[^"\n]*")+)|{_WORD}+|[^ \t]""",
    re.DOTALL,
)
# By what closes them: the places where no command stands.
_INSIDE = {
    '"': re.compile(rf'{_EXPANSION}|"', re.DOTALL),
    "$}": re.compile(rf'{_EXPANSION}|{_QUOTE}|["}}]', re.DOTALL),
    '"}': re.compile(rf'{_EXPANSION}|["}}]', re.DOTALL),
    "))": re.compile(rf'{_EXPANSION}|{_QUOTE}|["()]', re.DOTALL),
    "=)": re.compile(rf'{_EXPANSION}|{_QUOTE}|(?<=\s)#[^\n]*|["()]', re.DOTALL),  # an array, a glob
}
_BRACKETS = {'"': ['"'], "(": [")"], "$(": [")"], "((": [")", "))"], "$((": [")", "))"]}
_KEYWORDS = {"if": "fi", "case": "esac", "{": "}", "[[": "]]"} | dict.fromkeys(
    ("for", "while", "until", "select"), "done"
)
_BEFORE_A_COMMAND = {"if", "while", "until", "{", "then", "elif", "else", "do", "!", "time"}
_JOINS = {"&&", "||", "|", "|&"}
_NEXT_BODY = {"then", "elif", "else", "do"}
_WORD_ENDS = re.compile(r"[\s;&|()<>]|\\\n|$")
_FUNCTION = re.compile(r"function[ \t]+[^\s(]+|[\w:.-]+[ \t]*\([ \t]*\)")


@dataclass(frozen=True)
class Span:
    """What a shell runs on one press of Enter, as offsets into the text."""

    start: int
    end: int
    parts: tuple[tuple[int, int], ...]  # what `;` and `&&` separate; one, with a heredoc or `&`


@dataclass(frozen=True)
class Heredoc:
    word: str  # the delimiter
    start: int  # the offsets of its body
    end: int
    closed: bool


class Cuts:
    def __init__(self, text: str) -> None:
        self.spans: list[Span] = []
        self.heredocs: list[Heredoc] = []
        self.complete = True  # false if a shell would wait for more, or a closer has no opener
        self.functions: list[str] = []  # the names that it defines
        self._pipelines = Pipelines()
        self._last_end = 0  # of the last token that is part of a command
        self._patterns: set[int] = set()  # the depths at which a `case` waits for a pattern's `)`
        self._text = text
        self._at = 0
        self._open: list[str] = []  # the closers that are due
        self._heredocs: list[tuple[str, re.Pattern[str]]] = []  # those whose body is due
        self._parts: list[tuple[int, int]] = []
        self._part: int | None = None
        self._command = True  # a keyword may stand here
        self._goes_on = self._whole = False
        while found := _INSIDE.get(self._top, _CODE).search(text, self._at):
            self._at = found.end()
            if self._top in _INSIDE:
                self._nest(found[0])
                self._last_end = self._at
            else:
                self._code(found)
        if self._open or self._goes_on or self._heredocs or text.rstrip("\n").endswith("\\"):
            self.complete = False
        self._cut(len(text))
        self._pipelines.end_body(0, self._last_end)

    @property
    def pipelines(self) -> list[Pipeline]:
        """Those at every depth, in the order of their starts, without any that is left open."""
        return [each for each in self._pipelines.found if each.commands and each.end]

    @property
    def _top(self) -> str:
        return self._open[-1] if self._open else ""

    def _nest(self, token: str) -> None:
        top = self._top
        if top in (*_INSIDE, ")") and token == top[-1]:
            self._open.pop()
            self._command = top == ")"  # as in `if (a) then`
        elif token == "${":
            self._open.append('"}' if top in ('"', '"}') else "$}")
        elif token == "(" and top in ("))", "=)"):
            self._open.append(top)
        elif token == "(" and self._at > 1 and self._text[self._at - 2] in "=@+*?":
            self._open.append("=)")
        elif token in _BRACKETS:
            self._open += _BRACKETS[token]
            self._command = token != '"'
        elif token == ")" and top == "esac":
            self._command = True
        elif token in (")", "'", "`"):
            self.complete = False

    def _code(self, found: re.Match[str]) -> None:
        token = found[0]
        if token == "\\\n" or found["comment"]:
            return
        self._collect(token, found.start())
        if token == "\n":
            self._newline(found.start())
            return
        self._advance(found)
        self._last_end = self._at

    def _collect(self, token: str, at: int) -> None:
        """Tell the pipelines about a token, before it changes the depth."""
        depth, end, pipelines = len(self._open), self._last_end, self._pipelines
        is_keyword = self._command and bool(_WORD_ENDS.match(self._text, self._at))
        if "]]" in self._open or any(each < depth for each in self._patterns):
            return
        if depth in self._patterns:
            if token in (")", "esac"):
                self._patterns.discard(depth)
        elif token in (";;", ";;&", ";&"):
            pipelines.end_body(depth, end)
            self._patterns.add(depth)
        elif token in ("|", "|&"):
            pipelines.end_command(depth, end)
        elif token in (";", "&", "&&", "||", "\n"):
            if token != "\n" or not self._goes_on:
                pipelines.end_pipeline(depth, end, token, at)
        elif token == ")" or (is_keyword and (token == self._top or token in _NEXT_BODY)):
            pipelines.end_body(depth, end)
        else:
            is_prefix = is_keyword and token in ("!", "time")
            pipelines.word(depth, at, in_subshell=")" in self._open, is_prefix=is_prefix)

    def _advance(self, found: re.Match[str]) -> None:
        token = found[0]
        if not self._open and token in (";", "&&"):
            self._end_part(found.start())
        elif self._part is None:
            self._part = found.start()
        command, self._goes_on = self._command, token in _JOINS
        self._command = self._goes_on or token[0] == ";" or token == "&"
        self._whole |= token == "&"
        if word := found["heredoc"]:
            tabs, word = r"\t*" if token[2] == "-" else "", re.sub(r"""['"\\]""", "", word)
            self._heredocs.append((word, re.compile(rf"^{tabs}{re.escape(word)}$", re.MULTILINE)))
            self._whole = True
        elif command and (header := _FUNCTION.match(self._text, found.start())):
            self._at, self._command, self._goes_on = header.end(), True, True
            self.functions.append(header[0].replace("(", " ").removeprefix("function ").split()[0])
        elif (
            token == "("
            and len(self._open) in self._patterns
            and self._text[self._at - 2].isspace()
        ):
            self._command = False  # before a pattern, where it is optional
        elif token[0] == "(" and token[-1] == ")":  # of `function f()`, or an empty array
            self._command = self._goes_on = command
        elif token.isalpha() or token in ("{", "}", "[[", "]]", "!"):
            if (command or token in ("]]", "esac")) and _WORD_ENDS.match(self._text, self._at):
                self._keyword(token)
        else:
            self._nest(token)

    def _keyword(self, word: str) -> None:
        self._command = word in _BEFORE_A_COMMAND
        if word == self._top:
            self._open.pop()
            self._command = True
        elif word in _KEYWORDS and not self._text.startswith((")", "|"), self._at):  # a pattern
            self._open.append(_KEYWORDS[word])
            if word == "case":
                self._patterns.add(len(self._open))
        elif word in ("fi", "done", "}", "then", "do") and not self._open:
            self.complete = False

    def _newline(self, end: int) -> None:
        self._command = True
        while self._heredocs:
            word, delimiter = self._heredocs.pop(0)
            last = delimiter.search(self._text, self._at)
            body_end = last.start() if last else len(self._text)
            self.heredocs.append(Heredoc(word, self._at, body_end, last is not None))
            self.complete &= last is not None
            end = last.end() if last else len(self._text)
            self._at = end + 1
        if not self._open and not self._goes_on:
            self._cut(end)

    def _end_part(self, end: int) -> None:
        if self._part is not None:
            self._parts.append((self._part, end))
        self._part = None

    def _cut(self, end: int) -> None:
        self._end_part(end)
        if self._parts:
            start = self._parts[0][0]
            self.spans.append(Span(start, end, ((start, end),) if self._whole else (*self._parts,)))
        self._parts, self._whole = [], False
