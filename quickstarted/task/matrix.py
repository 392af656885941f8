"""A task's `matrix`: lists of values, each combination of which runs as a task of its own."""

from __future__ import annotations

import math
import re
from typing import Annotated

from pydantic import AfterValidator

from quickstarted.task.fields import FaultBelow, Texts

MAX_COMBINATIONS = 256
# Every other key is the name of a tool, and its values are versions.
IMAGE, TABS = "image", "tabs"


def _checked(matrix: dict[str, list[str]]) -> dict[str, list[str]]:
    for key, values in matrix.items():
        if key in ("include", "exclude"):
            raise FaultBelow("is not supported. Put those combinations in a task of their own", key)
        if not re.fullmatch(r"[a-z][a-z0-9_.-]*", key):
            raise FaultBelow("is not `image`, `tabs` or a tool's name in lower case", key)
        if not values:
            raise FaultBelow("has no values. List some, or remove the key", key)
        seen = set()
        for index, value in enumerate(values):
            if "," in value and key != TABS:
                raise FaultBelow(f"`{value}` is one value. Write a list: [{value}]", key, index)
            if value.casefold() in seen:
                raise FaultBelow(f"`{value}` is listed twice. Remove one", key, index)
            seen.add(value.casefold())
    if (size := math.prod(map(len, matrix.values()))) > MAX_COMBINATIONS:
        raise ValueError(
            f"has {size:,} combinations, and the limit is {MAX_COMBINATIONS}. Remove some values"
        )
    return matrix


Matrix = Annotated[dict[str, Texts], AfterValidator(_checked)]
