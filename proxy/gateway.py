"""The gateway's process: one Unix socket for each attempt, and the host's calls on stdin."""

from __future__ import annotations

import asyncio
import contextlib
import fcntl
import gc
import json
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any

from . import wire
from .attempt import Attempt
from .cache import Cache
from .certificates import Certificates
from .door import admit
from .log import Fields, Log
from .packages import Archive, Packages
from .policy import CALLER, Policy
from .upstream import BUFFER, Upstream
from .vault import Secret, Vault

_SESSIONS = Path(wire.VOLUME, "sessions")
_MAX_CONNECTIONS = 512  # of one attempt


def _claim(folder: Path) -> None:
    """Make this gateway's folder and hold its lock for life. Remove those that nobody holds."""
    folder.mkdir(parents=True, exist_ok=True)
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
    for other in folder.parent.iterdir():
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            descriptor = os.open(other, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            if other.stat().st_mtime < time.time() - 10:  # a new one may not be locked yet
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(other)


class Door:
    """One attempt's socket and its connections."""

    server: asyncio.Server

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self._open = 0

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._open += 1
        try:
            if self._open > _MAX_CONNECTIONS:
                self.attempt.log.fault(
                    f"The sandbox opened more than the gateway's {_MAX_CONNECTIONS} connections."
                )
            else:
                with contextlib.suppress(OSError, EOFError, asyncio.LimitOverrunError):
                    await admit(self.attempt, (reader, writer))
        finally:
            self._open -= 1
            writer.close()


class Gateway:
    """Its public methods are what the host may call; `configure` comes first."""

    def __init__(self, session: str) -> None:
        self.folder = _SESSIONS / session
        self._doors: dict[str, Door] = {}

    async def configure(
        self,
        certificate: str,
        key: str,
        trust: str,
        proxies: dict[str, str],
        hosts: dict[str, str],
        cold: bool,
    ) -> None:
        _claim(self.folder)
        self._certificates = Certificates(certificate, key, trust)
        self._upstream = Upstream(proxies, trust, direct=[CALLER, *hosts])
        realm = json.dumps([hosts, proxies], sort_keys=True)
        self._cache = None if cold else Cache(Path(wire.VOLUME, "files"), self.folder, realm)

    async def open(
        self, path: str, policy: dict[str, Any], secrets: list[Any], packages: list[Any]
    ) -> None:
        def send(kind: str, fields: Fields) -> None:
            wire.send(path=path, event=kind, fields=fields)

        attempt = Attempt(
            policy=Policy(**policy),
            log=Log(send),
            vault=Vault(Secret(*secret) for secret in secrets),
            packages=Packages(Archive(*archive) for archive in packages),
            upstream=self._upstream,
            certificates=self._certificates,
            cache=self._cache,
        )
        door = self._doors[path] = Door(attempt)
        door.server = await asyncio.start_unix_server(door.serve, path, limit=BUFFER, backlog=1024)

    async def sync(self, path: str) -> None:
        # What the sockets have already delivered takes a few turns of the loop to reach a hook.
        for _ in range(20):
            await asyncio.sleep(0)
        if path in self._doors:
            self._doors[path].attempt.sync()

    async def close(self, path: str) -> None:
        if door := self._doors.pop(path, None):
            door.server.close()
            door.server.abort_clients()  # type: ignore[attr-defined,unused-ignore]


async def _serve(gateway: Gateway) -> None:
    calls = asyncio.StreamReader(limit=1 << 28)
    loop = asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(calls), sys.stdin)
    try:
        while line := await calls.readline():
            call = json.loads(line)
            try:
                wire.send(id=call["id"], result=await getattr(gateway, call["do"])(**call["with"]))
            except (OSError, ValueError) as error:
                wire.send(id=call["id"], error=str(error))
    except Exception as error:
        print(repr(error), file=sys.stderr, flush=True)
    shutil.rmtree(gateway.folder, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    gc.freeze()
    wire.raise_file_limit()
    asyncio.run(_serve(Gateway(sys.argv[1])))
