"""For a shell without bash's ERR trap: a check of the status after each command that counts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from quickstarted.shell.pipelines import Pipeline

Edit = tuple[int, int, str]  # an offset, the order among edits at that offset, text to insert

_CONDITION = re.compile(r"(?:^|[\s;&|(])(?:if|elif|while|until)\s+$")
_LOOP_WORDS = re.compile(r"(?:^|[\s;&|(])for\s+(?:\w+\s+)?$")  # which are read as a pipeline
_FUNCTION = re.compile(r"[\w:.-]+[ \t]*\([ \t]*\)")
_COMPOUND = re.compile(r"(?:if|for|while|until|case|\{)\s")  # its commands are checked instead
_NOT_JUDGED = re.compile(r"(?:echo|printf|yes|jobs|wait|exit|return|break|continue)\b")
_FILTER = re.compile(r"[ef]?grep\s")
_ANSWERS = re.compile(r"(?:[efp]?grep|diff|cmp|lsof)\s")
_LEAVES_EARLY = re.compile(r"(?:head|less|more|read|[ef]?grep\s.*-\w*[qml]|sed\s.*q|awk\s.*exit)")


@dataclass(frozen=True)
class _Place:
    """What a pipeline takes over from those that it stands in."""

    end: int
    is_asked: bool = False  # its status is the answer to a question
    in_function: bool = False
    is_piped: bool = False


def status_checks(
    text: str, pipelines: Sequence[Pipeline], may_be_false: Callable[[Pipeline], bool], check: bool
) -> Iterator[Edit]:
    """The edits that report each failure. A report before the next line judges the top level."""
    around = [_Place(len(text) + 1)]
    conditions: set[Pipeline] = set()
    asked_names: set[str] = set()
    line, counted = 1, 0
    for pipeline in pipelines:
        while around[-1].end <= pipeline.start:
            around.pop()
        outer, start = around[-1], pipeline.start
        line, counted = line + text.count("\n", counted, start), start
        commands = [text[begin:end] for begin, end in pipeline.commands]
        before = text[max(0, start - 200) : start]
        if pipeline.previous in conditions or _CONDITION.search(before):
            conditions.add(pipeline)
        is_asked = (
            outer.is_asked
            or pipeline in conditions
            or text.startswith("!", start)
            or any(each.joint == "||" for each in pipeline.rest_of_list())
            or may_be_false(pipeline)
        )
        if is_asked:
            asked_names.update(re.findall(r"^[\w.-]+", "\n".join(commands), re.MULTILINE))
        elif not (pipeline.depth and _LOOP_WORDS.search(before)):
            yield from _of_writers(pipeline, commands, line, outer, check)
            yield from _of_last(pipeline, commands[-1], line, outer)
        in_function = outer.in_function or bool(_FUNCTION.match(text, start))
        is_piped = outer.is_piped or len(commands) > 1 or "$(" in commands[0]
        around.append(_Place(pipeline.end, is_asked, in_function, is_piped))
    if asked_names:
        names = " ".join(sorted(asked_names))
        yield pipelines[0].start, -2, f"{{ __qs_asks $? '{names}' && :; }} 2>/dev/null; "


def _judge(line: int, outer: _Place, *, answers: bool, may_be_cut: bool = False) -> str:
    flags = "-" + "f" * outer.in_function + "a" * answers + "c" * may_be_cut
    return f"; {{ __qs_judge $? {line} {flags} && :; }} 2>/dev/null"


def _of_writers(
    pipeline: Pipeline, commands: list[str], line: int, outer: _Place, check: bool
) -> Iterator[Edit]:
    for index, (start, end) in enumerate(pipeline.commands[:-1]):
        command, readers = commands[index], commands[index + 1 :]
        if _COMPOUND.match(command) or _NOT_JUDGED.match(command):
            continue
        if check and any(map(_FILTER.match, readers)):
            continue
        may_be_cut = any(map(_LEAVES_EARLY.match, readers))
        judge = _judge(line, outer, answers=bool(_ANSWERS.match(command)), may_be_cut=may_be_cut)
        yield start, 2, "{ "
        yield end, 2, f"{judge}; }}"


def _of_last(pipeline: Pipeline, command: str, line: int, outer: _Place) -> Iterator[Edit]:
    joint = pipeline.rest_of_list()[-1].joint
    if joint == "&" or not (pipeline.depth or joint == ";"):
        return
    if not (_COMPOUND.match(command) or _NOT_JUDGED.match(command)):
        answers = outer.is_piped and bool(_ANSWERS.match(command))
        yield pipeline.start, 2, "{ "
        yield pipeline.end, 3, f"{_judge(line, outer, answers=answers)}; }}"
