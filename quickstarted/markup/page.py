"""One docs page, whatever its markup."""

from __future__ import annotations

import hashlib
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from quickstarted.events import Block

MAX_BYTES = 10 * 2**20
PART_CHARS = 30_000


@dataclass(frozen=True)
class Passage:
    """What stands between code blocks. `block` holds its text and says where it is."""

    kind: Literal[
        "prose",  # a paragraph
        "comment",  # what follows `qs:` in a comment
        "setup",  # code that the site runs and does not show, as Sphinx's `testsetup`
    ]
    position: int  # the index of the next code block
    block: Block


@dataclass(frozen=True, kw_only=True)
class Page:
    url: str  # without a fragment; for a local page, its path in the project
    markdown: str  # what a model is handed
    blocks: tuple[Block, ...]
    passages: tuple[Passage, ...] = ()
    title: str = ""
    markup: str = "markdown"  # or "html", "rst"
    links: frozenset[str] = frozenset()
    cuts: tuple[int, ...] = ()  # offsets in `markdown` at which a paragraph or a block starts
    resolved_to: str | None = None  # where redirects led
    from_cache: bool = False

    @cached_property
    def content_hash(self) -> str:
        unseen = "".join(each.block.text for each in self.passages if each.kind != "prose")
        return hashlib.sha256((self.markdown + unseen).encode(errors="replace")).hexdigest()[:16]

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """The text in parts. Only a block that is longer than a whole part is cut inside."""
        text, start, parts = self.markdown, 0, []
        while len(text) - start > PART_CHARS:
            limit = start + PART_CHARS
            fitting = bisect_right(self.cuts, limit)
            end = self.cuts[fitting - 1] if fitting else 0
            if end <= start:
                end = text.rfind("\n", start, limit) + 1 or limit
            parts.append(text[start:end])
            start = end
        return (*parts, text[start:])
