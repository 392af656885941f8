"""The relay: carries a network namespace's connections and look-ups to one attempt's socket.

It decides nothing. It starts once for each worker, so it imports as little as it can.
"""

from __future__ import annotations

import json
import os
import select
import socket
import sys
import time
import zlib
from _thread import allocate_lock, start_new_thread
from collections.abc import Callable
from contextlib import suppress

from . import dns, wire
from .tunnel import Tunnel

TYPE_CHECKING = False  # importing `typing` would take a third of the start
if TYPE_CHECKING:
    from typing import Any

_NAMESERVER = "127.77.0.53"
_SSH = 22
_MAX_REPORTED = 20
# A client that gives up sooner than this would have given up on a real network too.
_MIN_WAIT_SECONDS = 0.4
_RESOLVER_FILE = {"/etc/resolv.conf": f"nameserver {_NAMESERVER}\noptions timeout:30 attempts:2\n"}
_HOST_FILES = {
    "/etc/hosts": f"127.0.0.1 localhost\n127.0.0.1 {wire.HOSTNAME}\n::1 ip6-localhost\n",
    "/etc/hostname": f"{wire.HOSTNAME}\n",
}


def _spawn(function: Callable[..., None], *arguments: object) -> None:
    def run() -> None:
        with suppress(OSError, ValueError):
            function(*arguments)

    with suppress(RuntimeError):  # out of threads: the connection is dropped
        start_new_thread(run, ())


def _bind(address: tuple[str, int], kind: int = socket.SOCK_STREAM) -> socket.socket:
    """Two relays may share a kept sandbox's namespace, and so its ports."""
    bound = socket.socket(type=kind)
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    bound.bind(address)
    if kind == socket.SOCK_STREAM:
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound.listen(1024)
    return bound


def _shut(sock: socket.socket, how: int = socket.SHUT_RDWR) -> None:
    with suppress(OSError):
        sock.shutdown(how)


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 18):
            sink.sendall(data)
    _shut(sink, socket.SHUT_WR)


def _ask(gateway: socket.socket, line: str) -> bytes:
    """Send a request line, and read the head of the answer and nothing past it."""
    gateway.sendall(f"{line} HTTP/1.1\r\n\r\n".encode())
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        if not (byte := gateway.recv(1)):
            raise ConnectionError("the gateway closed the connection")
        head += byte
    return head


def _hung_up(client: socket.socket) -> bool:
    poll = select.poll()
    poll.register(client, select.POLLRDHUP)
    return bool(poll.poll(0))


def _port_is_closed(address: tuple[str, int]) -> bool:
    with socket.socket(type=socket.SOCK_DGRAM) as probe, suppress(OSError):
        probe.bind(address)
        return True
    return False


def _failure_counts() -> tuple[int, int]:
    """How many connections of this namespace had no route, and how many were refused."""
    rows = _kernel_table("snmp").splitlines()  # a line of names, then a line of values

    def count(name: str) -> int:
        at = next((number for number, row in enumerate(rows) if name in row), None)
        return 0 if at is None else int(rows[at + 1].split()[rows[at].split().index(name)])

    ipv6 = _kernel_table("snmp6").partition("Ip6OutNoRoutes")[2].split(maxsplit=1) or ["0"]
    return count("OutNoRoutes") + int(ipv6[0]), count("AttemptFails")


def _kernel_table(name: str) -> str:
    with suppress(OSError), open(f"/proc/net/{name}", "rb") as file:  # noqa: PTH123
        return file.read().decode()
    return ""


