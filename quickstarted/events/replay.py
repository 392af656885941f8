"""Events of page replay: what was planned, where each step comes from, and what it showed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from quickstarted.events.base import Event
from quickstarted.events.blocks import Block

BlockStatus = Literal["", "passed", "failed", "assumed", "not_tested"]


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a replayed step stands."""

    url: str
    block: int  # index into the page's blocks; for a passage, that of the next block
    line: int  # within the text of the block or the passage, from 1
    passage: Block | None = None  # the paragraph or comment that gives the step, if no block does


@dataclass(frozen=True, kw_only=True)
class PlanEntry:
    """What page replay does with one block."""

    url: str
    block: int
    heading: str
    first_line: str
    action: Literal["run", "save", "skip"]
    reason: str
    is_output: bool = False  # it shows what a step prints, so there is nothing in it to run
    assumed: bool = False  # the action is a guess, and `reason` says on what grounds
    status: BlockStatus = ""  # in results, what came of it


@dataclass(frozen=True, kw_only=True)
class Correction:
    """A line that tells page replay what it could not work out, in both of its forms."""

    yaml: str  # for the task file
    comment: str = ""  # for the page's source, above the block at `line` of `file`
    file: str | None = None
    line: int | None = None


class Plan(Event, name="plan"):
    entries: tuple[PlanEntry, ...]
    assumptions: tuple[str, ...] = ()  # what is done for the reader although no block says so


class Finding(Event, name="finding"):
    """What a step, or the lack of one, shows about the page."""

    kind: Literal[
        "worked",
        "broken",  # the page is at fault, unless the network or a limit is
        "unproven",  # it failed, perhaps for something that was skipped, guessed or lacking
        "fragment",  # it was never meant to run as it stands
        "friction",
    ]
    origin: Origin  # the line at fault
    step: int | None = None  # the number of the step that showed it
    reason: str = ""
    main_path: bool = False  # no result had been reached before it
    is_result: bool = False  # it is more than preparation
    compared: int = 0  # how many outputs that the page shows were compared
    shown: str = ""  # for output that differs, the page's text
    printed: str = ""  # and what stands in its place
    corrections: tuple[Correction, ...] = ()
    leave_out: Correction | None = None  # skips the step, where no correction can be filled in
