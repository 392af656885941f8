"""Ports on the sandbox's loopback whose connections the host serves, through the relay's calls."""

from __future__ import annotations

import binascii
import itertools
import socket
from contextlib import suppress

_MOST_SOCKETS = 256


class Tunnel:
    """One attempt's listeners and connections, by number. A call blocks as its socket does."""

    def __init__(self) -> None:
        self._sockets: dict[int, socket.socket] = {}

    def _add(self, sock: socket.socket) -> int:
        self._sockets[number := next(_numbers)] = sock
        return number

    def listen(self) -> tuple[int, int]:
        """Return the listener's number and its port."""
        listener = socket.create_server(("127.0.0.1", 0))
        return self._add(listener), listener.getsockname()[1]

    def accept(self, number: int) -> int | None:
        with suppress(OSError, KeyError):
            while True:
                client = self._sockets[number].accept()[0]
                if len(self._sockets) < _MOST_SOCKETS:
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    return self._add(client)
                client.close()
        return None

    def read(self, number: int, size: int) -> str:
        """Base64, which is empty at the end."""
        with suppress(OSError, KeyError):
            return binascii.b2a_base64(self._sockets[number].recv(size), newline=False).decode()
        return ""

    def write(self, number: int, data: str) -> bool:
        """Send base64 or, if that is empty, the end of the stream. False if the client is gone."""
        with suppress(OSError, KeyError):
            if data:
                self._sockets[number].sendall(binascii.a2b_base64(data))
            else:
                self._sockets[number].shutdown(socket.SHUT_WR)
            return True
        return False

    def close(self, number: int) -> None:
        if sock := self._sockets.pop(number, None):
            with sock, suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)  # which also ends a call that waits on it

    def end(self) -> None:
        for number in list(self._sockets):
            self.close(number)


_numbers = itertools.count(1)  # never reused, so that a late call cannot reach the next attempt
