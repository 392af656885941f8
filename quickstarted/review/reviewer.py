"""Follows one replay: which steps are still worth taking, and what each shows about the page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from quickstarted.events import Finding
from quickstarted.plan.commands import INTERPRETERS, LOCAL_URL, downloads, meaning, named_files
from quickstarted.plan.parts import place_of
from quickstarted.plan.sample_texts import content_of
from quickstarted.plan.steps import Doubt, ReplayPlan, Step
from quickstarted.review import commands, examples, lint, promises, readers_own, requests
from quickstarted.review.causes import Cause, Kind, diagnose
from quickstarted.review.evidence import lack_of_a_result
from quickstarted.review.mismatches import Mismatches, RunAgain
from quickstarted.review.observed import Observed
from quickstarted.review.progress import Progress
from quickstarted.review.promises import Outcome
from quickstarted.review.subject import Subject

_ASSIGNS_A_CALL = re.compile(r"(\w+) = (?:await |new )*([\w.]+)\(")


def _purpose(step: Step) -> tuple[str, ...]:
    means = meaning(step.typed)
    return means.program, *means.operands[:1]


def _makers(step: Step) -> dict[str, str]:
    return dict(_ASSIGNS_A_CALL.findall(step.typed))


def _is_an_aside(step: Step, progress: Progress) -> bool:
    """Whether the main example can do without an example that does not use the package."""
    return bool(step.example and (progress.reached or not step.example.defines))


class Reviewer:
    def __init__(self, plan: ReplayPlan, *, page_is_check: bool) -> None:
        self.has_failed = False
        self._progress = Progress(plan, page_is_check)
        self._steadiness = promises.Steadiness()
        self._subject = Subject(plan.packages)
        self._mismatches = Mismatches(self._progress)
        self._block: tuple[str, int, bool] | None = None
        self._block_output = ""
        self._block_failed = False
        self._block_has_result = False
        self._has_prepared = False
        self._has_installed = False
        self._has_a_result = False
        self._needs_a_bundler = False  # which is said once
        self._endless: set[tuple[str, ...]] = set()  # commands that are not worth another wait
        self._awaits_a_command = False  # a program was saved, and a command is yet to run it
        self._lost_section: tuple[str, ...] | None = None  # its project was not made or entered
        self._is_stuck = False  # so no later command has what it needs

    @property
    def expects_a_server(self) -> bool:
        return self._progress.has_server or self._progress.ended_server is not None

    def admits(self, step: Step) -> bool:
        progress = self._progress
        progress.doubts += step.doubts
        if step.kind == "save" and step.file_line == 1:
            progress.forget_doubts_about(step.file)
        block = step.origin.url, step.origin.block, step.origin.passage is None
        if block != self._block or step.origin.passage:
            progress.reached |= self._block_has_result
            self._block, self._block_output = block, ""
            self._block_failed = self._block_has_result = False
        if self._lost_section not in (None, step.block.headings):
            self._lost_section = None
        if step.kind == "command" and _purpose(step) in self._endless:
            return False
        is_lost = self._lost_section is not None and not step.example
        return not (self._is_stuck or self._block_failed or is_lost)

    @property
    def is_on_the_main_path(self) -> bool:
        return not self._progress.reached

    def is_lenient(self, step: Step) -> bool:
        return self._progress.reached and (self._progress.page_is_check or bool(step.example))

    def servers_stopped(self) -> None:
        self._progress.has_server = False

    def review(self, observed: Observed) -> list[Finding]:
        step, progress = observed.step, self._progress
        self._block_output += observed.result.output[-4000:]
        self._block_output += "\n" * (len(self._block_output) < 20_000)
        progress.note(observed)
        failure = self._failure(observed)
        if step.kind == "command" and not LOCAL_URL.search(step.command):
            is_untested = failure is not None and failure.kind != "worked"
            progress.server_is_unsure = is_untested or bool(observed.samples)
        outcomes = list(self._outcomes(observed, failure))
        is_about_it = self._subject.is_used_by(step) or bool(observed.imports)
        for outcome in outcomes:
            self._mismatches.add(outcome)
        is_an_attempt = is_about_it and step.role == "use" and step.kind != "visit"
        if failure and failure.kind != "worked":
            if self._is_dispensable(observed, failure, is_an_attempt):
                failure = replace(failure, main_path=False)
            elif is_an_attempt:
                failure = self._weighed(observed, failure)
            elif _is_an_aside(step, progress) and failure.kind == "broken":
                why = f"it fails, but does not use the page's package ({failure.reason})"
                failure = replace(failure, kind="fragment", reason=why)
            self._after_a_failure(observed, failure)
            is_result = (
                is_about_it and failure.kind == "fragment" and readers_own.worked_at_first(observed)
            )
            self._has_a_result |= is_result
            return [replace(failure, compared=len(outcomes), is_result=is_result)]
        is_result = self._after_a_success(observed, is_about_it, shows=bool(outcomes))
        return [
            progress.finding("worked", observed, is_result=is_result, compared=len(outcomes)),
            *(progress.finding("friction", observed, why) for why in self._mistakes(observed)),
        ]

    def _mistakes(self, observed: Observed) -> Iterator[str]:
        yield from lint.mistakes(observed.step)
        if not self._needs_a_bundler and any(each.needs_a_bundler for each in observed.records):
            self._needs_a_bundler = True
            yield "its import works with a bundler, but Node alone refuses it"

    def _after_a_success(self, observed: Observed, is_about_it: bool, *, shows: bool) -> bool:
        """Whether the step is a result. `shows`: its output was compared with the page's."""
        step, progress = observed.step, self._progress
        acts = step.example.acts and not step.origin.passage if step.example else step.role == "use"
        is_aside = bool(step.example and (self._awaits_a_command or step.awaits_a_command))
        self._awaits_a_command = (step.awaits_a_command and not step.example) or (
            is_aside and self._awaits_a_command
        )
        is_result = is_about_it and not is_aside and (acts or (shows and step.role == "prepare"))
        is_a_prelude = step.is_synopsis or (not step.example and meaning(step.typed).asks)
        progress.has_answered |= not step.example and bool(LOCAL_URL.search(step.command))
        self._has_prepared |= step.role != "install" and step.kind == "command"
        self._has_installed |= step.role == "install" and bool(meaning(step.typed).packages)
        self._has_a_result |= is_result
        if is_result and not is_a_prelude:  # the main example may be yet to come
            self._block_has_result = True
            progress.first_use = progress.first_use or step
            if not observed.samples:
                progress.first_result = progress.first_result or step
        if step.example:
            progress.unfinished -= step.example.defines
            progress.makers |= _makers(step)
        return is_result

    def _is_dispensable(self, observed: Observed, failure: Finding, is_an_attempt: bool) -> bool:
        """Whether the main example can show that the page works, although this step failed."""
        step = observed.step
        if step.kind != "command" or not self._progress.page_is_check:
            return bool(step.example and not step.example.acts and failure.kind != "broken")
        if step.role == "use":
            is_unknown = bool(observed.result.not_found) and failure.kind != "broken"
            is_another_tool = is_unknown and not self._subject.is_named_in(
                observed.result.not_found[0]
            )
            is_a_sketch = step.is_synopsis or bool(commands.why_it_is_a_sketch(observed))
            return not is_an_attempt or is_a_sketch or step.optional or is_another_tool
        means = meaning(step.typed)
        is_a_download = (means.manager and step.role != "prepare") or means.program == "git clone"
        return bool(is_a_download) and self._has_installed

    def _failure(self, observed: Observed) -> Finding | None:
        step, progress = observed.step, self._progress
        if step.example:
            has_error = any(each.is_failure for each in observed.records)
            stopped = None if has_error else commands.judge_interruption(progress, observed)
            return stopped or examples.judge_failure(progress, observed)
        if finding := requests.judge(progress, observed):
            return finding
        if observed.result.ok and not commands.has_crashed(progress, observed):
            return None
        if stopped := commands.judge_interruption(progress, observed):
            return stopped
        is_meant = commands.is_the_failure_shown(observed) or commands.has_found_faults(observed)
        if is_meant or (step.may_fail and not observed.result.not_found):
            return None
        return commands.judge_failure(progress, observed)

    def _outcomes(self, observed: Observed, failure: Finding | None) -> Iterator[Outcome]:
        step = observed.step
        if observed.samples or step.is_synopsis:
            return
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

    def _weighed(self, observed: Observed, failure: Finding) -> Finding:
        """The first use of the page's package is its main example, so a pass needs it tested.

        It was tested as far as it can be if all that it lacks is the reader's own file or values.
        """
        step = observed.step
        if not failure.main_path or failure.kind == "broken" or not self._progress.page_is_check:
            return failure
        if step.is_a_teaser or (self._block_has_result and failure.kind == "fragment"):
            return replace(failure, main_path=False)
        self._progress.first_use = step
        self._progress.reached = True  # what follows is no longer the main example
        has_its_library = bool(step.example and (step.example.imports or step.example.borrows))
        lacks_only_input = has_its_library or bool(diagnose(observed.result.output).file_name)
        lacks_only_input |= any(name in observed.result.output for name in named_files(step.typed))
        lacks_only_input |= "input" in failure.reason or bool(observed.samples)
        is_fragment = failure.kind == "fragment" and lacks_only_input
        # A valid sample should have done. An empty one proves as little as no file at all.
        wants_keys = observed.result.question is not None
        is_fragment &= (
            bool(step.example) or wants_keys or not any(map(content_of, observed.samples))
        )
        return failure if is_fragment else replace(failure, kind="unproven")

    def _after_a_failure(self, observed: Observed, failure: Finding) -> None:
        step, progress = observed.step, self._progress
        is_fatal = failure.kind == "broken" or (failure.kind == "unproven" and failure.main_path)
        self.has_failed |= is_fatal
        if observed.result.timed_out and step.kind == "command" and step.role == "use":
            self._endless.add(_purpose(step))
        if failure.kind != "broken":
            progress.untested.append(failure)
        if step.example:
            errors = (diagnose(each.error) for each in observed.records if each.error)
            has_imported = not any(x.kind == Kind.MODULE or "mport" in x.line for x in errors)
            progress.unfinished |= step.example.defines - {
                *(step.example.imports if has_imported else ())
            }
            progress.made_alike -= step.example.defines
            progress.made_alike |= {
                x for x, y in _makers(step).items() if progress.makers.get(x) == y
            }
        else:
            is_basis = step.role != "use" and failure.kind != "fragment"
            self._block_failed = not observed.is_late and (is_fatal or is_basis)
            if step.role == "scaffold" or meaning(step.typed).program in ("cd", "git clone"):
                self._lost_section = step.block.headings
            self._is_stuck |= is_fatal and failure.main_path and step.role != "use"
        if not step.example or progress.has_server:
            what = f"the step at {place_of(step.block, step.origin)} did not work"
            is_install = step.role == "install"
            lacks_input = failure.kind == "fragment" or diagnose(observed.result.output).file_name
            is_a_script = observed.in_the_project or meaning(step.typed).program in INTERPRETERS
            is_on_its_own = bool(lacks_input) and step.role == "use" and not step.example
            is_on_its_own &= not is_a_script  # which could have done anything
            text = step.typed if is_install or is_on_its_own else ""
            doubt = Doubt(what, failure.corrections, text, is_install, needs_its_name=is_on_its_own)
            progress.doubts.append(doubt)
            if not is_install and downloads(step.typed):  # perhaps a program
                progress.doubts.append(replace(doubt, text=step.typed, is_install=True))
        self._block_has_result |= is_fatal

    def path_to_try(self, step: Step) -> str | None:
        """What to ask a server of the main path for, so that one of its handlers runs."""
        is_late = self._progress.reached or self.has_failed
        return None if is_late else requests.path_to_try(self._progress, step)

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
        findings = list(self._mismatches.judge(run_again))
        self.has_failed |= any(each.kind == "broken" for each in findings)
        if self.has_failed:
            return findings
        needs_one = progress.page_is_check and not self._has_a_result
        if needs_one and (lack := lack_of_a_result(progress, has_prepared=self._has_prepared)):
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
