"""Raw responses on disk, so that a better conversion needs no new download.

`v1/<SHA-256 of the URL>` holds one line of JSON (`url`, `status`, `content_type`, `location`,
`length`) and then the decompressed body. A file is replaced whole, and a damaged one is a miss.
"""

from __future__ import annotations

import hashlib
import json
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from quickstarted.user_cache import user_cache

USER_CACHE_BYTES = 200 * 2**20


@dataclass(frozen=True, kw_only=True)
class Response:
    status: int
    content_type: str = ""
    location: str = ""
    body: bytes = b""
    retry_after: str = ""
    from_cache: bool = False
    previous: Response | None = None  # what the cache held before `--refresh`


def default_cache_dir() -> Path:
    """The per-user cache, which `--offline` reads when there is no `--cache-dir`."""
    return user_cache("docs")


class Cache:
    def __init__(self, directory: Path, max_bytes: int | None = None) -> None:
        self._folder = directory / "v1"
        self._max_bytes = max_bytes

    def _path(self, url: str) -> Path:
        return self._folder / hashlib.sha256(url.encode()).hexdigest()

    def get(self, url: str) -> Response | None:
        try:
            line, _, body = self._path(url).read_bytes().partition(b"\n")
            head = json.loads(line)
            if (head["url"], head["length"]) != (url, len(body)):
                return None
            return Response(
                status=int(head["status"]),
                content_type=str(head["content_type"]),
                location=str(head["location"]),
                body=body,
                from_cache=True,
            )
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def put(self, url: str, response: Response) -> None:
        """A cache that cannot be written does not cost the run its page."""
        head = {name: getattr(response, name) for name in ("status", "content_type", "location")}
        line = json.dumps({"url": url, **head, "length": len(response.body)})
        draft = self._folder / f"{uuid.uuid4().hex}.tmp"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(line.encode() + b"\n" + response.body)
            draft.replace(self._path(url))
            self._trim()
        except OSError:
            with suppress(OSError):
                draft.unlink()

    def _trim(self) -> None:
        if self._max_bytes is None:
            return
        room = self._max_bytes
        files = [(path.stat(), path) for path in self._folder.iterdir()]
        for stat, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
            room -= stat.st_size
            if room < 0:
                path.unlink(missing_ok=True)
