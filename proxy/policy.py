"""Where a sandbox may connect. Pure functions, shared by the gateway and by validation."""

from __future__ import annotations

import ipaddress
import re
import socket
from collections.abc import Iterable
from typing import Literal, NamedTuple

from . import registries

WEB_PORTS = (80, 443)
CALLER = "host.docker.internal"

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Reason = Literal[
    "docs_host_requires_read_docs",
    "not_allowlisted",
    "download_only",
    "address_refused",
    "host_mismatch",
]

_NAME = r"(?=.{1,253}\Z)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*"
_ENTRY = r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[^:]+))(?::(?P<port>[0-9]{1,5}))?"
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Cloud metadata services that do not sit on a link-local address.
_METADATA = {ipaddress.ip_address(text) for text in ("fd00:ec2::254", "100.100.100.200")}


class Entry(NamedTuple):
    """A host with its subdomains, on one port or else on 80 and 443."""

    host: str
    port: int | None = None

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host


def parse_address(host: str) -> Address | None:
    """The address that `host` spells, in any form that a resolver takes, such as `0x7f.1`."""
    try:
        address = ipaddress.ip_address(host.strip("[]").partition("%")[0])
    except ValueError:
        if not re.fullmatch(r"[0-9][0-9a-fA-FxX.]*", host):
            return None
        try:
            return ipaddress.IPv4Address(socket.inet_aton(host.removesuffix(".")))
        except OSError:
            return None
    if isinstance(address, ipaddress.IPv6Address):
        return address.ipv4_mapped or address
    return address


def normal_host(host: str) -> str:
    """The one spelling under which a host is compared."""
    if address := parse_address(host):
        return str(address)
    host = host.lower().removesuffix(".")
    try:
        return host if host.isascii() else host.encode("idna").decode()
    except UnicodeError:
        return host


def parse_entry(text: str) -> Entry:
    """Read `host` or `host:port`. A ValueError says what to write instead."""
    if "/" in text:
        bare = text.split("://")[-1].split("/")[0] or "example.com"
        raise ValueError(f"{text!r} is not a host: leave out the scheme and path, as in {bare!r}.")
    if "*" in text or text.startswith("."):
        raise ValueError(
            f"{text!r} is a pattern: name the host itself, which covers its subdomains."
        )
    match = re.fullmatch(_ENTRY, text.strip())
    host = normal_host(match["ipv6"] or match["name"]) if match else ""
    if not match or not (parse_address(host) or re.fullmatch(_NAME, host)):
        raise ValueError(f"{text!r} is not a host: write example.com or example.com:8443.")
    port = int(match["port"]) if match["port"] else None
    if port is not None and not 0 < port < 65536:
        raise ValueError(f"The port of {text!r} must be between 1 and 65535.")
    return Entry(host, port)


def _names(entry: Entry, host: str) -> bool:
    if host == entry.host:
        return True
    is_subdomain = host.endswith("." + entry.host) and re.fullmatch(_NAME, host)
    return bool(is_subdomain) and not parse_address(host) and not parse_address(entry.host)


def covers(entry: Entry | str, host: str, port: int) -> bool:
    if isinstance(entry, str):
        entry = parse_entry(entry)
    ports = (entry.port,) if entry.port else WEB_PORTS
    return port in ports and _names(entry, normal_host(host))


def is_registry(host: str) -> bool:
    """Whether the default allowlist covers `host`."""
    host = normal_host(host)
    return any(_names(Entry(registry), host) for registry in registries.HOSTS)


def _destination(ip: str | Address) -> Address | None:
    address = parse_address(str(ip))
    if address and address in _NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    return address


def is_link_local(ip: str | Address) -> bool:
    """Whether `ip` is link-local or a cloud's metadata service. False for a name."""
    address = _destination(ip)
    return address is not None and (address.is_link_local or address in _METADATA)


def is_refused_address(ip: str | Address) -> bool:
    """Whether no task may reach `ip` through the gateway. False for a name."""
    address = _destination(ip)
    if address is None:
        return False
    this_host = address.is_loopback or int(address) < 1 << 24
    return this_host or address.is_multicast or is_link_local(address)


class Decision(NamedTuple):
    refusal: Reason | None = None
    registry: str | None = None  # the default registry that lets it through, for download only
    passthrough: bool = False


class Policy:
    """One task's rules. The most specific entry wins; a tie goes to the earlier kind below."""

    def __init__(
        self,
        *,
        docs: Iterable[str] = (),
        allow: Iterable[str] = (),
        only: Iterable[str] | None = None,
        ignore: Iterable[str] = (),
        passthrough: Iterable[str] = (),
    ) -> None:
        kinds = [
            (passthrough, Decision(passthrough=True)),
            ([*allow, *(only or ())], Decision()),
            (docs, Decision("docs_host_requires_read_docs")),
        ]
        rules = [(parse_entry(text), decision) for texts, decision in kinds for text in texts]
        if only is None:
            rules += [(Entry(host), Decision(registry=host)) for host in registries.HOSTS]
        self._rules = sorted(rules, key=lambda rule: -len(rule[0].host))
        self._ignore = [parse_entry(text) for text in ignore]

    def connection(self, host: str, port: int) -> Decision:
        host = normal_host(host)
        for entry, decision in self._rules:
            # The caller's machine opens one named port at a time.
            if covers(entry, host, port) and (entry.port or host != CALLER):
                if not decision.refusal and is_refused_address(host):
                    return Decision("address_refused")
                return decision
        return Decision("not_allowlisted")

    def request(self, host: str, port: int, method: str, target: str) -> Decision:
        """Judge one HTTP request; `target` is its path and query."""
        decision = self.connection(host, port)
        if not decision.registry:
            return decision
        path, _, query = target.partition("?")
        open_paths = registries.ONLY_PATHS.get(decision.registry)
        climbs = re.search(r"(?i)(/|%2f|\\|%5c)(\.|%2e){2}", path)
        reads = method in ("GET", "HEAD", "OPTIONS") or (
            method == "POST" and re.fullmatch(registries.READING_POSTS, path) and not climbs
        )
        if not reads or "git-receive-pack" in query:
            return Decision("download_only")
        if open_paths and (
            climbs or normal_host(host) != decision.registry or not re.fullmatch(open_paths, path)
        ):
            return Decision("not_allowlisted")
        return decision

    def ports(self, host: str) -> list[int]:
        """The ports on which some entry names `host`, whether it opens or closes them."""
        host = normal_host(host)
        entries = [entry for entry, _ in self._rules if _names(entry, host)]
        return sorted({port for e in entries for port in ((e.port,) if e.port else WEB_PORTS)})

    def ignores(self, host: str, port: int) -> bool:
        return any(covers(entry, host, port) for entry in self._ignore)
