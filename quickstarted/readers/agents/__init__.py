"""Real coding agents as readers. Each runs inside the sandbox, and is one module here."""

from __future__ import annotations

from typing import Protocol, runtime_checkable

from quickstarted.readers.reader import Reader
from quickstarted.sandbox.base import AgentPackage

# The name for --agent, and its module in this package, which defines AGENT.
MODULES = {"claude-code": "claude_code", "codex": "codex"}


@runtime_checkable
class _RunsInSandbox(Protocol):
    agent_version: str

    def package(self) -> AgentPackage: ...


def version_of(reader: Reader) -> str | None:
    return reader.agent_version if isinstance(reader, _RunsInSandbox) else None


def package_of(reader: Reader) -> AgentPackage | None:
    """What the reader needs in its sandbox. Raises HarnessError if it could not run there."""
    return reader.package() if isinstance(reader, _RunsInSandbox) else None
