"""Collects a page's headings, prose, tabs and code, and writes them as Markdown and blocks.

Every block is written as a fence at the margin, with its title and tab in the info string, so
that its text can be copied as it stands and the Markdown parses back to the same blocks.
"""

from __future__ import annotations

import functools
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Literal
from urllib.parse import urljoin

from quickstarted.events import Block
from quickstarted.markup.failures import too_deep
from quickstarted.markup.page import Page, Passage
from quickstarted.markup.text import Info, fence, inert, is_file_name, language_name, squeeze

CONTEXT_CHARS = 400
MAX_NESTING = 40  # of lists and quotes, and of tabs
_SHELLS = ("sh", "bash", "zsh", "shell", "console", "shell-session", "shellscript", "powershell")
_CAPTION = re.compile(
    r"[\s#>*`\\-]*(?:\d+\. )?[*`]*(?:(?:File(?:name)?|Tab): (?:.* / )?)?[*`]*([^\s*`:]+)[*`:]*"
)
_COMMENT = re.compile(r"\s*qs:\s*(\S.*)", re.DOTALL | re.IGNORECASE)
_HEADING_MARKUP = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)|`|\*\*|\\(?=\W)")
_LOCAL = "http://local.invalid/"  # lets urljoin resolve a project's paths


@dataclass
class _Item:
    marker: str  # until its first line is written
    indent: str


@dataclass
class _Group:
    number: int
    before: str
    headings: list[tuple[int, str, str]]
    labels: list[str] = field(default_factory=list)  # the last one is the open tab
    waiting: list[int] = field(default_factory=list)


@functools.lru_cache(maxsize=1024)
def _joined(base: str, href: str) -> str:
    try:
        url = urljoin(base if "://" in base else _LOCAL + base, href.strip())
    except ValueError:
        return ""
    return url.removeprefix(_LOCAL).replace(" ", "%20")


class Outline:
    def __init__(self, base: str) -> None:
        self.base = base
        self.title = ""
        self.markup = "markdown"
        self.blocks: list[Block] = []
        self.passages: list[Passage] = []
        self.pieces: list[str] = []
        self.links: set[str] = set()
        self._items: list[_Item] = []
        self._headings: list[tuple[int, str, str]] = []  # level, text, anchor
        self._slugs: Counter[str] = Counter()
        self._tabs: list[_Group] = []
        self._ended: _Group | None = None  # the group that a tab opened next would join
        self._groups = 0
        self._before = ""
        self._waiting: list[int] = []  # blocks that the coming prose follows
        self._after: dict[int, str] = {}

    def absolute(self, href: str) -> str:
        """For a local page, a link into the project is a path from the project's root."""
        return _joined(self.base, href)

    def link(self, text: str, href: str) -> str:
        url = self.absolute(href)
        if not text.strip() or not url or url.lower().startswith(("javascript:", "data:")):
            return text
        self.links.add(url)
        return f"[{text.strip()}]({url})"

    def heading(self, level: int, text: str, anchor: str = "") -> None:
        text = squeeze(text)
        plain = _HEADING_MARKUP.sub(lambda match: match[1] or "", text).strip()
        if not plain:
            return
        slug = re.sub(r"[^\w\- ]", "", plain.lower()).replace(" ", "-")
        anchor = anchor or (f"{slug}-{self._slugs[slug]}" if self._slugs[slug] else slug)
        self._slugs[slug] += 1
        self._at_margin(f"{'#' * min(level, 6)} {text}")
        self._headings = [*(h for h in self._headings if h[0] < level), (level, plain, anchor)]
        self._before, self._waiting = "", []
        self.title = self.title or plain

    def prose(self, text: str, file: str | None = None, line: int | None = None) -> None:
        lines = [each for each in map(str.strip, text.replace("\xa0", " ").split("\n")) if each]
        self._paragraph(list(map(inert, lines)))
        if lines:
            self._passage("prose", "\n".join(lines), file, line)

    def comment(self, text: str, file: str | None = None, line: int | None = None) -> None:
        """Keep a comment that is addressed to us. No reader sees it."""
        if found := _COMMENT.match(text):
            self._passage("comment", found[1].strip(), file, line)

    def setup(self, text: str, file: str | None, line: int | None) -> None:
        """Keep Python code that the site's own tests run before the examples that follow."""
        lines = text.split("\n")
        if (first := next((i for i, each in enumerate(lines) if each.strip()), None)) is not None:
            self._passage("setup", "\n".join(lines[first:]).rstrip(), file, line and line + first)

    def label(self, text: str) -> None:
        """The title of a note, a step or a fold."""
        if text := squeeze(text).replace("**", ""):
            self.prose(f"**{text}**")

    def aside(self, text: str) -> None:
        """A remark of ours, which is no part of the prose around a block."""
        self._at_margin(text)

    def table(self, rows: list[list[str]]) -> None:
        rows = [[squeeze(cell).replace("|", "\\|") for cell in row] for row in rows if any(row)]
        if rows:
            width = max(map(len, rows))
            rows[:1] = [rows[0] + [""] * (width - len(rows[0])), ["---"] * width]
            self._paragraph([f"| {' | '.join(row)} |" for row in rows])

    def code(self, text: str, info: Info, file: str | None = None, line: int | None = None) -> None:
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        filled = [index for index, each in enumerate(lines) if each.strip()]
        if not filled:
            return
        if info.tab:
            labels = info.tab.split(" / ")
            for label in labels:
                self.open_tab(label)
            self.code(text, info._replace(tab=""), file, line)
            for _ in labels:
                self.close_tab()
            return
        self.end_tabs()
        language = language_name(info.language)
        block = self._here(
            "\n".join(lines[filled[0] : filled[-1] + 1]),
            file,
            line and line + filled[0],
            language=language,
            title=squeeze(info.title) or self._caption(language),
            before=self._before.strip(),
        )
        self._at_margin(fence(block.text, Info(language, block.title, block.tab)))
        self._before, self._waiting = "", [len(self.blocks)]
        self.blocks.append(block)

    def open_item(self, marker: str) -> None:
        """Start a list item ("- ", "1. ") or a quotation ("> ")."""
        if len(self._items) >= MAX_NESTING:
            raise too_deep()
        self._items.append(_Item(marker, marker if marker == "> " else " " * len(marker)))

    def close_item(self) -> None:
        self._items.pop()

    def open_tab(self, label: str) -> None:
        """A tab joins the group of the tab just closed, unless that has one of its name."""
        if len(self._tabs) >= MAX_NESTING:
            raise too_deep()
        group, label = self._ended, re.sub(" ?/ ?", "/", squeeze(label))[:200].strip()
        if group is None or label in group.labels[-100:]:
            self.end_tabs()
            self._groups += 1
            group = _Group(self._groups, self._before, self._headings)
        group.labels.append(label or f"Tab {len(group.labels) + 1}")
        self._tabs.append(group)
        self._ended, self._before, self._waiting = None, group.before, []
        self._at_margin("**Tab: " + " / ".join(each.labels[-1] for each in self._tabs) + "**")

    def close_tab(self) -> None:
        group = self._ended = self._tabs.pop()
        group.waiting += self._waiting
        self._headings, self._before, self._waiting = group.headings, "", []

    def end_tabs(self) -> None:
        """What comes next is not another tab of the group just closed."""
        if self._ended:
            self._waiting, self._ended = self._ended.waiting, None
            self._at_margin("**End of tabs.**")

    def page(self, url: str) -> Page:
        after = self._after
        return Page(
            url=url,
            markdown="".join(piece + "\n\n" for piece in self.pieces)[:-1],
            blocks=tuple(
                replace(block, after=after[index].strip()) if index in after else block
                for index, block in enumerate(self.blocks)
            ),
            passages=tuple(self.passages),
            title=self.title,
            markup=self.markup,
            links=frozenset(self.links),
            cuts=tuple(accumulate(len(piece) + 2 for piece in self.pieces)),
        )

    def _here(self, text: str, file: str | None, line: int | None, **labels: str) -> Block:
        return Block(
            text=text,
            tab=" / ".join(group.labels[-1] for group in self._tabs),
            group=self._tabs[0].number if self._tabs else 0,
            headings=tuple(heading[1] for heading in self._headings),
            anchor=self._headings[-1][2] if self._headings else "",
            file=file,
            line=line if file else None,
            **labels,
        )

    def _passage(
        self,
        kind: Literal["prose", "comment", "setup"],
        text: str,
        file: str | None,
        line: int | None,
    ) -> None:
        self.passages.append(Passage(kind, len(self.blocks), self._here(text, file, line)))

    def _caption(self, language: str) -> str:
        """A file name alone above a block, or on its tab, names it, unless it holds commands."""
        above = re.sub(r"\\?<[^<>]*>", "", self.pieces[-1][:1000]) if self.pieces else ""
        match = _CAPTION.fullmatch(above) if len(above) < 200 else None
        name = match[1].replace("\\", "") if match else ""
        if not is_file_name(name) or (above[0] == "#" and language in ("", "text")):
            return ""
        is_script = name.endswith(".sh") or ".env" in name
        return name if language not in _SHELLS or (is_script and above[0] != "#") else ""

    def _at_margin(self, piece: str) -> None:
        """The margin ends every open list, so what follows must not be indented into it."""
        self.end_tabs()
        for item in self._items:
            if not item.marker and item.indent != "> ":
                item.indent = ""
        self.pieces.append(piece)

    def _paragraph(self, lines: list[str]) -> None:
        if not lines:
            return
        self.end_tabs()
        first = "".join(item.marker or item.indent for item in self._items)
        rest = "".join(item.indent for item in self._items)
        for item in self._items:
            item.marker = ""
        self.pieces.append(first + f"\n{rest}".join(lines))
        text = " ".join(lines)
        self._before = f"{self._before}\n{text}"[-CONTEXT_CHARS:]
        for index in self._waiting:
            self._after[index] = f"{self._after.get(index, '')}\n{text[:CONTEXT_CHARS]}"[
                :CONTEXT_CHARS
            ]
        self._waiting = [i for i in self._waiting if len(self._after[i]) < CONTEXT_CHARS]
