"""Stand-ins for the streams that mitmproxy's core reads."""

from __future__ import annotations

import asyncio
from typing import BinaryIO

from ..upstream import BUFFER


class FileServer:
    """Both ends of a connection to a server that answers with one file.

    The core streams only what a server sends, and this way a large file never sits in memory.
    """

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file = file
        self._left = size
        self._head = (
            b"HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\n"
            b"Content-Length: %d\r\n\r\n" % size
        )

    async def read(self, _: int) -> bytes:
        await asyncio.sleep(0)
        data = self._file.read(min(self._left, BUFFER))
        self._left -= len(data)
        head, self._head = self._head, b""
        return head + data

    def is_closing(self) -> bool:
        return True  # so the core sends it nothing

    async def drain(self) -> None:
        pass

    def close(self) -> None:
        self._file.close()


class LargeReader:
    """Reads larger pieces than the core asks for, which makes downloads faster."""

    def __init__(self, reader: asyncio.StreamReader, first: bytes = b"") -> None:
        self._reader = reader
        self._first = first

    async def read(self, _: int) -> bytes:
        first, self._first = self._first, b""
        return first or await self._reader.read(BUFFER)
