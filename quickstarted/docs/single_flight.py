"""Work that many threads wait for and one of them does."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from quickstarted.background import in_background
from quickstarted.markup.failures import ReadError

T = TypeVar("T")


@dataclass
class _Slot(Generic[T]):
    lock: threading.Lock = field(default_factory=threading.Lock)
    outcome: T | ReadError | None = None
    valid_until: float = math.inf


class SingleFlight(Generic[T]):
    """Remembers results and lasting failures. An outage is shared only by those who waited."""

    def __init__(self) -> None:
        self._slots: dict[Hashable, _Slot[T]] = {}

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        asked = time.monotonic()
        slot = self._slots.setdefault(key, _Slot())
        with slot.lock:
            if slot.outcome is None or asked >= slot.valid_until:
                try:
                    slot.outcome, slot.valid_until = work(), math.inf
                except ReadError as error:
                    slot.outcome = error
                    slot.valid_until = time.monotonic() if error.kind == "unavailable" else math.inf
            if isinstance(slot.outcome, ReadError):
                raise slot.outcome.with_traceback(None)
            return slot.outcome


def within(seconds: float, work: Callable[[], T]) -> T:
    """Stop waiting after so long. The work goes on, as other attempts may want its result."""
    try:
        return in_background(work).result(min(seconds, threading.TIMEOUT_MAX))
    except TimeoutError:
        raise ReadError("unavailable", "the attempt's time ran out first") from None
