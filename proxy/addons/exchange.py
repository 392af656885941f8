"""What the addons share about one HTTP request and its response."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import BinaryIO

from mitmproxy import http
from mitmproxy.flow import Error

from ..packages import Archive
from ..policy import Reason, normal_host
from .client import client_of

_KEY = "quickstarted"


class Exchange:
    def __init__(self, flow: http.HTTPFlow) -> None:
        self.flow = flow
        self.client = client_of(flow.client_conn)
        self.attempt = self.client.attempt
        # The request's own fields change when it is answered with a file.
        self.host, self.port = normal_host(flow.request.host), flow.request.port
        self.scheme: str = flow.request.scheme
        self.path: str = flow.request.path.partition("?")[0]
        self.secrets = self.attempt.vault.for_host(self.host, self.port)
        self.answered = False  # by the gateway itself, so no server is asked
        self.cached = False
        self.given: Archive | None = None  # the task's own package that is the answer
        self.logged = False
        self.ended = False
        self.last_data = time.monotonic()  # when the server last sent anything
        self.body_filters: list[Callable[[bytes], bytes]] = []  # an empty piece ends the body
        self.on_end: list[Callable[[], None]] = []

    def respond(self, response: http.Response) -> None:
        if self.flow.request.method == "HEAD":
            response.raw_content = b""
        self.flow.response = response
        self.answered = True

    def send_file(self, file: BinaryIO, size: int) -> None:
        self.client.send_file(self.flow, file, size)
        self.answered = True

    def refuse(self, reason: Reason) -> None:
        self.logged = True
        message = self.attempt.refuse(self.host, self.port, reason, self.path)
        response = refusal_response(message)
        request = self.flow.request
        if not request.is_http2 and not request.headers.get("user-agent", "").startswith("git/"):
            # curl, requests and fetch take a 403 for an answer, and a script may save it. A body
            # that is cut short fails the command that was refused, and not a later one.
            response.headers["Content-Length"] = str(len(response.raw_content) + 1)
            response.headers["Connection"] = "close"
        self.respond(response)

    def abort(self) -> None:
        """Break the client's connection, and send nothing more in either direction."""
        self.flow.error = Error(Error.KILLED_MESSAGE)
        self.client.disconnect()

    def filter_body(self, data: bytes) -> list[bytes]:
        self.last_data = time.monotonic()
        for body_filter in self.body_filters:
            data = body_filter(data)
        return [data] if data else []  # an empty chunk would end the body

    def end(self) -> None:
        self.ended = True
        self.client.open_flows.pop(self.flow.id, None)
        while self.on_end:
            self.on_end.pop()()


def refusal_response(message: str) -> http.Response:
    """The message is in the status line too, which is all that most clients show."""
    response = http.Response.make(403, message + "\n", {"Content-Type": "text/plain"})
    response.reason = message
    return response


def begin_exchange(flow: http.HTTPFlow) -> Exchange:
    exchange = flow.metadata[_KEY] = Exchange(flow)
    exchange.client.open_flows[flow.id] = flow
    exchange.client.tls_unused = False
    return exchange


def exchange_of(flow: http.HTTPFlow) -> Exchange:
    exchange: Exchange = flow.metadata[_KEY]
    return exchange
