"""Sockets of the sandbox's network namespace, for processes in the engine's."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

SOURCE = "/var/lib/engine/sockets.sock"  # outside.py hands them out here


def spawn(function: Callable[..., object], *arguments: Any) -> None:
    def run() -> None:
        with suppress(OSError):
            function(*arguments)

    threading.Thread(target=run, daemon=True).start()


def serve(listener: socket.socket, handle: Callable[..., object], *arguments: Any) -> None:
    while True:
        spawn(handle, listener.accept()[0], *arguments)


def sandbox_socket(kind: int = socket.SOCK_STREAM) -> socket.socket:
    with socket.socket(socket.AF_UNIX) as source:
        source.connect(SOURCE)
        source.sendall(bytes([kind]))
        return socket.socket(fileno=socket.recv_fds(source, 1, 1)[1][0])


def listen_in_sandbox(port: int) -> socket.socket:
    """On localhost alone, because the relay holds ports 80 and 443 at other addresses."""
    listener = sandbox_socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind(("127.0.0.1", port))
    listener.listen(1024)
    Path(f"/var/qs-docker/ports/{port}.{time.time_ns()}").touch()  # for docker_ports.py
    return listener


def join(one: socket.socket, other: socket.socket) -> None:
    """Copy both ways until both ends are done."""

    def copy(source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 18):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    with one, other:
        (back := threading.Thread(target=copy, args=(other, one), daemon=True)).start()
        copy(one, other)
        back.join()
