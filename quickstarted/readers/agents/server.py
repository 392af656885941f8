"""HTTP on connections that come from a sandbox: one request on each."""

from __future__ import annotations

import contextlib
import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any

from quickstarted.readers.calls import Json

_LARGEST_BODY = 1 << 26


@dataclass(frozen=True)
class Request:
    path: str
    query: str
    headers: Mapping[str, str]  # with names in lower case
    body: bytes
    json: Json


@dataclass(frozen=True)
class Response:
    status: int
    text: str = ""
    headers: Mapping[str, str] = field(default_factory=lambda: {"content-type": "application/json"})


Respond = Callable[[Request], Response | None]


def error(status: int, message: str) -> Response:
    """In a shape that the clients of both vendors can read."""
    body = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    return Response(status, json.dumps(body))


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    """The vendor might read another of the repeated values than the one that was checked."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return found


class _Handler(BaseHTTPRequestHandler):
    """Other methods than POST, such as a proxy's CONNECT, are refused."""

    def __init__(self, connection: io.RawIOBase, respond: Respond) -> None:
        self.is_held = False
        self._respond = respond
        self.rfile = reader = io.BufferedReader(connection, 1 << 18)
        self.wfile = answer = io.BytesIO()
        try:
            self.handle_one_request()
        finally:
            reader.detach()  # or it would close the connection
        if answer.getvalue():
            connection.write(answer.getvalue())

    def do_GET(self) -> None:
        self._send(error(405, "Only POST is served here."))

    do_CONNECT = do_HEAD = do_DELETE = do_GET

    def do_POST(self) -> None:
        length = self.headers.get("content-length", "")
        if not (length.isdecimal() and len(length) < 10 and int(length) <= _LARGEST_BODY):
            self._send(error(413, "A request needs a Content-Length of at most 64 MB."))
            return
        body = self.rfile.read(int(length))
        try:
            parsed = json.loads(body, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError):
            parsed = None
        if not isinstance(parsed, dict):
            self._send(error(400, "A request must be a JSON object without repeated keys."))
            return
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        if response := self._respond(Request(path, query, headers, body, parsed)):
            self._send(response)
        else:
            self.is_held = True

    def _send(self, response: Response) -> None:
        body = response.text.encode(errors="replace")
        self.send_response_only(response.status)
        for name, value in {**response.headers, "content-length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def serve(connection: io.RawIOBase, respond: Respond) -> None:
    """Answer one request. If `respond` returns None or raises, the client is left waiting."""
    with contextlib.suppress(OSError):
        if _Handler(connection, respond).is_held:
            return
    connection.close()
