"""Whether output that differs from the page's is a gap, friction, or nothing at all."""

from __future__ import annotations

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from quickstarted.events import Finding
from quickstarted.plan.commands import named_files
from quickstarted.plan.steps import Step
from quickstarted.review import promises
from quickstarted.review.causes import Cause, Kind
from quickstarted.review.observed import Record
from quickstarted.review.output import Match
from quickstarted.review.progress import Progress
from quickstarted.review.promises import Outcome
from quickstarted.text import without_colour

RunAgain = Callable[[Sequence[Step], str], list[Record]]
_YEAR = re.compile(r"\b20\d\d\b")
# The value may depend on a setting or a file that the example only speaks of.
_AMBIENT = re.compile(
    r"(?i)\b(?:export|env|environ\w*|assum\w+|given|suppose|config\w*|files?|open)\b"
)


class Mismatches:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._matches = 0
        self._found: list[Outcome] = []
        self._sure: set[int] = set()  # those that nothing but the page could have caused
        self._sure_if_literal: set[int] = set()  # those that could also be a way of writing

    def add(self, outcome: Outcome) -> None:
        if outcome.match == Match.SAME:
            self._matches += 1
            return
        self._found.append(outcome)
        is_answered = outcome.observed.result.answered  # perhaps otherwise than the author did
        step = outcome.observed.step
        if is_answered or not self._is_supplied(step):
            return
        is_at_the_top = not self._progress.reached or self._progress.follows_the_first_result(step)
        if outcome.match == Match.DIFFERS and (self._progress.is_early(step) or _is_plain(outcome)):
            self._sure.add(id(outcome))
        elif is_at_the_top and _is_written_alike(outcome):
            self._sure_if_literal.add(id(outcome))

    def _is_supplied(self, step: Step) -> bool:
        """Whether the page supplied all that decides the step's output."""
        progress = self._progress
        if step.example:
            is_ambient = _AMBIENT.search(f"{step.block.before[-200:]}\n{step.block.text}")
            if progress.has_server and not step.example.may_serve:  # the value may race with it
                return False
            is_own = not (step.borrows_from_afar or step.guess or step.example.has_blanks)
            is_own &= progress.is_early(step) or step.example.stands_alone
            return not progress.reached or (is_own and (progress.is_near(step) or not is_ambient))
        runs_a_block = any(name in progress.saved for name in named_files(step.typed))
        causes = (Cause(Kind.OUTPUT, name) for name in ["", *named_files(step.typed)])
        has_doubt: object = step.guess or any(map(progress.doubt_about, causes))
        if progress.takes_the_readers_files and not runs_a_block:  # it may show what came of them
            has_doubt = has_doubt or named_files(step.typed)
        return (progress.is_near(step) or runs_a_block) and not has_doubt

    def judge(self, run_again: RunAgain) -> Iterator[Finding]:
        steady = self._steady(run_again)
        # A page on which most values differ shows them only as an illustration.
        is_illustration = len(self._found) > max(2, self._matches)
        # One on which nearly all are equal has shown that it writes values as they are printed.
        is_literal = self._matches >= 2 + 8 * (len(self._found) - 1)
        sure = self._sure | (self._sure_if_literal if is_literal else set())
        varying = {id(x) for x in self._found if steady.get(id(x)) is False or _is_of_today(x)}
        # A clock that changes one value of an example may change its neighbours more slowly.
        restless = {each.observed.number for each in self._found if id(each) in varying}
        for outcome in (each for each in self._found if id(each) not in varying):
            is_sure = id(outcome) in sure and steady.get(id(outcome)) and not is_illustration
            is_sure = is_sure and outcome.observed.number not in restless
            yield self._progress.finding(
                "broken" if is_sure else "friction",
                outcome.observed,
                outcome.sentence,
                origin=outcome.origin,
                main_path=False,
                shown=outcome.shown[:4000],
                printed=outcome.printed[:4000],
            )

    def _steady(self, run_again: RunAgain) -> dict[int, bool]:
        """For a statement's value, whether a second run gives it too. Unknown ones are absent."""
        steady = {id(each): True for each in self._found if not each.promise.line}
        by_session: dict[int, list[Outcome]] = defaultdict(list)
        for outcome in (each for each in self._found if each.promise.line):
            by_session[outcome.observed.step.session or -outcome.observed.number].append(outcome)
        examples = list(self._progress.labels.values())
        for session, outcomes in by_session.items():
            last = outcomes[-1].observed
            earlier = examples[: examples.index(last.step) + 1] if session > 0 else []
            records = run_again(
                [x for x in earlier if x.session == session] or [last.step], last.folder
            )
            for outcome in outcomes:
                first, second = (_values(outcome, x) for x in (outcome.observed.records, records))
                if first and second:
                    steady[id(outcome)] = first == second
        return steady


def _is_written_alike(outcome: Outcome) -> bool:
    """Other brackets mean a notation of the page's own, and no common word means no output."""
    shown, printed = (set(re.findall(r"\w+|[(\[{<]", x)) for x in (outcome.shown, outcome.printed))
    return not (printed - shown) & set("([{<") and bool(outcome.promise.line or shown & printed)


def _is_plain(outcome: Outcome) -> bool:
    """Far down a page, an object or a long text differs as often in notation as in value."""
    texts = (outcome.shown.strip(), outcome.printed.strip())
    return all(text.isascii() and not re.search(r"[({<\n\\]", text) for text in texts)


def _is_of_today(outcome: Outcome) -> bool:
    """Whether a date has this year in it, where the page shows another."""
    shown, printed = (set(_YEAR.findall(text)) for text in (outcome.shown, outcome.printed))
    return bool(shown) and time.strftime("%Y") in printed - shown


def _values(outcome: Outcome, records: Sequence[Record]) -> list[tuple[str, Sequence[str]]]:
    found = promises.by_line(outcome.observed.step, records).get(outcome.promise.line, [])
    return [(without_colour(each.printed), each.forms[:1]) for each in found]  # one had a terminal
