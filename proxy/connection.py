"""One client's connection, run by mitmproxy's proxy core.

The core is used without mitmproxy's master and stock addons. That starts sooner, takes a Unix
socket as it is, lets `Upstream` choose every address, and turns a failing hook into a closed
connection, where the master would let the traffic pass.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
import re
import time
import traceback
from types import SimpleNamespace
from typing import Any, BinaryIO

from mitmproxy import connection
from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy import events, layer, layers, mode_specs, server
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layers.http import HTTPMode
from OpenSSL import SSL  # type: ignore[import-not-found,unused-ignore]

from .attempt import Attempt
from .exchange import Exchange
from .policy import Entry, normal_host
from .upstream import BUFFER, RefusedAddress

MAX_UPLOAD = 64 << 20

_OPTIONS = SimpleNamespace(
    body_size_limit=None,
    connection_strategy="lazy",
    http2_ping_keepalive=0,
    normalize_outbound_headers=True,
    rawtcp=False,
    store_streamed_bodies=False,
    stream_large_bodies=None,
    tcp_timeout=3600,
    validate_inbound_headers=True,
    websocket=True,
)
_MODE = mode_specs.ProxyMode.parse("regular")
_FILE_HOST = "<file>"


class FileServer:
    """Both ends of a connection to a server that answers with one file.

    The core streams only what a server sends, and this way a large file never sits in memory.
    """

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file = file
        self._left = size
        self._head = (
            b"HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\n"
            b"Content-Length: %d\r\n\r\n" % size
        )

    async def read(self, _: int) -> bytes:
        await asyncio.sleep(0)
        data = self._file.read(min(self._left, BUFFER))
        self._left -= len(data)
        head, self._head = self._head, b""
        return head + data

    def is_closing(self) -> bool:
        return True  # so the core sends it nothing

    async def drain(self) -> None:
        pass

    def close(self) -> None:
        self._file.close()


class _Reader:
    """Reads in larger pieces than the core asks for, which costs less for each byte."""

    def __init__(self, reader: asyncio.StreamReader, first: bytes = b"") -> None:
        self._reader = reader
        self._first = first

    async def read(self, _: int) -> bytes:
        first, self._first = self._first, b""
        return first or await self._reader.read(BUFFER)


class Connection(server.ConnectionHandler):  # type: ignore[misc]
    """A method named `on_HOOK` handles mitmproxy's hook of that name."""

    def __init__(
        self,
        attempt: Attempt,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        *,
        tunnel: tuple[str, int] | None = None,
        head: bytes = b"",
    ) -> None:
        """Serve the inside of a `tunnel`, or else proxy requests that start with `head`."""
        client = connection.Client(
            peername=("sandbox", 0),
            sockname=("gateway", 0),
            timestamp_start=time.time(),
            proxy_mode=_MODE,
            state=connection.ConnectionState.OPEN,
        )
        context = Context(client, _OPTIONS)
        context.server.address = tunnel
        super().__init__(context)
        self.layer = (
            layer.NextLayer(context) if tunnel else layers.HttpLayer(context, HTTPMode.regular)
        )
        self.transports[client] = server.ConnectionIO(None, _Reader(reader, head), writer)
        self._attempt = attempt
        self._writer = writer
        self._host, self._port = tunnel or ("", 0)
        self._exchanges: dict[str, Exchange] = {}
        self._files: dict[int, FileServer] = {}
        self._offered = self._buffered = self._draining = 0
        self._drained = time.monotonic()
        self._tls: Any = None
        self._aborted = False

    @property
    def seconds_hungry(self) -> float:
        """For how long the client has been ready for more. Until then no server is read."""
        return 0 if self._draining else time.monotonic() - self._drained

    async def drain_writers(self) -> None:
        self._draining += 1
        try:
            await super().drain_writers()
        finally:
            self._draining -= 1
            self._drained = time.monotonic()

    def close_connection(self, closing: Any, half_close: bool = False) -> None:
        """The core just hangs up, which a TLS client takes for an answer cut short."""
        if closing is self.client and self._tls and not self._writer.is_closing():
            with contextlib.suppress(SSL.Error):
                self._tls.shutdown()
                self._writer.write(self._tls.bio_read(BUFFER))
        super().close_connection(closing, half_close)

    def offer(self, file: BinaryIO, size: int) -> tuple[str, int]:
        """Return the address of a server that answers with this file."""
        self._offered += 1
        self._files[self._offered] = FileServer(file, size)
        return _FILE_HOST, self._offered

    def abort(self) -> None:
        """From here on, nothing passes in either direction."""
        self._aborted = True
        self._writer.close()
        for transport in self.transports.values():
            if transport.handler:
                transport.handler.cancel()

    async def server_event(self, event: Any) -> None:
        if isinstance(event, events.DataReceived) and event.connection is self.client:
            self._buffered += len(event.data)
            self._attempt.buffered += len(event.data)
            if self._attempt.buffered > MAX_UPLOAD:
                self._attempt.log.fault(
                    f"The sandbox sent more than the gateway's limit of {MAX_UPLOAD >> 20} MB "
                    "at once. List the host under network.passthrough to lift it."
                )
                self.abort()
        if not self._aborted:
            await super().server_event(event)
        elif isinstance(event, events.ConnectionClosed):
            event.connection.state = connection.ConnectionState.CLOSED

    def _release_buffer(self) -> None:
        self._attempt.buffered -= self._buffered
        self._buffered = 0

    async def _dial(self, destination: Any) -> tuple[Any, Any]:
        host, port = destination.address
        if host == _FILE_HOST:
            file = self._files.pop(port)
            return file, file
        scheme = "https" if destination.tls else "http"
        reader, writer = await self._attempt.upstream.connect(scheme, host, port)
        return _Reader(reader), writer

    async def open_connection(self, command: Any) -> None:
        destination = command.connection
        try:
            reader, writer = await self._dial(destination)
        except RefusedAddress:
            host, port = destination.address
            self._attempt.refuse(host, port, "address_refused")
            self.abort()
        except OSError as error:
            destination.error = str(error) or "no connection in time"
            await self.server_event(events.OpenConnectionCompleted(command, destination.error))
        else:
            destination.state = connection.ConnectionState.OPEN
            io = server.ConnectionIO(asyncio.current_task(), reader, writer)
            self.transports[destination] = io
            try:
                await self.server_event(events.OpenConnectionCompleted(command, None))
                await self.handle_connection(destination)
            finally:
                writer.close()

    async def handle_hook(self, hook: Any) -> None:
        try:
            handler = getattr(self, f"on_{hook.name}", None)
            if handler and (pending := handler(*hook.args())):
                await pending
        except Exception:
            self.log("a hook failed", logging.ERROR)

    def log(self, message: str, level: int = logging.INFO, exc_info: object = None) -> None:
        """The core reports its own crashes here. Their text may quote a secret."""
        if level >= logging.ERROR:
            lines = re.findall(r'([\w.]+)", line (\d+)', traceback.format_exc())
            where = ":".join(lines[-1]) if lines else "a connection"
            self._attempt.log.fault(f"The gateway failed in {where}, and closed the connection.")
            self.abort()

    def on_next_layer(self, choice: Any) -> None:
        data, context = choice.data_client(), choice.context
        if len(data) < 3:
            return
        if starts_like_tls_record(data) and not self.client.tls:
            choice.layer = layers.ServerTLSLayer(context)
            choice.layer.child_layer = layers.ClientTLSLayer(context)
        elif re.match(rb"[A-Z]{3,}( |\Z)", data):
            choice.layer = layers.HttpLayer(context, HTTPMode.transparent)
        else:
            self._attempt.refuse(self._host, self._port, "not_allowlisted")
            self._attempt.log.note(
                f"{Entry(self._host, self._port)} was sent something other than HTTP, which "
                "needs an entry under network.passthrough."
            )
            self.abort()

    def on_tls_start_client(self, tls: Any) -> None:
        if normal_host(self.client.sni or self._host) != self._host:
            self._attempt.refuse(self._host, self._port, "host_mismatch")
            self.abort()
        else:
            self._tls = tls.ssl_conn = self._attempt.certificates.for_client(self._host)

    def on_tls_start_server(self, tls: Any) -> None:
        protocol = self.client.alpn or b"http/1.1"
        tls.ssl_conn = self._attempt.certificates.for_server(tls.conn.address[0], protocol)

    def on_tls_failed_client(self, tls: Any) -> None:
        # Only an alert counts: installers also drop handshakes that they no longer need.
        if re.search(r"alert (unknown ca|.*certificate)", tls.conn.error):
            detail = "the client does not trust the gateway's certificate"
            self._attempt.fail(self._host, self._port, "", "client_certificate", detail)

    def on_http_connect(self, _: Any) -> None:
        self.abort()  # only a connection's first request may open a tunnel

    async def on_request(self, flow: Any) -> None:
        self._release_buffer()
        exchange = self._exchanges[flow.id] = Exchange(self._attempt, self, flow)
        await exchange.request()

    def on_responseheaders(self, flow: Any) -> None:
        if exchange := self._exchanges.get(flow.id):
            exchange.response_headers()
        else:
            self.abort()

    def on_response(self, flow: Any) -> None:
        if exchange := self._exchanges.pop(flow.id, None):
            exchange.response()

    def on_error(self, flow: Any) -> None:
        if exchange := self._exchanges.pop(flow.id, None):
            cancelled = flow.request.is_http2 and "reset by client" in flow.error.msg
            if cancelled or not self.client.connected:
                exchange.client_left()
            else:
                exchange.server_failed(flow.error.msg)

    def on_websocket_message(self, flow: Any) -> None:
        self._release_buffer()
        message = flow.websocket.messages.pop()
        if not message.from_client:
            message.content = self._attempt.vault.scrub(message.content)

    def on_client_disconnected(self, _: Any) -> None:
        self._release_buffer()
        while self._exchanges:
            self._exchanges.popitem()[1].client_left()
        for file in self._files.values():
            file.close()
