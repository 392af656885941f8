"""How a suite reads docs, as the command line gave it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

CONTACT_VARIABLE = "QUICKSTARTED_CONTACT"  # a domain or an email address for the User-Agent


@dataclass(frozen=True, kw_only=True)
class DocsOptions:
    cache_dir: Path | None = None
    refresh: bool = False
    offline: bool = False
    rate_limit: float | None = None  # seconds between requests to a host; None: 1, 0 for loopback
    ignore_robots: bool = False
    affordances: Literal["all", "none"] = "all"
    docs_from: tuple[str, ...] = ()  # each "URL=DIR" or "URL=URL"
    drafts: Mapping[Path, str] = field(default_factory=dict)  # text to read in place of a file
