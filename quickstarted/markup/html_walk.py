"""Writes an element's content to an Outline."""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from quickstarted.markup import html_themes
from quickstarted.markup.html_code import ancestors, holders, read_code
from quickstarted.markup.outline import Outline
from quickstarted.markup.text import code_span, squeeze

# A visit yields the nodes to visit next, so that depth costs no recursion.
Visit = Iterator[LexborNode]

_BLOCK_TAGS = """
address article aside blockquote body center dd details div dl dt fieldset figcaption figure footer
form h1 h2 h3 h4 h5 h6 header hr li main nav ol p section summary table td th tr ul
"""
_BLOCKS = frozenset(_BLOCK_TAGS.split())
_MARKS = {"strong": "**", "b": "**", "em": "*", "i": "*", "del": "~~", "s": "~~"}
_SPACE = re.compile(r"[ \t\n\r\f]+")
_TARGETS = ("aria-controls", "href", "data-bs-target", "data-target")


@dataclass
class _Tabs:
    """Labels that have been seen and whose panels have not."""

    labels: list[LexborNode] = field(default_factory=list)
    started: bool = False
    one_block_each: bool = False

    def take(self, panel: LexborNode) -> str:
        named = panel.attributes
        self.started = True
        for index, label in enumerate(self.labels[:50]):
            own = label.attributes
            targets = [(own.get(key) or "-").lstrip("#") for key in _TARGETS]
            if named.get("id") in targets or (own.get("id") or "-") == named.get("aria-labelledby"):
                return self.labels.pop(index).text()
        if not self.labels:
            return named.get("data-title") or named.get("aria-label") or named.get("title") or ""
        return self.take_next(selected=panel.next is None)

    def take_next(self, selected: bool) -> str:
        """A site that sends one panel only sends the selected one."""
        states = [label.attributes.get("aria-selected") for label in self.labels[:50]]
        self.started = True
        return self.labels.pop(states.index("true") if selected and "true" in states else 0).text()


def _children(node: LexborNode) -> Visit:
    return node.iter(include_text=True)


