"""Calls to the process of a gateway or relay container, as `proxy.wire` describes them."""

from __future__ import annotations

import itertools
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from quickstarted.errors import HarnessError
from quickstarted.sandbox.docker.engine import Container
from quickstarted.sandbox.session.supervisor import STDOUT

_TIMEOUT_SECONDS = 120


class RpcClient:
    """`on_notification` and `on_end` run on the reading thread, so they cannot wait for a call."""

    def __init__(
        self,
        container: Container,
        on_notification: Callable[[dict[str, Any]], None],
        on_end: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._container = container
        self._role = container.role
        self._stream = container.attach()
        self._on_notification = on_notification
        self._on_end = on_end
        self._ids = itertools.count()
        self._waiting: dict[int, Future[Any]] = {}
        self._lock = threading.Lock()
        self._ended: str | None = None  # the reason, once the process is gone
        threading.Thread(target=self._read, name=f"{self._role} rpc", daemon=True).start()

    def post(self, method: str, /, **arguments: object) -> Future[Any]:
        """Make a call without waiting for its result."""
        result: Future[Any] = Future()
        with self._lock:
            if self._ended:
                raise HarnessError(self._ended)
            number = next(self._ids)
            self._waiting[number] = result
        line = json.dumps({"id": number, "do": method, "with": arguments})
        self._stream.send(line.encode() + b"\n")
        return result

    def call(self, method: str, extra_seconds: float = 0, /, **arguments: object) -> Any:
        try:
            return self.post(method, **arguments).result(_TIMEOUT_SECONDS + extra_seconds)
        except TimeoutError:
            self._stream.disconnect()
            raise HarnessError(f"The {self._role} stopped answering.") from None

    def close(self) -> None:
        """Tell the process to exit."""
        self._container.ask_to_exit()

    def _read(self) -> None:
        pending, errors = bytearray(), b""
        try:
            for source, data in self._stream.frames():
                if source != STDOUT:
                    errors = (errors + data)[-2000:]
                    continue
                pending += data
                if b"\n" in data:
                    *lines, pending = pending.split(b"\n")
                    for line in lines:
                        self._receive(json.loads(line))
        except Exception as error:  # such as a trace that cannot be written
            errors = str(error).encode()
        self._end(errors.decode(errors="replace").strip().rpartition("\n")[2])

    def _receive(self, message: dict[str, Any]) -> None:
        if "id" not in message:
            self._on_notification(message)
            return
        with self._lock:
            result = self._waiting.pop(message["id"])
        if "error" in message:
            result.set_exception(HarnessError(f"The {self._role} failed: {message['error']}."))
        else:
            result.set_result(message["result"])

    def _end(self, last_error: str) -> None:
        detail = f" ({last_error})" if last_error else ""
        reason = f"The {self._role} stopped{detail}, which cut the sandbox off from the network."
        with self._lock:
            self._ended = reason
        self._stream.disconnect()
        self._on_end(reason)
        for result in self._waiting.values():
            result.set_exception(HarnessError(reason))
