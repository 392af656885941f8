"""The standard streams of a process in a container."""

from __future__ import annotations

import contextlib
import socket
import threading
from collections.abc import Iterator
from typing import Any

from quickstarted.errors import HarnessError

_HEADER = 8


class Stream:
    """An attached socket: plain bytes go in, and the engine's frames come out."""

    def __init__(self, attached: Any) -> None:
        self._response = attached._response  # the SDK's; its end closes the socket
        self.socket = getattr(attached, "_sock", attached)
        self.socket.settimeout(None)
        self._lock = threading.Lock()

    def send(self, data: bytes) -> None:
        try:
            with self._lock:
                self.socket.sendall(data)
        except OSError as error:
            raise HarnessError(f"The connection to a container was lost: {error}.") from error

    def frames(self) -> Iterator[tuple[int, bytes]]:
        """Yield (STDOUT or STDERR, bytes) until the process ends or the engine goes away."""
        pending = bytearray()
        with contextlib.suppress(OSError):
            while data := self.socket.recv(1 << 18):
                pending += data
                while len(pending) >= _HEADER:
                    end = _HEADER + int.from_bytes(pending[4:_HEADER])
                    if len(pending) < end:
                        break
                    yield pending[0], bytes(pending[_HEADER:end])
                    del pending[:end]

    def chunks(self) -> Iterator[bytes]:
        """Yield what a process on a pty prints, which comes without frames."""
        with contextlib.suppress(OSError):
            while data := self.socket.recv(1 << 18):
                yield data

    def close(self) -> None:
        """Close stdin too, which ends a container that is tied to it."""
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self._response.close()
