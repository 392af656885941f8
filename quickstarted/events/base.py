"""What every event is, and the trace on disk: one JSON object a line."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, dataclass_transform

EVENT_TYPES: dict[str, type[Event]] = {}


@dataclass_transform(frozen_default=True, kw_only_default=True)
class _Registered:
    type: ClassVar[str]

    def __init_subclass__(cls, name: str = "") -> None:
        dataclass(frozen=True, kw_only=True)(cls)
        if name and issubclass(cls, Event):
            cls.type = name
            EVENT_TYPES[name] = cls


class Event(_Registered):
    ts: float = field(default_factory=time.time)


Emit = Callable[[Event], None]


class Trace:
    """Collects one attempt's events from any thread, and writes each as it happens."""

    def __init__(self, path: Path, listener: Emit | None = None) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.events: list[Event] = []
        self._file = path.open("wb", buffering=0)
        self._listener = listener
        self._lock = threading.Lock()

    def emit(self, event: Event) -> None:
        line = json.dumps({"ts": event.ts, "type": event.type} | vars(event), default=vars)
        with self._lock:
            if self._file.closed:
                return
            self.events.append(event)
            self._file.write(line.encode() + b"\n")
        if self._listener:
            self._listener(event)

    def close(self) -> None:
        with self._lock:
            self._file.close()