class AttemptSockets:
    """The connections and listeners of one attempt, which are all closed when it ends."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.gave_up = False
        self._asked = self._answered = self._ended = False
        self._sockets: set[socket.socket] = set()
        self._names: dict[str, str] = {}
        self._lock = allocate_lock()
        # Since the last call of `failed_connections`:
        self._resolved: set[str] = set()
        self._reached: set[str] = set()
        self._failures = _failure_counts()

    def failed_connections(self) -> list[tuple[str, str]]:
        """The kind and host of direct connections that failed without reaching the relay.

        The kernel counts them, but does not say where they were going.
        """
        (no_route, refused), self._failures = self._failures, _failure_counts()
        unreached = sorted(self._resolved - self._reached)[:_MAX_REPORTED]
        self._resolved, self._reached = set(), set()
        found = [("no_route", "")] if self._failures[0] > no_route else []
        return found + [("closed_port", name) for name in unreached if self._failures[1] > refused]

    def proceed(self) -> None:
        self._answered = True

    def end(self) -> None:
        self._ended = self._answered = True
        for sock in list(self._sockets):
            _shut(sock)

    def _connect(self, client_is_gone: Callable[[], bool]) -> socket.socket:
        """The first connection asks the host for a gateway, and all wait for its answer."""
        with self._lock:
            if not self._asked:
                self._asked = True
                wire.send(need=self.path)
        since, watching = time.monotonic(), True
        while not self._answered:
            time.sleep(0.005)
            if watching and client_is_gone():
                watching = False
                self.gave_up |= time.monotonic() - since > _MIN_WAIT_SECONDS
        if self._ended:
            raise ConnectionError("the attempt is over")
        gateway = socket.socket(socket.AF_UNIX)
        gateway.connect(self.path)
        return gateway

    def carry(self, client: socket.socket, target: str | None = None) -> None:
        """Connect a client to the gateway. For one that ignores the proxy, tunnel to `target`."""
        if target:
            self._reached.add(target.rpartition(":")[0])
        self._sockets.add(client)
        try:
            with self._connect(lambda: _hung_up(client)) as gateway:
                if target and not _ask(gateway, f"CONNECT {target}").startswith(b"HTTP/1.1 200"):
                    return
                _spawn(_pump, client, gateway)
                _pump(gateway, client)
                _shut(gateway)
        finally:
            self._sockets.discard(client)
            _shut(client)
            client.close()

    def look_up(self, server: socket.socket, packet: bytes, client: tuple[str, int]) -> None:
        query = dns.Query(packet)
        try:
            answer = self._answer(query, lambda: _port_is_closed(client))
        except OSError:
            answer = query.answer(dns.SERVER_FAILURE)
        server.sendto(answer, client)

    def _answer(self, query: dns.Query, client_is_gone: Callable[[], bool]) -> bytes:
        name = query.name
        if f".{name}".endswith(".localhost") or name == wire.HOSTNAME:
            return query.answer(address="127.0.0.1")
        if "." not in name or name.endswith(".arpa"):
            return query.answer(dns.NO_SUCH_NAME)
        if query.kind == dns.AAAA:  # asked beside A, which alone is logged
            return query.answer()
        with self._connect(client_is_gone) as gateway:
            ports = [int(port) for port in _ask(gateway, f"RESOLVE {name}").split()]
        if not ports:
            return query.answer(dns.NO_SUCH_NAME)
        self._resolved.add(name)
        return query.answer(address=self._listen(name, ports) if query.kind == dns.A else None)

    def _listen(self, name: str, ports: list[int]) -> str:
        """Give `name` a loopback address, the same one in every relay."""
        with self._lock:
            number = zlib.crc32(name.encode())
            while True:
                address = socket.inet_ntoa((0x7F800000 | number & 0x3FFFFF).to_bytes(4))
                if address not in self._names:
                    break
                if self._names[address] == name:
                    return address
                number += 1
            self._names[address] = name
            for port in {*ports, _SSH}:
                with suppress(OSError):  # a server of the sandbox holds it on every address
                    listener = _bind((address, port))
                    self._sockets.add(listener)
                    _spawn(self._accept, listener, f"{name}:{port}")
            return address

    def _accept(self, listener: socket.socket, target: str) -> None:
        with listener:
            while not self._ended:
                _spawn(self.carry, listener.accept()[0], target)


class Relay:
    """Its public methods are what the host may call."""

    def __init__(self) -> None:
        self._attempt: AttemptSockets | None = None
        self._tunnel = Tunnel()

    def begin(self, path: str, owns_namespace: bool) -> None:
        for name, text in (_RESOLVER_FILE | (_HOST_FILES if owns_namespace else {})).items():
            os.chmod(name, 0o644)  # noqa: PTH101
            with open(name, "w", encoding="utf-8") as file:  # noqa: PTH123
                file.write(text)
        self._tunnel.end()
        earlier, self._attempt = self._attempt, AttemptSockets(path)
        if earlier:
            earlier.end()
        else:
            _spawn(self._serve_proxy, _bind(wire.PROXY))
            _spawn(self._serve_names, _bind((_NAMESERVER, 53), socket.SOCK_DGRAM))

    def proceed(self, path: str) -> bool:
        """Let the waiting clients go on, and tell whether one of them gave up."""
        if not self._attempt or self._attempt.path != path:
            return False
        self._attempt.proceed()
        return self._attempt.gave_up

    def failed_connections(self) -> list[tuple[str, str]]:
        return self._attempt.failed_connections() if self._attempt else []

    def http_get(self, url: str, timeout: float) -> dict[str, object]:
        from .probe import http_get

        return http_get(url, timeout)

    def tunnel(self, action: str, arguments: list[object]) -> object:
        return getattr(self._tunnel, action)(*arguments)

    def _serve_proxy(self, listener: socket.socket) -> None:
        while self._attempt:
            try:
                client = listener.accept()[0]
            except OSError:  # out of descriptors, for now
                time.sleep(0.05)
            else:
                _spawn(self._attempt.carry, client)

    def _serve_names(self, server: socket.socket) -> None:
        while self._attempt:
            packet, client = server.recvfrom(4096)
            _spawn(self._attempt.look_up, server, packet, client)


def main() -> None:
    wire.raise_file_limit()
    relay = Relay()

    def answer(call: dict[str, Any]) -> None:
        try:
            wire.send(id=call["id"], result=getattr(relay, call["do"])(**call["with"]))
        except Exception as error:
            wire.send(id=call["id"], error=str(error))

    while (line := sys.stdin.buffer.readline()) not in (b"", wire.EXIT):
        call = json.loads(line)
        if call["do"] == "failed_connections":  # it follows every command, and never waits
            answer(call)
        else:
            start_new_thread(answer, (call,))
    os._exit(0)


if __name__ == "__main__":
    main()
