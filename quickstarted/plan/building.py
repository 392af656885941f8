"""Turns the parts of the pages into steps, and says what became of each block."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, Literal

from quickstarted.events import PlanEntry
from quickstarted.plan import commands, cues, files, python_session
from quickstarted.plan.command_output import shown_under
from quickstarted.plan.corrections import correction
from quickstarted.plan.examples import is_data
from quickstarted.plan.file_uses import FileUses
from quickstarted.plan.installing import FRESH_START
from quickstarted.plan.kinds import PLAIN
from quickstarted.plan.parts import Part, Typed
from quickstarted.plan.steps import Doubt, Promise, Step

_PROJECT_TOOL = re.compile(r"(uv|poetry|pdm) add |(pipenv) install ")
_Outcome = tuple[Literal["run", "save", "skip"], str]


class Builder:
    def __init__(self, parts: Sequence[Part]) -> None:
        self.steps: list[Step] = []
        self.entries: list[PlanEntry] = []
        self.doubts: list[Doubt] = []  # since the last step
        self._files = files.Files()
        self._touched: dict[str, str] = {}
        self._python = "python3"
        self._opener = ""  # the command that has just opened Python's prompt
        self._generated = False  # a tool has made a project
        self._uses = FileUses(parts)
        self._previous: Part | None = None
        self._programs: list[Part] = []  # saved, and to be run once the files beside them are
        for index, part in enumerate(parts):
            is_beside = self._programs and part.block.headings == self._programs[-1].block.headings
            if not (is_beside and (part.kind == "file" or part.skipped)):
                self._run_programs()
            self._add(part, index)
        self._run_programs()

    def _run_programs(self) -> None:
        for part in self._programs:
            self._example(part)
            self._previous = part
        self._programs.clear()

    def _add(self, part: Part, index: int) -> None:
        self.doubts += part.doubts
        count = len(self.steps)
        action, reason = self._act(part, index)
        if part.skipped.endswith("no file name"):
            self._doubt_a_file(part)
        if len(self.steps) > count or (
            part.is_block and part.kind != "output" and not part.block.tab
        ):
            self._previous = part if len(self.steps) > count else None
        if part.is_block:
            entry = PlanEntry(
                url=part.origin.url,
                block=part.origin.block,
                heading=part.block.heading,
                first_line=part.block.text.strip().partition("\n")[0][:200],
                action=action,
                reason=reason,
                is_output=part.kind == "output",
                assumed=bool(part.assumption),
            )
            self.entries.append(entry)

    def _act(self, part: Part, index: int) -> _Outcome:
        if part.skipped:
            return "skip", part.skipped
        match part.kind:
            case "commands":
                return self._commands(part)
            case "example":
                return self._example(part)
            case "file":
                return self._file(part, index)
            case "output":
                return "skip", self._output(part)
            case "visit":
                for last in self.steps[-1:]:
                    last.should_serve = last.kind == "command" and commands.serves(last.typed)
                self._step(
                    part, "visit", f"(open {part.rows[0]})", command=part.rows[0], role="use"
                )
            case "stop":
                self._step(part, "stop", "(stop the server)")
        return "run", ""

    def _step(self, part: Part, kind: Any, typed: str, **fields: Any) -> Step:
        flags = part.marks.flags
        defaults: dict[str, Any] = {
            "origin": part.origin,
            "lines": tuple(part.lines),
            "guess": part.guess,
            "mistake": part.mistake,
            "samples": part.samples,
            "made_up": part.made_up,
        }
        step = Step(
            kind=kind,
            block=part.block,
            typed=typed,
            key=part.key,
            answers=part.marks.answer,
            may_fail="fails" in flags,
            is_a_teaser=part.is_a_teaser,
            doubts=self.doubts,
            **defaults | fields,
        )
        self.doubts = []
        self.steps.append(step)
        return step

    def _commands(self, part: Part) -> _Outcome:
        kept = part.kept
        for each in kept:
            step = self._command(part, each)
            if part.example and self._opener and each.output:
                self._example(part)
        reasons = list(dict.fromkeys(each.skipped for each in part.commands if each.skipped))
        if not kept:
            return "skip", "; ".join(reasons)
        block = part.block
        said = (
            cues.LEAVE_RUNNING.search(cues.last_sentence(block.before))
            or commands.runs_on(step.typed)
            or (cues.OTHER_TERMINAL.search(block.after) or cues.LEAVE_RUNNING.search(block.after))
        )
        step.leave_running = "leave_running" in part.marks.flags or bool(
            said and step.role == "use"
        )
        step.ends &= not step.leave_running
        left_out = len(part.commands) - len(kept)
        note = f"; {left_out} left out: {'; '.join(reasons)}" if left_out else ""
        return "run", f"{len(kept)} command{'s' * (len(kept) != 1)}{note}"

    def _command(self, part: Part, typed: Typed) -> Step:
        text, means = typed.text, typed.meaning
        lines = tuple(part.lines[typed.row : typed.row + text.count("\n") + 1])
        self._opener = python_session.launcher(text) or ""
        for last in self.steps[-1:] if means.role == "use" and typed.output else ():
            is_for_it = last.block.headings == part.block.headings and not last.promises
            last.awaits_a_command |= bool(last.example and last.example.only_declares and is_for_it)
        step = self._step(
            part,
            "command",
            text,
            origin=replace(part.origin, line=lines[0]),
            lines=lines,
            command=f"{self._opener} -c pass" if self._opener else typed.runs_as or text,
            role="prepare" if self._opener else means.role,
            shown=() if self._opener else typed.output,
            guess=typed.guess or part.guess,
            mistake=typed.mistake,
            optional=typed.optional,
            samples=typed.samples,
            made_up=typed.made_up,
            is_synopsis=typed.is_synopsis,
            ends=means.role != "scaffold" and commands.ends_by_itself(text),
        )
        if "ignore_output" not in part.marks.flags and not self._opener:
            step.promises += shown_under(part, typed)
        if tool := _PROJECT_TOOL.match(text):
            self._python = f"{tool[1] or tool[2]} run python"
        elif re.search(r"\bactivate\b", text):
            self._python = "python3"
        if means.program == "touch":  # a title may then give such a file without its folder
            self._touched |= {PurePosixPath(name).name: name for name in means.operands}
        elif means.program == "cd":
            self._touched.clear()
        self._generated &= text != FRESH_START
        self._generated |= means.role == "scaffold" or means.program == "git clone"
        return step

    def _example(self, part: Part) -> _Outcome:
        example = part.example
        assert example
        is_first = not any(step.role == "use" for step in self.steps[:50])
        if example.problem and not (part.is_chosen or (is_first and example.is_mistyped)):
            self._doubt_a_file(part)
            return "skip", f"a fragment: {example.problem}"
        if not (
            example.problem or example.acts or example.defines or example.shown or example.modules
        ):
            self._doubt_a_file(part)
            return "skip", "a fragment: it does nothing by itself"
        interpreter = "node" if example.language == "javascript" else self._opener or self._python
        step = self._step(
            part, "example", "\n".join(part.rows), command=interpreter, example=example, role="use"
        )
        if self._opener and "asyncio" in self.steps[-2].typed:
            example.prelude = f"import asyncio\n{example.prelude}"
        step.leave_running = "leave_running" in part.marks.flags or example.is_endless
        if "ignore_output" not in part.marks.flags:
            step.promises = [
                Promise(step.at(each.at), each.text, each.certainty, each.line)
                for each in example.shown
            ]
        if self._generated and not example.is_transcript:
            step.guess = "it may belong in a file of the generated project"
        return "run", example.description

    def _file(self, part: Part, index: int) -> _Outcome:
        name, text = self._touched.get(part.file, part.file), "\n".join(part.rows)
        if part.appends:
            saving = self._files.append(name, text)
        elif part.is_chosen or part.assumption:
            saving = self._files.save_whole(name, text, f"as {name}, from {part.named_by}")
        else:
            saving = self._files.save(name, text, part.block, part.named_by)
        if saving.command:
            said = "executable" in f"{part.block.before} {part.block.after}"
            runs_itself = text.startswith("#!") and (part.assumption or said)
            command = saving.command + f"\nchmod +x -- {shlex.quote(name)}" * bool(runs_itself)
            fields = {"command": command, "file": name, "file_line": saving.first_line}
            self._step(part, "save", f"(save {name})", **fields)
        self._doubt_the_saving(part, name, saving)
        if saving.command is None:
            return "skip", saving.reason
        example = part.example
        if not (example and example.acts) or example.problem or saving.is_partial:
            return "save", saving.reason
        self.steps[-1].awaits_a_command = self._uses.is_run(name, index)
        is_for_a_browser = example.uses & {"window", "document"}
        if self._uses.is_loaded(name, index) or self._generated or is_for_a_browser:
            return "save", saving.reason
        self._programs.append(part)
        return "save", f"{saving.reason}; run too, since no command runs it"

    def _doubt_the_saving(self, part: Part, name: str, saving: files.Saving) -> None:
        whole = (part.correction("save", name),)
        is_new = part.is_chosen or re.search(
            r"(?i)\b(?:create|replace|new file)\b", part.block.before
        )
        if blank := re.search(r"(?<!['\"])<(?:YOUR|your)[\w -]*>", part.block.text):
            filled = correction("replace", part.block, blank[0], "VALUE")
            self.doubts.append(
                Doubt(f"{name} has the placeholder {blank[0]}", (filled,), file=name)
            )
        if saving.is_partial or (self._generated and saving.first_line and not is_new):
            what = f"the block at {part.place} may be only a part of {name}"
            self.doubts.append(Doubt(what, whole, f"{name}\n{part.block.text}", file=name))
        elif part.guess and not (part.example and part.example.imports):
            self.doubts.append(Doubt(part.guess, whole, name, file=name))

    def _output(self, part: Part) -> str:
        previous, step = self._previous, self.steps[-1] if self.steps else None
        self._previous = None
        if not previous or not step or step.kind in ("save", "stop"):
            return "sample output"
        elsewhere = previous.block.headings != part.block.headings and part.certainty != "stated"
        if elsewhere or "ignore_output" in previous.marks.flags | part.marks.flags:
            return "sample output"
        text = "\n".join(part.rows)
        is_a_value = step.example and not step.promises and is_data(text)
        line = step.example.value_line if step.example and is_a_value else 0
        step.promises.append(Promise(part.origin, text, part.certainty, line))
        step.shown = step.shown or tuple(part.rows)
        return "sample output of the step before"

    def _doubt_a_file(self, part: Part) -> None:
        """A block that the reader is told to put somewhere, and that we could not place."""
        lead = cues.last_sentence(part.block.before)
        is_an_order = cues.EDIT.search(lead) or part.block.language == "diff"
        what = f"the block at {part.place} was not saved, having no file name"
        text, save = f"{lead}\n{part.block.text}", part.correction("save", "FILE")
        is_code = part.block.language not in PLAIN
        if is_an_order or is_code:
            self.doubts.append(Doubt(what, (save,), text, needs_its_name=not is_an_order))
