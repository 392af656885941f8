"""A block or a paragraph, while the plan works out what it is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from quickstarted.events import Block, Correction, Origin
from quickstarted.plan.commands import REGISTRY_MANAGERS, Meaning, meaning
from quickstarted.plan.corrections import Marks, correction
from quickstarted.plan.examples import Certainty, Example
from quickstarted.plan.steps import Doubt


@dataclass(eq=False)
class Typed:
    """One command."""

    text: str
    row: int = 0
    output: tuple[str, ...] = ()
    output_row: int = 0
    skipped: str = ""  # why
    runs_as: str = ""  # what the terminal gets, if that is not `text`
    guess: str = ""
    mistake: str = ""  # of the page's, which the plan gets round
    optional: bool = False
    makes: str = ""  # a project's folder, where only a later `cd` shows that
    samples: tuple[str, ...] = ()  # the reader's own files that it names
    made_up: tuple[str, ...] = ()  # what else of the reader's own it works on, made beforehand
    is_synopsis: bool = False  # we filled its placeholders in, or took it from a remark

    @property
    def meaning(self) -> Meaning:
        means = meaning(self.text)
        return replace(means, role="scaffold", makes=self.makes) if self.makes else means


@dataclass(kw_only=True, eq=False)
class Part:
    origin: Origin
    block: Block
    kind: Literal["commands", "example", "file", "output", "visit", "stop", "prose", "other"]
    rows: list[str] = field(default_factory=list)  # after `replace` and `skip_line`
    lines: list[int] = field(default_factory=list)  # for each row, its line in the block
    key: str = ""  # text that picks this block and, if there is such a text, no other
    marks: Marks = field(default_factory=Marks)
    skipped: str = ""  # why
    is_a_teaser: bool = False  # it stands above the install, and other uses stand below
    is_chosen: bool = False  # the task or a comment asks for it, so it is not left out on a guess
    commands: list[Typed] = field(default_factory=list)
    example: Example | None = None
    file: str = ""
    named_by: str = ""  # what gave the file its name
    appends: bool = False
    certainty: Certainty = "likely"  # for output
    assumption: str = ""  # what is done for the reader here although no block says so
    guess: str = ""  # why this may not be what a reader does
    mistake: str = ""  # of the page's, which the plan gets round
    doubts: list[Doubt] = field(default_factory=list)
    samples: tuple[str, ...] = ()  # the reader's own files that its example opens
    made_up: tuple[str, ...] = ()  # the reader's own values that its example gets

    @property
    def is_block(self) -> bool:
        return self.origin.passage is None

    @property
    def kept(self) -> list[Typed]:
        if self.skipped or not self.commands:
            return []
        return [each for each in self.commands if not each.skipped]

    @property
    def is_left_out(self) -> bool:
        return bool(self.skipped) or (self.kind == "commands" and not self.kept)

    @property
    def place(self) -> str:
        return place_of(self.block, self.origin)

    def correction(self, key: str, value: str = "") -> Correction:
        return correction(key, self.block, self.key, value)


def place_of(block: Block, origin: Origin) -> str:
    """How a sentence refers to a line of a page."""
    if block.file and block.line:
        return f"{block.file}:{block.line + origin.line - 1}"
    return f'{origin.url} under "{block.heading}"' if block.heading else origin.url


def kept_commands(parts: Sequence[Part]) -> Iterator[tuple[Part, Typed]]:
    return ((part, each) for part in parts for each in part.kept)


def installed_packages(parts: Sequence[Part]) -> frozenset[str]:
    meanings = (each.meaning for _, each in kept_commands(parts))
    return frozenset(n for m in meanings if m.manager in REGISTRY_MANAGERS for n in m.packages)