class Walker:
    def __init__(
        self, root: LexborNode, outline: Outline, file: str | None, lines: dict[int, int]
    ) -> None:
        self.root, self.out, self.file, self.lines = root, outline, file, lines
        code, panels = root.css(html_themes.CODE), root.css(html_themes.TAB_PANELS)
        labels = root.css(html_themes.TAB_LABELS)
        self.structure = holders([*code, *panels, *labels])  # cannot be run into a line of text
        titles = [node for node in root.css(html_themes.CODE_TITLES) if not self.holds(node)]
        self.visits = {
            node.mem_id: visit
            for nodes, visit in (
                ([n for n in root.css(html_themes.LABELS) if not self.holds(n)], self.label),
                (code, self.code),
                (titles, self.code_title),
                (root.css(html_themes.TAB_GROUPS), self.tab_group),
                (labels, self.tab_label),
                (panels, self.tab_panel),
            )
            for node in nodes
        }
        self.blocks_in = Counter(above.mem_id for node in code for above in ancestors(node))
        self.code_ids = {node.mem_id for node in code}
        self.text: list[str] = []
        self.inline: list[str] = []  # the open elements whose content makes one line
        self.title = ""
        self.tabs = _Tabs()

    def holds(self, node: LexborNode) -> bool:
        return node.mem_id in self.structure

    def walk(self) -> None:
        stack = [_children(self.root)]
        while stack:
            node = next(stack[-1], None)
            if node is None:
                stack.pop()
            elif node.is_text_node:
                self.text.append(_SPACE.sub(" ", node.text_content or ""))
            elif node.is_comment_node and "qs:" in (node.html or ""):
                self.flush()
                self.out.comment(html.unescape((node.html or "")[4:-3]), self.file)
            elif node.is_element_node:
                stack.append(self.visits.get(node.mem_id, self.element)(node))
        self.flush()
        self.settle()

    def flush(self) -> None:
        """End the paragraph."""
        if self.inline:
            self.text.append(" ")
            return
        text = re.sub("  +", " ", "".join(self.text).replace("\u200b", ""))
        self.text.clear()
        if text.strip():
            if self.tabs.started or self.title:
                self.settle()
            self.out.prose(text, self.file)

    def settle(self) -> None:
        """Write what was waiting for a block or a panel that did not come."""
        self.out.label(self.title)
        if missing := ", ".join(filter(None, (squeeze(tab.text()) for tab in self.tabs.labels))):
            self.out.aside(f"(The page's HTML leaves out the content of these tabs: {missing}.)")
        self.title, self.tabs = "", _Tabs()

    def line(self, node: LexborNode, into: list[str]) -> Visit:
        """Append the node's content, as one line, to `into`."""
        outer, self.text = self.text, []
        self.inline.append(node.tag or "")
        yield from _children(node)
        self.inline.pop()
        into.append("".join(self.text))
        self.text = outer

    def element(self, node: LexborNode) -> Visit:
        tag = node.tag or ""
        if tag in _BLOCKS or self.holds(node) or (tag == "span" and "data-as" in node.attrs):
            return self.block(node, tag)
        if tag == "br":
            self.text.append(" " if self.inline else "\n")
        elif tag == "img":
            self.text.append(squeeze(node.attributes.get("alt") or ""))
        elif tag in ("code", "tt", "kbd", "samp"):
            text = node.text()
            self.text += (" " * text[:1].isspace(), code_span(text), " " * text[-1:].isspace())
        elif (tag == "a" or tag in _MARKS) and tag not in self.inline:
            return self.marked(node, tag)
        else:
            return _children(node)
        return iter(())

    def marked(self, node: LexborNode, tag: str) -> Visit:
        content: list[str] = []
        yield from self.line(node, content)
        text, href = squeeze(content[0]), node.attributes.get("href") or ""
        in_heading = any(re.fullmatch(r"h\d", outer) for outer in self.inline)
        if href.startswith("#") and text in ("#", "¶", "§", "🔗", "\u200b"):
            text = ""
        elif href and not (in_heading and href.startswith("#")):
            text = self.out.link(text, href)
        elif text and tag in _MARKS and not (self.inline and self.inline[0] != "td"):
            text = _MARKS[tag] + text + _MARKS[tag]
        self.text += (" " * content[0][:1].isspace(), text, " " * content[0][-1:].isspace())

    def block(self, node: LexborNode, tag: str) -> Visit:
        self.flush()
        if self.inline:
            yield from _children(node)
        elif tag in ("ol", "ul"):
            yield from self.items(node, tag)
        elif tag == "blockquote":
            yield from self.item(node, "> ")
        elif tag == "table" and not self.holds(node):
            yield from self.table(node)
        elif re.fullmatch(r"h\d", tag) and not self.holds(node):
            content: list[str] = []
            anchor = _anchor(node)
            yield from self.line(node, content)
            self.settle()
            self.out.heading(int(tag[1]), content[0].replace("\u200b", ""), anchor)
        else:
            yield from _children(node)
        self.flush()

    def items(self, node: LexborNode, tag: str) -> Visit:
        start = node.attributes.get("start") or ""
        number = int(start) if re.fullmatch("[0-9]{1,6}", start) else 1
        for child in _children(node):
            if child.tag == "li" and child.mem_id not in self.visits:
                yield from self.item(child, f"{number}. " if tag == "ol" else "- ")
                number += 1
            else:
                yield child

    def item(self, node: LexborNode, marker: str) -> Visit:
        self.flush()
        self.out.open_item(marker)
        yield from _children(node)
        self.flush()
        self.out.close_item()

    def table(self, node: LexborNode) -> Visit:
        rows: list[list[str]] = []
        for part in node.iter():
            if part.tag == "caption":
                yield part
                continue
            for row in part.iter():
                rows.append([])
                for cell in row.iter():
                    yield from self.line(cell, rows[-1])
        self.out.table(rows)

    def label(self, node: LexborNode) -> Visit:
        self.flush()
        content: list[str] = []
        yield from self.line(node, self.text if self.inline else content)
        self.out.label("".join(content))

    def code_title(self, node: LexborNode) -> Visit:
        above = list(ancestors(node))[1 : 4 if node.tag == "th" else 3]
        in_prose = self.inline or (node.tag == "span" and above[0].tag in ("p", "li", "td"))
        if in_prose or not any(map(self.holds, above)):
            return self.element(node)
        self.flush()
        self.out.label(self.title)
        self.title = squeeze(node.text(separator=""))
        return iter(())

    def code(self, node: LexborNode) -> Visit:
        self.flush()
        if (
            len(node.css("pre")) > 1
            and not "".join(
                child.text() for child in _children(node) if not self.holds(child)
            ).strip()
        ):
            return _children(node)  # only a wrapper of other blocks
        text, info = read_code(node)
        title, self.title = self.title, ""
        info = info._replace(title=info.title or title, tab=self.unmarked_tab())
        self.out.code(text, info, self.file, self.lines.get(node.mem_id))
        if not self.tabs.one_block_each:
            self.settle()
        return iter(())

    def unmarked_tab(self) -> str:
        """Labels without marked panels have a block each, or one block for the selected label."""
        tabs = self.tabs
        if not tabs.labels or (tabs.started and not tabs.one_block_each):
            return ""
        if not tabs.started:
            counts = (self.blocks_in[node.mem_id] for node in ancestors(tabs.labels[0]))
            tabs.one_block_each = next(filter(None, counts), 0) == len(tabs.labels)
        return tabs.take_next(selected=not tabs.one_block_each).replace(" / ", "/")

    def tab_group(self, node: LexborNode) -> Visit:
        self.flush()
        self.settle()
        self.out.end_tabs()
        yield from self.element(node)

    def tab_label(self, node: LexborNode) -> Visit:
        self.flush()
        self.tabs.labels.append(node)
        return iter(())

    def tab_panel(self, node: LexborNode) -> Visit:
        self.flush()
        if not any(child.is_element_node or child.text().strip() for child in _children(node)):
            return
        outer, self.tabs = self.tabs, _Tabs()
        self.out.open_tab(outer.take(node))
        yield from self.code(node) if node.mem_id in self.code_ids else _children(node)
        self.flush()
        self.settle()
        self.out.close_tab()
        self.tabs = outer


def _anchor(heading: LexborNode) -> str:
    """Its own id, that of an anchor in it, or that of the section that it opens."""
    section = heading.parent
    if heading.id:
        return heading.id
    if section is not None and section.id:
        is_section = section.tag == "section" or "section" in (
            section.attributes.get("class") or ""
        )
        first = next((n for n in section.iter() if n.tag != "span"), heading)
        if is_section and first.mem_id == heading.mem_id:
            return section.id
    inner = heading.css_first("[id], a[name]")
    name = (inner.id or inner.attributes.get("name") or "") if inner else ""
    return name.removeprefix("user-content-")
