"""One attempt's events, with limits on how many are sent.

The limits are reset at each flush, which ends a command. A noisy command therefore cannot crowd
out the events that a later command's verdict needs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

Fields = dict[str, Any]

LIMIT = 200
_REPEATS = 20
_MAX_DOWNLOADS = 5000
_MAX_TEXT = 300


class Log:
    def __init__(self, send: Callable[[str, Fields], None]) -> None:
        self._send = send
        self._counts: Counter[object] = Counter()
        self._failing: set[tuple[str, str]] = set()  # errors that were sent, with no success since
        self._held: dict[tuple[str, str], Fields] = {}  # the same, past the limit
        self._downloads: set[tuple[str, str, str]] = set()

    def _within(self, limit: int, *key: object) -> bool:
        self._counts[key] += 1
        return self._counts[key] <= limit

    def _is_wanted(self, group: tuple[object, ...], member: object, repeats: int) -> bool:
        """Pass LIMIT different members of a group, and a few repeats of each."""
        if (group, member) not in self._counts and not self._within(LIMIT, group):
            return False
        first = self._within(1, group, member)
        return first or (self._counts[group, member] <= repeats and self._within(LIMIT, group, ()))

    def _emit(self, kind: str, fields: Fields) -> None:
        self._send(kind, {k: v[:_MAX_TEXT] if isinstance(v, str) else v for k, v in fields.items()})

    def allowed(self, host: str, port: int, path: str = "", **fields: object) -> None:
        key = (host, path[:_MAX_TEXT])
        self._held.pop(key, None)
        if key in self._failing or self._is_wanted(("allowed",), (host, port), LIMIT):
            self._failing.discard(key)
            self._emit("egress_allowed", {"host": host, "port": port, "path": path, **fields})

    def blocked(self, host: str, port: int, reason: str, ignored: bool, **fields: object) -> None:
        if self._is_wanted((reason, ignored), (host[:_MAX_TEXT], port), _REPEATS):
            fields |= {"reason": reason, "ignored": ignored}
            self._emit("egress_blocked", {"host": host, "port": port, **fields})

    def error(self, host: str, port: int, path: str, ignored: bool, **fields: object) -> None:
        key = (host, path[:_MAX_TEXT])
        fields = {"host": host, "port": port, "path": path, "ignored": ignored, **fields}
        if self._within(LIMIT, "error", ignored):
            self._failing.add(key)
            self._emit("egress_error", fields)
        elif not ignored and len(self._held) < LIMIT:
            self._held[key] = fields

    def incomplete(self, host: str, port: int, kind: str) -> None:
        if self._is_wanted((kind,), (host[:_MAX_TEXT], port), 1):
            self._emit("egress_incomplete", {"host": host, "port": port, "kind": kind})

    def download(self, ecosystem: str, name: str, version: str, given: bool) -> None:
        key = (ecosystem, name, version)
        if key not in self._downloads and (given or len(self._downloads) < _MAX_DOWNLOADS):
            self._downloads.add(key)
            fields = {"ecosystem": ecosystem, "name": name, "version": version, "given": given}
            self._emit("download", fields)

    def note(self, text: str) -> None:
        if self._is_wanted(("note",), text, 1):
            self._emit("note", {"text": text})

    def fault(self, detail: str) -> None:
        if self._is_wanted(("fault",), detail, 1):
            self._emit("fault", {"detail": detail})

    def flush(self) -> None:
        for key, fields in self._held.items():
            self._failing.add(key)
            self._emit("egress_error", fields)
        self._held.clear()
        self._counts.clear()
