"""What the caller, and never a task, decides about sandboxes."""

from __future__ import annotations

import re
from dataclasses import dataclass

from quickstarted.errors import UsageError

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmg])i?b?", re.IGNORECASE)
_LEAST_MEMORY = 16 << 20


@dataclass(frozen=True, kw_only=True)
class SandboxOptions:
    image: str | None = None  # for tasks that name none
    keep: bool = False
    cold: bool = False
    runtime: str | None = None
    memory: str = "4g"
    cpus: float = 4.0
    limits: bool = True  # false: no limit on memory, CPUs or processes
    allow_docker: bool = False  # whether a task with `docker: true` gets an engine

    def __post_init__(self) -> None:
        if self.memory_bytes < _LEAST_MEMORY:
            raise UsageError(
                f"--memory takes a size of 16m or more, such as 2g, not {self.memory!r}."
            )
        if not 0.01 <= self.cpus <= 1024:
            raise UsageError(f"--cpus takes a number from 0.01 to 1024, not {self.cpus:g}.")

    @property
    def memory_bytes(self) -> int:
        size = _SIZE.fullmatch(self.memory.strip())
        return int(float(size[1]) * 1024 ** ("kmg".index(size[2].lower()) + 1)) if size else 0
