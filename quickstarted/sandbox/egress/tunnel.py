"""The host's end of `proxy.tunnel`."""

from __future__ import annotations

import base64
import contextlib
import io
from collections.abc import Iterator
from typing import Any

from quickstarted.errors import HarnessError
from quickstarted.sandbox.egress.rpc import RpcClient


def _call(rpc: RpcClient, action: str, *arguments: object) -> Any:
    """Wait without a time limit. None means that the relay has gone, which it reports itself."""
    with contextlib.suppress(HarnessError):
        return rpc.post("tunnel", action=action, arguments=arguments).result()
    return None


class Connection(io.RawIOBase):
    """Writing no bytes ends the stream in that direction."""

    def __init__(self, rpc: RpcClient, number: int) -> None:
        self._rpc = rpc
        self._number = number

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = base64.b64decode(_call(self._rpc, "read", self._number, len(buffer)) or "")
        buffer[: len(data)] = data
        return len(data)

    def write(self, data: Any) -> int:
        if not _call(self._rpc, "write", self._number, base64.b64encode(data).decode()):
            raise BrokenPipeError
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            with contextlib.suppress(HarnessError):
                self._rpc.post("tunnel", action="close", arguments=[self._number])

    def __del__(self) -> None:
        """A connection that is never closed holds its client until the attempt ends."""


class TunnelListener:
    def __init__(self, rpc: RpcClient) -> None:
        self._rpc = rpc
        self._number, self.port = rpc.call("tunnel", action="listen", arguments=[])

    def connections(self) -> Iterator[Connection]:
        while number := _call(self._rpc, "accept", self._number):
            yield Connection(self._rpc, number)
