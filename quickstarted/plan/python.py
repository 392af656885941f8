"""Reads a Python example: a plain block, a `>>>` session or an IPython transcript."""

from __future__ import annotations

import ast
import builtins
import contextlib
import io
import re
import tokenize
import warnings
from collections.abc import Collection, Iterator, Sequence

from quickstarted.plan import python_session
from quickstarted.plan.commands import words_of
from quickstarted.plan.examples import (
    Comment,
    Example,
    LaterUse,
    Piece,
    Shown,
    Statement,
    read_comments,
    value_line,
)

LANGUAGES = words_of(
    "python python3 py py3 pycon python-repl python-console pyodide ipython ipython3 ipynb"
)
_MAGIC = re.compile(r"(?:[!%]\w|pip3? install ).*")
_RESULT = re.compile(r"(?m)^(?:>>|[=-]>)(?= )")
_MOST_ROWS = 200
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parse(source: str) -> ast.Module | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def read_block(rows: Sequence[str]) -> Example:
    source = "\n".join("" if _MAGIC.match(row) else row for row in rows)
    if not (tree := parse(source)) and (tree := parse(marked := _RESULT.sub("# =>", source))):
        source = marked
    example = _described(source, tree.body if tree else [])
    example.pieces = [Piece(1, source)]
    if tree is None:
        example.problem = "it is not complete Python"
    else:
        example.later_uses = list(_later_uses(tree, example))
        statements = list(_statements(tree))
        example.value_line = value_line(statements, rows)
        example.shown, example.may_fail = read_comments(
            statements, list(_comments(source, tree)), rows
        )
    return example


def has_doctests(rows: Sequence[str]) -> bool:
    """Whether it is plain code, whose prompts are all in docstrings."""
    source = "\n".join(rows)
    return ">>>" in source and parse(source) is not None


def whole_start(rows: Sequence[str]) -> int:
    """How many rows at the top are whole statements, in a block that does not parse."""
    starts = [i for i, row in enumerate(rows[:_MOST_ROWS]) if row[:1].strip(" \t)]}")]
    return next((i for i in reversed(starts) if parse("\n".join(rows[:i]))), 0)


def read_session(rows: Sequence[str]) -> Example:
    entries = list(python_session.entries(rows, lambda text: parse(text) is not None))
    entries = [each for each in entries if not _MAGIC.match(each.source)]
    lines = [""] * len(rows)
    for entry in entries:
        typed = entry.source.split("\n")
        lines[entry.line - 1 : entry.line - 1 + len(typed)] = typed
    body = [node for each in entries if (tree := parse(each.source)) for node in tree.body]
    example = _described("\n".join(lines), body)
    example.is_transcript = True
    example.acts = example.acts or any(isinstance(node, ast.Expr | ast.Assign) for node in body)
    example.pieces = [Piece(each.line, each.source, echo=True) for each in entries]
    example.may_fail = {each.line: each.raises for each in entries if each.raises}
    example.shown = [
        Shown(each.line, each.output_line, each.output, "stated")
        for each in entries
        if each.output and not each.raises
    ]
    example.problem = "" if entries else "it has only comments"
    return example


def _described(source: str, body: Sequence[ast.stmt]) -> Example:
    defined: set[str] = set()
    uses: set[str] = set()
    later: set[str] = set()  # used in a function, so the block may define it further down
    read: set[str] = set()
    imports: dict[str, str] = {}
    modules: set[str] = set()
    for statement in body:
        loads, binds = _names(statement)
        read |= loads
        if isinstance(statement, _DEFINITIONS):
            later |= loads - binds
            binds = {statement.name}
        elif isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign):
            inner = _names(statement.value)[1] if statement.value else set()
            own = binds if isinstance(statement, ast.AugAssign) else set()
            uses |= (loads | own) - inner - defined
        else:
            uses |= loads - binds - defined
        defined |= binds
        if isinstance(statement, ast.Import | ast.ImportFrom):
            imports |= dict.fromkeys(binds, ast.unparse(statement))
            named = [getattr(statement, "module", "") or each.name for each in statement.names]
            modules |= {name.partition(".")[0] for name in named}
    return Example(
        language="python",
        source=source,
        defines=frozenset(defined),
        imports=imports,
        modules=frozenset(modules),
        uses=frozenset(uses | (later - defined)),
        unused_imports=frozenset(imports.keys() - read),
        acts=any(map(_acts, body)),
        exports=any(isinstance(each, ast.ImportFrom) and each.level for each in body),
        only_declares=not any(_acts(each) for each in body if not isinstance(each, _DEFINITIONS)),
    )


def _names(root: ast.AST) -> tuple[set[str], set[str]]:
    """The names that are read and those that are bound, at any depth."""
    loads, binds = set[str](), set[str]()
    for node in ast.walk(root):
        if isinstance(node, ast.Name):
            (loads if isinstance(node.ctx, ast.Load) else binds).add(node.id)
        elif isinstance(node, ast.arg):
            binds.add(node.arg)
        elif isinstance(node, ast.alias):
            binds.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, (*_DEFINITIONS, ast.ExceptHandler)) and node.name:
            binds.add(node.name)
    return loads, binds


def _later_uses(tree: ast.Module, example: Example) -> Iterator[LaterUse]:
    """Calls such as `acme.go()` that may never be made, but for those that a condition guards.

    They stand in functions, or in statements that lack one of the reader's values.
    """
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _calls(node.body, example.defines - _names(node)[1])
    lacking = example.uses - vars(builtins).keys()
    yield from _calls([x for x in tree.body if lacking & _names(x)[0]], example.imports.keys())


def _calls(body: Sequence[ast.stmt], owners: Collection[str]) -> Iterator[LaterUse]:
    plain = (each for each in body if not isinstance(each, (ast.If, ast.Try, *_DEFINITIONS)))
    for call in (x for each in plain for x in ast.walk(each) if isinstance(x, ast.Call)):
        path = ast.unparse(call.func).split(".")
        if path[0] in owners and all(map(str.isidentifier, path)):
            yield LaterUse(call.lineno, path, [each.arg for each in call.keywords if each.arg])


def _acts(statement: ast.stmt) -> bool:
    if isinstance(statement, _DEFINITIONS):
        is_a_test = statement.name.startswith("test") and not _parameters(statement)
        return bool(statement.decorator_list or getattr(statement, "bases", None) or is_a_test)
    return any(isinstance(node, ast.Call | ast.Assert) for node in ast.walk(statement))


def _parameters(definition: ast.stmt) -> bool:
    return not isinstance(definition, ast.FunctionDef) or bool(definition.args.args)


def _statements(tree: ast.Module) -> Iterator[Statement]:
    for node in ast.walk(tree):
        if not isinstance(node, ast.stmt) or hasattr(node, "body") or _is_text(node):
            continue
        last = node.end_lineno or node.lineno
        if isinstance(node, ast.Expr):
            yield Statement(node.lineno, last, "expression")
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Call | ast.Await):
            named = isinstance(node.targets[0], ast.Name)
            yield Statement(node.lineno, last, "assignment" if named else "other")
        else:
            yield Statement(node.lineno, last, "other")


def _is_text(node: ast.AST) -> bool:
    value = node.value if isinstance(node, ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def _comments(source: str, tree: ast.Module) -> Iterator[Comment]:
    """A string that stands alone is how some pages show output of several lines."""
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type == tokenize.COMMENT:
                alone = not token.line[: token.start[1]].strip()
                yield Comment(token.start[0], token.string[1:], alone)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and _is_text(node):
            yield Comment(node.lineno, ast.literal_eval(node.value), alone=True)
