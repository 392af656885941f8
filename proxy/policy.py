"""Where a sandbox may connect. Pure functions, shared by the gateway and by validation."""

from __future__ import annotations

import functools
import ipaddress
import re
import socket
from collections.abc import Iterable
from typing import Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from . import registries, telemetry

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
    """Return the canonical spelling of a host, which is the one that is compared."""
    if address := parse_address(host):
        return str(address)
    host = host.lower().removesuffix(".")
    try:
        return host if host.isascii() else host.encode("idna").decode()
    except UnicodeError:
        return host


@functools.lru_cache(1024)  # each attempt's policy has the same registries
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


def _matches_host(entry: Entry, host: str) -> bool:
    if host == entry.host:
        return True
    is_subdomain = host.endswith("." + entry.host) and re.fullmatch(_NAME, host)
    return bool(is_subdomain) and not parse_address(host) and not parse_address(entry.host)


def covers(entry: Entry | str, host: str, port: int) -> bool:
    if isinstance(entry, str):
        entry = parse_entry(entry)
    ports = (entry.port,) if entry.port else WEB_PORTS
    return port in ports and _matches_host(entry, normal_host(host))


def is_registry(host: str) -> bool:
    """Whether `host` is a default registry that is open on every path."""
    host = normal_host(host)
    whole = (name for name in registries.HOSTS if name not in registries.ONLY_PATHS)
    return any(_matches_host(Entry(name), host) for name in whole)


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
    """One task's rules.

    The most specific entry wins. Among entries for one host, the order is `passthrough`, `allow`
    and `only`, `docs`, and the default registries. `pages` are the addresses of the task's docs.
    `images` adds the registries of container images to the defaults.
    """

    def __init__(
        self,
        *,
        docs: Iterable[str] = (),
        pages: Iterable[str] = (),
        allow: Iterable[str] = (),
        only: Iterable[str] | None = None,
        ignore: Iterable[str] = (),
        passthrough: Iterable[str] = (),
        images: bool = False,
    ) -> None:
        kinds = [
            (passthrough, Decision(passthrough=True)),
            ([*allow, *(only or ())], Decision()),
            (docs, Decision("docs_host_requires_read_docs")),
        ]
        rules = [(parse_entry(text), decision) for texts, decision in kinds for text in texts]
        self._has_registries = only is None
        if only is None:
            whole = [host for host in registries.HOSTS if host not in registries.ONLY_PATHS]
            whole += registries.IMAGE_REGISTRIES if images else ()
            rules += [(Entry(host), Decision(registry=host)) for host in whole]
        self._rules = sorted(rules, key=lambda rule: -len(rule[0].host))
        self._ignore = [parse_entry(text) for text in [*ignore, *telemetry.TOOL_HOSTS]]
        self._pages = {(url.hostname, unquote(url.path)) for url in map(urlsplit, pages)}

    def _best_rule(self, host: str, port: int) -> Decision:
        for entry, decision in self._rules:
            # The caller's machine opens one named port at a time.
            if covers(entry, host, port) and (entry.port or host != CALLER):
                return decision
        return Decision("not_allowlisted")

    def _is_open_by_path(self, host: str) -> bool:
        return self._has_registries and host in registries.ONLY_PATHS

    def connection(self, host: str, port: int) -> Decision:
        host = normal_host(host)
        decision = self._best_rule(host, port)
        if decision.refusal and port in WEB_PORTS and self._is_open_by_path(host):
            return Decision(registry=host)
        if not decision.refusal and is_refused_address(host):
            return Decision("address_refused")
        return decision

    def request(self, host: str, port: int, method: str, target: str) -> Decision:
        """Judge one HTTP request; `target` is its path and query."""
        host = normal_host(host)
        decision = self.connection(host, port)
        if not decision.registry:
            return decision
        path, _, query = target.partition("?")
        climbs = re.search(r"(?i)(/|%2f|\\|%5c)(\.|%2e){2}", path)
        reads = method in ("GET", "HEAD", "OPTIONS") or (
            method == "POST" and re.fullmatch(registries.READING_POSTS, path) and not climbs
        )
        if not reads or "git-receive-pack" in query:
            return Decision("download_only")
        open_paths = registries.ONLY_PATHS.get(host) or registries.IMAGE_PATHS.get(host)
        if open_paths and (climbs or not self._is_download(open_paths, host, path)):
            return Decision(self._best_rule(host, port).refusal or "not_allowlisted")
        return decision

    def _is_download(self, open_paths: str, host: str, path: str) -> bool:
        """A path must match as it is written and as the server decodes it."""
        plain = unquote(path)
        matches = all(re.fullmatch(open_paths, form) for form in (path, plain))
        return matches and (host, plain) not in self._pages

    def ports(self, host: str) -> list[int]:
        """The ports on which some entry names `host`, whether it opens or closes them."""
        host = normal_host(host)
        entries = [entry for entry, _ in self._rules if _matches_host(entry, host)]
        entries += [Entry(host)] if self._is_open_by_path(host) else []
        return sorted({port for e in entries for port in ((e.port,) if e.port else WEB_PORTS)})

    def ignores(self, host: str, port: int, path: str = "") -> bool:
        """Whether a refusal or an error at this address is never the cause of a failure."""
        optional = registries.OPTIONAL_PATHS.get(host)
        if registries.NPM_AUDIT in path or (optional and re.fullmatch(optional, path)):
            return True
        return any(covers(entry, host, port) for entry in self._ignore)
