"""What a plan consists of."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from quickstarted.errors import HarnessError
from quickstarted.events import Block, Correction, Origin, PlanEntry
from quickstarted.plan.examples import Certainty, Example

Role = Literal[
    "install",
    "prepare",  # makes a folder, a file or an environment, or only asks for help
    "scaffold",  # makes a project
    "use",
]


@dataclass(frozen=True)
class Promise:
    """Output that the page shows."""

    origin: Origin
    text: str
    certainty: Certainty
    line: int = 0  # the statement of an example that gives it; 0 for all that the block prints


@dataclass(frozen=True)
class Doubt:
    """Something that was left out or guessed, and that could explain a later failure."""

    what: str  # completes "..., perhaps because"
    corrections: tuple[Correction, ...] = ()
    text: str = ""  # what was left out
    is_install: bool = False
    needs_its_name: bool = False  # it explains only a failure that names something in `text`
    file: str = ""  # that may not be as the page means it


@dataclass(kw_only=True, eq=False)
class Step:
    kind: Literal["command", "save", "example", "visit", "stop"]
    origin: Origin
    block: Block
    typed: str  # as the page gives it
    command: str = ""  # what the terminal gets; for an example, its interpreter; or a URL
    role: Role = "prepare"
    lines: tuple[int, ...] = ()  # for each line of the step, its line in the block
    key: str = ""  # text that picks this block in a correction
    shown: tuple[str, ...] = ()  # the transcript under a command
    promises: list[Promise] = field(default_factory=list)
    answers: Mapping[str, str] = field(default_factory=dict)
    guess: str = ""  # why the step may not be what a reader does, if so
    mistake: str = ""  # of the page's, which the plan gets round
    is_a_teaser: bool = False  # the page shows it above the install
    optional: bool = False  # the page gets on without it
    may_fail: bool = False  # the task or a comment says so
    leave_running: bool = False
    should_serve: bool = False  # the page opens an address right after it
    ends: bool = False  # it is known to end by itself
    doubts: list[Doubt] = field(default_factory=list)  # those that arose since the step before
    samples: tuple[str, ...] = ()  # the reader's own files, for which small ones stand in
    made_up: tuple[str, ...] = ()  # the reader's own project or values, which are ours instead
    is_synopsis: bool = False  # the page shows only how such a command is written
    file: str = ""  # what is saved
    awaits_a_command: bool = False  # it is a program, and a later command is to run it
    file_line: int = 1  # the line of that file on which the block starts; 0 if unknown
    example: Example | None = None
    session: int = 0  # examples that build on each other share one; 0 for one that stands alone
    ends_session: bool = False
    borrows_from_afar: bool = False  # it uses a value from an example in another section

    def at(self, line: int) -> Origin:
        """Where a line of this step stands."""
        if not 1 <= line <= len(self.lines):
            return self.origin
        return replace(self.origin, line=self.lines[line - 1])


@dataclass(frozen=True)
class ReplayPlan:
    entries: tuple[PlanEntry, ...]
    steps: tuple[Step, ...]
    assumptions: tuple[str, ...] = ()
    last_doubts: tuple[Doubt, ...] = ()  # those after the last step
    packages: frozenset[str] = frozenset()  # that the steps install from a language's registry
    prose: str = ""
    code: str = ""  # the text of all blocks, skipped ones too
    assumes_its_setup: bool = False  # the page neither installs nor imports its package


class PlanError(HarnessError):
    """The corrections do not fit the pages. `entries` still says what became of each block."""

    def __init__(self, message: str, entries: tuple[PlanEntry, ...] = ()) -> None:
        super().__init__(message)
        self.entries = entries
