"""Registry files that never change, kept in a volume that several gateways may share.

A file is written in its gateway's own folder and renamed into place when it is whole. It ends
with its length, which exposes one that a crash cut short.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import tempfile
from pathlib import Path
from typing import BinaryIO

from . import registries

MAX_BYTES = 5 << 30
_TRAILER = 8


class Cache:
    def __init__(self, folder: Path, scratch: Path, realm: str, limit: int = MAX_BYTES) -> None:
        """Files are shared within a `realm`: gateways with the same proxies and fixed hosts."""
        folder.mkdir(parents=True, exist_ok=True)
        self.scratch = scratch
        self.max_file = limit // 4
        self._folder = folder
        self._realm = realm
        self._limit = limit
        self._unchecked = limit  # bytes added since the size was last looked at

    def path_for(self, scheme: str, host: str, port: int, target: str) -> Path | None:
        """Return the cache's path for this address, or None if its content may change."""
        pattern = registries.IMMUTABLE_PATHS.get(host)
        is_plain = re.fullmatch(r"(/[\w@+~!%-][\w@+~!%.-]*)+", target) and len(target) < 512
        if (scheme, port) not in (("https", 443), ("http", 80)) or not pattern or not is_plain:
            return None
        if not re.fullmatch(pattern, target):
            return None
        key = f"{self._realm} {scheme}://{host}{target}"
        return self._folder / hashlib.sha256(key.encode()).hexdigest()

    def read(self, path: Path) -> tuple[BinaryIO, int] | None:
        """The open file and its length. It stays readable if it is evicted meanwhile."""
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            size = file.seek(-_TRAILER, os.SEEK_END)
            if int.from_bytes(file.read()) == size > 0:
                file.seek(0)
                os.utime(file.fileno())
                stack.pop_all()
                return file, size
        return None

    def added(self, size: int) -> None:
        self._unchecked += size
        if self._unchecked >= self._limit // 50:
            self._unchecked = 0
            self._evict()

    def _evict(self) -> None:
        """Remove the least recently used files that exceed the limit."""
        files = []
        for path in self._folder.iterdir():
            with contextlib.suppress(FileNotFoundError):
                files.append((path.stat(), path))
        total = 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
            total += status.st_size
            if total > self._limit:
                path.unlink(missing_ok=True)


class Draft:
    """A download on its way into the cache. A full disk loses the draft and nothing else."""

    def __init__(self, cache: Cache, path: Path) -> None:
        self._cache = cache
        self._target = path
        self._size = 0
        self._file: BinaryIO | None = None
        with contextlib.suppress(OSError):
            descriptor, name = tempfile.mkstemp(dir=cache.scratch)
            self._file, self._path = os.fdopen(descriptor, "wb"), Path(name)

    def write(self, data: bytes) -> bytes:
        """Store a piece of the body, and return it unchanged."""
        self._size += len(data)
        if self._size > self._cache.max_file:
            self.discard()
        try:
            if self._file:
                self._file.write(data)
        except OSError:
            self.discard()
        return data

    def keep(self) -> None:
        if self._file:
            with contextlib.suppress(OSError):
                self._file.write(self._size.to_bytes(_TRAILER))
                self._file.close()
                self._path.replace(self._target)
                self._cache.added(self._size)
        self.discard()

    def discard(self) -> None:
        if self._file:
            self._path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                self._file.close()
            self._file = None
