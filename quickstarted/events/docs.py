"""Events of the `read_docs` service."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from quickstarted.events.base import Event

DocsFailure = Literal[
    "not_found",  # 404 or 410, a missing file, or a "not found" page served as 200
    "needs_javascript",
    "unavailable",  # 5xx, 429 or no answer, after retries
    "offline_miss",
    "robots",
    "forbidden",  # 401, 403 and other refusals of this client
    "unreadable",  # too large, not text, a redirect loop, an untrusted certificate
]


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


class DocsRead(Event, name="docs_read"):
    url: str
    chars: int = 0
    truncated: bool = False
    from_cache: bool = False
    content_hash: str = ""
    resolved_to: str | None = None
    part: int = 1
    blocks: tuple[Block, ...] = ()  # all of the page's, on its first read in an attempt


class DocsReadBlocked(Event, name="docs_read_blocked"):
    url: str
    detail: str = ""
    redirected_to: str | None = None
    on_route: bool = False


class DocsReadError(Event, name="docs_read_error"):
    url: str
    kind: DocsFailure = "unavailable"
    detail: str = ""
    status: int | None = None
    on_route: bool = False


class DocsChanged(Event, name="docs_changed"):
    url: str
    content_hash: str = ""
    previous_hash: str = ""


class AffordanceWithheld(Event, name="affordance_withheld"):
    url: str


class Affordances(Event, name="affordances"):
    found: dict[str, bool]  # address of an llms.txt or a Markdown twin: whether it exists
