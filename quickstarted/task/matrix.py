"""A task's `matrix`: lists of values, each combination of which runs as a task of its own."""

from __future__ import annotations

import difflib
import math
from typing import Annotated

from pydantic import AfterValidator, TypeAdapter, ValidationError

from quickstarted.task import tools
from quickstarted.task.fields import FaultBelow, Image, Texts

MAX_COMBINATIONS = 256
# Every other key is the name of a tool, and its values are versions.
IMAGE, TABS = "image", "tabs"


def _unknown_key(key: str) -> str:
    near = difflib.get_close_matches(key.lower()[:60], [IMAGE, TABS, *tools.TOOLS], 1)
    known = f"Did you mean `{near[0]}`?" if near else f"The tools are {', '.join(tools.TOOLS)}"
    return f"is not `image`, `tabs` or the name of a tool. {known}"


def _problem(key: str, value: str) -> str | None:
    if key == TABS:
        return None
    if "," in value:
        return f"`{value}` is one value. Write a list: [{value}]"
    try:
        if key == IMAGE:
            TypeAdapter(Image).validate_python(value)
        else:
            tools.checked(f"{key}@{value}")
    except ValidationError as error:
        return error.errors()[0]["msg"].removeprefix("Value error, ")
    except ValueError as error:
        if key == "gcc":
            return str(error)
        return f"`{value[:60]}` is not a version. Write digits and dots, such as 22 or 3.12"
    return None


def _checked(matrix: dict[str, list[str]]) -> dict[str, list[str]]:
    for key, values in matrix.items():
        if key in ("include", "exclude"):
            raise FaultBelow("is not supported. Put those combinations in a task of their own", key)
        if key not in (IMAGE, TABS, *tools.TOOLS):
            raise FaultBelow(_unknown_key(key), key)
        if not values:
            raise FaultBelow("has no values. List some, or remove the key", key)
        seen = set()
        for index, value in enumerate(values):
            if problem := _problem(key, value):
                raise FaultBelow(problem, key, index)
            if value.casefold() in seen:
                raise FaultBelow(f"`{value}` is listed twice. Remove one", key, index)
            seen.add(value.casefold())
    if (size := math.prod(map(len, matrix.values()))) > MAX_COMBINATIONS:
        raise ValueError(
            f"has {size:,} combinations, and the limit is {MAX_COMBINATIONS}. Remove some values"
        )
    return matrix


Matrix = Annotated[dict[str, Texts], AfterValidator(_checked)]
