"""Decides what each block is: commands, an example, a file, output, or none of these."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from quickstarted.events import Block
from quickstarted.plan import cues, files, javascript, python, python_session
from quickstarted.plan.examples import Example
from quickstarted.plan.installing import OwnPackage
from quickstarted.plan.kinds import PLAIN, SAMPLE_OUTPUT, SESSIONS, ShellReader, is_windows_line
from quickstarted.plan.parts import Part, Typed
from quickstarted.plan.selectors import Selectors
from quickstarted.shell.transcript import commands, prompt_of

_LOOKS_LIKE_PYTHON = re.compile(r"^(?:import [\w.]+(?:$|,| as )|from [\w.]+ import )", re.M)
_LOOKS_LIKE_JAVASCRIPT = re.compile(
    r"""\brequire\(["']|^import .*["'];?$|^(?:const|let) \w""", re.M
)
_DIAGRAMS = ("mermaid", "math", "bibtex", "plantuml")


class BlockReader:
    """Reads a page's blocks in order, since what came before says what an unlabelled one is."""

    def __init__(self, selectors: Selectors) -> None:
        self.shell = ShellReader()
        self._selectors = selectors
        self._language = ""  # of the last example
        self._defined: set[str] = set()
        self._previous: Part | None = None  # the last block that was not left out
        self._before_that: Part | None = None

    def expect(self, blocks: Sequence[Block], own: Sequence[OwnPackage]) -> None:
        """The rest of a page tells what language its first unlabelled blocks are in."""
        if not self._language and (own or any(">>> " in block.text for block in blocks)):
            self._language = "javascript" if own and own[0].manager == "npm" else "python"
            self._defined |= {each.name.lower().replace("-", "_") for each in own}

    def read(self, part: Part) -> None:
        if part.kind == "prose":
            for span in re.findall(r"`([^`]+)`", part.block.text):
                if re.search(r" (?:install|add|i) ", span):
                    self.shell.learn(span)
        if part.kind != "other" or part.skipped:
            return
        if part.is_block:
            self._read(part)
        else:
            part.kind, part.example = "example", python.read_block(part.rows)
        if part.example and part.example.language == "python" and self._previous:
            _take_as_python(self._previous, self._before_that, part.example.uses - self._defined)
        self._before_that = self._previous
        if part.example:
            part.example.prelude = "\n".join(part.marks.prelude)
            self._language = part.example.language
            self._defined |= part.example.defines
        self._previous = part

    def _read(self, part: Part) -> None:
        block, rows = part.block, part.rows
        if self._is_python_after_one_arrow(rows):
            rows = [re.sub("^> ", ">>> ", row) for row in rows]
        session = python_session.is_session(rows, block.language)
        session = session and not python.has_doctests(rows)
        typed = "" if session else self.shell.read(block, rows)
        is_commands = not isinstance(typed, str)
        if name := part.marks.save or self._selectors.saved_name(block, is_commands=is_commands):
            part.kind, part.file, part.named_by, part.is_chosen = "file", name, "`save`", True
            part.example = self._code(part)
        elif session and (found := _commands_after_arrows(rows, self.shell)):
            part.kind, part.commands = "commands", found
        elif session:
            part.kind, part.example = "example", python.read_session(rows)
        elif not isinstance(typed, str):
            if not self._name_script(part):
                part.kind = "commands"
                part.commands = [Typed(x.text, x.row, x.output, x.output_row) for x in typed]
                for each in part.commands:
                    each.skipped = "for Windows" if is_windows_line(each.text) else ""
                part.example = next(_sessions_in(part), None)
        elif typed.startswith(("for ", "only comments")):
            part.skipped = typed
        else:
            self._read_other(part, typed)

    def _is_python_after_one_arrow(self, rows: list[str]) -> bool:
        """Some pages write Python's prompt as `>`."""
        typed = "\n".join(row[2:] for row in rows if row.startswith("> "))
        is_python = self._language == "python" or _LOOKS_LIKE_PYTHON.search(typed)
        return bool(rows[0].startswith("> ") and is_python and "(" in typed and python.parse(typed))

    def _name_script(self, part: Part) -> bool:
        """Whether a block of shell text is a file, such as a script or `.env`."""
        titled = files.titled_name(part.block)
        name = titled or files.mentioned_name(part.block)
        if not name or prompt_of(part.rows) or not files.is_script_file(name):
            return False
        if not titled and not re.match(r"#!|(?:#.*\n)*\w+=", "\n".join(part.rows)):
            return False  # "Create .env:" above the command that does it
        part.kind, part.file = "file", name
        part.named_by = files.TITLE if titled else "the text at it"
        return True

    def _read_other(self, part: Part, why: str) -> None:
        block = part.block
        part.example = example = self._code(part)
        titled = files.titled_name(block)
        if name := titled or files.mentioned_name(block):
            part.kind, part.file = "file", name
            part.named_by = files.TITLE if titled else "the text at it"
        elif self._is_output(part, why):
            part.kind, part.example = "output", None
            part.certainty = cues.output_certainty(block) or ("loose" if block.before else "likely")
        elif example:
            part.kind = "example"
            _keep_the_whole_start(part, example)
        else:
            part.skipped = "a diagram" if block.language in _DIAGRAMS else why

    def _is_output(self, part: Part, why: str) -> bool:
        block, example, previous = part.block, part.example, self._previous
        if example and (example.acts or example.defines):
            return False
        if why == SAMPLE_OUTPUT or block.language in ("output", "stdout", "log"):
            return True
        if not previous or previous.kind not in ("commands", "example", "file"):
            return False
        if cues.output_certainty(block) and not cues.EDIT.search(cues.last_sentence(block.before)):
            return True
        adjoins = not block.before and previous.block.headings == block.headings
        return adjoins and previous.kind != "file" and block.language in PLAIN | SESSIONS

    def _code(self, part: Part) -> Example | None:
        language, rows = part.block.language, part.rows
        if language in python.LANGUAGES:
            return python.read_block(rows)
        if language in javascript.LANGUAGES:
            return javascript.read_block(rows, language)
        if language not in PLAIN:
            return None
        text = "\n".join(rows)
        if _LOOKS_LIKE_PYTHON.search(text):
            return python.read_block(rows)
        if _LOOKS_LIKE_JAVASCRIPT.search(text):
            return javascript.read_block(rows, "js")
        if (
            not self._language
            or not re.search(r"[(=]", text)
            or cues.SEE_BELOW.search(part.block.before)
        ):
            return None
        in_python = self._language == "python"
        example = python.read_block(rows) if in_python else javascript.read_block(rows, "js")
        goes_on = example.uses & self._defined and not cues.output_certainty(part.block)
        return example if goes_on or (example.defines and example.uses & self._defined) else None


def _keep_the_whole_start(part: Part, example: Example) -> None:
    """A block may go on with output or a sketch. What it imports and calls before that can run."""
    if not example.problem.startswith("it is not complete") or example.is_mistyped:
        return
    if example.language == "python":
        start = python.read_block(part.rows[: python.whole_start(part.rows)])
    elif count := javascript.whole_start(part.rows, example.is_typescript):
        start = javascript.read_block(part.rows[:count], "ts" if example.is_typescript else "js")
    else:
        return
    if start.imports and start.acts and not start.problem:
        start.is_cut = True
        part.example = start


def _take_as_python(last: Part, before_that: Part | None, lacking: frozenset[str]) -> None:
    """A block with no label is code if it defines a name that the example below it lacks."""
    for part in filter(None, (last, before_that)):
        if part.kind in ("other", "output") and part.block.language in PLAIN and not part.is_chosen:
            example = python.read_block(part.rows)
            is_open = not part.skipped or part.skipped.startswith(("not plainly", SAMPLE_OUTPUT))
            if is_open and example.defines & lacking:
                part.kind, part.example, part.skipped = "example", example, ""


def _commands_after_arrows(rows: list[str], shell: ShellReader) -> list[Typed]:
    """Some pages write a shell's prompt as `>>>`."""
    typed = [row[4:] for row in rows if row.startswith(">>> ")]
    if not typed or not all(shell.is_command(x) and python.parse(x) is None for x in typed):
        return []
    found = commands([re.sub("^>>> ", "$ ", row) for row in rows], bare=False)
    return [Typed(each.text, each.row, each.output, each.output_row) for each in found]


def _sessions_in(part: Part) -> Iterator[Example]:
    """The `>>>` lines that stand under a `python` in a terminal's transcript."""
    for each in part.commands:
        if python_session.launcher(each.text) and any(">>>" in row for row in each.output):
            yield python.read_session([*[""] * each.output_row, *each.output])
