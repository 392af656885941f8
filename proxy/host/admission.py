"""Handle the first request on a connection: a DNS look-up, a tunnel, or a plain proxy request."""

from __future__ import annotations

import asyncio
import contextlib
import re

from mitmproxy import http, tls
from mitmproxy.net.http import http1
from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy.layers.tls import parse_client_hello

from ..addons.exchange import refusal_response
from ..policy import normal_host
from ..state import AttemptState
from ..upstream import BUFFER, RefusedAddress, Streams
from .certificates import Certificates
from .connection import Connection

_ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"
_BAD_GATEWAY = b"HTTP/1.1 502 quickstarted: the host does not answer.\r\nContent-Length: 0\r\n\r\n"


async def admit(attempt: AttemptState, certificates: Certificates, client: Streams) -> None:
    reader, writer = client
    head = await reader.readuntil(b"\r\n\r\n")
    if asked := re.match(rb"RESOLVE ([!-~]+) ", head):
        ports = attempt.look_up(normal_host(asked[1].decode()))
        writer.write(" ".join(map(str, ports)).encode() + b"\r\n\r\n")
        return
    connection = Connection(attempt, certificates, client, head)
    if not (asked := re.match(rb"CONNECT ([!-~]{1,260}):(\d{1,5}) ", head)):
        await connection.serve()
        return
    host, port = normal_host(asked[1].decode()), int(asked[2])
    flow = _connect_flow(connection, host, port, head)
    await connection.run_addons("http_connect", flow)
    if flow.error:
        return
    if flow.response:
        writer.write(_closing(flow.response))
    elif attempt.policy.connection(host, port).passthrough:
        await _pass_through(attempt, connection, client, host, port)
    else:
        writer.write(_ESTABLISHED)
        await connection.serve((host, port))


def _connect_flow(connection: Connection, host: str, port: int, head: bytes) -> http.HTTPFlow:
    """The CONNECT request as a flow. The core would reject a name that the policy should log."""
    agents = re.findall(rb"(?im)^(user-agent): *([^\r\n]*)", head)
    flow = http.HTTPFlow(connection.client, connection.context.server)
    flow.request = http.Request(
        host, port, b"CONNECT", b"", b"", b"", b"HTTP/1.1", http.Headers(agents), b"", None, 0, 0
    )
    return flow


def _closing(response: http.Response) -> bytes:
    response.headers["Connection"] = "close"
    return bytes(http1.assemble_response(response))


async def _pass_through(
    attempt: AttemptState, connection: Connection, client: Streams, host: str, port: int
) -> None:
    """Copy bytes both ways. The addons see only the TLS hello, if there is one."""
    try:
        server = await attempt.upstream.connect("https", host, port)
    except RefusedAddress:
        client[1].write(_closing(refusal_response(attempt.refuse(host, port, "address_refused"))))
        return
    except OSError as error:
        attempt.fail(host, port, "", "no_answer", str(error) or "no connection in time")
        client[1].write(_BAD_GATEWAY)
        return
    attempt.log.allowed(host, port, method="CONNECT")
    client[1].write(_ESTABLISHED)
    answers = asyncio.create_task(_copy(server[0], client[1]))
    try:
        first, hello = await _read_hello(client[0])
        if hello:
            data = tls.ClientHelloData(connection.context, hello)
            await connection.run_addons("tls_clienthello", data)
            if not data.ignore_connection:
                return
        server[1].write(first)
        await _copy(client[0], server[1])
        await answers
    finally:
        answers.cancel()
        server[1].close()


async def _read_hello(reader: asyncio.StreamReader) -> tuple[bytes, tls.ClientHello | None]:
    """Read a client's first bytes, and parse them if they are a TLS hello."""
    data = await reader.read(BUFFER)
    with contextlib.suppress(ValueError):
        while starts_like_tls_record(data) and len(data) < BUFFER:
            if hello := parse_client_hello(data):
                return data, hello
            if not (more := await reader.read(BUFFER)):
                break
            data += more
    return data, None


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(BUFFER):
            writer.write(data)
            await writer.drain()
        writer.write_eof()
    except (OSError, NotImplementedError):  # TLS to a proxy cannot be half closed
        writer.close()
