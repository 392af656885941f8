"""Rewrites a script so that the shell reports each line as it starts, and each failure.

bash's ERR trap does the reporting, and knows by itself whether a failure stands in a condition.
It is silent about the left side of `&&` and of `|`, so those are rewritten into forms that do the
same and that it does report. sh has no such trap, and gets a call after each command instead.
No line is added, so line numbers stay those of the text.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from quickstarted.sandbox.session.plain_sh import Edit, status_checks
from quickstarted.shell.cuts import Cuts
from quickstarted.shell.pipelines import Pipeline
from quickstarted.shell.syntax import Line, split_lines


class Role(Enum):
    """Whose script it is, which decides what counts as a failure."""

    STEP = "step"  # of a page, a replay list or the setup
    CHECK = "check"  # a false test is a failure, and `cmd | grep` has the status of grep
    MODEL = "model"  # it runs as typed, and reports how each part of a line ended


_STATUS_GOES_ON = "{ case $? in 0) ;; *) (exit $?) ;; esac; } 2>/dev/null"
_BACKTICKS = re.compile(r"(?<!\\)`(?!\()([^`\\\n#]+)`")
_ERREXIT = re.compile(r"set(?:\s+[-+\w]+)*\s+([-+])(?:[a-zA-Z]*e|o\s+errexit)")
_READS_STATUS = re.compile(r"\$\{?(?:\?|PIPESTATUS)")
_TEST = re.compile(r"(?:!\s+)?(?:\[\[?\s|\(\(|test\s)")
_PROBE = re.compile(r"!\s|(?:command\s+-[vV]|which|type|hash|[efp]?grep|cmp)\s")
_FILTER = re.compile(r"[ef]?grep\s")
_LEAVES = re.compile(
    r"(?:\{.*[;\n]\s*|\{\s*)?(exit|qs_fail|return|break|continue)\b(.*)", re.DOTALL
)
_SETS = re.compile(r"(?:source|\\?\.|export)\s|\w+=\S*$")
_ENDS_JOBS = re.compile(r"""(?:wait|kill(?= )(?! -0))((?: [-\w$!%"{}\[\]@]+)*?)(?: *[&\d]?>.*)?""")
_COUNTS = re.compile(r"let\s|\(\(.*(?:\+\+|--|[^=!<>]=[^=])")
_CANNOT_FAIL = re.compile(r"(?:echo|printf|yes|jobs|-p)\b")  # -p is an option of `time`
_NEEDS_NO_SERVER = re.compile(
    r"\w+=\S*$|(?:kill|pkill|wait|jobs|disown|trap|cd|sleep)\b|echo [^(`]*$"
)


@dataclass
class Script:
    """A text as it will run."""

    text: str
    body: str
    places: list[Line]  # what the reports of progress refer to, by index
    as_typed: bool  # a failure within it does not fail it
    cuts: Cuts = field(repr=False)

    @property
    def starts_jobs(self) -> bool:
        return self.cuts.complete and any(each.joint == "&" for each in self.cuts.pipelines)

    def row(self, number: int) -> Line:
        return Line(number, self.text.split("\n")[number - 1].strip())

    def line_at(self, number: int) -> Line | None:
        """The rows of the innermost command that stands on this line."""
        found, first, counted = None, 1, 0
        for pipeline in self.cuts.pipelines:
            first += self.text.count("\n", counted, pipeline.start)
            counted = pipeline.start
            if first > number:
                break
            for start, end in reversed(pipeline.commands or [(counted, pipeline.end)]):
                top = first + self.text.count("\n", counted, start)
                last = top + self.text.count("\n", start, end)
                found = (top, last) if top <= number <= last else found
        if found is None:
            return None
        rows = self.text.split("\n")[found[0] - 1 : found[1]]
        return Line(found[0], "\n".join(rows).strip())


def needs_background(command: str) -> bool:
    """Whether a command may depend on a job that has just been started with `&`."""
    parts = re.split(r"&&|[;|\n]", command)
    return not all(_NEEDS_NO_SERVER.match(part.strip()) for part in parts if part.strip())


def instrument(text: str, role: Role, *, bash: bool, on_terminal: bool = False) -> Script:
    cuts = Cuts(text)
    rewriter = _Rewriter(text, cuts, role, bash)
    pieces, copied = list[str](), 0
    edits = [*rewriter.reports(), *_statements(text, cuts, role, bash, on_terminal)]
    for at, _, addition in sorted(edits, key=lambda edit: edit[:2]):
        pieces += text[copied:at], addition
        copied = at
    pieces.append(text[copied:])
    if cuts.complete:
        pieces.append(f"\n{rewriter.last_report}")
    return Script(text, "".join(pieces), rewriter.places, role == Role.MODEL, cuts)


def _statements(text: str, cuts: Cuts, role: Role, bash: bool, on_terminal: bool) -> Iterator[Edit]:
    """`Cuts` does not look between backticks, so it reads a copy that has `$(...)` instead."""
    added = [found.start() + number for number, found in enumerate(_BACKTICKS.finditer(text))]
    shown = _BACKTICKS.sub(r"$(\1)", text)
    if added and cuts.complete and (shown_cuts := Cuts(shown)).complete:
        text, cuts = shown, shown_cuts
    else:
        added = []
    for at, order, addition in _Rewriter(text, cuts, role, bash).statements(on_terminal):
        yield at - bisect_left(added, at), order, addition


def _call(words: str) -> str:
    # `$_` and `$?` come out as they went in, and `set -e` and `set -x` see nothing.
    return f'{{ {words} "${{_-}}" && : "${{_-}}"; }} 2>/dev/null'


class _Rewriter:
    def __init__(self, text: str, cuts: Cuts, role: Role, bash: bool) -> None:
        self.places: list[Line] = []
        self.last_report = ""
        self._text = text
        self._cuts = cuts
        self._role = role
        self._bash = bash
        self._pipelines = cuts.pipelines
        self._list_starts = {each.start for each in self._pipelines if each.starts_list}

    def _source(self, pipeline: Pipeline) -> str:
        return self._text[pipeline.start : pipeline.end]

    def _report(self, place: str, policy: str) -> str:
        pipe = '"${PIPESTATUS[*]}"' if self._bash else "0"
        return _call(f"__qs_at {place} {policy} $? {pipe}")

    def reports(self) -> Iterator[Edit]:
        """A report before each line, which also judges the status that the line before left."""
        policy = "go"
        allowed = [each.start for each in self._pipelines if self._may_be_false(each)]
        after_and = {p.next.start for p in self._pipelines if p.joint == "&&" and p.next}
        for line in split_lines(self._text, self._cuts):
            for place, end in self._places_of(line):
                if "PIPESTATUS" not in place.text:  # which a report would overwrite
                    leaves = ":exit" if re.match(r"\s*exit\b", place.text) else ""
                    report = self._report(f"{len(self.places)}{leaves}", policy)
                    chained = place.start in after_and
                    yield place.start, 0, f"{report}{' &&' if chained else ';'} "
                self.places.append(place)
                policy = "judge"
                if self._role == Role.MODEL:
                    policy = "go"
                elif bisect_left(allowed, place.start) < bisect_left(allowed, end):
                    policy = "allow"
        self.last_report = self._report(":exit", policy)

    def _places_of(self, line: Line) -> list[tuple[Line, int]]:
        """A model chains much on one line, and sh has no ERR trap: there, each part reports."""
        parts = list(line.parts)
        if self._role != Role.MODEL:
            starts = self._list_starts
            if self._bash or sum(start in starts for start, _ in parts) < 2:
                return [(line, parts[-1][1])]
            heads = [start for start, _ in parts if start in starts]
            ends = [max(b for a, b in parts if a < head) for head in heads[1:]]
            parts = list(zip(heads, [*ends, parts[-1][1]], strict=True))
        return [(Line(line.number, self._text[a:b].rstrip(), start=a), b) for a, b in parts]

    def _may_be_false(self, pipeline: Pipeline) -> bool:
        return self._is_guard(pipeline) or self._is_examined(pipeline)

    def _is_guard(self, pipeline: Pipeline) -> bool:
        """Whether it is the condition of what follows its `&&`, as in `[ -f .env ] && . .env`."""
        if pipeline.joint != "&&" or pipeline.next is None:
            return False
        rest = pipeline.rest_of_list()
        source, action = self._source(pipeline), self._source(rest[-1])
        if leaves := _LEAVES.match(action):
            # `a && exit 0` has a way on only if more lines follow.
            succeeds = leaves[1] == "exit" and leaves[2].strip("; }\n") in ("", "0")
            return not (succeeds and pipeline.depth == 0 and rest[-1].next is None)
        if self._role == Role.CHECK:
            return bool(_TEST.match(source) and _SETS.match(action))
        last = self._text[slice(*pipeline.commands[-1])]
        asks = _TEST.match(source) or _PROBE.match(source) or _FILTER.match(last)
        return bool(asks and not _TEST.match(action))

    def _is_examined(self, pipeline: Pipeline) -> bool:
        """Whether its status is a value: that of `((i++))`, or one that `echo $?` reads next."""
        last = pipeline.rest_of_list()[-1]
        if self._role == Role.STEP and _COUNTS.match(self._source(last)):
            return pipeline is last
        if self._role != Role.STEP or last.next is None or last.joint == "&":
            return False
        return bool(_READS_STATUS.search(self._source(last.next).partition("\n")[0]))

    def statements(self, on_terminal: bool) -> Iterator[Edit]:
        if self._role == Role.MODEL:
            return
        if not self._bash and self._cuts.complete:
            is_check = self._role == Role.CHECK
            yield from status_checks(self._text, self._pipelines, self._may_be_false, is_check)
        jobs = False
        for pipeline in self._pipelines:
            source, last = self._source(pipeline), pipeline.rest_of_list()[-1]
            if pipeline.starts_list and last.joint != "&":
                yield from self._before(pipeline, source, jobs)
            if last.joint == "&" and on_terminal and "<" not in source:
                yield pipeline.commands[0][1], 1, " </dev/null"  # or its first read would stop it
            if pipeline.joint == "&" and pipeline.in_subshell and "$!" not in self._text:
                # Nobody will wait for it, so it gets a shell of its own that reports.
                yield pipeline.commands[-1][0], 2, "{ "
                yield pipeline.end, 2, "; }"
            if pipeline.joint == "&":
                line = self._text.count("\n", 0, pipeline.start) + 1
                yield pipeline.joint_at + 1, -1, f" {_call(f'__qs_started {line} $!')} || :;"
                jobs = True
            if self._bash:
                yield from self._exposed(pipeline, source, last)

    def _before(self, pipeline: Pipeline, source: str, jobs: bool) -> Iterator[Edit]:
        if switch := _ERREXIT.match(source):
            yield pipeline.start, 1, f"{{ __qs_allow={'1' * (switch[1] == '+')}; }} 2>/dev/null; "
        elif ends := _ENDS_JOBS.fullmatch(source):
            yield pipeline.start, 1, f"{_call(f'__qs_wait $?{ends[1]}')}; "
        elif jobs and pipeline.depth == 0 and needs_background(self._list_from(pipeline)):
            line = self._text.count("\n", 0, pipeline.start) + 1
            yield pipeline.start, 1, f"{_call(f'__qs_await {line} $?')}; "

    def _list_from(self, pipeline: Pipeline) -> str:
        return self._text[pipeline.start : pipeline.rest_of_list()[-1].end]

    def _exposed(self, pipeline: Pipeline, source: str, last: Pipeline) -> Iterator[Edit]:
        """The edits that let the ERR trap see all of a pipeline's failures."""
        if self._is_examined(pipeline):
            if pipeline is last:
                yield pipeline.end, 3, "" if "PIPESTATUS" in self._text else " && :"
            return
        negated = source.startswith("!")
        commands = [self._text[start:end] for start, end in pipeline.commands]
        for index, (start, end) in enumerate(pipeline.commands[:-1]):
            filtered = self._role == Role.CHECK and any(map(_FILTER.match, commands[index + 1 :]))
            if not (negated or _CANNOT_FAIL.match(commands[index])):
                yield start, 2, "{ "
                yield end, 2, " && :; }" if filtered else "; }"
        handled = any(each.joint == "||" for each in pipeline.rest_of_list())
        if handled or last.joint == "&" or self._is_guard(pipeline):
            return
        if negated:
            # `! grep` must not pass because the file is missing.
            lowest_error = 2 if _FILTER.match(commands[-1]) or "cmp " in commands[-1] else 126
            check = f'__qs_negated $? "${{PIPESTATUS[*]}}" {lowest_error}'
            yield pipeline.end, 3, f"; {{ {check}; __qs_resume && :; }} 2>/dev/null"
        if pipeline.joint == "&&":
            yield pipeline.end, 4, f"; {_STATUS_GOES_ON}"
