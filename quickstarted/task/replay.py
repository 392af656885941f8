"""The settings of page replay."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from quickstarted.task.fields import Filled, Section, Texts


class PageReplay(Section):
    """Run the code blocks of the docs. Each text picks the blocks that contain it."""

    source: Literal["docs"] = Field("docs", alias="from", description="Always `docs`.")
    sections: Texts = Field([], description="Only blocks under these headings.")
    tabs: Texts = Field([], description="Which tab of a group to take.")
    skip: Texts = Field([], description="Leave out blocks that contain this text.")
    skip_line: Texts = Field([], description="Leave out lines that contain this text.")
    skip_section: Texts = Field([], description="Leave out all that is under these headings.")
    include: Texts = Field([], description="Run blocks that would be left out as optional.")
    save: dict[Filled, Filled] = Field(
        {},
        description="Saves a block as a file. The key is text found in the block, and the value "
        "is the file name.",
    )
    run: dict[Filled, Filled] = Field(
        {},
        description="Runs a hidden command before a block. The key is text found in the block, "
        "and the value is the command.",
    )
    prelude: dict[Filled, Filled] = Field(
        {},
        description="Runs hidden code before an example. The key is text found in the example, "
        "and the value is the code.",
    )
    replace: dict[Filled, str] = Field({}, description="Text to what is typed in its place.")
    answer: dict[Filled, str] = Field(
        {}, description="Answers a prompt. The key is text in the question."
    )
    fails: Texts = Field([], description="Blocks that are meant to fail.")
    leave_running: Texts = Field([], description="Blocks whose last command never ends by itself.")
    ignore_output: Texts = Field([], description="Blocks whose shown output is not compared.")
