"""A client's connection as the addons see it, and the attempt that it belongs to."""

from __future__ import annotations

import math
from typing import BinaryIO

from mitmproxy import connection, http

from ..state import AttemptState


class Client:
    """Works under stock mitmproxy. `proxy.host` overrides the methods with faster ones."""

    def __init__(self, attempt: AttemptState) -> None:
        self.attempt = attempt
        self.tunnel: tuple[str, int] | None = None  # the target of its CONNECT request
        self.open_flows: dict[str, http.HTTPFlow] = {}
        # It began a TLS handshake, and has neither sent a request nor been logged since.
        self.tls_unused = False

    def seconds_ready(self) -> float:
        """How long the client has been ready for more data. A slow reader also stalls a server."""
        return math.inf

    def send_file(self, flow: http.HTTPFlow, file: BinaryIO, size: int) -> None:
        """Answer a request with the first `size` bytes of `file`, and close the file."""
        with file:
            headers = {"Content-Type": "application/octet-stream"}
            flow.response = http.Response.make(200, file.read(size), headers)

    def disconnect(self) -> None:
        """Drop the whole connection. Stock mitmproxy can only kill one flow at a time."""


def register(client_conn: connection.Client, client: Client) -> None:
    client_conn.quickstarted = client  # unlike a flow, a connection has no `metadata`


def client_of(client_conn: connection.Client) -> Client:
    client: Client = client_conn.quickstarted
    return client
