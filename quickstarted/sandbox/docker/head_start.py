"""Starts the first relays while `qs run` still imports its modules and loads its tasks.

A relay is the same for every task, and a sandbox cannot start before it.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from concurrent.futures import Future
from contextvars import ContextVar

from quickstarted.background import in_background
from quickstarted.errors import HarnessError
from quickstarted.sandbox.docker.engine import Engine
from quickstarted.sandbox.docker.images import GATEWAY, Images
from quickstarted.sandbox.egress.relay import Namespace, Relay

Connection = tuple[Engine, list[Namespace]]

_untaken: ContextVar[Future[Connection] | None] = ContextVar("head_start", default=None)


@contextlib.contextmanager
def head_start(relays: int = 1) -> Iterator[None]:
    """The first back end that is made inside takes the relays. If none does, they are removed."""
    _untaken.set(in_background(lambda: _connect_and_start(relays)))
    try:
        yield
    finally:
        if _untaken.get():
            with contextlib.suppress(HarnessError):
                connect()[0].close()


def connect() -> Connection:
    """The engine, and the namespaces of a head start, if there was one."""
    prepared = _untaken.get()
    connection = prepared.result() if prepared else (Engine(), [])
    _untaken.set(None)
    return connection


def _connect_and_start(relays: int) -> Connection:
    engine, spaces = Engine(), list[Namespace]()
    with contextlib.suppress(HarnessError):  # an attempt will meet it again, and report it
        if image := Images(engine, print).find(GATEWAY):
            for _ in range(relays):
                relay = Relay(engine, image.id)
                spaces.append(Namespace(relay, in_background(relay.start)))
    return engine, spaces
