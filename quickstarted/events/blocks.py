"""A page's code blocks, as a trace stores them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Block:
    """One code block of a page."""

    text: str
    language: str = ""
    title: str = ""
    tab: str = ""  # its tab's label; nested tabs are joined with " / "
    group: int = 0  # shared by the blocks of one tab group, unique in the page; 0 outside tabs
    headings: tuple[str, ...] = ()  # the headings above it, outermost first
    anchor: str = ""
    before: str = ""  # the prose that leads up to it, cut to a few hundred characters
    after: str = ""  # the prose that follows it in the same section, cut likewise
    file: str | None = None  # its source file, relative to the project root
    line: int | None = None  # the line of that file on which `text` starts

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""
