"""Output on the page that is no longer what the code prints."""

from __future__ import annotations

from collections.abc import Iterator

from quickstarted.events import Finding
from quickstarted.fix.edits import Edit
from quickstarted.fix.trial import Problem, Trial
from quickstarted.text import without_colour

_WHAT = "Updated the output that the page shows."
_MOST_NEW_ROWS = 5


def shown_output(trial: Trial, problem: Problem) -> Iterator[Edit]:
    step, origin = trial.step_of(problem), problem.origin
    printed = without_colour(problem.printed).strip("\n").rstrip()
    if not (step and problem.shown and printed.strip("[]{}()'\" ")):
        return
    if not (problem.is_gap or _is_on_the_main_path(trial, problem)):
        return
    above = [
        each
        for each in step.promises
        if (each.origin.url, each.origin.block) == (origin.url, origin.block)
        and each.origin.line <= origin.line
    ]
    for promise in sorted(above, key=lambda each: each.origin.line)[-1:]:
        whole = promise.text.strip("\n")
        if "\n" not in printed and problem.shown.strip() != whole.strip():
            yield from _replaced(problem, origin.line, problem.shown, printed)
        else:
            yield from _replaced(problem, promise.origin.line, whole, printed)


def _is_on_the_main_path(trial: Trial, problem: Problem) -> bool:
    """Later output often shows data or settings that the page only describes, and is right."""
    number = problem.command and problem.command.number
    return any(each.step == number and each.main_path for each in trial.timeline.all(Finding))


def _replaced(problem: Problem, line: int, shown: str, printed: str) -> Iterator[Edit]:
    """Keep what stands around the output, such as the code and the comment sign before it."""
    rows, old, new = problem.rows, shown.strip().split("\n"), printed.split("\n")
    last = line + len(old) - 1
    if last > len(rows) or len(new) > len(old) + _MOST_NEW_ROWS:
        return
    lead, found, _ = rows[line - 1].rpartition(old[0].strip())
    next_lead, found_last, tail = rows[last - 1].rpartition(old[-1].strip())
    if not (found and found_last) or (len(old) == 1 < len(new) and lead.strip()):
        return
    quote = old[0][:1]
    if len(new) == 1 and quote in "'\"" and old[-1].endswith(quote) and quote not in printed:
        new = [quote + printed.strip("'\"") + quote]  # the page's own kind of quotes
    next_lead = next_lead.removesuffix(old[-1][: len(old[-1]) - len(old[-1].lstrip())])
    changed = [lead + new[0], *(next_lead + row for row in new[1:])]
    rows[line - 1 : last] = [*changed[:-1], changed[-1] + tail]
    yield Edit(problem.block, "\n".join(rows), _WHAT, "output")
