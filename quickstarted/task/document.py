"""YAML as it was typed: every scalar is text, and every value knows its file and line."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from quickstarted.errors import UsageError
from quickstarted.text import escaped

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32
_MAX_EXPANDED = 4 * MAX_BYTES
_NODE_COST = 40  # charged beside a value's text, so that many tiny values count too
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_QUOTE = "Put the whole value in single quotes, or write `|` and the text on the lines below."
_DEEP = f"nested more than {MAX_DEPTH} levels deep."
_CURLY = re.compile("[\u201c\u201e\u2018].*[\u201d\u201c\u2019]")
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True, order=True)
class Place:
    file: Path
    line: int = 1

    def __str__(self) -> str:
        return f"{shown(self.file)}:{self.line}"


def shown(file: Path) -> str:
    return str(file).removeprefix(f"{Path.cwd()}/")


@dataclass(frozen=True, order=True)
class Problem:
    place: Place
    message: str

    def __str__(self) -> str:
        return escaped(f"{self.place}: {self.message}")


class TaskError(UsageError):
    """All that is wrong with some task files or a config, one problem a line."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(map(str, self.problems)))


class Text(str):
    place: Place
    style: str = ""  # "" when plain, else the quote, "|" or ">"
    last_line: int = 0

    @property
    def is_null(self) -> bool:
        return not self.style and self in _NULLS


class Items(list[Any]):
    place: Place


class Keys(dict[str, Any]):
    place: Place


Node = Text | Items | Keys


def is_unset(value: object) -> bool:
    return isinstance(value, Text) and value.is_null


def read_bytes(path: Path) -> bytes:
    """A file that a person wrote; raises ValueError with the reason if it cannot be one."""
    try:
        if not path.is_file():
            raise ValueError("is not a file" if path.exists() else "does not exist")
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise ValueError("is over the limit of 1 MB")
    return data


def read_document(path: Path) -> tuple[Keys, list[Problem]]:
    """The file's top mapping, and the problems that did not stop the reading."""
    try:
        data = read_bytes(path)
    except ValueError as error:
        raise TaskError([Problem(Place(path), f"the file {error}.")]) from None
    return parse_document(path, data)


def parse_document(path: Path, data: bytes) -> tuple[Keys, list[Problem]]:
    builder = _Builder(path, data)
    try:
        return builder.document(), builder.problems
    except yaml.reader.ReaderError as error:
        place = Place(path, data.count(b"\n", 0, error.position) + 1)
        message = f"unreadable text ({error.reason}). Save the file as plain UTF-8."
        raise TaskError([Problem(place, message)]) from None
    except yaml.MarkedYAMLError as error:
        raise TaskError([*builder.problems, _syntax_problem(path, data, error)]) from None


def _syntax_problem(path: Path, data: bytes, error: yaml.MarkedYAMLError) -> Problem:
    if "nesting" in (error.problem or ""):  # libyaml reads ahead, and may meet its own limit first
        return Problem(Place(path, error.problem_mark.line + 1 if error.problem_mark else 1), _DEEP)
    unclosed = "simple key" in (error.context or "") or "end of stream" in (error.problem or "")
    mark = (unclosed and error.context_mark) or error.problem_mark
    rows = data.decode("utf-8", "replace").splitlines()
    line = min(mark.line + 1, len(rows)) if mark else 1
    row = rows[line - 1]
    indent = row[: len(row) - len(row.lstrip())]
    if "\t" in indent:
        advice = "Indent with spaces, not tabs."
    elif row.lstrip("\ufeff ").startswith("```"):
        advice = "Remove the Markdown fence."
    elif "\xa0" in row:
        advice = "The line holds a no-break space; type ordinary spaces."
    elif "escape" in (error.problem or ""):
        advice = "Use single quotes around text with backslashes."
    else:
        advice = f"Check the indentation and the space after each colon. Is it a command? {_QUOTE}"
    return Problem(Place(path, line), f"not valid YAML: {error.problem}. {advice}")


class _Builder:
    """Works from the parser's events: PyYAML's composers set no bound on depth or aliases."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self.events = yaml.parse(data, _Loader)
        self.problems: list[Problem] = []
        self.anchors: dict[str, tuple[Node, int, int]] = {}  # the node, its size and its height
        self.size = 0
        self.deepest = 0

    def document(self) -> Keys:
        starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        nodes = (self._node(next(self.events), 0) for _ in starts)
        documents = [node for node in nodes if not is_unset(node)] or [Keys()]
        top = documents[0]
        if len(documents) > 1:
            raise self._fatal(documents[1].place, "a second YAML document. Keep one in a file.")
        if not isinstance(top, Keys):
            raise self._fatal(top.place, "expected `key: value` lines at the top of the file.")
        top.place = Place(self.path)
        return top

    def _fatal(self, place: Place, message: str) -> TaskError:
        return TaskError([*self.problems, Problem(place, message)])

    def _charge(self, place: Place, size: int, depth: int) -> None:
        self.size += size
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self._fatal(place, _DEEP)
        if self.size > _MAX_EXPANDED:
            raise self._fatal(place, "too many values, counting each alias in full.")

    def _node(self, event: Any, depth: int) -> Node:
        place = Place(self.path, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._fatal(place, f"*{event.anchor} names no anchor above it. {_QUOTE}")
            node, size, height = self.anchors[event.anchor]
            self._charge(place, size, depth + height)
            return node
        if event.tag and not event.tag.endswith((":str", ":int", ":seq", ":map")):
            self.problems.append(Problem(place, f"YAML drops a leading `!` as a tag. {_QUOTE}"))
        start, outer, self.deepest = self.size, self.deepest, depth
        self._charge(place, _NODE_COST, depth)
        if isinstance(event, yaml.ScalarEvent):
            node = self._text(event, place)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Items(self._children(depth))
        else:
            node = self._keys(self._children(depth))
        node.place = place
        if event.anchor:
            self.anchors[event.anchor] = node, self.size - start, self.deepest - depth
        self.deepest = max(self.deepest, outer)
        return node

    def _text(self, event: Any, place: Place) -> Text:
        self._charge(place, len(event.value), 0)
        if "\0" in event.value:
            self.problems.append(Problem(place, "a NUL character. Use single quotes around \\0."))
        if not event.style and _CURLY.fullmatch(event.value):
            self.problems.append(Problem(place, "curly quotes do not quote. Type straight ones."))
        text = Text(event.value)
        text.style = event.style or ("'" if event.tag else "")
        text.last_line = event.end_mark.line + (event.end_mark.column > 0)
        return text

    def _children(self, depth: int) -> list[Node]:
        children = []
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            children.append(self._node(event, depth + 1))
        return children

    def _keys(self, children: list[Node]) -> Keys:
        keys, merged, lines = Keys(), list[Any](), dict[str, int]()
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Text):
                self.problems.append(Problem(key.place, f"a key must be text. {_QUOTE}"))
            elif key == "<<" and not key.style:
                merged += value if isinstance(value, Items) else [value]
            elif key in keys:
                message = f"`{key}` is repeated; it is also on line {lines[key]}. Keep one."
                self.problems.append(Problem(key.place, message))
            else:
                keys[key], lines[key] = value, key.place.line
        for source in merged:
            if isinstance(source, Keys):
                keys.update({key: value for key, value in source.items() if key not in keys})
            else:
                self.problems.append(Problem(source.place, "`<<` merges mappings only."))
        return keys
