"""Page replay's plan: what becomes of each block of a route. A pure function of the pages."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass, field, replace
from typing import Literal

from quickstarted.errors import HarnessError
from quickstarted.events import Block, Origin, PlanEntry
from quickstarted.markup.page import Page
from quickstarted.plan import files, python
from quickstarted.plan.kinds import ShellReader, is_windows_line, placeholders
from quickstarted.plan.python import Statement
from quickstarted.plan.selectors import Selectors
from quickstarted.shell.transcript import MAY_FAIL, Command, prompt_of
from quickstarted.task.replay import PageReplay

_Action = Literal["run", "save", "skip"]
_PROJECT_TOOL = re.compile(r"(uv|poetry|pdm) add |(pipenv) install ")


@dataclass(frozen=True)
class PlanStep:
    command: str
    origin: Origin
    shown: tuple[str, ...] = field(default=(), compare=False)  # the page's sample output
    typed: str = field(default="", compare=False)  # as a reader types it; empty for our own steps


@dataclass(frozen=True)
class ReplayPlan:
    entries: tuple[PlanEntry, ...]
    steps: tuple[PlanStep, ...]


class PlanError(HarnessError):
    """The selectors do not fit the pages. `entries` still says what became of each block."""

    def __init__(self, message: str, entries: tuple[PlanEntry, ...] = ()) -> None:
        super().__init__(message)
        self.entries = entries


def make_plan(pages: list[Page], replay: PageReplay) -> ReplayPlan:
    planner = _Planner(Selectors(pages, replay))
    entries = tuple(entry for page in pages for entry in planner.add_page(page))
    if misses := list(planner.selectors.unmatched()):
        raise PlanError("\n".join(misses), entries)
    if not any(entry.action == "run" for entry in entries):
        raise PlanError(
            "Page replay has nothing to run: `qs plan` gives the reason for each block. Widen the "
            "selectors, add the page with the commands under `docs.path`, or write a replay list.",
            entries,
        )
    return ReplayPlan(entries, tuple(planner.steps))


class _Planner:
    def __init__(self, selectors: Selectors) -> None:
        self.selectors = selectors
        self.steps: list[PlanStep] = []
        self._shell = ShellReader()
        self._files = files.Files()
        self._python = "python3"
        self._in_session = False
        self._may_fail = False

    def add_page(self, page: Page) -> list[PlanEntry]:
        left_out = self.selectors.left_out(page)
        self._in_session = False
        entries = []
        for index, block in enumerate(page.blocks):
            origin = Origin(url=page.url, block=index, line=1)
            skipped: tuple[_Action, str] = "skip", left_out.get(index, "")
            action, reason = skipped if index in left_out else self._add_block(block, origin)
            entry = PlanEntry(
                url=page.url,
                block=index,
                heading=block.heading,
                first_line=block.text.strip().partition("\n")[0][:200],
                action=action,
                reason=reason,
            )
            entries.append(entry)
        return entries

    def _add_block(self, block: Block, origin: Origin) -> tuple[_Action, str]:
        rows, lines = self.selectors.filled(block)
        typed: list[Command] | list[Statement] | str
        if session := python.is_session(rows, block.language.lower()):
            typed = list(python.statements(rows)) or "only comments"
        else:
            typed = self._shell.read(block, rows)
        if saving := self._saving(block, rows, not isinstance(typed, str), session):
            if saving.command is None:
                return "skip", saving.reason
            self.steps.append(PlanStep(saving.command, origin))
            return "save", saving.reason + _unfilled(re.findall(r"<your[\w -]*>", saving.command))
        if isinstance(typed, str):
            return "skip", typed
        return self._add_typed(_with_sessions(typed), origin, lines)

    def _saving(
        self, block: Block, rows: list[str], is_commands: bool, session: bool
    ) -> files.Saving | None:
        text = "\n".join(rows)
        if name := self.selectors.saved_name(block, is_commands=is_commands):
            return self._files.save_whole(name, text, f"as {name}, from `save`")
        if session or (is_commands and prompt_of(rows)):
            return None
        titled = files.titled_name(block)
        name = titled or files.mentioned_name(block)
        if not name or (is_commands and not files.is_script_file(name)):
            return None
        if is_commands and not titled and not re.match(r"#!|(?:#.*\n)*\w+=", text):
            return None  # "Create .env:" above the command that does it
        return self._files.save(name, text, block, titled=bool(titled))

    def _add_typed(
        self, typed: list[Command | Statement], origin: Origin, lines: list[int]
    ) -> tuple[_Action, str]:
        kept = [x for x in typed if isinstance(x, Statement) or not is_windows_line(x.text)]
        if not kept:
            return "skip", "for Windows"
        for each in kept:
            here = replace(origin, line=lines[each.row])
            if isinstance(each, Statement):
                self._add_statement(each, here)
            else:
                self._add_command(each, here)
        shell = [each.text for each in kept if isinstance(each, Command)]
        counts = {
            "command": len(shell),
            "Python statement": len(kept) - len(shell),
            "skipped Windows line": len(typed) - len(kept),
        }
        said = ", ".join(f"{n} {noun}{'s' * (n != 1)}" for noun, n in counts.items() if n)
        sources = [each.text.partition("<<")[0] for each in kept]
        return "run", said + _unfilled([name for text in sources for name in placeholders(text)])

    def _add_command(self, command: Command, origin: Origin) -> None:
        text = command.text
        if not python.launcher(text) and (failure := command.shown_failure):
            if not self._may_fail:
                self.steps.append(PlanStep(MAY_FAIL, origin))
            text, self._may_fail = shlex.join(["qs_may_fail", text, failure]), True
        self.steps.append(PlanStep(text, origin, command.output, f"$ {command.text}"))
        if tool := _PROJECT_TOOL.match(command.text):
            self._python = f"{tool[1] or tool[2]} run python"
        if re.search(r"\bactivate\b", command.text):
            self._python, self._in_session = "python3", False

    def _add_statement(self, statement: Statement, origin: Origin) -> None:
        # `python` alone, just before a session, is how the page opens that session.
        if self.steps and (opener := python.launcher(self.steps[-1].command)):
            self.steps[-1] = replace(self.steps[-1], command=python.start_command(opener), shown=())
        elif not self._in_session:
            self.steps.append(PlanStep(python.start_command(self._python), origin))
        self._in_session = True
        typed = f">>> {statement.text}"
        self.steps.append(PlanStep(statement.command, origin, statement.output, typed))


def _with_sessions(typed: list[Command] | list[Statement]) -> list[Command | Statement]:
    """Adds the `>>>` lines that stand under a `python` in a terminal's transcript."""
    result: list[Command | Statement] = []
    for each in typed:
        result.append(each)
        if isinstance(each, Command) and python.launcher(each.text):
            result += python.statements(each.output, each.output_row)
    return result


def _unfilled(names: list[str]) -> str:
    return f"; fill {', '.join(dict.fromkeys(names))} with `replace`" if names else ""
