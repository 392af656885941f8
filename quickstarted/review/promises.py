"""Whether a step printed what the page shows."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from quickstarted.events import Origin
from quickstarted.plan.examples import is_data
from quickstarted.plan.steps import Promise, Step
from quickstarted.review.observed import Observed, Record, label_of
from quickstarted.review.output import TERMINAL, Comparison, Match, Varies, compare
from quickstarted.text import without_colour

# Code whose result depends on the moment, on chance or on the machine.
_UNSTEADY = re.compile(
    r"(?i:now\b|today|random|uuid|ulid|nanoid|shuffle|\bsample\b|choice|faker?\b|platform"
    r"|fromnow|locale?(?:\b|string|time|date)|cpu|memory|\bpids?\b|timeit|elapsed|getsizeof)"
    r"|\bDate\(\)|\btime\(\)|\b(?:dayjs|moment)\(\)|\b(?:os|sys|process|socket)\.(?!path\.|stdout)\w"
    r"|(?<![\w.])(?:id|hash|dir)\("
)
_HAS_A_SET = re.compile(r"set\(|\{[^{}:\n]+,[^{}:\n]+\}")
_ASSIGNED = re.compile(r"([\w$, {}\[\]]+?)\s*(?::[^=]*)?=(?![=>])|\bas (\w+)|\bfor ([\w, ]+) in\b")
_LISTS_OR_REPORTS = re.compile(r"^(?:ls|tree|find|ps|env|date|whoami|df|du|time)\b| list\b")
_DESCRIBES = re.compile(r"(?i)\b(?:an?|the|your|some|or|if|etc|e\.g|of|is|with)\b")


@dataclass(frozen=True)
class Outcome:
    promise: Promise
    match: Match
    origin: Origin
    shown: str
    printed: str
    observed: Observed

    @property
    def sentence(self) -> str:
        return f"the page shows `{_short(self.shown)}`, but the output is `{_short(self.printed)}`"


def _short(text: str) -> str:
    line = " ".join(without_colour(text).split())
    return line if len(line) <= 120 else f"{line[:117]}..."


class Steadiness:
    """Follows which names of a page's examples hold values that change from run to run."""

    def __init__(self) -> None:
        self._names: set[str] = set()

    def unsteady_lines(self, step: Step) -> set[int]:
        assert step.example
        lines = set()
        for number, line in enumerate(step.example.source.split("\n"), 1):
            code = re.split(r"\s(?:#|//) ?|^\s*(?:#|//)", line[:500], maxsplit=1)[0]
            match = _ASSIGNED.search(code)
            assigned = set(re.findall(r"[\w$]+", match[match.lastindex or 0] if match else ""))
            assigned -= {"const", "let", "var"}
            read = code[match.end() :] if match and match[1] else code
            if _UNSTEADY.search(code) or self._names & set(re.findall(r"[\w$]+", read)):
                lines.add(number)
                self._names |= assigned
            else:
                self._names -= assigned
        return lines


def of_an_example(observed: Observed, unsteady: set[int]) -> Iterator[Outcome]:
    step = observed.step
    assert step.example
    is_python = step.example.language == "python"
    varies = Varies(times=not is_python, order=is_python and bool(_HAS_A_SET.search(step.typed)))
    values = by_line(step, observed.records)
    for promise in step.promises:
        if not promise.line:
            if not observed.result.output.strip() or observed.serves:
                continue
            found = compare(promise.text, observed.result.output, TERMINAL)
            yield from _outcome(promise, found, observed, is_steady=not unsteady)
        elif found_value := _of_a_statement(
            promise, values.get(promise.line, []), observed, varies
        ):
            is_inside = promise.origin.block == step.origin.block
            last = promise.origin.line - step.lines[0] + 1 if is_inside else len(step.lines)
            spanned = range(promise.line, max(promise.line, last) + 1)
            yield from _outcome(
                promise, found_value, observed, is_steady=not unsteady.intersection(spanned)
            )


def by_line(step: Step, records: Sequence[Record]) -> dict[int, list[Record]]:
    label, found = label_of(step), dict[int, list[Record]]()
    failed = {each.line for each in records if each.error and each.label == label}
    for each in records:
        if each.label == label and each.line and not each.error and each.line not in failed:
            found.setdefault(each.line, []).append(each)
    return found


