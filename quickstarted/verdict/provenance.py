"""Where a reader's command comes from: a page, a page with small changes, or the reader."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from quickstarted.events import Block, DocsRead, Origin
from quickstarted.results import Provenance
from quickstarted.shell.prompts import without_prompt
from quickstarted.shell.syntax import heredoc_bodies, simple_commands
from quickstarted.verdict.timeline import Command

_PLACEHOLDER = re.compile(r"<[\w .:/-]+>|\{+ ?[\w.-]+ ?\}+|(?<![\w-])your[\w-]+", re.IGNORECASE)
_FILLED = "QSPLACEHOLDER"
_VERSIONED = re.compile(r"^(python|pip)[\d.]+$")
_WRAPPERS = frozenset({"sudo", "env", "time", "timeout", "nohup", "exec", "command", "npx"})
_GLUE = frozenset({"cd", "echo", "sleep", "head", "tail", "tee", "cat", "ls", "true", "set", "pwd"})
_ALIASES = {".": "source", "apt": "apt-get", "py": "python"}
_NOT_SHELL = frozenset(
    {"python", "py", "pycon", "js", "javascript", "jsx", "ts", "typescript", "tsx", "json", "html"}
    | {"css", "toml", "go", "rust", "java", "c", "cpp", "ruby", "sql", "xml", "powershell"}
)


@dataclass(frozen=True)
class Place:
    """A line of a block of a page."""

    url: str
    index: int
    block: Block
    line: int


@dataclass(frozen=True)
class Call:
    """One program call, as written and reduced to what it does."""

    line: int
    words: tuple[str, ...]
    program: str
    operands: tuple[str, ...]

    def does_what(self, documented: Call) -> bool:
        return (self.program, len(self.operands)) == (
            documented.program,
            len(documented.operands),
        ) and all(map(_fits, self.operands, documented.operands))


def _fits(operand: str, documented: str) -> bool:
    if _FILLED in documented:
        return fnmatchcase(operand, documented.replace("[", "[[]").replace(_FILLED, "*"))
    return operand == documented or operand.endswith(f"/{documented.removeprefix('./')}")


def _reduce(line: int, words: list[str]) -> Call:
    rest = [word for word in words if not word.startswith("-")]
    while len(rest) > 1 and (rest[0] in _WRAPPERS or re.fullmatch(r"\w+=.*|\d+s?", rest[0])):
        rest.pop(0)
    names = [_VERSIONED.sub(r"\1", word.rpartition("/")[2]) for word in rest[:2]]
    if names[:1] == ["python"] and "-m" in words[:4] and len(rest) > 1:
        rest, names = rest[1:], names[1:]
    program = _ALIASES.get(names[0], names[0]) if names else ""
    operands = ["install" if word == "i" else word for word in rest[1:]]
    return Call(line, tuple(words), program, tuple(operands))


@functools.lru_cache(maxsize=4096)
def calls(text: str) -> tuple[Call, ...]:
    return tuple(_reduce(line, words) for line, words in simple_commands(text))


def _block_calls(block: Block) -> Iterator[Call]:
    """Each line is parsed apart, so that sample output cannot swallow the next command."""
    if block.language.lower() in _NOT_SHELL:
        return
    text = _PLACEHOLDER.sub(_FILLED, "\n".join(map(without_prompt, block.text.split("\n"))))
    number = 1
    for line in re.split(r"(?<!\\)\n", text):
        for call in calls(line):
            yield Call(number, call.words, call.program, call.operands)
        number += line.count("\n") + 1


@dataclass(frozen=True)
class Attribution:
    provenance: Provenance
    place: Place | None = None


class Pages:
    """The blocks of the pages that were read, to look commands up in."""

    def __init__(self, reads: Sequence[DocsRead], *, in_order: bool) -> None:
        """With `in_order`, a command can only come from a page that was read before it."""
        self._in_order = in_order
        self._blocks: dict[str, tuple[Block, ...]] = {}
        self._read_at: dict[str, int] = {}
        for position, read in enumerate(reads):
            self._read_at.setdefault(read.url, position)
            self._blocks[read.url] = read.blocks or self._blocks.get(read.url, ())

    def _places(self) -> Iterator[Place]:
        for url, blocks in self._blocks.items():
            for index, block in enumerate(blocks):
                yield Place(url, index, block, 1)

    @functools.cached_property
    def _by_program(self) -> dict[str, list[tuple[Call, Place]]]:
        index = defaultdict(list)
        for top in self._places():
            for call in _block_calls(top.block):
                index[call.program].append((call, Place(top.url, top.index, top.block, call.line)))
        return index

    def mention(self, word: str) -> bool:
        pattern = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])")
        blocks = (place.block for place in self._places())
        return any(pattern.search(f"{b.before}\n{b.text}\n{b.after}") for b in blocks)

    def installs(self, tool: str) -> bool:
        """Whether a documented command names the tool, other than by calling it."""
        return any(
            tool in call.operands for known in self._by_program.values() for call, _ in known
        )

    def place(self, origin: Origin) -> Place:
        block = origin.passage or self._blocks[origin.url][origin.block]
        return Place(origin.url, origin.block, block, origin.line)

    def source(self, command: Command, text: str | None = None) -> Attribution:
        """The provenance of a command, or of `text` within it, and the place of its last call."""
        if command.origin:
            return Attribution("documented", self.place(command.origin))
        text = command.text if text is None else text
        if not any(self._blocks.values()):
            return Attribution("improvised")
        every = calls(text)
        telling = [call for call in every if call.program not in _GLUE]
        saved = [self._saved_file(command, body) for body in heredoc_bodies(text)]
        found = saved + [self._call(command, call) for call in telling or (() if saved else every)]
        places = [each.place for each in found if each.place]
        if not places:
            return Attribution("improvised")
        exact = all(each.provenance == "documented" for each in found)
        return Attribution("documented" if exact else "adapted", places[-1])

    def _seen(self, command: Command, place: Place) -> bool:
        return not self._in_order or self._read_at[place.url] < command.pages_read

    def _call(self, command: Command, call: Call) -> Attribution:
        known = [
            pair for pair in self._by_program.get(call.program, ()) if self._seen(command, pair[1])
        ]
        for documented, place in known:
            if call.words == documented.words:
                return Attribution("documented", place)
        for documented, place in known:
            if call.does_what(documented):
                return Attribution("adapted", place)
        return Attribution("improvised")

    def _saved_file(self, command: Command, content: str) -> Attribution:
        written = content.split()
        for place in self._places():
            shown = place.block.text.split()
            if shown and written and self._seen(command, place):
                if shown == written:
                    return Attribution("documented", place)
                if len(shown) > 3 and " ".join(shown) in " ".join(written):
                    return Attribution("adapted", place)
        return Attribution("improvised")
