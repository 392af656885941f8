"""How far a replay has come, and what could explain a failure from here on."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from quickstarted.events import Correction, Finding, Origin
from quickstarted.plan import cues
from quickstarted.plan.commands import EDITORS, NODE_MANAGERS, meaning
from quickstarted.plan.corrections import correction
from quickstarted.plan.examples import Example
from quickstarted.plan.installing import ADDED
from quickstarted.plan.steps import Doubt, ReplayPlan, Step
from quickstarted.review.causes import Cause, Kind
from quickstarted.review.observed import Observed, label_of

READERS_OWN = re.compile(r"(?:[.~#]|@/|my|your|some|path\b|app\b|foo|example|project|models?\b)")
_EARLY_BLOCKS = 7
_EARLY_STEPS = 3
_NEAR_BLOCKS = 20  # a longer section is a collection of examples
_MOST_DOUBTS = 200  # that are searched for a name


@dataclass
class Progress:
    plan: ReplayPlan
    page_is_check: bool
    reached: bool = False  # the first result
    doubts: list[Doubt] = field(default_factory=list)
    saved: dict[str, list[Step]] = field(default_factory=dict)  # a file: the steps that wrote it
    labels: dict[str, Step] = field(default_factory=dict)  # the examples, as tracebacks name them
    unfinished: set[str] = field(default_factory=set)  # names from examples that did not finish
    makers: dict[str, str] = field(default_factory=dict)  # a name: the function that gave its value
    made_alike: set[str] = field(
        default_factory=set
    )  # unfinished, with an earlier value of that kind
    made_a_folder: bool = False
    first_result: Step | None = None
    first_use: Step | None = None  # of the page's package, whether or not it worked
    has_server: bool = False
    takes_the_readers_files: bool = False  # a command has needed a sample
    server_is_unsure: bool = False  # the last command had only samples, or could not be tested
    untested: list[Finding] = field(default_factory=list)  # failures that prove nothing
    ended_server: Observed | None = None  # the last step, if it should have gone on serving
    has_answered: bool = False  # a request to localhost has succeeded
    _serving_session: int = 0
    _sampled: dict[str, Sequence[str]] = field(default_factory=dict)  # a name: the samples in it

    @cached_property
    def _positions(self) -> dict[Step, int]:
        return {step: index for index, step in enumerate(self.plan.steps)}

    def note(self, observed: Observed) -> None:
        """Take in what a step has left behind, whether or not it worked."""
        step = observed.step
        if step.session and step.session == self._serving_session and step.command != "node":
            self.has_server = False  # its interpreter was interrupted to run this step
        self._serving_session = step.session if observed.serves else self._serving_session
        self.has_server |= observed.serves or bool(re.search(r"&\s*$|\s-d\b", step.command))
        if step.kind != "visit":
            has_ended = step.should_serve and observed.result.ok and not self.has_server
            self.ended_server = observed if has_ended and self.is_near(step) else None
        self.takes_the_readers_files |= bool(observed.samples) and not step.example
        if observed.samples and not (step.example or step.made_up or observed.result.not_found):
            what = f"`{step.typed[:60]}` had only a sample to work on"
            self.doubts.append(Doubt(what, text=step.typed, needs_its_name=True))
        if step.example:
            self.labels[label_of(step)] = step
            self._pass_samples_on(observed, step.example)
        elif step.kind == "save":
            name = str(PurePosixPath(step.file))
            self.saved[name] = [
                *(self.saved.get(name, []) if step.file_line > 1 else []),
                step,
            ]
        elif step.kind == "command":
            means = meaning(step.typed)
            self.made_a_folder |= bool(means.makes) or means.role == "scaffold"
            if (
                means.program in EDITORS
                and means.operands not in ((), (".",))
                and " --" not in step.typed
            ):
                what = f"nobody made the edit that `{step.typed}` is for"
                self.doubts.append(
                    Doubt(what, (fix(step, "run", "COMMAND THAT MAKES THE EDIT"),), step.typed)
                )

    def _pass_samples_on(self, observed: Observed, example: Example) -> None:
        """What an example makes of a sample is no more the reader's own than the sample is."""
        inherited = (self._sampled.get(name, ()) for name in sorted(example.uses))
        observed.samples = observed.samples or next(filter(None, inherited), ())
        self._sampled |= dict.fromkeys(example.defines - example.imports.keys(), observed.samples)

    def steps_before(self, step: Step) -> Sequence[Step]:
        return self.plan.steps[: self._positions[step]]

    @cached_property
    def page_installs(self) -> bool:
        """Whether the page itself says what to install."""
        return any(x.role == "install" and x.guess != ADDED for x in self.plan.steps)

    def install(self, step: Step, name: str, *, is_a_program: bool = False) -> Correction:
        """The correction that installs a package of this name, in the page's language.

        A name that stands for the reader's own code would install a stranger's package.
        """
        if READERS_OWN.match(name) and name not in self.plan.packages:
            return leave_out(step)
        managers = {meaning(x.typed).manager for x in self.plan.steps if x.kind == "command"}
        is_node = step.command == "node" if step.example else bool(managers & {*NODE_MANAGERS})
        command = f"npm install{' -g' * is_a_program}" if is_node else "pip install"
        return fix(step, "run", f"{command} {shlex.quote(name)}")

    def lacks(self, step: Step, cause: Cause) -> Doubt:
        """Where the error names a system package, installing that is the correction."""
        install = fix(step, "run", f"apt-get update && apt-get install -y {cause.name}")
        what = f"it needs something that the sandbox lacks ({cause.line})"
        return Doubt(what, (install,) if cause.name else ())

    def takes_for_granted(self, module: str) -> bool:
        """Whether the page speaks of a package, so that its reader may be one who has it."""
        labels = " ".join(f"{x.block.tab} {x.block.heading}" for x in self.plan.steps[:20])
        word = re.compile(rf"(?<![\w/-]){re.escape(module)}(?![\w-])", re.IGNORECASE)
        return bool(word.search(f"{labels} {self.plan.prose}"))

    def is_near(self, step: Step) -> bool:
        """Whether the step stands before the first result, or in its section."""
        firsts = (self.first_result or step, self.first_use or self.first_result or step)
        return any(
            (step.origin.url, step.block.headings) == (x.origin.url, x.block.headings)
            and step.origin.block - x.origin.block <= _NEAR_BLOCKS
            for x in firsts
        )

    def follows_the_first_result(self, step: Step) -> bool:
        first = self.first_result
        return bool(first and self.is_near(step) and step.origin.block - first.origin.block <= 2)

    def is_early(self, step: Step) -> bool:
        """Whether the step is still part of the story that the first result begins."""
        first = self.first_result or self.first_use or step
        blocks = step.origin.block - first.origin.block
        steps = self._positions[step] - self._positions[first]
        is_close = first.origin.url == step.origin.url and (
            blocks <= _EARLY_BLOCKS or steps <= _EARLY_STEPS
        )
        return self.is_near(step) or is_close or step in self._first_examples

    @cached_property
    def _first_examples(self) -> list[Step]:
        """A page that starts with a command-line tool starts again where it shows the library."""
        return [step for step in self.plan.steps if step.example][:_EARLY_STEPS]

    def may_be_outdated(self, step: Step) -> bool:
        """Whether the page may show the step as what not to do. Near the start, it must say so."""
        is_said = page_says(step, cues.NOT_TODAYS_WAY) or cues.NOT_TODAYS_WAY.search(
            step.block.heading
        )
        is_hinted = not self.is_early(step) and page_says(step, cues.PERHAPS_NOT_TODAYS_WAY)
        return bool(is_said or is_hinted)

    def finding(self, kind: Any, observed: Observed, reason: str = "", **fields: Any) -> Finding:
        defaults: dict[str, Any] = {"origin": observed.step.origin, "main_path": not self.reached}
        if kind in ("unproven", "fragment"):
            defaults["leave_out"] = leave_out(observed.step)
        return Finding(kind=kind, step=observed.number, reason=reason, **defaults | fields)

    def unproven(
        self, observed: Observed, why: str, corrections: Sequence[Correction] = (), **fields: Any
    ) -> Finding:
        """With no better correction, the step can be left out."""
        fixes = tuple(corrections) or (leave_out(observed.step),)
        return self.finding("unproven", observed, why, corrections=fixes, **fields)

    def lacks_the_readers_own(self, observed: Observed) -> Finding:
        """A sample did not do, or the step is a synopsis."""
        step, what = observed.step, next(iter(observed.samples), "input")
        if what.startswith("`"):
            supply = fix(step, "prelude", f"{what.strip('`')} = VALUE")
        else:
            what = "project" if what in step.made_up else what
            supply = fix(step, "run", f"COMMAND THAT MAKES {what}")
        why = f"it needs the reader's own {what}"
        return self.finding("fragment", observed, why, corrections=(supply,))

    def doubt_about(self, cause: Cause) -> Doubt | None:
        """What was skipped or guessed that could have led to such a failure."""
        recent = self.doubts[: -_MOST_DOUBTS - 1 : -1]
        name = (cause.file_name or cause.name).lower()
        word = re.compile(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])")
        # That an earlier command had the same option is no reason for the option to be unknown.
        named_ones = (x for x in recent if not (name.startswith("-") and x.needs_its_name))
        if named := next((x for x in named_ones if name and word.search(x.text.lower())), None):
            return named
        if cause.kind == Kind.API:
            return None
        recent = [each for each in recent if not each.needs_its_name]
        return next((x for x in recent if x.is_install == (cause.kind == Kind.MODULE)), None)

    def is_written(self, name: str) -> bool:
        """Whether a block that was saved has this name in it."""
        word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        return bool(name) and any(
            word.search(x.block.text) for each in self.saved.values() for x in each
        )

    def lacks_only_its_ending(self, name: str) -> bool:
        """Node adds no `.js` to an import."""
        return f"{name}.js" in self.saved

    def forget_doubts_about(self, file: str) -> None:
        """The file has been saved whole, so what was left out of it before no longer matters."""
        self.doubts = [each for each in self.doubts[-_MOST_DOUBTS:] if each.file != file]

    def prose_asks_for(self, name: str) -> bool:
        """Whether a sentence tells the reader to make or edit something of this name."""
        word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        sentences = (x for x in cues.sentences(self.plan.prose) if word.search(x))
        return bool(name) and any(map(cues.EDIT.search, sentences))

    def place_in_traceback(self, frames: Sequence[tuple[str, int]]) -> tuple[Step, Origin] | None:
        """The innermost of these frames that lies in a block of the page."""
        for file, line in frames:
            if step := self.labels.get(file):
                return step, step.at(line)
            ours = (x for name, x in self.saved.items() if f"/{file}".endswith(f"/{name}"))
            steps = [] if re.search("site-packages|node_modules", file) else next(ours, [])
            for step in reversed(steps):
                if step.file_line <= line:
                    return step, step.at(line - step.file_line + 1 if step.file_line else 1)
        return None


def fix(step: Step, key: str, value: str = "") -> Correction:
    return correction(key, step.block, step.key, value)


def leave_out(step: Step) -> Correction:
    has_more = step.kind == "command" and len(step.block.text.strip().split("\n")) > len(step.lines)
    if step.origin.passage:
        return Correction(yaml=correction("skip_line", step.block, step.key).yaml)
    if has_more:
        return correction("skip_line", step.block, step.typed.partition("\n")[0][:80])
    return fix(step, "skip")


def page_says(step: Step, cue: re.Pattern[str]) -> bool:
    """Whether the sentences next to a block, or its title, have this cue."""
    block, after = step.block, cues.sentences(step.block.after)[0]
    leads_on = after.endswith(":") and not (step.shown or step.promises)  # to the next block
    texts = (*cues.sentences(block.before)[-2:], "" if leads_on else after, block.title)
    return any(map(cue.search, texts))
