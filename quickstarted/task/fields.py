"""The kinds of value in a task file, each with its check.

A value read from a file is a `Text`, and only those are resolved against the disk, with the
project's root as the validation context. A dumped task is therefore loaded back unchanged.
"""

from __future__ import annotations

import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from quickstarted.project import existing, inside, package_files
from quickstarted.proxy.policy import is_link_local, parse_entry
from quickstarted.task import tools
from quickstarted.task.document import Keys, Text, is_unset
from quickstarted.task.patterns import compile_ere

PAGE_ENDINGS = (".md", ".markdown", ".mdx", ".rst", ".html", ".htm", ".txt")
# Linux takes 128 KiB in one variable with its name, and usually 2 MiB with all the arguments.
_MAX_VALUE_BYTES, _MAX_TOTAL_BYTES = 130_000, 1_000_000
_RESERVED_NAMES = ("results.json", "report.html")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, validate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_unset(cls, data: Any) -> Any:
        if not isinstance(data, Keys):
            return data
        known = cls.key_names()
        return {
            key: value for key, value in data.items() if key not in known or not is_unset(value)
        }

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


class FaultBelow(ValueError):
    """A fault that a whole section finds, but that belongs to one of its values."""

    def __init__(self, message: str, *where: str | int) -> None:
        super().__init__(message)
        self.where = where


def _matching(pattern: str, rule: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"`{value[:80]}` is not valid. {rule}")
        return value

    return AfterValidator(check)


def _not_blank(value: str) -> str:
    if not value.strip():
        raise ValueError("is empty. Fill it in or remove it")
    return value


def _not_reserved(name: str) -> str:
    if name.lower() in _RESERVED_NAMES:
        raise ValueError(f"a run writes its own {name} beside the tasks' folders. Rename the task")
    return name


def _host(typed: str) -> str:
    entry = url_entry(typed) if "://" in typed else typed.strip().removeprefix("*.").lstrip(".")
    return _checked_entry(entry)


def _checked_entry(text: str) -> str:
    entry = parse_entry(text)
    if is_link_local(entry.host):
        raise ValueError(f"{entry.host} is a link-local address, which no task may name")
    return str(entry)


