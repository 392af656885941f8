"""One patch for a set of tasks, with which each task that it touches has passed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from quickstarted.api import Finished, Watcher
from quickstarted.fix import proof
from quickstarted.fix.patch import Patch, Unfit
from quickstarted.fix.search import Search
from quickstarted.fix.trial import Candidate, Trial, candidate
from quickstarted.options import RunOptions
from quickstarted.readers.reader import Reader
from quickstarted.readers.replay import REPLAY
from quickstarted.report.reading import events_of
from quickstarted.results import Classification, Friction, Run
from quickstarted.selection import select
from quickstarted.task.config import Config
from quickstarted.task.model import Task
from quickstarted.task.variants import Variant
from quickstarted.verdict.timeline import Timeline


@dataclass(frozen=True)
class Outcome:
    """What came of one task."""

    run: Run  # with the patch, as far as it is offered
    changes: Sequence[str] = ()  # that the patch has for this task
    withheld: Sequence[str] = ()  # changes that helped, but did not lead to a pass
    then: Run | None = None  # the run with those
    refusals: Sequence[str] = ()
    is_patched: bool = False  # it reads a file that the patch changes, if only for another task

    @property
    def is_clean(self) -> bool:
        return self.run.passed and not self.run.friction


@dataclass
class Repair:
    config: Config
    options: RunOptions
    watcher: Watcher
    workarounds: Sequence[Friction] = ()
    model: Reader | None = None
    patch: Patch = field(default_factory=Patch)
    outcomes: list[Outcome] = field(default_factory=list)
    _variants: list[Variant] = field(default_factory=list)
    _trials: dict[str, Trial] = field(default_factory=dict)  # with the present patch
    _files: dict[str, set[str | None]] = field(default_factory=dict)  # that each task reads

    def run(self, tasks: Sequence[Task]) -> None:
        self._select(tasks)
        self._fix_all(self._variants)

    def follow(self, tasks: Sequence[Task], finished: Finished) -> None:
        """Go on from a run. Its replays are not repeated, and no budget is raised."""
        results = finished.results
        left_out = set(results.sweep.left_out if results.sweep else ())
        self._select([task for task in tasks if task.name not in left_out])
        by_name = {variant.task.name: variant for variant in self._variants}
        wanted = set()
        for run in sorted(results.runs, key=lambda run: not run.passed):
            is_gap = run.classification == Classification.DOCS_GAP
            if is_gap or run.friction or run.corrections:
                wanted.add(run.matrix_task or run.task)
            if run.agent == REPLAY and run.steps and run.task in by_name:
                events = Timeline(events_of(finished.directory, run, results.repeat))
                loaded = self._load(by_name[run.task], self.patch)
                self._trials[run.task] = Trial(loaded, run, events)
        self._fix_all([each for each in self._variants if each.parent.name in wanted])

    def _select(self, tasks: Sequence[Task]) -> None:
        self.options = replace(
            self.options,
            agent=REPLAY,
            agent_version=None,
            model=None,
            repeat=1,
            shard=None,
            resume=False,
            changed=None,
            sandbox=replace(self.options.sandbox, keep=False),
        )
        selection = select(tasks, self.options, {REPLAY: True}, self.watcher.progress)
        self._variants = list(selection.variants.values())

    def _fix_all(self, wanted: Sequence[Variant]) -> None:
        outcomes = list(map(self._fix, wanted))
        changed = {each.name for each in self.patch.files.values()}
        for variant, outcome in zip(wanted, outcomes, strict=True):
            run = self._trials[variant.task.name].run  # a later task's edit may have fixed it too
            is_patched = bool(changed and changed & self._files_of(variant))
            self.outcomes.append(replace(outcome, run=run, is_patched=is_patched))

    def _load(self, variant: Variant, patch: Patch) -> Candidate:
        return candidate(variant, patch, self.options, self.config)

    def _present(self, variant: Variant) -> Trial:
        name = variant.task.name
        if name not in self._trials:
            self.watcher.progress(f"[{name}] Replaying.")
            self._trials[name] = self._load(variant, self.patch).run(self.watcher)
        return self._trials[name]

    def _fix(self, variant: Variant) -> Outcome:
        first = self._present(variant)
        first = replace(first, candidate=replace(first.candidate, patch=self.patch))
        load = partial(self._load, variant)
        search = Search(first, load, self.watcher, self.workarounds, self.model)
        search.run()
        last, refusals = search.trial, list(dict.fromkeys(search.refusals))
        if search.changes and last.run.passed:
            try:
                self._trials |= dict(self._others_with(last.candidate.patch, variant))
                self.patch, self._trials[variant.task.name] = last.candidate.patch, last
                return Outcome(last.run, search.changes, refusals=refusals)
            except Unfit as error:
                refusals.append(str(error))
        then = last.run if search.changes and not last.run.passed else None
        return Outcome(first.run, withheld=search.changes, then=then, refusals=refusals)

    def _files_of(self, variant: Variant) -> set[str | None]:
        if variant.task.name not in self._files:
            pages = self._load(variant, Patch()).pages
            files = {block.file for page in pages for block in page.blocks}
            self._files[variant.task.name] = files | {page.url for page in pages}
        return self._files[variant.task.name]

    def _others_with(self, patch: Patch, fixed: Variant) -> Iterator[tuple[str, Trial]]:
        """Rerun each other task that reads a file which has just been changed."""
        changed = {x.name for path, x in patch.files.items() if x != self.patch.files.get(path)}
        for variant in (each for each in self._variants if each is not fixed):
            name, task = variant.task.name, variant.task
            if changed & self._files_of(variant) or task.file == fixed.task.file in patch.files:
                before, after = self._present(variant), self._load(variant, patch).run(self.watcher)
                try:
                    proof.require_no_loss(before, after)
                except Unfit as error:
                    raise Unfit(f"these changes break the task {name}: {error}") from None
                yield name, after
