"""Steps that a page gives in its sentences: a command, a folder to enter, an address to open."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from quickstarted.plan import cues
from quickstarted.plan.commands import (
    LOCAL_URL,
    MANAGERS,
    NODE_MANAGERS,
    PYTHON_MANAGERS,
    meaning,
    named_files,
    placeholders,
    serves,
)
from quickstarted.plan.kinds import ShellReader
from quickstarted.plan.parts import Part, Typed

NEWEST_FOLDER = '[ -f package.json ] || cd -- "$(ls -td -- */ | sed -n 1p)"'
CODE_SPAN = re.compile(r"`+ ?(?:\$ )?([^`]+?) ?`+")
_LINE_OF_ITS_OWN = re.compile(r"^(?:`(?:\$ )?|\$ )([^`\s]+ [^`\n]+)`?$", re.MULTILINE)
_TELLS_TO_RUN = re.compile(
    r"\b(?:run(?:ning)?|execut(?:e|ing)|start|launch|typ(?:e|ing)|install\w*|then)\b", re.I
)
_ONLY_POSSIBLE = re.compile(
    r"\b(?:if|when(?:ever)?|also|instead|not|never|may|might|could|e\.g|such as|like|for example"
    r"|same as|equivalent|later|optionally)\b|n't",
    re.IGNORECASE,
)


def with_prose_steps(parts: Sequence[Part], shell: ShellReader) -> list[Part]:
    reader = _ProseReader(parts, shell)
    result: list[Part] = []
    for index, part in enumerate(parts):
        if part.kind != "prose":
            reader.note(part)
            result.append(part)
        elif not part.skipped:
            above = (
                parts[index - 1].block.text if index and parts[index - 1].kind == "prose" else ""
            )
            is_aside = cues.ASIDE.match(part.block.text) or (
                cues.ASIDE.match(above) and len(above) < 60
            )
            steps = reader.steps(part, parts[index + 1 : index + 6], is_aside=bool(is_aside))
            result += steps
    return _with_visits_after_servers(result)


def _with_visits_after_servers(parts: list[Part]) -> list[Part]:
    """A sentence may give the address just above the command that starts the server."""
    is_up = False
    for index, part in enumerate(parts):
        ahead = range(index + 1, min(index + 6, len(parts)))
        later = next((i for i in ahead if not parts[i].is_left_out), index)
        if part.kind == "visit" and not is_up and any(serves(x.text) for x in parts[later].kept):
            parts.insert(later, parts.pop(index))
        is_up |= any(serves(each.text) for each in parts[index].kept)
    return parts


class _ProseReader:
    def __init__(self, parts: Sequence[Part], shell: ShellReader) -> None:
        self._shell = shell
        typed = [each for part in parts for each in part.kept]
        self._typed = {" ".join(each.text.split()) for each in typed}
        self._installed = {name for each in typed for name in each.meaning.packages}
        self._managers = {each.meaning.manager for each in typed if each.meaning.packages}
        self._folder: str | None = None  # made and not yet entered; "" if its name is not known
        self._has_project = False
        self._has_code = False
        self._has_example = False
        self._has_used = False
        self._has_entered = False
        self._use_follows = False  # a block just below gives a command, which the prose leads up to

    def note(self, part: Part) -> None:
        self._has_code |= bool(part.example and not part.skipped)
        self._has_example |= part.kind == "example"
        self._has_project |= part.kind == "file"
        for each in part.kept:
            self._has_used |= each.meaning.role == "use"
            is_in_place = self._has_entered and not each.meaning.makes
            if (each.meaning.makes or each.meaning.role == "scaffold") and not is_in_place:
                self._folder, self._has_project = each.meaning.makes, True
            if re.search(r"\b(?:cd|pushd) ", each.text):
                self._folder, self._has_entered = None, True

    def steps(self, part: Part, following: Sequence[Part], *, is_aside: bool) -> Iterator[Part]:
        cd_follows = any(each.text.startswith("cd ") for x in following for each in x.kept)
        nearest = next((each for each in following if each.is_block and not each.skipped), None)
        below = nearest.kept if nearest and nearest.block.headings == part.block.headings else []
        self._use_follows = any(each.meaning.role == "use" for each in below)
        for text in _LINE_OF_ITS_OWN.findall(part.block.text):
            is_its_tool = meaning(text).program in self._shell.installed and not placeholders(text)
            if is_its_tool and not (is_aside or text in self._typed or self._has_used):
                yield replace(self._command(part, text), guess="")
            elif self._is_step(text, f"Run `{text}`") and not is_aside:
                yield self._command(part, text)
        for sentence in cues.sentences(part.block.text.replace("\n", " ")):
            if any(text in sentence for text in part.marks.skip_line):
                continue
            if cues.STOP.search(sentence):
                yield replace(part, kind="stop", rows=[sentence])
            commands = [
                text for text in CODE_SPAN.findall(sentence) if self._is_step(text, sentence)
            ]
            commands = [
                x
                for x in commands
                if not is_aside
                or meaning(x).extras
                or (meaning(x).packages and not self._installed)
            ]
            if self._folder is not None and not cd_follows and cues.ENTER_FOLDER.search(sentence):
                enters = any(text.startswith("cd ") for text in commands)
                commands = commands if enters else [self._cd(sentence), *commands]
            for text in commands:
                yield self._command(part, text)
            url = LOCAL_URL.search(sentence)
            if url and cues.VISIT.search(sentence) and int(url[1]) < 65536:
                path = (url[2] or "/").rstrip(".,:?")
                visit = part_at(part, url[0])
                visit.kind, visit.rows = "visit", [f"http://localhost:{url[1]}{path}"]
                visit.key = url[0].rstrip(".,:?")
                possible = _ONLY_POSSIBLE.search(sentence.partition(url[0])[0][4:])
                blank = sentence.partition(url[0])[2][:1] in ("<", "{", "[")
                visit.guess = "the page gives that address only as an example" * bool(
                    possible or blank
                )
                yield visit

    def _cd(self, sentence: str) -> str:
        named = re.findall(r"`([\w.-]+)/?` (?:folder|directory)", sentence)
        words = " ".join(self._typed).split()
        folder = next((name for name in named if name in words), self._folder)
        return f"cd {shlex.quote(folder)}" if folder else NEWEST_FOLDER

    def _is_step(self, text: str, sentence: str) -> bool:
        if text in self._typed or not self._shell.is_command(text) or placeholders(text):
            return False
        means = meaning(text)
        is_run = re.search(rf"(?i)\brun(?:ning)? `{re.escape(text)}`", sentence)
        if " " not in text and (not is_run or (text in self._installed and self._has_example)):
            return False  # only the name of a package
        if means.role == "install" and means.packages:
            if means.is_variant:
                return False  # a sentence gives a pre-release as news, and not as the way in
            if self._managers and not self._managers & {means.manager, *_kin(means.manager)}:
                return False  # it is about another project
            needed = not self._installed or not _ONLY_POSSIBLE.search(sentence)
            return bool(means.extras) or (needed and not set(means.packages) <= self._installed)
        if _ONLY_POSSIBLE.search(sentence.partition(text)[0]) or not _TELLS_TO_RUN.search(
            CODE_SPAN.sub("", sentence)
        ):
            return False
        if self._has_used or any(
            each.startswith(text) for each in self._typed
        ):  # likelier a remark than an instruction
            return False
        if means.role == "use" and self._use_follows:
            return False
        if means.role == "scaffold":
            return not (self._has_project or self._has_code)
        if means.program == "cd":
            return self._folder is not None
        if named_files(text):
            return self._has_code and means.role == "use"
        return (self._has_project or self._has_code) and (
            means.role != "prepare" or "activate" in text
        )

    def _command(self, passage: Part, text: str) -> Part:
        part = part_at(passage, text)
        part.kind, part.commands, part.key = "commands", [Typed(text)], text
        part.commands[0].runs_as = text
        part.assumption = f"Ran `{text}`, as the text at {part.place} says."
        if text.startswith("cd ") and text not in passage.block.text:  # a tool may respell the name
            part.commands[0].runs_as = f"{text} 2>/dev/null || {NEWEST_FOLDER}"
        if text == NEWEST_FOLDER:
            part.commands[0].text = "cd NEW_PROJECT"
            part.assumption = f"Entered the new project's folder, as the text at {part.place} says."
        if meaning(text).role == "install":
            part.commands[0].optional = bool(self._installed) and self._has_example
        else:
            part.guess = "it stands only in a sentence, which may not mean it to be run there"
        self._typed.add(text)
        self.note(part)
        return part


def _kin(manager: str) -> tuple[str, ...]:
    """The managers beside whose installs one of this manager makes sense."""
    families = (PYTHON_MANAGERS, NODE_MANAGERS)
    return MANAGERS if manager == "apt" else next((x for x in families if manager in x), ())


def part_at(part: Part, text: str) -> Part:
    """A copy of a paragraph's part that points at the line with this text."""
    found = part.block.text.replace("\n", " ").find(text)
    line = part.block.text.count("\n", 0, max(found, 0)) + 1
    return replace(part, origin=replace(part.origin, line=line), lines=[line], doubts=[])
