"""The settings of page replay."""

from __future__ import annotations

from typing import Literal

from pydantic import (
    Field,
)

from quickstarted.task.fields import Filled, Section, Texts


class PageReplay(Section):
    """Run the code blocks of the route."""

    source: Literal["docs"] = Field("docs", alias="from", description="Always `docs`.")
    sections: Texts = Field([], description="Only blocks under these headings.")
    tabs: Texts = Field([], description="Which tab of a group to take.")
    skip: Texts = Field([], description="Leave out blocks that contain this text.")
    save: dict[Filled, Filled] = Field(
        {}, description="Text to file name: the block that contains the text is that file."
    )
    replace: dict[Filled, str] = Field({}, description="Text to what is typed in its place.")
