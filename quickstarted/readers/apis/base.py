"""What the loop asks of an adapter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Protocol

from quickstarted.events import Tokens
from quickstarted.readers.calls import Answer, Call, Json

if TYPE_CHECKING:
    import httpx2


class Ending(Enum):
    WHOLE = auto()  # with or without tool calls
    PAUSED = auto()  # to be sent back as it is
    CUT_OFF = auto()  # at the length limit
    INTERRUPTED = auto()  # the server failed while it wrote the reply
    BROKEN = auto()  # the API says that it is invalid, or gives an unknown stop reason
    REFUSED = auto()
    CONTEXT_FULL = auto()


@dataclass(frozen=True, kw_only=True)
class Reply:
    ending: Ending
    stop_reason: str  # in the API's own word
    text: str
    calls: Sequence[Call]
    echo: Sequence[Json]  # how it is sent back in the next request, reasoning included
    tokens: Tokens  # all 0 where the server reports none
    model: str | None
    reasoning: Json = field(default_factory=dict)  # sent back even if the calls are discarded


class Api(Protocol):
    """All formats share the plain message, `{"role": ..., "content": "text"}`."""

    def send(self, messages: list[Json]) -> httpx2.Response:
        """Make one request. Returns an error response too; raises ConnectionError for none."""

    def parse(self, body: Json) -> Reply: ...

    def answers(self, answers: Sequence[Answer]) -> list[Json]: ...
