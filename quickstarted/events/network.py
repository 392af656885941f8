"""Events of the gateway."""

from __future__ import annotations

from typing import Literal

from quickstarted.events.base import Event


class Egress(Event):
    """Something that the gateway saw. It belongs to the command that was running."""

    host: str
    port: int = 443


class EgressAllowed(Egress, name="egress_allowed"):
    method: str = ""
    path: str = ""  # without its query
    status: int | None = None  # None for a tunnel that is not decrypted
    cached: bool = False


class EgressBlocked(Egress, name="egress_blocked"):
    reason: Literal[
        "docs_host_requires_read_docs",
        "not_allowlisted",
        "download_only",  # publishing or pushing to a default registry
        "address_refused",  # it resolves to a loopback or link-local address
        "host_mismatch",  # CONNECT host, SNI and Host disagree
    ]
    ignored: bool = False  # under network.ignore, or a tool's telemetry
    registry: bool = False  # a registry that the task made a docs host
    path: str = ""  # empty if the connection was refused before any request
    not_http: bool = False  # the port is allowed, but the client spoke another protocol


class EgressError(Egress, name="egress_error"):
    kind: Literal[
        "status",  # 5xx, 429, or a 403 that reports a rate limit
        "no_answer",  # no address, no connection, a timeout or a cut-off body
        "upstream_certificate",  # the gateway does not trust the host
        "client_certificate",  # the sandbox's client does not trust the gateway
    ] = "no_answer"
    path: str = ""
    status: int | None = None
    detail: str = ""
    ignored: bool = False


class EgressIncomplete(Egress, name="egress_incomplete"):
    """A connection that never carried a request. Working programs cause these too.

    The host is empty and the port is 0 where they are not known.
    """

    kind: Literal[
        "no_route",  # a direct connection to an IP address
        "closed_port",  # a direct connection to an allowed host, on a port that is not allowed
        "tls_dropped",  # the client hung up after it was shown the gateway's certificate
    ]


class Download(Event, name="download"):
    ecosystem: str  # pypi, npm, deb, crates, ...
    name: str
    version: str
    given: bool = False  # served from the task's `packages`
