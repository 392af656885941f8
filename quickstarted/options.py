"""How a suite is run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from quickstarted.docs.options import DocsOptions
from quickstarted.sandbox.options import SandboxOptions


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The flags of `qs run`, under the same names."""

    agent: str | Sequence[str] = "replay"  # each NAME[@VERSION][:MODEL]
    agent_version: str | None = None
    model: str | None = None
    repeat: int = 1
    workers: int | None = None  # None: to suit the machine
    out: Path | None = None
    shard: tuple[int, int] | None = None
    resume: bool = False
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)  # granted: name to value
    allow: Sequence[str] = ()  # hosts to add to every task's `network.allow`
    matrix: Mapping[str, Sequence[str]] = field(default_factory=dict)
    changed: str | None = None  # a git revision
    prices: Path | None = None
    refresh_prices: bool = False
    max_spend: float | None = None
    probe_affordances: bool = False
    docs: DocsOptions = field(default_factory=DocsOptions)
    sandbox: SandboxOptions = field(default_factory=SandboxOptions)
