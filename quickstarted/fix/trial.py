"""One run of one task under a patch, and the problems that it found."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from quickstarted import api
from quickstarted import events as ev
from quickstarted.docs.service import DocsService
from quickstarted.errors import UsageError
from quickstarted.fix.patch import Patch, Unfit
from quickstarted.markup.page import Page
from quickstarted.options import RunOptions
from quickstarted.plan.for_task import plan_for
from quickstarted.plan.steps import PlanError, ReplayPlan, Step
from quickstarted.readers.reader import Reader
from quickstarted.results import Classification, Run
from quickstarted.review.causes import Cause, Kind, diagnose
from quickstarted.targets import load_target
from quickstarted.task.config import Config
from quickstarted.task.loading import argument_for, is_page_only, load_draft
from quickstarted.task.model import Task
from quickstarted.task.replay import PageReplay
from quickstarted.task.variants import Variant, expand
from quickstarted.verdict.blame import Trail
from quickstarted.verdict.findings import Findings
from quickstarted.verdict.timeline import Command, Timeline


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A docs gap or friction, at a line of a page."""

    is_gap: bool
    reason: str
    origin: ev.Origin
    block: ev.Block
    command: Command | None  # the step that showed it
    error: str = ""  # the line of its output that the verdict rests on, if it names one
    shown: str = ""  # for output that differs, what the page has
    printed: str = ""

    @property
    def output(self) -> str:
        return self.command.outcome.output if self.command else ""

    @cached_property
    def cause(self) -> Cause:
        """An example goes on after a missing name, so its last error need not be the cause."""
        cause = diagnose("" if self.shown else self.error)
        return diagnose(self.output) if cause.kind == Kind.OTHER else cause

    @property
    def symptom(self) -> str:
        """What is wrong, in words that do not change when a step is added before it."""
        if self.shown or not self.is_gap:
            return self.shown or self.reason.rpartition("): ")[2]
        return self.cause.line

    @property
    def signature(self) -> tuple[str, int, str, str]:
        return self.origin.url, self.origin.block, self.row, self.symptom

    @property
    def rows(self) -> list[str]:
        return self.block.text.split("\n")

    @property
    def row(self) -> str:
        return "".join(self.rows[self.origin.line - 1 : self.origin.line])


@dataclass(frozen=True)
class Candidate:
    """A task and its pages as a patch leaves them, ready to run."""

    task: Task
    patch: Patch
    options: RunOptions

    @cached_property
    def pages(self) -> list[Page]:
        docs = DocsService(self.options.docs).session(self.task, lambda _: None)
        return [page for page in map(docs.load, self.task.docs.route) if page]

    @cached_property
    def plan(self) -> ReplayPlan:
        """For a replay list, this is what page replay would do."""
        task = self.task
        if not isinstance(task.replay, PageReplay):
            task = task.model_copy(update={"replay": PageReplay()})
        with contextlib.suppress(PlanError):
            return plan_for(task, self.pages)
        return ReplayPlan((), ())

    def run(self, watcher: api.Watcher, reader: Reader | None = None) -> Trial:
        recorder = _Recorder(watcher)
        with tempfile.TemporaryDirectory() as folder:
            options = replace(self.options, out=Path(folder).resolve())
            results = api.run([self.task], options, recorder, reader).results
        if not results.runs:
            raise KeyboardInterrupt
        return Trial(self, results.runs[0], Timeline(recorder.events))


def candidate(variant: Variant, patch: Patch, options: RunOptions, config: Config) -> Candidate:
    """Load the task again where the patch can change it. A task with no replay gets its pages'."""
    task, drafts = variant.parent, patch.drafts
    docs = replace(options.docs, drafts=drafts)
    try:
        if drafts and is_page_only(task):
            task = load_target(argument_for(task), [], config, docs)
        elif task.file in drafts:
            task = load_draft(drafts[task.file], task.file, config)
    except UsageError as error:
        raise Unfit(f"the task is no longer valid: {error}") from None
    task = expand([task], {key: [value] for key, value in variant.values.items()})[0].task
    task = task.model_copy(
        update={"name": variant.task.name, "replay": task.replay or PageReplay()}
    )
    return Candidate(task, patch, replace(options, docs=docs, matrix={}))


class _Recorder(api.Watcher):
    def __init__(self, watcher: api.Watcher) -> None:
        self.events: list[ev.Event] = []
        self._watcher = watcher

    def progress(self, text: str) -> None:
        self._watcher.progress(text)

    def event(self, task: str, attempt: int, event: ev.Event) -> None:
        self.events.append(event)


@dataclass(frozen=True)
class Trial:
    candidate: Candidate
    run: Run
    timeline: Timeline

    @property
    def plan(self) -> ReplayPlan:
        return self.candidate.plan

    @property
    def is_clean(self) -> bool:
        return self.run.passed and not self.run.friction

    @cached_property
    def problems(self) -> list[Problem]:
        """The gaps in the order of their steps, then the friction."""
        return list(self._problems()) if self.run.evidential else []

    def _problems(self) -> Iterator[Problem]:
        trail = Trail(self.timeline)
        findings = Findings(trail)
        for finding in [*findings.gaps, *(x for x in findings.all if x.kind == "friction")]:
            command = findings.command(finding)
            yield Problem(
                is_gap=finding.kind == "broken",
                reason=findings.reason(finding) if command else finding.reason,
                origin=finding.origin,
                block=trail.pages.place(finding.origin).block,
                command=command,
                error=finding.reason,
                shown=finding.shown,
                printed=finding.printed,
            )
        is_gap = self.run.classification == Classification.DOCS_GAP
        failed = [step for step in self.timeline.steps if not step.outcome.ok]
        if is_gap and failed and not findings.all and (place := trail.place(failed[0])):
            origin = ev.Origin(url=place.url, block=place.index, line=place.line)
            yield Problem(
                is_gap=True,
                reason=self.run.reason,
                origin=origin,
                block=place.block,
                command=failed[0],
            )

    def step_of(self, problem: Problem) -> Step | None:
        """The planned step whose run showed the problem."""
        origin = (problem.command and problem.command.origin) or problem.origin
        return next((step for step in self.plan.steps if step.origin == origin), None)

    def steps_before(self, step: Step) -> Sequence[Step]:
        return self.plan.steps[: self.plan.steps.index(step)]
