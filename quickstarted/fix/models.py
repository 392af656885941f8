"""Edits that come from a model: a workaround in an earlier run, or an answer to a request."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from quickstarted.api import Watcher
from quickstarted.fix.edits import Edit, lines_of, with_commands, with_rows
from quickstarted.fix.patch import Unfit
from quickstarted.fix.trial import Problem, Trial
from quickstarted.plan.commands import meaning
from quickstarted.readers.reader import Reader
from quickstarted.report.wording import excerpt
from quickstarted.results import Friction
from quickstarted.task.success import Success

_ANSWER = re.compile(r"<old>\n?(.*?)\n?</old>\s*<new>\n?(.*?)\n?</new>", re.DOTALL)
_REQUEST = """\
A reader who follows the documentation exactly runs into this problem:

{problem}

Find the smallest change to one code block of the documentation that removes the problem. You may \
try things in the terminal, which starts empty. Do not delete, skip or silence a step, and do not \
change both an example and the output that it shows. The page will be run again from the start \
with your change. End your last message with the change, in this form:

<old>text that occurs once in the page's code blocks</old>
<new>the text to put in its place</new>{earlier}"""


def workaround(known: Sequence[Friction], trial: Trial, problem: Problem) -> Iterator[Edit]:
    """What a model did in an earlier run to get past this very command."""
    step = trial.step_of(problem)
    if not step or step.kind != "command" or step.origin.passage:
        return
    what = "Used the workaround that a model found for this step."
    for friction in known:
        way = [command.strip() for command in friction.way_round]
        is_here = friction.blame.block == step.block.text and friction.command in step.typed
        if not (way and is_here) or "\n" in "".join(way):
            continue
        yield Edit(step.block, with_commands(step, before=way), what)
        if len(lines_of(step)) == 1 and meaning(way[-1]).role == step.role:
            text = with_rows(step.block, lines_of(step), _swap(step.typed, way[-1]))
            swapped = replace(step, block=replace(step.block, text=text))
            yield Edit(step.block, text, what)
            yield Edit(step.block, with_commands(swapped, before=way[:-1]), what)


def _swap(old: str, new: str) -> Callable[[str], str]:
    return lambda row: row.replace(old, new)


def ask(
    reader: Reader, watcher: Watcher, trial: Trial, problem: Problem | None, earlier: Sequence[str]
) -> Edit:
    """One attempt of the model, within the task's budgets. `earlier` says what did not work."""
    tried = "".join(f"\n\nAn earlier change was turned down: {each}." for each in earlier)
    goal = _REQUEST.format(problem=_described(trial, problem), earlier=tried)
    task = trial.candidate.task.model_copy(update={"goal": goal, "success": Success(script=":")})
    asked = replace(trial.candidate, task=task).run(watcher, reader)
    final = asked.timeline.final
    answers = _ANSWER.findall(final.text if final else "")
    if not answers:
        why = (final.detail if final else asked.run.reason).rstrip(".")
        raise NoAnswer(f"the model proposed no change{f': {why}' * bool(why)}")
    old, new = answers[-1]
    blocks = [x for page in trial.candidate.pages for x in page.blocks if old and old in x.text]
    if problem and problem.block in blocks:
        blocks = [problem.block]
    if len(blocks) != 1 or blocks[0].text.count(old) != 1:
        raise Unfit(f"`{old[:200]}` does not occur exactly once in the code blocks")
    return Edit(
        blocks[0], blocks[0].text.replace(old, new), "Made the change that a model proposed."
    )


class NoAnswer(Unfit):
    """Asking again would only spend more."""


def _described(trial: Trial, problem: Problem | None) -> str:
    """The check's script and output stay hidden, as from every model."""
    if problem is None:
        return f"Every step runs, but this goal is not reached: {trial.candidate.task.goal}"
    return (
        f"{problem.reason}\n\nThe block, in {problem.origin.url}:\n"
        f"{excerpt(problem.block.text, 200, 8000)}\n\n"
        f"The output:\n{excerpt(problem.output, 60, 4000)}"
    )
