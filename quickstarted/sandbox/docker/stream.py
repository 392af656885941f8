"""The standard streams of a process in a container."""

from __future__ import annotations

import contextlib
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from quickstarted.background import in_background
from quickstarted.errors import HarnessError
from quickstarted.proxy.wire import EXIT

_HEADER = 8


class Stream:
    """An attached socket: plain bytes go in, and the engine's frames come out."""

    def __init__(self, attached: Any) -> None:
        self._response = attached._response  # the SDK's; its end closes the socket
        self.socket = getattr(attached, "_sock", attached)
        self.socket.settimeout(None)
        self._lock = threading.Lock()
        self._state = threading.Lock()
        self._open = True
        self.exited: Future[None] | None = None  # set by `ask_to_exit`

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
            with self._state:
                by_engine, self._open = self._open, False
            if self.exited and by_engine:
                self.exited.set_result(None)
                self.disconnect()

    def chunks(self) -> Iterator[bytes]:
        """Yield what a process on a pty prints, which comes without frames."""
        with contextlib.suppress(OSError):
            while data := self.socket.recv(1 << 18):
                yield data

    def ask_to_exit(self) -> None:
        """Send `exit`, and stay attached. `exited` is done when the engine ends the stream.

        Docker does that once a container's last process is gone, and only then deletes its files.
        A stream that had ended before proves nothing, so it gets no `exited`.
        """
        with self._state:
            if not self._open or self.exited:
                return
            self.exited = Future()
        in_background(lambda: self.send(EXIT))  # a process that hangs takes no input

    def close(self) -> None:
        """Disconnect, unless the process was asked to exit: its end is still to be seen."""
        if not self.exited:
            self.disconnect()

    def disconnect(self) -> None:
        """Close stdin too, which ends a container that is tied to it."""
        with self._state:
            self._open = False
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self._response.close()
