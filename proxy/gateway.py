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
from .cache import Cache
from .host.admission import admit
from .host.certificates import Certificates
from .log import Fields
from .policy import CALLER
from .state import AttemptState
from .upstream import BUFFER, Upstream

_SESSIONS = Path(wire.VOLUME, "sessions")
_MAX_CONNECTIONS = 512  # of one attempt


def _claim(folder: Path) -> None:
    """Create and lock this gateway's folder, and remove the unlocked ones of dead gateways."""
    folder.mkdir(parents=True, exist_ok=True)
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
    for other in folder.parent.iterdir():
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            descriptor = os.open(other, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            if other.stat().st_mtime < time.time() - 10:  # a new one may not be locked yet
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(other)


class AttemptListener:
    """One attempt's socket and its connections."""

    server: asyncio.Server

    def __init__(self, attempt: AttemptState, certificates: Certificates) -> None:
        self._certificates = certificates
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
                    await admit(self.attempt, self._certificates, (reader, writer))
        finally:
            self._open -= 1
            writer.close()


class Gateway:
    """Its public methods are what the host may call; `configure` comes first."""

    def __init__(self, session: str) -> None:
        self.folder = _SESSIONS / session
        self._listeners: dict[str, AttemptListener] = {}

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

        attempt = AttemptState.create(send, self._upstream, self._cache, policy, secrets, packages)
        listener = self._listeners[path] = AttemptListener(attempt, self._certificates)
        listener.server = await asyncio.start_unix_server(
            listener.serve, path, limit=BUFFER, backlog=1024
        )

    async def sync(self, path: str) -> None:
        # What the sockets have already delivered takes a few turns of the loop to reach a hook.
        for _ in range(20):
            await asyncio.sleep(0)
        if path in self._listeners:
            self._listeners[path].attempt.sync()

    async def close(self, path: str) -> None:
        if listener := self._listeners.pop(path, None):
            listener.server.close()
            listener.server.abort_clients()  # type: ignore[attr-defined,unused-ignore]


async def _serve(gateway: Gateway) -> None:
    calls = asyncio.StreamReader(limit=1 << 28)
    loop = asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(calls), sys.stdin)
    try:
        while (line := await calls.readline()) not in (b"", wire.EXIT):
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
