"""Connections out of the gateway: to checked addresses, or through the caller's own proxy."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import ipaddress
import socket
import ssl
import time
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from .policy import CALLER, Entry, is_refused_address, normal_host, parse_address

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

BUFFER = 1 << 18
_CONNECT_SECONDS = 8
_PAUSES = (0.1, 0.4)  # before the second and the third try
_NAME_SECONDS = 30


class RefusedAddress(OSError):
    """The name stands for an address that no task may reach."""


class Proxy(NamedTuple):
    host: str
    port: int
    tls: bool
    authorization: str | None


def parse_proxy(text: str) -> Proxy:
    """Read a proxy variable. The ValueError does not repeat it, as it may hold a password."""
    try:
        url = urlsplit(text if "://" in text else f"http://{text}")
        host, port = url.hostname, url.port
    except ValueError:
        host = None
    if not host or url.scheme not in ("http", "https"):
        raise ValueError("must look like http://[user:password@]host:port")
    address = parse_address(host)
    if host == "localhost" or (address and address.is_loopback):
        host = CALLER
    credentials = f"{unquote(url.username or '')}:{unquote(url.password or '')}".encode()
    authorization = "Basic " + base64.b64encode(credentials).decode() if url.username else None
    tls = url.scheme == "https"
    return Proxy(host, port or (443 if tls else 80), tls, authorization)


def bypasses(no_proxy: str, host: str, port: int) -> bool:
    """Whether NO_PROXY names the host: by suffix, with or without a port, or by network."""
    address = parse_address(host)
    for item in no_proxy.lower().replace(",", " ").split():
        name = normal_host(item.removesuffix(f":{port}").lstrip("*."))
        if item == "*" or host == name or (not address and host.endswith(f".{name}")):
            return True
        with contextlib.suppress(ValueError):
            if address and address in ipaddress.ip_network(item, strict=False):
                return True
    return False


def _is_own(address: str) -> bool:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with contextlib.suppress(OSError), socket.socket(family) as probe:
        probe.bind((address, 0))
        return True
    return False


class Upstream:
    def __init__(self, proxies: Mapping[str, str], trust: str, direct: list[str]) -> None:
        """`proxies` has the keys http, https and no; the `direct` hosts never use one."""
        self._proxies = {key: parse_proxy(text) for key, text in proxies.items() if key != "no"}
        self._no_proxy = ",".join([proxies.get("no", ""), *direct])
        self._trust = trust
        self._names: dict[str, tuple[float, asyncio.Task[list[str] | OSError]]] = {}

    def proxy_for(self, scheme: str, host: str, port: int) -> Proxy | None:
        proxy = self._proxies.get(scheme)
        return None if not proxy or bypasses(self._no_proxy, host, port) else proxy

    async def _look_up(self, host: str) -> list[str] | OSError:
        loop = asyncio.get_running_loop()
        try:
            found = await loop.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
        except OSError as error:
            return error
        addresses = sorted(dict.fromkeys(str(row[4][0]) for row in found), key=lambda a: ":" in a)
        if any(is_refused_address(address) or _is_own(address) for address in addresses):
            return RefusedAddress(f"{host} has a loopback or link-local address")
        return addresses

    def _addresses(self, host: str) -> asyncio.Future[list[str] | OSError]:
        """Resolve a name once, so that connections go to the addresses that were checked."""
        now = time.monotonic()
        if host not in self._names or self._names[host][0] < now:
            self._names = {name: row for name, row in self._names.items() if row[0] >= now}
            self._names[host] = (now + _NAME_SECONDS, asyncio.create_task(self._look_up(host)))
        return asyncio.shield(self._names[host][1])

    async def refuses(self, host: str) -> bool:
        """Whether `host` resolves to a refused address. A proxy may know a name that we do not."""
        with contextlib.suppress(TimeoutError):
            return isinstance(await asyncio.wait_for(self._addresses(host), 0.5), RefusedAddress)
        return False

    async def connect(self, scheme: str, host: str, port: int) -> Streams:
        """For http, a connection to a proxy takes whole URLs; for https, it is a tunnel."""
        for pause in _PAUSES:
            try:
                return await self._connect(scheme, host, port)
            except (RefusedAddress, TimeoutError):
                raise
            except OSError:
                await asyncio.sleep(pause)
        return await self._connect(scheme, host, port)

    async def _connect(self, scheme: str, host: str, port: int) -> Streams:
        if proxy := self.proxy_for(scheme, host, port):
            try:
                async with asyncio.timeout(2 * _CONNECT_SECONDS):
                    return await self._through(proxy, scheme, Entry(host, port))
            except (OSError, EOFError, asyncio.LimitOverrunError) as error:
                problem = str(error) or "no answer in time"
                raise OSError(f"the proxy {proxy.host}:{proxy.port}: {problem}") from error
        addresses = await self._addresses(host)
        if isinstance(addresses, OSError):
            self._names.pop(host, None)
            raise addresses
        for address in addresses[:-1][:3]:
            with contextlib.suppress(OSError):
                return await self._open(address, port, _CONNECT_SECONDS / 2)
        return await self._open(addresses[-1], port, 2 * _CONNECT_SECONDS)

    async def _open(self, address: str, port: int, seconds: float) -> Streams:
        async with asyncio.timeout(seconds):
            return await asyncio.open_connection(address, port, limit=BUFFER)

    async def _through(self, proxy: Proxy, scheme: str, target: Entry) -> Streams:
        context = ssl.create_default_context(cadata=self._trust) if proxy.tls else None
        reader, writer = await asyncio.open_connection(
            proxy.host, proxy.port, ssl=context, limit=BUFFER
        )
        if scheme == "http":
            return reader, writer
        with contextlib.ExitStack() as stack:
            stack.callback(writer.close)
            login = f"Proxy-Authorization: {proxy.authorization}\r\n" if proxy.authorization else ""
            writer.write(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n".encode())
            status = (await reader.readuntil(b"\r\n\r\n")).partition(b" ")[2][:3]
            if status != b"200":
                raise ConnectionError(f"it answered {status.decode(errors='replace')}")
            stack.pop_all()
        return reader, writer
