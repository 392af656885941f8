"""What the gateway knows about one attempt."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .cache import Cache
from .log import Fields, Log
from .packages import Archive, Packages
from .policy import CALLER, WEB_PORTS, Entry, Policy, Reason, is_registry
from .upstream import Upstream
from .vault import Secret, Vault

_MESSAGES: dict[Reason, str] = {
    "docs_host_requires_read_docs": "{} is a docs host. Read its pages with the read_docs tool.",
    "not_allowlisted": "{} is not allowed. The task can list it under network.allow.",
    "download_only": "{} is for downloads only, unless the task lists it under network.allow.",
    "address_refused": "{} is a loopback or link-local address, which no task may reach.",
    "host_mismatch": "A connection to {} named another host in its TLS or Host header.",
}


@dataclass
class AttemptState:
    policy: Policy
    log: Log
    vault: Vault
    packages: Packages
    upstream: Upstream
    cache: Cache | None
    # By flow, for each request that waits for a server: a function that logs a long silence.
    silence_checks: dict[str, Callable[[], None]] = field(default_factory=dict)
    last_answer: float = 0  # when a request was last answered in full
    buffered: int = 0  # bytes from the sandbox that are not yet a whole request

    @classmethod
    def create(
        cls,
        send: Callable[[str, Fields], None],
        upstream: Upstream,
        cache: Cache | None,
        policy: Mapping[str, Any],
        secrets: Iterable[Any] = (),
        packages: Iterable[Any] = (),
    ) -> AttemptState:
        """Build the state from an attempt's settings as they arrive in JSON."""
        return cls(
            policy=Policy(**policy),
            log=Log(send),
            vault=Vault(Secret(*secret) for secret in secrets),
            packages=Packages(Archive(*archive) for archive in packages),
            upstream=upstream,
            cache=cache,
        )

    def refuse(
        self, host: str, port: int, reason: Reason, path: str = "", *, not_http: bool = False
    ) -> str:
        """Log a refusal, and return what to tell the client."""
        self.log.blocked(
            host,
            port,
            reason,
            ignored=self.policy.ignores(host, port, path),
            registry=reason == "docs_host_requires_read_docs" and is_registry(host),
            path=path,
            not_http=not_http,
        )
        entry = Entry(host, None if port in WEB_PORTS and host != CALLER else port)
        shown = re.sub(r"[^\w.:\[\]-]", "?", str(entry)[:260], flags=re.ASCII)
        return "quickstarted: " + _MESSAGES[reason].format(shown)

    def fail(
        self, host: str, port: int, path: str, kind: str, detail: str, status: int | None = None
    ) -> None:
        """Log a request that was allowed and got no usable answer."""
        ignored = self.policy.ignores(host, port, path)
        detail = self.vault.scrub(detail.encode(errors="replace")).decode(errors="replace")
        self.log.error(host, port, path, ignored, kind=kind, detail=detail, status=status)

    def look_up(self, name: str) -> list[int]:
        """Return the open ports of a name that a client asked DNS for, or log its refusal."""
        name = re.sub(r"^(_[^.]*\.)+", "", name)  # `_db._tcp.acme.test` asks about acme.test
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
        """Send every event that belongs to the command that has just ended."""
        for check in list(self.silence_checks.values()):
            check()
        self.log.flush()
