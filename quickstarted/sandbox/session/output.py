"""What commands print, held in bounded memory."""

from __future__ import annotations

import codecs
import re
import tempfile
import threading
from collections.abc import Iterator
from typing import IO

from quickstarted.text import ESCAPE_CODE, without_colour

MAX_BYTES = 2 << 30  # of one command, and of all that is kept for `expect_output`

_CHUNK = 1 << 20
_LONGEST_ESCAPE = 2048
_TRACEBACK = re.compile(
    r'^ *File ".*", line \d+.*\n(?: {4,}.*\n)*'
    r"|^\S+:\d+: \w*Warning: .*\n  .*\n"
    r"|^\S+:\d+\n.*\n *\^+ *\n",  # Node's
    re.MULTILINE,
)


class Capture:
    """The head and the tail of a stream."""

    def __init__(self, max_chars: int) -> None:
        self.size = 0
        self._max_chars = max_chars
        self._keep = 2 * max_chars + 4  # half of the characters, at four bytes each
        self._head = bytearray()
        self._tail = bytearray()

    def write(self, data: bytes) -> None:
        self.size += len(data)
        room = self._keep - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[: -self._keep]

    def text(self) -> str:
        text = without_colour((self._head + self._tail).decode(errors="replace"))
        whole = self.size == len(self._head) + len(self._tail)
        if whole and len(text) <= self._max_chars:
            return text
        half = min(self._max_chars, len(text)) // 2
        return f"{text[:half]}\n[... cut from {self.size} bytes ...]\n{text[len(text) - half :]}"


class Printed:
    """All that the reader's successful commands printed, in a temporary file."""

    def __init__(self) -> None:
        self.file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the sandbox)
        self._size = 0
        self._start = self._part_start = 0
        self._lock = threading.Lock()

    def write(self, data: bytes) -> None:
        with self._lock:
            if self._size < MAX_BYTES and not self.file.closed:
                self.file.seek(self._size)
                self._size += self.file.write(data)

    def begin_command(self) -> None:
        if self._size:
            self.write(b"\n")
        self._start = self._part_start = self._size

    def end_part(self, *, forget: bool) -> None:
        with self._lock:
            if forget and not self.file.closed:
                self._size = self.file.truncate(min(self._part_start, self._size))
            self._part_start = self._size

    def forget_command(self) -> None:
        with self._lock:
            self._size = self.file.truncate(self._start)

    def blocks(self) -> Iterator[bytes]:
        for offset in range(0, self._size, _CHUNK):
            with self._lock:
                self.file.seek(offset)
                data = self.file.read(_CHUNK)
            yield data

    def pieces(self) -> Iterator[str]:
        """The text in pieces of about a megabyte, without colour or the code that errors quote."""
        held = ""
        for text in codecs.iterdecode(self.blocks(), "utf-8", errors="replace"):
            text = held + text
            cut = text.rfind("\x1b", -_LONGEST_ESCAPE)
            if cut < 0 or ESCAPE_CODE.match(text, cut):
                cut = len(text)
            held = text[cut:]
            yield _TRACEBACK.sub("", without_colour(text[:cut]))
        yield held

    def close(self) -> None:
        with self._lock:
            self.file.close()
