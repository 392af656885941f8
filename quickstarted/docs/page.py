"""One docs page, whatever its markup."""

from __future__ import annotations

from dataclasses import dataclass

from quickstarted.events import Block


@dataclass(frozen=True, kw_only=True)
class Page:
    url: str
    markdown: str  # what a model is handed
    blocks: tuple[Block, ...]
    title: str = ""
