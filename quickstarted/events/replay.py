"""Events of page replay: what was planned, and where each step comes from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from quickstarted.events.base import Event


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a replayed command stands."""

    url: str
    block: int  # index into the page's blocks
    line: int  # within the block's text, from 1


@dataclass(frozen=True, kw_only=True)
class PlanEntry:
    """What page replay does with one block."""

    url: str
    block: int
    heading: str
    first_line: str
    action: Literal["run", "save", "skip"]
    reason: str


class Plan(Event, name="plan"):
    entries: tuple[PlanEntry, ...]
