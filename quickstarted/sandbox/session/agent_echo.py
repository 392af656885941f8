"""Returns a command's output to the coding agent that ran it, within `max_output_chars`."""

from __future__ import annotations

import codecs
import contextlib
import io
import math
import threading


class Echo:
    """The head passes as it comes. Of the rest only the tail is kept, until `catch_up`."""

    def __init__(self, connection: io.RawIOBase, max_chars: int) -> None:
        self._connection = connection
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._longest_tail = max_chars // 2
        self._room: float = max_chars - self._longest_tail
        self._tail = ""
        self._cut = 0
        self._is_closed = False
        self._lock = threading.RLock()

    def write(self, data: bytes) -> None:
        with self._lock:
            text = self._decode(data)
            passing = int(min(self._room, len(text)))
            self._room -= passing
            self._send(text[:passing])
            tail = self._tail + text[passing:]
            excess = max(0, len(tail) - self._longest_tail)
            self._tail, self._cut = tail[excess:], self._cut + excess

    def catch_up(self, *, for_good: bool = False) -> None:
        """Send the tail, which may end in a question. A server's log is let through for good."""
        with self._lock:
            self._send(f"\n[... {self._cut} characters cut ...]\n" if self._cut else "")
            self._send(self._tail)
            self._tail, self._cut = "", 0
            self._room = math.inf if for_good else self._room

    def close(self, last_words: str = "") -> None:
        with self._lock, contextlib.suppress(OSError):
            self.catch_up()
            self._send(last_words)
            self._is_closed = True
            self._connection.write(b"")  # tells the agent's shell that there is no more

    def _send(self, text: str) -> None:
        if text and not self._is_closed:
            try:
                self._connection.write(text.encode())
            except OSError:  # the agent has stopped reading
                self._is_closed = True