def _of_a_statement(
    promise: Promise, records: list[Record], observed: Observed, varies: Varies
) -> Comparison | None:
    printed = "".join(each.printed for each in records)
    if printed.strip():
        texts = [printed, *(each.printed for each in records[:20] if len(records) > 1)]
        best = max((compare(promise.text, text, varies) for text in texts), key=_rank)
        is_one_value = "\n" not in printed.strip() and "\n" not in promise.text.strip()
        if best.match == Match.UNLIKE and is_one_value and not _DESCRIBES.search(promise.text):
            same_sort = is_data(promise.text) == is_data(printed) and (
                promise.certainty == "stated" or _resembles(promise.text, printed)
            )
            if (
                same_sort
                and not is_data(printed)
                and len(promise.text.split()) == len(printed.split())
            ):
                return Comparison(Match.DIFFERS, 0, printed)
        return replace(best, printed=best.printed or printed)
    given = [each for each in records[:20] if each.forms and not each.empty]
    if not given:
        is_there = observed.result.output.strip() and compare(
            promise.text, observed.result.output, TERMINAL
        )
        return is_there if is_there and is_there.match == Match.SAME else None
    if any(
        compare(promise.text, form, varies).match == Match.SAME for x in given for form in x.forms
    ):
        return Comparison(Match.SAME)
    best = compare(promise.text, given[0].forms[0], varies)
    if not is_data(promise.text) and best.match == Match.UNLIKE and len(given[0].forms) > 1:
        best = compare(promise.text, given[0].forms[1], varies)
    return replace(best, printed=given[0].forms[0])


def _rank(comparison: Comparison) -> int:
    return (Match.UNLIKE, Match.DIFFERS, Match.SAME).index(comparison.match)


def of_a_command(observed: Observed, block_output: str) -> Iterator[Outcome]:
    """`block_output` is what all the commands of its block have printed."""
    step = observed.step
    for promise in step.promises:
        output = (
            observed.result.output if promise.origin.block == step.origin.block else block_output
        )
        if observed.serves or not output.strip():
            continue
        found = compare(promise.text, output, TERMINAL)
        is_chatter = step.role in ("install", "scaffold") or re.search(
            r"^git |-h\b|help|(?i:version|-v)\b", step.typed
        )
        if not observed.result.ok and found.match == Match.UNLIKE:
            continue  # the failure is the one shown, and the rest is the tool's report on it
        if is_chatter or _LISTS_OR_REPORTS.search(step.typed):
            promise = replace(promise, certainty="loose")
        lines = list(output.strip().split("\n"))
        if (
            found.match == Match.UNLIKE
            and len(lines) == 1
            and len(promise.text.split()) == len(output.split())
        ):
            is_output = promise.certainty == "stated" or _resembles(promise.text, output)
            if is_output and "§" not in TERMINAL.masked(output):
                found = Comparison(Match.DIFFERS, 0, output)
        yield from _outcome(
            promise, replace(found, printed=found.printed or output), observed, is_steady=True
        )


def _is_the_installed_version(promise: Promise, step: Step) -> bool:
    code = step.example.source if step.example else ""
    is_given = re.search(r"""["'][v<>=~^ ]*\d+\.\d""", code)
    shows_one = re.search(r"\d\.\d|\(\d+, \d", promise.text)
    return "version" in code.lower() and bool(shows_one) and not is_given


def _is_plainly_output(promise: Promise, found: Comparison) -> bool:
    """Whether a text that stands where output does can be no remark."""
    if promise.certainty != "likely" or found.is_related:
        return promise.certainty == "likely"
    shown, printed = (set(re.findall(r"\d[\d:.]*", x)) for x in (promise.text, found.printed))
    has_no_words = not re.search(r"[^\W\d]{2}", promise.text)
    is_told = _DESCRIBES.search(promise.text) or found.printed.strip() in promise.text
    return bool(promise.line and shown and (has_no_words or (shown & printed and not is_told)))


def _resembles(shown: str, printed: str) -> bool:
    """A remark would have nothing in common with the output."""
    first, second = (set(re.findall(r"\w+", text)) for text in (shown, printed))
    is_close = difflib.get_close_matches(shown.strip(), [printed.strip().strip("'\"")], 1, 0.7)
    return bool(is_close or (first & second and len(first) == len(second)))


def _outcome(
    promise: Promise, found: Comparison, observed: Observed, *, is_steady: bool
) -> Iterator[Outcome]:
    """Nothing, where a mismatch says nothing: the text may be a remark, or the value may vary."""
    rows = promise.text.strip("\n").split("\n")
    is_steady &= not _is_the_installed_version(promise, observed.step)
    if _is_plainly_output(promise, found):
        promise = replace(promise, certainty="stated")
    is_remark = (
        not is_data(promise.text)
        and (promise.certainty == "likely" or _DESCRIBES.search(promise.text))
        and promise.line
    )
    in_transcript = bool(observed.step.example and observed.step.example.is_transcript)
    if found.match != Match.SAME:
        if promise.certainty == "loose" or not is_steady:
            return
        if found.match == Match.UNLIKE and (
            promise.certainty == "likely" or (is_remark and not in_transcript)
        ):
            return
        if (
            is_remark
            and promise.certainty == "likely"
            and len(rows[0].split()) < 3
            and not re.search(r"\d", rows[0])
            and not _resembles(rows[0], found.printed)
        ):
            return
    origin = replace(promise.origin, line=promise.origin.line + found.row)
    shown = rows[found.row] if found.row < len(rows) and not is_data(promise.text) else promise.text
    yield Outcome(
        promise, found.match, origin, shown, found.printed or observed.result.output, observed
    )
