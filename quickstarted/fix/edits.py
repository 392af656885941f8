"""What a rule proposes: new text for one block."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from quickstarted.events import Block
from quickstarted.fix.trial import Problem, Trial
from quickstarted.plan.steps import Step
from quickstarted.shell.prompts import match_prompt


@dataclass(frozen=True)
class Edit:
    block: Block
    text: str
    what: str  # a sentence for the user
    kind: Literal[
        "spelling",  # the command means what it always meant
        "guess",  # it now does something else, so the shown output must confirm it
        "output",
    ] = "guess"


Rule = Callable[[Trial, Problem], Iterable[Edit]]


def with_rows(block: Block, lines: Iterable[int], change: Callable[[str], str]) -> str:
    """The block's text, with the rows at these lines changed."""
    wanted = set(lines)
    rows = enumerate(block.text.split("\n"), 1)
    return "\n".join(change(row) if line in wanted else row for line, row in rows)


def lines_of(step: Step) -> Sequence[int]:
    return step.lines or (step.origin.line,)


def with_commands(step: Step, before: Sequence[str] = (), after: Sequence[str] = ()) -> str:
    """The step's block with more commands around the step, under the step's own prompt."""
    rows, lines = step.block.text.split("\n"), lines_of(step)
    first = rows[lines[0] - 1]
    prompt = match_prompt(first)
    lead = prompt[0] if prompt else first[: len(first) - len(first.lstrip())]
    rows[lines[-1] : lines[-1]] = [lead + command for command in after]
    rows[lines[0] - 1 : lines[0] - 1] = [lead + command for command in before]
    return "\n".join(rows)
