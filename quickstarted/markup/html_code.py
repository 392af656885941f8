"""The exact text and the language of a highlighted block."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from selectolax.lexbor import LexborNode

from quickstarted.markup import html_themes
from quickstarted.markup.text import Info, is_file_name, without_tags

_LANGUAGE_CLASS = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|sourceCode "
    r"|highlight (?=\w+$)|brush: ?|src-)([\w+#-]+)"
)
_LANGUAGE_ATTRIBUTES = ("data-language", "data-lang", "language")
_TITLE_ATTRIBUTES = ("data-filename", "filename", "file", "data-file", "data-title", "title")
_NO_LANGUAGE = (
    "default",
    "undefined",
    "fallback",
    "auto",
    "lines",
    "line",
    "wrap",
    "notranslate",
    "highlight",
)
_WRAPPERS = 8
_BEYOND_WRAPPERS = ("body", "main", "article", "section", "li")


def holders(nodes: Iterable[LexborNode]) -> set[int]:
    """The ids of these nodes and of all that contain them."""
    found: set[int] = set()
    for start in nodes:
        node: LexborNode | None = start
        while node is not None and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found


def ancestors(start: LexborNode) -> Iterator[LexborNode]:
    """The node and the few around it that may be its wrappers."""
    node: LexborNode | None = start
    for _ in range(_WRAPPERS):
        if node is not None:
            yield node
            node = node.parent


def read_code(block: LexborNode) -> tuple[str, Info]:
    language, title, termynal = "", "", False
    for node in _described_by(block):
        named = node.attributes
        classes = named.get("class") or ""
        names = [named.get(key) for key in _LANGUAGE_ATTRIBUTES] + _LANGUAGE_CLASS.findall(classes)
        if node.tag == "pre":
            names.append(named.get("lang"))
        language = language or next((n for n in names if n and n not in _NO_LANGUAGE), "")
        titles = (named.get(key) or "" for key in _TITLE_ATTRIBUTES)
        title = title or next(filter(is_file_name, titles), "")
        termynal = termynal or "termy" in classes
    text = _text(block)
    return without_tags(text) if termynal else text, Info(language, title)


def _described_by(block: LexborNode) -> Iterator[LexborNode]:
    if code := block.css_first("code"):
        yield code
    yield from takewhile(lambda node: node.tag not in _BEYOND_WRAPPERS, ancestors(block))


def _text(block: LexborNode) -> str:
    """A line may end with a newline, a `<br>`, the end of its element, or several of these."""
    for node in block.css(html_themes.BESIDE_CODE):
        if node.mem_id != block.mem_id and (node.tag == "div" or node.text().strip().isdigit()):
            node.decompose(recursive=False)
    for line_break in block.css("br"):
        line_break.replace_with("\n")
    marked = block.css(html_themes.CODE_LINES)
    divisions = [node for node in block.css("div, p") if node.mem_id != block.mem_id]

    above = holders(p for node in marked or divisions if (p := node.parent))
    lines = {node.mem_id for node in marked} or {node.mem_id for node in divisions} - above
    if not above:
        return block.text()

    pieces: list[str] = []
    owed, stack = False, [block]
    while stack:
        node = stack.pop()
        is_line = node.mem_id in lines and node.mem_id != block.mem_id
        if node.mem_id in above and not is_line:
            stack += reversed(list(node.iter(include_text=True)))
            continue
        text = "" if node.is_comment_node else node.text()
        if is_line or text:
            pieces.append("\n" + text if owed and (is_line or text[0] != "\n") else text)
            owed = is_line and not text.endswith("\n")
    return "".join(pieces)
