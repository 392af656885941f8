"""Which invocations are alive. Each holds a lock on a file, which the kernel drops when it dies."""

from __future__ import annotations

import contextlib
import fcntl
import os
import time
from pathlib import Path

from quickstarted.user_cache import user_cache

# An engine may finish a dead process's last request much later, so its file is kept for a while.
_REMEMBERED_SECONDS = 900
_ENDED = b"ended"  # in the file of a session whose dead containers the engine was still deleting


def _folder() -> Path:
    return user_cache("sessions")


class SessionLock:
    """Without a writable cache folder there is no file, and nobody takes the session for dead."""

    def __init__(self, session: str) -> None:
        self._path = _folder() / f"{session}.lock"
        self._descriptor: int | None = None
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            draft = self._path.with_suffix(".new")  # it must never be seen unlocked
            self._descriptor = os.open(draft, os.O_CREAT | os.O_RDWR, 0o600)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)
            draft.rename(self._path)

    def release(self, *, left_something: bool, in_order: bool) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            with contextlib.suppress(OSError):
                if not left_something:
                    self._path.unlink()
                elif in_order:
                    os.write(descriptor, _ENDED)
            os.close(descriptor)


def known_sessions() -> dict[str, bool]:
    """Whether each session that this user started on this machine is alive."""
    alive = {}
    for path in _folder().glob("*.lock"):
        with contextlib.suppress(OSError), path.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                alive[path.stem] = False
            except BlockingIOError:
                alive[path.stem] = True
    return alive


def ended_in_order(session: str) -> bool:
    """Whether a dead session had no request under way, and has removed its temporary images."""
    with contextlib.suppress(OSError):
        return (_folder() / f"{session}.lock").read_bytes() == _ENDED
    return False


def forget(session: str) -> None:
    """Note that a dead session was cleared up, and drop its file once that is long ago."""
    path = _folder() / f"{session}.lock"
    with contextlib.suppress(OSError):
        status = path.stat()
        if not status.st_size:
            path.write_bytes(b"dead")
        elif ended_in_order(session) or time.time() - status.st_mtime > _REMEMBERED_SECONDS:
            path.unlink()
