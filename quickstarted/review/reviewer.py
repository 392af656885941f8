"""Follows one replay: which steps are still worth taking, and what each shows about the page."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from quickstarted.events import Correction, Finding
from quickstarted.plan.commands import meaning, named_files
from quickstarted.plan.parts import place_of
from quickstarted.plan.steps import Doubt, ReplayPlan, Step
from quickstarted.review import commands, examples, lint, promises
from quickstarted.review.causes import Cause, Kind
from quickstarted.review.observed import Observed, Record, label_of
from quickstarted.review.output import Match
from quickstarted.review.progress import Progress, fix
from quickstarted.review.promises import Outcome

RunAgain = Callable[[Sequence[Step], str], list[Record]]
_ROUTE = re.compile(r"""\b(?:get|route)\(\s*["'](/[\w/.-]*)["']|(createServer|\.use\(.*ctx)""")
_EDITORS = ("nano", "vi", "vim", "code")
_UNTESTED = re.compile(r"a fragment|it has the placeholder|it needs a project")


class Reviewer:
    def __init__(self, plan: ReplayPlan, *, page_is_check: bool) -> None:
        self.has_failed = False
        self.has_server = False
        self._progress = Progress(plan, page_is_check)
        self._steadiness = promises.Steadiness()
        self._mismatches: list[Outcome] = []
        self._matches = 0
        self._block: tuple[str, int, bool] | None = None
        self._block_output = ""
        self._block_failed = False
        self._block_has_result = False
        self._first_result: Step | None = None
        self._has_prepared = False
        self._is_stuck = False  # so no later command has what it needs
        self._untested: list[Finding] = []
        self._ran: list[Step] = []

    def admits(self, step: Step) -> bool:
        progress = self._progress
        progress.doubts += step.doubts
        block = step.origin.url, step.origin.block, step.origin.passage is None
        if block != self._block or step.origin.passage:
            progress.reached |= self._block_has_result
            self._block, self._block_output = block, ""
            self._block_failed = self._block_has_result = False
        return not (self._is_stuck or self._block_failed)

    def is_lenient(self, step: Step) -> bool:
        return self._progress.reached and (self._progress.page_is_check or bool(step.example))

    def servers_stopped(self) -> None:
        self.has_server = False

    def review(self, observed: Observed) -> list[Finding]:
        step, progress = observed.step, self._progress
        self._note(observed)
        failure = self._failure(observed)
        outcomes = list(self._outcomes(observed, failure))
        self._mismatches += [each for each in outcomes if each.match != Match.SAME]
        self._matches += sum(each.match == Match.SAME for each in outcomes)
        if failure and failure.kind != "worked":
            self._after_a_failure(observed, failure)
            return [replace(failure, compared=len(outcomes))]
        is_result = bool(outcomes) or self._is_a_use(step)
        self._has_prepared |= step.role != "install" and step.kind == "command"
        if is_result:
            self._block_has_result = True
            self._first_result = self._first_result or step
        if step.example:
            progress.unfinished -= step.example.defines
        return [
            progress.finding("worked", observed, is_result=is_result, compared=len(outcomes)),
            *(progress.finding("friction", observed, why) for why in lint.mistakes(step)),
        ]

    def _note(self, observed: Observed) -> None:
        step, progress = observed.step, self._progress
        self._block_output += observed.result.output[-4000:] + "\n" * (
            len(self._block_output) < 20_000
        )
        self.has_server |= observed.serves or bool(re.search(r"&\s*$|\s-d\b", step.command))
        if step.example:
            progress.labels[label_of(step)] = step
            self._ran.append(step)
        elif step.kind == "save":
            name = str(PurePosixPath(step.file))
            progress.saved[name] = [
                *(progress.saved.get(name, []) if step.file_line > 1 else []),
                step,
            ]
        elif step.kind == "command":
            means = meaning(step.typed)
            progress.made_a_folder |= bool(means.makes) or means.role == "scaffold"
            if means.program in _EDITORS and means.operands not in ((), (".",)):
                what = f"nobody made the edit that `{step.typed}` is for"
                progress.doubts.append(
                    Doubt(what, (fix(step, "run", "COMMAND THAT MAKES THE EDIT"),), step.typed)
                )

    def _failure(self, observed: Observed) -> Finding | None:
        step, progress = observed.step, self._progress
        if step.example:
            has_error = any(each.is_failure for each in observed.records)
            stopped = None if has_error else commands.judge_interruption(progress, observed)
            return stopped or examples.judge_failure(progress, observed)
        if finding := commands.judge_request(progress, observed, has_server=self.has_server):
            return finding
        if observed.result.ok:
            return None
        if stopped := commands.judge_interruption(progress, observed):
            return stopped
        if (step.may_fail and not observed.result.not_found) or commands.is_the_failure_shown(
            observed
        ):
            return None
        return commands.judge_failure(progress, observed)

    def _outcomes(self, observed: Observed, failure: Finding | None) -> Iterator[Outcome]:
        step = observed.step
        if step.example:
            unsteady = self._steadiness.unsteady_lines(step)
            first_error = next((each.line for each in observed.records if each.is_failure), None)
            is_sound = not step.example.uses & self._progress.unfinished
            for outcome in promises.of_an_example(observed, unsteady):
                is_before = first_error is not None and 0 < outcome.promise.line < first_error
                if is_sound and (failure is None or is_before):
                    yield outcome
        elif failure is None:
            yield from promises.of_a_command(observed, self._block_output)

    def _is_a_use(self, step: Step) -> bool:
        if step.example:
            has_library = examples.uses_a_library(step) or not self._progress.plan.packages
            return step.example.acts and has_library and not step.origin.passage
        return step.role == "use"

    def _after_a_failure(self, observed: Observed, failure: Finding) -> None:
        step, progress = observed.step, self._progress
        is_fatal = failure.kind == "broken" or (failure.kind == "unproven" and failure.main_path)
        self.has_failed |= is_fatal
        if failure.kind != "broken":
            self._untested.append(failure)
        if step.example:
            # Without the report's word that its imports worked, they count as unfinished too.
            own = step.example.defines
            progress.unfinished |= (
                own
                if "Import" in observed.result.output
                or "module" in failure.reason.lower()
                or "install" in failure.reason
                else own - step.example.imports.keys()
            )
        else:
            self._block_failed = not observed.is_late and (is_fatal or step.role != "use")
            self._is_stuck |= is_fatal and failure.main_path and step.role != "use"
        if not step.example or self.has_server:
            what = f"the step at {place_of(step.block, step.origin)} did not work"
            is_install = step.role == "install"
            progress.doubts.append(
                Doubt(what, failure.corrections, step.typed * is_install, is_install)
            )
        self._block_has_result |= is_fatal

    def path_to_try(self, step: Step) -> str | None:
        """A path that a server of the main path has a handler for, if the page's code shows one."""
        if self._progress.reached or self.has_failed:
            return None
        names = named_files(step.typed) if step.kind == "command" else []
        saved = [self._progress.saved[name][-1] for name in names if name in self._progress.saved]
        session = [each for each in self._ran if step.session and each.session == step.session]
        source = "\n".join(each.block.text for each in [step, *saved, *session])
        match = _ROUTE.search(source)
        return (match[1] or "/") if match else None

    def server_answered(self, observed: Observed, path: str, status: int | None) -> list[Finding]:
        if status is None or status < 500 or self._progress.doubt_about(Cause(Kind.OTHER)):
            return []
        self.has_failed = True
        return [
            self._progress.finding("broken", observed, f"the server answers {status} at {path}")
        ]

    def conclude(self, run_again: RunAgain) -> list[Finding]:
        """Judge the outputs that differed, and say what the check may have lacked."""
        progress = self._progress
        progress.doubts += progress.plan.last_doubts
        findings = list(self._judge_mismatches(run_again))
        self.has_failed |= any(each.kind == "broken" for each in findings)
        if self.has_failed:
            return findings
        if progress.page_is_check and not self._first_result and (lack := self._lack_of_a_result()):
            self.has_failed = True
            return [*findings, lack]
        if doubt := progress.doubt_about(Cause(Kind.OTHER)):
            origin = progress.plan.steps[-1].origin
            findings.append(
                Finding(
                    kind="unproven", origin=origin, reason=doubt.what, corrections=doubt.corrections
                )
            )
        return findings

    def _lack_of_a_result(self) -> Finding | None:
        plan = self._progress.plan
        if self._untested:
            first = next((each for each in self._untested if each.corrections), self._untested[0])
            return replace(first, kind="unproven", main_path=True, compared=0)
        skipped = next((each for each in plan.entries if _UNTESTED.match(each.reason)), None)
        has_project = any(step.role == "scaffold" for step in plan.steps)
        has_code = any(step.kind in ("example", "save") for step in plan.steps)
        if has_project or (self._has_prepared and not (skipped or has_code)):
            return None
        reason = "No example of the page ran, so nothing shows that it works"
        if skipped:
            reason += f': "{skipped.first_line[:60]}" was left out ({skipped.reason})'
        fixes = next((each.corrections for each in self._progress.doubts if each.corrections), ())
        check = Correction(yaml='success: {script: "COMMAND THAT SHOWS THE RESULT"}')
        origin = plan.steps[-1].origin
        return Finding(
            kind="unproven",
            origin=origin,
            reason=reason,
            main_path=True,
            corrections=fixes or (check,),
        )

    def _judge_mismatches(self, run_again: RunAgain) -> Iterator[Finding]:
        differing = [each for each in self._mismatches if each.match == Match.DIFFERS]
        steady = self._steady(differing, run_again)
        # A page on which most values differ shows them only as an illustration.
        is_illustration = len(self._mismatches) > max(2, self._matches)
        for outcome in self._mismatches:
            observed, step = outcome.observed, outcome.observed.step
            if steady.get(id(outcome)) is False:
                continue
            first = self._first_result or step
            is_main = (step.block.headings, step.origin.url) == (
                first.block.headings,
                first.origin.url,
            )
            is_sure = (
                steady.get(id(outcome))
                and not is_illustration
                and self._is_in_its_own_hands(step, is_main)
            )
            yield self._progress.finding(
                "broken" if is_sure else "friction",
                observed,
                outcome.sentence,
                origin=outcome.origin,
                main_path=is_main,
            )

    def _is_in_its_own_hands(self, step: Step, is_main: bool) -> bool:
        """Whether the page supplied all that decides the step's output."""
        if step.example:
            return (
                not (step.borrows_from_afar or step.guess or "<" in step.typed[:0])
                or step is self._first_result
            )
        runs_a_block = any(name in self._progress.saved for name in named_files(step.typed))
        has_doubts = any(
            not x.is_install
            for each in self._progress.plan.steps
            if each.origin.block <= step.origin.block
            for x in each.doubts
        )
        return (is_main or runs_a_block) and not (step.guess or has_doubts)

    def _steady(self, differing: list[Outcome], run_again: RunAgain) -> dict[int, bool]:
        """For each value that differs, whether a second run gives it too. Unknown ones are absent."""
        steady = {
            id(each): True
            for each in differing
            if not (each.observed.step.example and each.promise.line)
        }
        by_session: dict[int, list[Outcome]] = defaultdict(list)
        for outcome in (each for each in differing if id(each) not in steady):
            step = outcome.observed.step
            by_session[step.session or -outcome.observed.number].append(outcome)
        for session, outcomes in by_session.items():
            last = outcomes[-1].observed
            steps = [
                each
                for each in self._ran[: self._ran.index(last.step) + 1]
                if each.session == session
            ]
            records = run_again(steps or [last.step], last.folder)
            for outcome in outcomes:
                step, line = outcome.observed.step, outcome.promise.line
                first, second = (
                    promises.by_line(step, x).get(line) for x in (outcome.observed.records, records)
                )
                if first and second:
                    steady[id(outcome)] = [(x.printed, x.forms[:1]) for x in first] == [
                        (x.printed, x.forms[:1]) for x in second
                    ]
        return steady
