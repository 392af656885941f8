"""Web addresses in one spelling, so that the policy and the connection see the same host."""

from __future__ import annotations

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from quickstarted.markup.failures import Blocked
from quickstarted.proxy.policy import CALLER

_PORTS = {"http": 80, "https": 443}
_SAFE = "/%:@!$&'()*+,;=?~"


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    path: str
    query: str

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == _PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{host}{port}"

    @property
    def url(self) -> str:
        return self.origin + self.path + (f"?{self.query}" if self.query else "")

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host in ("localhost", CALLER) or self.host.endswith(".localhost")


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def parse(url: str) -> Address:
    """The address without its fragment."""
    try:
        parts = urlsplit(url.strip())
        host = (parts.hostname or "").rstrip(".").encode("idna").decode()
        if parts.scheme not in _PORTS or not re.fullmatch(r"[\w.:-]+", host):
            raise ValueError
        if "@" in parts.netloc:
            raise Blocked("an address may not hold a user name or a password")
        port = parts.port or _PORTS[parts.scheme]
        path, query = quote(parts.path or "/", _SAFE), quote(parts.query, _SAFE)
    except ValueError:
        raise Blocked("it is not a valid http or https address") from None
    return Address(parts.scheme, host, port, path, query)
