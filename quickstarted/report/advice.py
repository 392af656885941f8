"""What to do after an attempt: instructions, some with text to paste."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from quickstarted.results import Run, TaskEdit


class NextStep(NamedTuple):
    instruction: str
    paste: str = ""


def next_steps(run: Run) -> list[NextStep]:
    """Advice that only quotes the corrections gives way to the edit, which has them merged in."""
    edit = run.task_edit
    if edit and run.corrections:
        return [_edit(edit), *_comments(run)]
    first, _, rest = (run.advice or "").strip().partition("\n")
    advice = [NextStep(first, textwrap.dedent(rest))] if first else []
    return [*advice, _edit(edit)] if edit else advice


def _edit(edit: TaskEdit) -> NextStep:
    fill = "Fill in the words in capitals." if re.search(r"[A-Z]{4,} [A-Z]{2,}", edit.yaml) else ""
    if edit.file:
        where = f"Put this in {edit.file}, replacing any top-level key of the same name:"
    else:
        where = "To change that, write a task file with `qs init`, and put this in it:"
    return NextStep(" ".join(filter(None, [edit.now, fill, where])), edit.yaml)


def _comments(run: Run) -> Iterator[NextStep]:
    if all(each.comment and each.file for each in run.corrections):
        for index, each in enumerate(run.corrections):
            place = f"{each.file}:{each.line}" if each.line else each.file
            instruction = f"{'And' if index else 'Or'} put this above the code block at {place}:"
            yield NextStep(instruction, each.comment)
