"""Events of the `read_docs` service."""

from __future__ import annotations

from typing import Literal

from quickstarted.events.base import Event
from quickstarted.events.blocks import Block

DocsFailure = Literal[
    "not_found",  # 404 or 410, a missing file, or a "not found" page served as 200
    "needs_javascript",
    "unavailable",  # 5xx, 429 or no answer, after retries
    "offline_miss",
    "robots",
    "forbidden",  # 401, 403 and other refusals of this client
    "unreadable",  # too large, not text, a redirect loop, an untrusted certificate
]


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
