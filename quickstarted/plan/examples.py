"""A code example in any language, and the results that its comments promise."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Certainty = Literal[
    "stated",  # the page says that this is the output
    "likely",  # it stands where output does, and may be a remark
    "loose",  # "something like this"
]

_MARK = re.compile(
    r"\s*(?:[=-]{1,2}>|>{1,3}|[→⇒⇨↪⮕➔]|=(?= )|(?:(?:it|this|will|should|would|expected) )*"
    r"(?:outputs?|prints?|logs|(?<=ll |ld )log|returns?|results?|yields|gives)\b(?: is| in)?"
    r"(?: (?:an? |the )?(?:tuple|list|dict|array|object|string)(?= [(\[{'\"]))?(?P<colon>:)?) ?",
    re.IGNORECASE,
)
_DATA = re.compile(
    r"""\s*(?:[\[{("'`]|[ubr]['"]|-?\d[\d._e+-]*n?\s*;?$|(?:true|false|null|none|undefined|nan)\b"""
    r"""\s*[;!]?$|[\w.]+\(.*\)$)""",
    re.IGNORECASE,
)
_FAILS = re.compile(
    r"\b(?:throws?|raises?|rejects?|fail(?:s|ed)?|invalid|not allowed)\b"
    r"|(?:error|exception)\b|[❌💥✘]",
    re.IGNORECASE,
)
_NOT_A_RESULT = re.compile(r"\s*(?:noqa|type:|doctest:|pylint|eslint|@ts-|\(\d+\)!?$|\[!code|\^)")
_PRINTS = re.compile(r"\s*(?:p?print|console\.log)\(")
_ENDLESS = re.compile(r"\bwhile (?:True|1)\b|\bwhile ?\(true\)|\b(?:run|serve|loop)_forever\b")
_ELIDED = re.compile(
    r"""(?<![\w.])(?:\.\.\.|…)(?![\w(\[{.])|[{(\[]\s*/\*[^*\n]*\*/\s*[})\]]"""
    r"""|["'`][^"'`\n]*(?:path/to|\byour[-_ ]"""
    r"""|(?<!/)<[\w -]+>(?![^\n]*</))""",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Shown:
    line: int  # on which the statement starts, from 1
    at: int  # the line that shows its result
    text: str
    certainty: Certainty


@dataclass(frozen=True)
class Piece:
    """Python that is compiled on its own: a block, or one statement of a `>>>` session."""

    line: int
    source: str
    echo: bool = False


class LaterUse(NamedTuple):
    """A call that running the example may not come to."""

    line: int
    path: Sequence[str]  # the parts of its dotted name
    keywords: Sequence[str] = ()


@dataclass(kw_only=True)
class Example:
    language: Literal["python", "javascript"]
    source: str  # without prompts and output, line for line with the block
    pieces: Sequence[Piece] = ()  # for Python
    program: str = ""  # for JavaScript: the source with our hooks in it, line for line
    is_module: bool = False
    is_typescript: bool = False
    has_decorators: bool = False  # for JavaScript, where they need a compiler
    is_transcript: bool = False
    defines: frozenset[str] = frozenset()
    imports: Mapping[str, str] = field(default_factory=dict)  # a name: the statement that binds it
    modules: frozenset[str] = frozenset()
    uses: frozenset[str] = frozenset()  # names that it does not define first
    unused_imports: frozenset[str] = frozenset()
    later_uses: Sequence[LaterUse] = ()
    shown: Sequence[Shown] = ()
    value_line: int = 0  # of its last statement, if that is an expression and nothing prints
    may_fail: Mapping[int, str] = field(default_factory=dict)  # line: the error shown, if any
    acts: bool = False  # it calls something, and does not only import or define
    only_declares: bool = False  # it calls nothing but decorators
    borrows: bool = False  # it uses a name that another example defines
    exports: bool = False  # it is written to be loaded by another program
    is_cut: bool = False  # it is only the start of its block, the rest of which does not parse
    problem: str = ""  # why it cannot run
    prelude: str = ""  # hidden code that runs first

    def add_to_prelude(self, *code: str) -> None:
        self.prelude = "\n".join(filter(None, [self.prelude, *code]))

    @property
    def description(self) -> str:
        name = "Python" if self.language == "python" else "JavaScript"
        name = "TypeScript" if self.is_typescript else name
        what = f"{name} {'session' if self.is_transcript else 'example'}"
        return f"the start of a {what}; the rest does not parse" if self.is_cut else what

    @property
    def is_mistyped(self) -> bool:
        """It does not parse, yet it imports, leaves no blanks, and has a slip that we can see."""
        code = re.sub(r""""[^"\n]*"|'[^'\n]*'|(?:#|//).*""", "''", self.source)
        has_slip = _is_open(code) or bool(
            re.search(r"(?m)^ *print ['\w]|[\u2018-\u201d\xa0]", code)
        )
        has_import = re.search(r"(?m)^(?:import|from)\s|\brequire\(", code)
        return has_slip and bool(has_import) and not self.has_blanks and "JSX" not in self.problem

    @property
    def stands_alone(self) -> bool:
        """It imports what it uses, and takes nothing from another example."""
        return bool(self.imports) and not self.borrows

    @property
    def may_be_input(self) -> bool:
        """With so many idle imports, it is likelier a sample for a tool than a program."""
        return len(self.unused_imports) > 2

    @property
    def is_endless(self) -> bool:
        return bool(_ENDLESS.search(self.source))

    @property
    def may_serve(self) -> bool:
        return bool(
            re.search(r"\b(?:listen|serve|run_app|run_server)\(|\.run\((?!main)", self.source)
        )

    @property
    def has_blanks(self) -> bool:
        """Whether the page left something for the reader to fill in."""
        code = re.sub(r"(?m)^\s*(?:#|//) +(?!\.\.\.|…).*", "", self.source)
        return self.is_cut or bool(_ELIDED.search(code))


@dataclass(frozen=True)
class Statement:
    first: int
    last: int
    kind: Literal["expression", "assignment", "other"]


@dataclass(frozen=True)
class Comment:
    line: int
    text: str  # without the comment's own signs; it may have several lines
    alone: bool  # no code stands before it on its line


def is_data(text: str) -> bool:
    return bool(_DATA.match(text.strip().partition("\n")[0]))


def value_line(statements: Sequence[Statement], rows: Sequence[str]) -> int:
    """The statement whose value a block below the example may show."""
    last = max(statements, key=lambda each: (each.last, -each.first), default=None)
    prints = any(re.search(r"print|console\.|\blog|stdout", row) for row in rows)
    is_a_value = last and last.kind == "expression" and not rows[last.first - 1][:1].isspace()
    return last.first if last and is_a_value and not prints else 0


def read_comments(
    statements: Sequence[Statement], comments: Sequence[Comment], rows: Sequence[str]
) -> tuple[list[Shown], dict[int, str]]:
    """The results that comments show, and the statements that they say will fail."""
    by_line = {comment.line: comment for comment in comments}
    leads = _comments_lead(by_line, rows)
    shown, may_fail = [], {}
    for statement in statements:
        trailing = by_line.get(statement.last)
        below = [] if leads else list(_run(by_line, statement.last + 1))
        is_set_off = not (leads or below or trailing or _is_code(rows, statement.last + 1))
        is_marked = (far := by_line.get(statement.last + 2)) and _MARK.match(far.text)
        if is_set_off and (is_marked or _PRINTS.match(rows[statement.first - 1])):
            below = list(_run(by_line, statement.last + 2))
            below = [] if below and _is_code(rows, _end(below[-1]) + 1) else below
        above = by_line.get(statement.first - 1)
        heading = [above] if above and above.alone else []
        near = [*([trailing] if trailing else []), *below]
        code_follows = bool(below) and _is_code(rows, _end(below[-1]) + 1)
        found = _result(near, code_follows) or (_result(heading, True) if leads else None)
        fails = any(_FAILS.search(each.text) for each in near[:2] + heading)
        if fails:
            may_fail[statement.first] = ""
        if not found or statement.kind == "other" or (fails and not is_data(found[1])):
            continue
        if statement.kind == "expression" or is_data(found[1]):
            shown.append(Shown(statement.first, *found))
    return shown, may_fail


def _end(comment: Comment) -> int:
    return comment.line + comment.text.count("\n")


def _is_code(rows: Sequence[str], line: int) -> bool:
    return 1 <= line <= len(rows) and bool(rows[line - 1].strip(" \t})];"))


def _run(by_line: Mapping[int, Comment], line: int) -> Iterator[Comment]:
    while (comment := by_line.get(line)) and comment.alone:
        yield comment
        line = _end(comment) + 1


def _comments_lead(by_line: Mapping[int, Comment], rows: Sequence[str]) -> bool:
    """Whether this block writes each result above its statement."""
    marked = [each for each in by_line.values() if each.alone and _MARK.match(each.text)]
    return any(not _is_code(rows, each.line - 1) for each in marked) and all(
        _is_code(rows, _end(each) + 1) and _end(each) + 1 not in by_line for each in marked
    )


def _result(comments: Sequence[Comment], code_follows: bool) -> tuple[int, str, Certainty] | None:
    """The result in the comments after a statement: its line, its text and how sure that is."""
    comments = [each for each in comments if not _NOT_A_RESULT.match(each.text)]
    if len(comments) > 1 and not comments[0].alone and _MARK.match(comments[1].text):
        comments = comments if _MARK.match(comments[0].text) else comments[1:]
    if not comments:
        return None
    first, *rest = comments
    mark = _MARK.match(first.text)
    text = first.text[mark.end() :] if mark else first.text
    if not mark and first.alone and code_follows and not is_data(text):
        return None  # it introduces the next statement
    is_word = bool(mark and mark[0].strip()[:1].isalpha() and not mark["colon"])
    takes_all = not text.strip() or (not mark and first.alone and not is_data(text))
    for comment in rest:
        again = _MARK.match(comment.text) if mark else None
        if not (again or takes_all or _is_open(text)):
            break
        text += "\n" + (comment.text[again.end() :] if again else comment.text)
    stated = mark and (is_data(text) or not is_word)
    return (
        (first.line, text.strip("\n"), "stated" if stated else "likely") if text.strip() else None
    )


def _is_open(text: str) -> bool:
    return sum(map(text.count, "([{")) > sum(map(text.count, ")]}"))
