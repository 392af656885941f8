"""Events of a model's conversation."""

from __future__ import annotations

from dataclasses import dataclass

from quickstarted.events.base import Event


@dataclass(frozen=True, kw_only=True)
class Tokens:
    """Four counters that never overlap."""

    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    def __add__(self, other: Tokens) -> Tokens:
        return Tokens(**{name: count + vars(other)[name] for name, count in vars(self).items()})

    @property
    def total(self) -> int:
        return sum(vars(self).values())


class Prompt(Event, name="prompt"):
    text: str
    hash: str


class AgentTurn(Event, name="agent_turn"):
    turn: int
    model: str | None = None  # as the API reported it
    stop_reason: str = ""
    text: str = ""
    tokens: Tokens = Tokens()
    cost_usd: float | None = None  # None where the model has no price


class ToolRejected(Event, name="tool_rejected"):
    tool: str
    detail: str


class ApiRetry(Event, name="api_retry"):
    attempt: int
    error: str
    wait: float
