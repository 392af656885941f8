"""What the gateway knows about one attempt."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from . import registries
from .policy import CALLER, WEB_PORTS, Entry, Policy, Reason, is_registry

if TYPE_CHECKING:
    from .cache import Cache
    from .certificates import Certificates
    from .exchange import Exchange
    from .log import Log
    from .packages import Packages
    from .upstream import Upstream
    from .vault import Vault

_MESSAGES: dict[Reason, str] = {
    "docs_host_requires_read_docs": "{} is a docs host. Read its pages with the read_docs tool.",
    "not_allowlisted": "{} is not allowed. The task can list it under network.allow.",
    "download_only": "{} is for downloads only, unless the task lists it under network.allow.",
    "address_refused": "{} is a loopback or link-local address, which no task may reach.",
    "host_mismatch": "A connection to {} named another host in its TLS or Host header.",
}


@dataclass
class Attempt:
    policy: Policy
    log: Log
    vault: Vault
    packages: Packages
    upstream: Upstream
    certificates: Certificates
    cache: Cache | None
    exchanges: set[Exchange] = field(default_factory=set)  # those that wait for a server
    last_answer: float = 0  # when a request was last answered in full
    buffered: int = 0  # bytes from the sandbox that are not yet a whole request

    def refuse(self, host: str, port: int, reason: Reason) -> str:
        """Log a refusal, and return what to tell the client."""
        registry = reason == "docs_host_requires_read_docs" and is_registry(host)
        self.log.blocked(host, port, reason, self.policy.ignores(host, port), registry)
        entry = Entry(host, None if port in WEB_PORTS and host != CALLER else port)
        shown = re.sub(r"[^\w.:\[\]-]", "?", str(entry)[:260], flags=re.ASCII)
        return "quickstarted: " + _MESSAGES[reason].format(shown)

    def fail(
        self, host: str, port: int, path: str, kind: str, detail: str, status: int | None = None
    ) -> None:
        ignored = self.policy.ignores(host, port) or bool(re.search(registries.ASIDES, path))
        detail = self.vault.scrub(detail.encode(errors="replace")).decode(errors="replace")
        self.log.error(host, port, path, ignored, kind=kind, detail=detail, status=status)

    def look_up(self, name: str) -> list[int]:
        """The open ports of a name that a client asked DNS for."""
        name = re.sub(r"^(_[^.]*\.)+", "", name)  # a service record is about the rest
        refusals = {
            port: self.policy.connection(name, port).refusal
            for port in self.policy.ports(name)[::-1] or [443]
        }
        ports = [port for port, refusal in refusals.items() if not refusal]
        port, refusal = next(iter(refusals.items()))
        if refusal and not ports and not name.endswith(".local"):
            self.refuse(name, port, refusal)
        return ports

    def sync(self) -> None:
        for exchange in list(self.exchanges):
            exchange.report_long_silence()
        self.log.flush()
