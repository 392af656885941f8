"""The output that a block shows under one of its commands."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import takewhile

from quickstarted.plan import cues
from quickstarted.plan.examples import Certainty
from quickstarted.plan.parts import Part, Typed
from quickstarted.plan.steps import Promise
from quickstarted.shell.transcript import is_comment

_RESULT_COMMENT = re.compile(r"\s*# ?(?:[=-]?>|(?i:outputs?|prints):) ?(.*)")


def shown_under(part: Part, typed: Typed) -> list[Promise]:
    """Its output, comments such as `# => 3`, or a comment that introduces no further command."""
    certainty: Certainty = "stated"
    row, rows = typed.output_row, [each for each in typed.output if not re.match("# |// ", each)]
    if not any(map(str.strip, rows)):
        row, rows = typed.row + typed.text.count("\n") + 1, []
        below = list(takewhile(str.strip, part.rows[row:]))
        if below and all(map(is_comment, below)) and not _RESULT_COMMENT.match(below[0]):
            certainty = "likely"
        for each in takewhile(is_comment, below):
            marked = _RESULT_COMMENT.match(each)
            if not (marked or rows or certainty == "likely"):
                break
            rows.append(marked[1] if marked else each.strip()[1:])
    if not any(map(str.strip, rows)):
        return []
    loose = cues.SOMETHING_LIKE.search(cues.last_sentence(part.block.before))
    origin = replace(part.origin, line=part.lines[min(row, len(part.lines) - 1)])
    return [Promise(origin, "\n".join(rows), "loose" if loose else certainty)]
