"""One client's connection: mitmproxy's core parses it, and calls the addons' hooks."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import logging
import re
import time
import traceback
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, BinaryIO

from mitmproxy import connection, http
from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy import events, layer, layers, mode_specs, server
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layers.http import HTTPMode
from OpenSSL import SSL  # type: ignore[import-not-found,unused-ignore]

from ..addon import gateway_addons
from ..addons.client import Client, register
from ..policy import Entry, normal_host
from ..state import AttemptState
from ..upstream import BUFFER, RefusedAddress, Streams
from .certificates import Certificates
from .streams import FileServer, LargeReader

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


@functools.cache
def _addon_hooks(name: str) -> list[Callable[[Any], Any]]:
    return [getattr(addon, name) for addon in gateway_addons if hasattr(addon, name)]


class _HostedClient(Client):
    """Gives the addons what only our own host can do."""

    def __init__(self, attempt: AttemptState, handler: Connection) -> None:
        super().__init__(attempt)
        self._handler = handler

    def seconds_ready(self) -> float:
        return self._handler.seconds_ready()

    def send_file(self, flow: http.HTTPFlow, file: BinaryIO, size: int) -> None:
        flow.request.scheme = "http"
        flow.request.data.host, flow.request.data.port = self._handler.offer(file, size)

    def disconnect(self) -> None:
        self._handler.abort()


class Connection(server.ConnectionHandler):  # type: ignore[misc]
    """A method named `on_HOOK` does the work of mitmproxy's built-in addons for that hook."""

    def __init__(
        self, attempt: AttemptState, certificates: Certificates, streams: Streams, head: bytes
    ) -> None:
        """`head` is the start of the first request, which has been read already."""
        client = connection.Client(
            peername=("sandbox", 0),
            sockname=("gateway", 0),
            timestamp_start=time.time(),
            proxy_mode=_MODE,
            state=connection.ConnectionState.OPEN,
        )
        self.context = Context(client, _OPTIONS)
        super().__init__(self.context)
        register(client, _HostedClient(attempt, self))
        self._attempt, self._certificates = attempt, certificates
        self._reader, self._writer = streams
        self._head = head
        self._host, self._port = "", 0
        self._files: dict[int, FileServer] = {}
        self._offered = self._buffered = self._draining = 0
        self._drained = time.monotonic()
        self._tls: Any = None
        self._aborted = False

    async def serve(self, tunnel: tuple[str, int] | None = None) -> None:
        """Serve the inside of a `tunnel` that was accepted, or else plain proxy requests."""
        if tunnel:
            self._host, self._port = self.context.server.address = tunnel
            self.layer = layer.NextLayer(self.context)
        else:
            self.layer = layers.HttpLayer(self.context, HTTPMode.regular)
        reader = LargeReader(self._reader, b"" if tunnel else self._head)
        self.transports[self.client] = server.ConnectionIO(None, reader, self._writer)
        await self.handle_client()

    async def run_addons(self, name: str, argument: Any) -> None:
        """Call one hook of each addon. If one raises, the connection is closed."""
        try:
            for hook in _addon_hooks(name):
                if pending := hook(argument):
                    await pending
        except Exception:
            self.log("a hook failed", logging.ERROR)

    async def handle_hook(self, hook: Any) -> None:
        (argument,) = hook.args()
        try:
            if own := getattr(self, f"on_{hook.name}", None):
                own(argument)
        except Exception:
            self.log("a hook failed", logging.ERROR)
        if hook.name != "http_connect":
            await self.run_addons(hook.name, argument)

    def seconds_ready(self) -> float:
        return 0 if self._draining else time.monotonic() - self._drained

    async def drain_writers(self) -> None:
        self._draining += 1
        try:
            await super().drain_writers()
        finally:
            self._draining -= 1
            self._drained = time.monotonic()

    def close_connection(self, closing: Any, half_close: bool = False) -> None:
        """Send TLS's close_notify first. Without it, a client takes the body for cut short."""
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
        """Close both sides at once, and drop whatever has not been sent."""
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

    async def _dial(self, destination: Any) -> tuple[Any, Any]:
        host, port = destination.address
        if host == _FILE_HOST:
            file = self._files.pop(port)
            return file, file
        scheme = "https" if destination.tls else "http"
        reader, writer = await self._attempt.upstream.connect(scheme, normal_host(host), port)
        return LargeReader(reader), writer

    async def open_connection(self, command: Any) -> None:
        destination = command.connection
        try:
            reader, writer = await self._dial(destination)
        except RefusedAddress:
            host, port = destination.address
            self._attempt.refuse(normal_host(host), port, "address_refused")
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

    def log(self, message: str, level: int = logging.INFO, exc_info: object = None) -> None:
        """Turn a crash into a fault. Only its place is logged: its text may quote a secret."""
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
            self._attempt.refuse(self._host, self._port, "not_allowlisted", not_http=True)
            self._attempt.log.note(
                f"{Entry(self._host, self._port)} was sent something other than HTTP, which "
                "needs an entry under network.passthrough."
            )
            self.abort()

    def on_tls_start_client(self, tls: Any) -> None:
        if not self._aborted:
            self._tls = tls.ssl_conn = self._certificates.for_client(self._host)

    def on_tls_start_server(self, tls: Any) -> None:
        protocol = self.client.alpn or b"http/1.1"
        tls.ssl_conn = self._certificates.for_server(normal_host(tls.conn.address[0]), protocol)

    def on_http_connect(self, _: Any) -> None:
        self.abort()  # only a connection's first request may open a tunnel

    def _release_buffer(self, _: Any) -> None:
        self._attempt.buffered -= self._buffered
        self._buffered = 0

    on_request = on_websocket_message = _release_buffer

    def on_client_disconnected(self, client: Any) -> None:
        self._release_buffer(client)
        for file in self._files.values():
            file.close()
