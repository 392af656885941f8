"""Pydantic's errors, rewritten with a file, a line and what to change."""

from __future__ import annotations

import difflib
import typing
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from quickstarted.task.document import Items, Keys, Node, Place, Problem, TaskError, Text
from quickstarted.task.fields import FaultBelow, Section

Where = Sequence[str | int]
_Model = TypeVar("_Model", bound=Section)

_MARKERS = ("[one]", "[list]", "[key]")
_MAX_PROBLEMS = 100
_EXPECTED = {
    "list_type": "expected a list. Put each item on its own line, after `- `",
    "dict_type": "expected `key: value` pairs, with a space after each colon",
    "bool_parsing": "expected true or false",
    "bool_type": "expected true or false",
    "path_type": "expected a path",
    "int_parsing": "expected a whole number, in digits alone",
    "int_type": "expected a whole number",
    "float_parsing": "expected a number of seconds, such as 90 or 1.5",
    "float_type": "expected a number of seconds",
}


def validated(model: type[_Model], data: Keys, root: Path, earlier: list[Problem]) -> _Model:
    """Build the model, or raise its problems together with those found earlier."""
    try:
        built = model.model_validate(data, context=root, by_name=False)
    except ValidationError as error:
        details = error.errors(include_url=False)[:_MAX_PROBLEMS]
        raise TaskError([*earlier, *(_problem(model, data, d) for d in details)]) from None
    if earlier:
        raise TaskError(earlier)
    return built


def locate(data: Keys, where: Where) -> tuple[Place, Node]:
    """The line of the key or item that `where` leads to, or of the nearest one above it."""
    place: Place = data.place
    node: Any = data
    for part in where:
        if isinstance(node, Keys) and part in node:
            key = next(key for key in node if key == part)
            place, node = key.place if isinstance(key, Text) else place, node[key]
        elif isinstance(node, Items) and isinstance(part, int) and part < len(node):
            place, node = node[part].place, node[part]
    return place, node


def dotted(where: Where) -> str:
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part[:60]}" for part in where)
    return "".join(parts).removeprefix(".")


def _problem(model: type[Section], data: Keys, details: ErrorDetails) -> Problem:
    where = [part for part in details["loc"] if part not in _MARKERS]
    cause = details.get("ctx", {}).get("error")
    if isinstance(cause, FaultBelow):
        where += cause.where
    message = str(cause) if cause else _message(model, where, details)
    subject = dotted(where[:-1] if details["type"] in ("extra_forbidden", "missing") else where)
    text = f"{subject}: {message}" if subject else message
    return Problem(locate(data, where)[0], text if text.endswith((".", "?", "'")) else f"{text}.")


def _message(model: type[Section], where: Where, details: ErrorDetails) -> str:
    kind, value = details["type"], details["input"]
    if kind == "extra_forbidden":
        return unknown_key(_section_at(model, where[:-1]), str(where[-1]))
    if kind == "missing":
        about = _section_at(model, where[:-1]).model_fields[str(where[-1])].description or ""
        return f"`{where[-1]}` is missing or empty. It is {about[:1].lower()}{about[1:]}"
    if kind == "model_type":
        if where[-1] == "replay":
            return "expected a list of commands, each after `- `, or `from: docs`"
        return f"expected keys under it: {', '.join(_section_at(model, where).key_names())}"
    if kind == "string_type":
        return _not_text(value)
    return _EXPECTED.get(kind) or details["msg"].replace("Input should", "should")


def _not_text(value: Any) -> str:
    if isinstance(value, Keys) and len(value) == 1:
        [(key, rest)] = value.items()
        if isinstance(rest, Text):
            line = f"{key}: {rest.style}{rest}{rest.style}".rstrip().replace("'", "''")
            return f"YAML reads this as a mapping, because of its colon. Quote it: '{line}'"
    shape = "a list" if isinstance(value, list) else "a mapping"
    return f"expected text, but YAML reads this as {shape}. Quote it, or write `|` above its lines"


def unknown_key(section: type[Section], key: str) -> str:
    names = section.key_names()
    said = f"unknown key `{key[:60]}`"
    if near := difflib.get_close_matches(key[:60].lower(), names, 1, 0.7):
        return f"{said}. Did you mean `{near[0]}`?"
    for name, field in section.model_fields.items():
        if any(key in below.key_names() for below in _sections(field.annotation)):
            return f"{said}. Does it belong under `{name}`? The keys here are {', '.join(names)}"
    return f"{said}. The keys here are {', '.join(names)}"


def _sections(annotation: Any) -> Iterator[type[Section]]:
    for argument in typing.get_args(annotation):
        yield from _sections(argument)
    if type(annotation) is type(Section) and issubclass(annotation, Section):
        yield annotation


def _section_at(model: type[Section], where: Where) -> type[Section]:
    parts = iter(where)
    for part in parts:
        annotation = model.model_fields[str(part)].annotation
        model = next(_sections(annotation))
        if typing.get_origin(annotation) is dict:
            next(parts, None)
    return model
