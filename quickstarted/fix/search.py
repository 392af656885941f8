"""Tries edits on one task, one problem at a time, until nothing is left or nothing helps."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from quickstarted.api import Watcher
from quickstarted.fix import corrections, imports, models, names, outputs, proof, spelling
from quickstarted.fix.edits import Edit, Rule
from quickstarted.fix.patch import Patch, Unfit, source_of
from quickstarted.fix.trial import Candidate, Problem, Trial
from quickstarted.fix.yaml_edit import with_value
from quickstarted.readers.reader import Reader
from quickstarted.results import Friction
from quickstarted.shell.prompts import without_prompt

MOST_RERUNS = 20  # for one task
MOST_REQUESTS = 3  # to a model, for one task
OUTPUT_WARNING = "Check this one: the code may be what is wrong, and not the page."
_NO_RULE = "no built-in rule helps. Edit the page, or ask a model with --agent"
# The surest first.
_RULES: tuple[Rule, ...] = (
    spelling.typography,
    spelling.quoting,
    imports.missing_import,
    names.suggestion,
    names.file_name,
    names.missing_cd,
    outputs.shown_output,
)


@dataclass
class Search:
    trial: Trial  # the furthest so far
    load: Callable[[Patch], Candidate]
    watcher: Watcher
    workarounds: Sequence[Friction] = ()
    model: Reader | None = None
    changes: list[str] = field(default_factory=list)  # a sentence for each edit that was kept
    refusals: list[str] = field(default_factory=list)  # and for each that was not
    _tried: set[str] = field(default_factory=set)
    _given_up: set[object] = field(default_factory=set)
    _reruns: int = 0
    _requests: int = 0
    _has_guessed: bool = False

    def run(self) -> None:
        if not self.trial.run.evidential:
            self._correct()
            return
        while not self.trial.is_clean and self._solve_one():
            pass

    def _correct(self) -> None:
        """An inconclusive run says nothing against the docs, so only the task is changed."""
        raised: set[str] = set()
        while not (run := self.trial.run).evidential:
            is_only_a_budget = run.budget and not run.corrections
            if not is_only_a_budget and self._try_correction(corrections.advised):
                continue
            if not run.budget or run.budget in raised:
                return
            raised.add(run.budget)
            if not self._try_correction(corrections.larger_budget):
                return

    def _try_correction(self, correct: Callable[[Trial], tuple[Patch, str]]) -> bool:
        try:
            patch, what = correct(self.trial)
            after = self._rerun(self._new(patch), what)
            proof.require_no_loss(self.trial, after)
            if after.run.reason == self.trial.run.reason:
                raise Unfit(f'"{what.rstrip(".")}" made no difference')
        except _Repeated:
            return False
        except Unfit as error:
            self.refusals.append(str(error))
            return False
        self.trial = after
        self.changes.append(what)
        return True

    def _solve_one(self) -> bool:
        problems = self.trial.problems
        gaps = [each for each in problems if each.is_gap]
        for problem in gaps[:1] or problems:
            if problem.signature not in self._given_up and self._solve(problem):
                return True
            self._given_up.add(problem.signature)
        return not (gaps or self.trial.run.passed) and self._ask(None)

    def _solve(self, problem: Problem) -> bool:
        try:
            source_of(self.trial.candidate.task.root, problem.block.file, problem.block.line)
        except Unfit as error:
            self.refusals.append(str(error))
            return False
        for edit, by_model in self._proposals(problem):
            try:
                self._try(edit, problem, by_model=by_model)
                return True
            except _Repeated:
                continue
            except Unfit as error:
                self.refusals.append(f'"{edit.what.rstrip(".")}" was turned down: {error}')
        if not self.model:
            self.refusals.append(_NO_RULE)
        return self._ask(problem)

    def _proposals(self, problem: Problem) -> Iterator[tuple[Edit, bool]]:
        workaround: Rule = partial(models.workaround, self.workarounds)
        for rule in (*_RULES, workaround):
            for edit in rule(self.trial, problem):
                if edit.text != edit.block.text:
                    yield edit, rule is workaround

    def _ask(self, problem: Problem | None) -> bool:
        earlier: list[str] = []
        while self.model and self._requests < MOST_REQUESTS:
            self._requests += 1
            self.watcher.progress(f"[{self.trial.run.task}] Asking the model for a change.")
            edit = None
            try:
                edit = models.ask(self.model, self.watcher, self.trial, problem, earlier)
                self._try(edit, problem, by_model=True)
                return True
            except models.NoAnswer as error:
                self.refusals.append(str(error))
                self._requests = MOST_REQUESTS
            except Unfit as error:
                self.refusals.append(f"the model's change was turned down: {error}")
                # Without a problem on the page, the reason could quote the check.
                why = str(error) if problem else "the goal was still not reached"
                earlier.append(f"{why}. The block was:\n{edit.text}" if edit else why)
        return False

    def _try(self, edit: Edit, problem: Problem | None, *, by_model: bool) -> None:
        before = self.trial.candidate
        patch = before.patch.with_block(before.task.root, edit.block, edit.text)
        candidate = self._new(_mirrored(patch, before, edit))
        is_output = edit.kind == "output" or proof.changes_output(before.plan, candidate.plan)
        if is_output and self._has_guessed:
            raise Unfit("the output may differ because of an earlier edit")
        proof.require_honest(edit, before, candidate, by_model=by_model)
        what = f"{edit.block.file}:{_first_changed_line(edit)}: {edit.what}"
        after = self._rerun(candidate, what)
        proof.require_no_loss(self.trial, after)
        proof.require_solved(problem, edit, self.trial, after)
        self.trial = after
        self._has_guessed |= edit.kind == "guess" and not is_output
        self.changes.append(f"{what} {OUTPUT_WARNING}" if is_output else what)

    def _new(self, patch: Patch) -> Candidate:
        if (diff := patch.diff()) in self._tried:
            raise _Repeated("that change was tried already")
        self._tried.add(diff)
        return self.load(patch)

    def _rerun(self, candidate: Candidate, what: str) -> Trial:
        if self._reruns == MOST_RERUNS:
            raise Unfit(f"the task has had its {MOST_RERUNS} reruns")
        self._reruns += 1
        self.watcher.progress(f"[{candidate.task.name}] Trying {what}")
        return candidate.run(self.watcher)


class _Repeated(Unfit):
    pass


def _first_changed_line(edit: Edit) -> int:
    pairs = zip(edit.block.text.split("\n"), edit.text.split("\n"), strict=False)
    index = next((n for n, (old, new) in enumerate(pairs) if old != new), 0)
    return (edit.block.line or 1) + index


def _mirrored(patch: Patch, before: Candidate, edit: Edit) -> Patch:
    """A replay list copies the page's commands, so it gets the same change."""
    task = before.task
    if not isinstance(task.replay, list):
        return patch
    old, new = (
        [without_prompt(x).strip() for x in t.split("\n")] for t in (edit.block.text, edit.text)
    )
    changed = [(a, b) for a, b in zip(old, new, strict=False) if a != b]
    text = patch.text(task.file)
    if len(old) != len(new) or not all(a and any(a in x for x in task.replay) for a, _ in changed):
        raise Unfit("the task's replay list cannot follow that edit; use `replay: {from: docs}`")
    for index, command in enumerate(task.replay):
        edited = command
        for a, b in changed:
            edited = edited.replace(a, b)
        text = with_value(text, ["replay", index], edited) if edited != command else text
    return patch.with_text(task.root, task.file, text)