def url_entry(url: str) -> str:
    """The policy entry that opens a URL's host, and its port if it names one."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError as error:
        raise ValueError(f"`{url}` is not a valid URL: {error}") from None
    if parts.scheme not in ("http", "https") or not host or re.search(r"[\s\\]", parts.netloc):
        raise ValueError(f"`{url}` is not an http:// or https:// URL with a host")
    host = f"[{host}]" if ":" in host else host
    return host if port is None else f"{host}:{port}"


def _page(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, Text):
        return value
    typed = value.strip()
    if typed.lower().startswith("file://"):
        typed = unquote(urlsplit(typed).path)
    elif "://" in typed:
        _checked_entry(url_entry(typed))
        if not typed.isprintable():
            raise ValueError(f"`{typed}` holds a line break or a hidden character. Remove it")
        return typed
    if not typed.lower().endswith(PAGE_ENDINGS):
        endings = ", ".join(PAGE_ENDINGS)
        raise ValueError(f"`{typed}` is not a page. Give an https:// URL or a file ({endings})")
    path = existing(_root(info), value.place.file.parent, typed)
    if not path.is_file() or path.suffix.lower() not in PAGE_ENDINGS:
        raise ValueError(f"`{typed}` leads to a folder or to a file that is not a page")
    return path.as_uri()


def _root(info: ValidationInfo) -> Path:
    assert isinstance(info.context, Path)
    return info.context


def _existing_path(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, Text):
        return value
    return existing(_root(info), value.place.file.parent, value)


def _project_path(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, Text):
        return value
    return inside(_root(info), value.place.file.parent, value)


def _packages(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(patterns := _listed(value), list):
        return value
    found: list[Any] = []
    for index, typed in enumerate(patterns):
        if not isinstance(typed, Text):
            return patterns
        try:
            found += package_files(_root(info), typed.place.file.parent, typed)
        except ValueError as error:
            raise FaultBelow(str(error), index) from None
    return list(dict.fromkeys(found))


def _workspace_path(typed: str) -> str:
    path = PurePosixPath(typed)
    if not typed.strip() or path.is_absolute() or ".." in path.parts or typed.startswith("~"):
        raise ValueError(f"`{typed}` is not inside the workspace. Give a relative path without ..")
    return str(path)


def _pattern(text: str) -> str:
    if "\n" in (text := text.rstrip("\n")):
        raise ValueError("is tried line by line, so it cannot hold a line break")
    compile_ere(_not_blank(text))
    return text


def _tool_list(value: Any) -> Any:
    if isinstance(value, dict):
        example = ", ".join(f"{name}@{version}" for name, version in value.items())
        raise ValueError(f"expected a list, such as `tools: [{example[:80]}]`")
    return _listed(value)


def _each_tool_once(entries: list[str]) -> list[str]:
    seen = set()
    for index, (name, _) in enumerate(map(tools.split, entries)):
        if name in seen:
            message = f"`{name}` is listed twice. To test several versions, use `matrix`"
            raise FaultBelow(message, index)
        seen.add(name)
    return entries


def _passable(text: str) -> str:
    if "\0" in text:
        raise ValueError("holds a NUL character, which Linux cannot pass to a program")
    if (size := len(text.encode(errors="replace"))) > _MAX_VALUE_BYTES:
        raise ValueError(
            f"is {size:,} bytes long, and Linux cannot pass a program more than "
            f"{_MAX_VALUE_BYTES:,} in one value. Put it in a file, under `files`"
        )
    return text


def _all_passable(values: dict[str, str] | list[str]) -> dict[str, str] | list[str]:
    texts = [*values, *values.values()] if isinstance(values, dict) else values
    if sum(len(text.encode(errors="replace")) + 9 for text in texts) > _MAX_TOTAL_BYTES:
        raise ValueError(
            f"holds more than {_MAX_TOTAL_BYTES:,} bytes in all, which leaves a program too little "
            "room for its arguments. Put the long values in files, under `files`"
        )
    return values


def _one_image(value: Any) -> Any:
    if isinstance(value, list):
        listed = ", ".join(map(str, value))[:200]
        raise ValueError(
            f"takes one image, not a list. To run in each, write `matrix: {{image: [{listed}]}}`"
        )
    return value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


OneOrMore = BeforeValidator(_listed, json_schema_input_type=str | list[str])

Filled = Annotated[str, AfterValidator(_not_blank)]
Passable = Annotated[str, AfterValidator(_passable)]  # a variable's value, or an argument
Line = Annotated[Passable, AfterValidator(_not_blank)]
AllPassable = AfterValidator(_all_passable)
Texts = Annotated[list[Filled], OneOrMore]
Name = Annotated[
    str,
    _matching(
        r"[A-Za-z0-9_-][A-Za-z0-9._-]{0,99}",
        "Use up to 100 letters, digits, `.`, `_` and `-`, with no dot first",
    ),
    AfterValidator(_not_reserved),
]
Image = Annotated[
    str, _matching(r"[A-Za-z0-9][A-Za-z0-9._:/@-]*", "Name an image, such as node:22-slim")
]
TaskImage = Annotated[Image, BeforeValidator(_one_image)]
Tools = Annotated[
    list[Annotated[str, AfterValidator(tools.checked)]],
    BeforeValidator(_tool_list, json_schema_input_type=str | list[str]),
    AfterValidator(_each_tool_once),
]
Variable = Annotated[
    str,
    _matching(r"[A-Za-z_][A-Za-z0-9_]{0,999}", "Use letters, digits and `_`, with no digit first"),
]
ServiceVariable = Annotated[str, _matching(r"[^=\s\0]{1,1000}", "Use a name without `=` or spaces")]
Hosts = Annotated[list[Annotated[str, AfterValidator(_host)]], OneOrMore]
PageAddress = Annotated[str, BeforeValidator(_page)]
HttpUrl = Annotated[str, _matching(r"https?://\S+", "Start it with http:// or https://")]
ExistingPath = Annotated[Path, BeforeValidator(_existing_path)]
ProjectPath = Annotated[Path, BeforeValidator(_project_path)]
Packages = Annotated[list[Path], BeforeValidator(_packages, json_schema_input_type=str | list[str])]
WorkspacePath = Annotated[str, AfterValidator(_workspace_path)]
Pattern = Annotated[str, AfterValidator(_pattern)]
Seconds = Annotated[float, Field(gt=0, le=1_000_000, allow_inf_nan=False)]
