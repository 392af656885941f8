"""Reads a JavaScript or TypeScript example, and puts the runner's hooks into it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from quickstarted.plan.examples import (
    Comment,
    Example,
    LaterUse,
    Statement,
    read_comments,
    value_line,
)
from quickstarted.plan.javascript_parser import parse
from quickstarted.plan.javascript_transcripts import as_plain_code

if TYPE_CHECKING:
    from tree_sitter import Node

TYPESCRIPT = frozenset({"ts", "typescript", "mts", "cts", "tsx"})
LANGUAGES = TYPESCRIPT | {"js", "javascript", "mjs", "cjs", "jsx", "node", "es6", "ecmascript"}
_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_FUNCTIONS = (
    *("function_declaration", "function_expression", "arrow_function", "method_definition"),
    *("generator_function", "generator_function_declaration"),
)
_BINDING_FIELDS = {
    "variable_declarator": "name",
    "function_declaration": "name",
    "generator_function_declaration": "name",
    "class_declaration": "name",
    "enum_declaration": "name",
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "for_in_statement": "left",
}
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_LOADS = re.compile(r"""(?:\bfrom|\bimport|\brequire\(|\bimport\()\s*["']([^"']+)["']""")
_ELSEWHERE = re.compile(r"https?:|npm:|jsr:|bun:")
_FOR_A_BUNDLER = re.compile(r"[?!]|^virtual:|\.(?:s?css|less|vue|svelte|svg|png)$")
_OTHER_SHEBANG = re.compile(r"#!(?!.*\bnode\b)")
_LEFT_OUT = re.compile(r"(?<![\w.])(?:\.\.\.|…)(?![\w$(\[{.])[,;]?".encode())
_Edit = tuple[int, int, str]  # the bytes to replace, and the new text


def _walk(root: Node, stop: Sequence[str] = ()) -> Iterator[Node]:
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        if node.type not in stop:
            stack += reversed(node.named_children)


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def read_block(rows: Sequence[str], language: str) -> Example:
    rows = as_plain_code(rows)
    source = re.sub(r"\A#!.*", "", "\n".join(rows))
    data = source.encode(errors="replace")
    typescript = language in TYPESCRIPT
    root = parse(data, typescript)
    if root.has_error and not (filled := parse(_LEFT_OUT.sub(b"", data), typescript)).has_error:
        data, root = _LEFT_OUT.sub(b"", data), filled
    if root.has_error and not typescript:
        typed = parse(data, True)
        root, typescript = (root, False) if typed.has_error else (typed, True)
    example = Example(language="javascript", source=source, is_typescript=typescript)
    nodes = list(_walk(root))
    loaded = _LOADS.findall("\n".join(_text(n) for n in root.named_children if n.type != "comment"))
    example.modules = frozenset(loaded)
    example.has_decorators = any(node.type == "decorator" for node in nodes)
    if any(node.type.startswith("jsx_") for node in nodes) or language in ("jsx", "tsx"):
        example.problem = (
            "it is JSX, which needs a bundler" if "</" in source or "/>" in source else ""
        )
    if root.has_error and not example.problem:
        example.problem = "it is not complete JavaScript"
    elif (loaded and all(map(_ELSEWHERE.match, loaded))) or _OTHER_SHEBANG.match(rows[0]):
        example.problem = "it is for a browser, or another runtime than Node"
    elif any(map(_FOR_A_BUNDLER.search, loaded)):
        example.problem = example.problem or "it has an import that needs a bundler"
    if not example.problem:
        edits = _describe(example, root, nodes)
        statements = [
            node for node in nodes if node.type in ("expression_statement", *_DECLARATIONS)
        ]
        spans = list(map(_statement, statements))
        example.value_line = value_line(spans, rows)
        example.shown, example.may_fail = read_comments(spans, list(_comments(nodes, data)), rows)
        example.later_uses = list(_later_uses(example, nodes))
        example.program = _edited(data, [*edits, *_hooks(example, statements, edits)])
    return example


def whole_start(rows: Sequence[str], is_typescript: bool) -> int:
    """How many rows at the top are whole statements, in a block that does not parse."""
    root = parse("\n".join(rows).encode(errors="replace"), is_typescript)
    broken = next((node for node in root.children if node.has_error), root)
    return broken.start_point.row


def _bound(node: Node) -> set[str]:
    """The names that this very node declares."""
    if node.type == "import_clause":
        aliased = {
            n.child_by_field_name("name") for n in _walk(node) if n.child_by_field_name("alias")
        }
        return {_text(n) for n in _walk(node) if n.type == "identifier" and n not in aliased}
    field = _BINDING_FIELDS.get(node.type)
    target = node if node.type == "formal_parameters" else field and node.child_by_field_name(field)
    if not target:
        return set()
    nodes = _walk(target, ("type_annotation",))
    return {_text(n) for n in nodes if n.type in _NAMES or (n == target and not n.children)}


def _describe(example: Example, root: Node, nodes: list[Node]) -> list[_Edit]:
    """Fill in the example's names. Return edits that drop the imports which cannot run."""
    counts: dict[str, int] = {}
    for node in nodes:
        if node.type in _NAMES:
            counts[_text(node)] = counts.get(_text(node), 0) + 1
    types = {_text(node) for node in nodes if node.type == "type_identifier"}
    imports: dict[str, str] = {}
    defines: set[str] = set()
    edits: list[_Edit] = []
    for statement in root.named_children:
        text = _text(statement)
        outer = list(_walk(statement, (*_FUNCTIONS, "statement_block", "class_body")))
        names = {name for node in outer if node.type != "arrow_function" for name in _bound(node)}
        loads = statement.type in ("import_statement", *_DECLARATIONS) and _LOADS.search(text)
        if loads and (_ELSEWHERE.match(loads[1]) or names & imports.keys()):  # "or, with require:"
            edits.append((statement.start_byte, statement.end_byte, "\n" * text.count("\n")))
            continue
        if loads and example.is_typescript:
            edits += _type_imports(outer, {name for name in types if counts.get(name) == 1})
        if loads and not re.match(r"import type\b", text):
            imports |= dict.fromkeys(
                names - types | {n for n in names if counts.get(n, 0) > 1}, text
            )
        assigned = re.match(r"([\w$]+) *=[^=]", text)  # without a declaration, as old pages do
        defines |= names | {*(assigned.groups() if assigned else ())}
        example.exports |= bool(re.match(r"export\b|module\.exports|exports\.", text))
        example.is_module |= statement.type in ("import_statement", "export_statement") or any(
            node.type in ("await_expression", "meta_property")
            or _text(node).startswith("for await")
            for node in _walk(statement, _FUNCTIONS)
        )
        example.acts |= not re.match(r"export default|module\.exports", text) and any(
            node.type in ("call_expression", "new_expression")
            and not re.fullmatch(r"(?:require|import)\([^()]*\)", _text(node))
            for node in _walk(statement, _FUNCTIONS)
        )
    bound = {name for node in nodes for name in _bound(node)}
    example.defines, example.imports = frozenset(defines - {"console", "process"}), imports
    example.uses = frozenset(counts.keys() - bound)
    example.unused_imports = frozenset(name for name in imports if counts.get(name) == 1)
    return edits


def _later_uses(example: Example, nodes: list[Node]) -> Iterator[LaterUse]:
    """Calls such as `acme.go()` on an import, but for those that a condition may guard."""
    bindings = Counter(name for node in nodes for name in _bound(node))
    for node in _walk(nodes[0], ("if_statement", "try_statement", "ternary_expression")):
        path = (
            _text(node.child_by_field_name("function")).split(".")
            if node.type == "call_expression"
            else []
        )
        if (
            len(path) == 2
            and path[0] in example.imports
            and bindings[path[0]] == 1
            and path[1].isidentifier()
        ):
            yield LaterUse(node.start_point.row + 1, path)


def _type_imports(nodes: list[Node], types: set[str]) -> Iterator[_Edit]:
    """TypeScript's compiler drops an import that is only a type. Node needs to be told."""
    for node in nodes:
        is_marked = _text(nodes[0]).startswith("import type")
        if node.type == "import_specifier" and _text(node) in types and not is_marked:
            yield node.start_byte, node.start_byte, "type "


def _declared(node: Node) -> str:
    """The one name that a declaration gives to the result of a call."""
    declarators = [child for child in node.named_children if child.type == "variable_declarator"]
    name = declarators[0].child_by_field_name("name") if len(declarators) == 1 else None
    value = declarators[0].child_by_field_name("value") if name else None
    called = value and value.type in ("call_expression", "await_expression", "new_expression")
    return _text(name) if called and name and name.type == "identifier" else ""


def _required(node: Node) -> list[str]:
    """The names that a declaration takes out of a module, as in `const {a} = require("b")`."""
    match = re.fullmatch(r"\w+ \{([\w$,\s]+)\} = require\([^()]*\);?", _text(node))
    return re.findall(r"[\w$]+", match[1]) if match else []


def _statement(node: Node) -> Statement:
    own = [child for child in node.children if child.type not in ("comment", ";")]
    first, last = node.start_point.row + 1, own[-1].end_point.row + 1
    if node.type == "expression_statement":
        assigns = own[0].type == "assignment_expression"
        return Statement(first, last, "other" if assigns else "expression")
    return Statement(first, last, "assignment" if _declared(node) else "other")


def _comments(nodes: list[Node], data: bytes) -> Iterator[Comment]:
    for node in nodes:
        if node.type == "comment":
            text = _text(node)
            inner = text[2:] if text[1] == "/" else re.sub(r"(?m)^ *\* ", "", text[2:-2])
            alone = not data[node.start_byte - node.start_point.column : node.start_byte].strip()
            yield Comment(node.start_point.row + 1, inner, alone)


def _hooks(example: Example, statements: list[Node], dropped: list[_Edit]) -> Iterator[_Edit]:
    """Report each promised value, and each top-level statement that throws."""
    watched = {example.value_line, *(shown.line for shown in example.shown)}
    gone = {start for start, end, _ in dropped if end > start}
    for node in statements:
        line, start = node.start_point.row + 1, node.start_byte
        own = [child for child in node.children if child.type != "comment"]
        parent = node.parent.type if node.parent else ""
        if start in gone or own[0].type == "string":
            continue
        if parent == "program":
            yield start, start, "try{"
        if parent == "program" and node.type == "lexical_declaration":
            yield start, own[0].end_byte, "var"  # pages declare one name again and again
        if parent == "program" and (names := _required(node)):
            yield own[-1].end_byte, own[-1].end_byte, f";__qs.required({{{','.join(names)}}});"
        if line in watched and node.type == "expression_statement":
            yield start, start, f"__qs.end({line},__qs.begin(),("
            yield own[0].end_byte, own[0].end_byte, "))"
        elif line in watched and parent in ("program", "statement_block") and _declared(node):
            end = own[-1].end_byte
            yield end, end, f";__qs.end({line},__qs.begin(),{_declared(node)});"
        if parent == "program":
            yield own[-1].end_byte, own[-1].end_byte, f"}}catch(e){{__qs.failed(e,{line})}}"


def _edited(data: bytes, edits: list[_Edit]) -> str:
    pieces, copied = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit[0]):
        pieces += [data[copied:start], text.encode()]
        copied = max(copied, end)
    return b"".join([*pieces, data[copied:]]).decode(errors="replace")
