"""Values that may be written as one item or as a list."""

from __future__ import annotations

from typing import Any

from pydantic import (
    Discriminator,
    Tag,
)


def _shape(value: Any) -> str:
    return "[list]" if isinstance(value, list) else "[one]"


# Picks a union's member by shape, so that a mistake is reported once and not for each member.
BY_SHAPE = Discriminator(_shape)
ONE, LIST = Tag("[one]"), Tag("[list]")
