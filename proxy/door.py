"""The first request on an attempt's socket: a look-up, a tunnel, or a plain proxy request."""

from __future__ import annotations

import asyncio
import contextlib
import re

from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy.layers.tls import parse_client_hello

from .attempt import Attempt
from .connection import Connection
from .policy import normal_host
from .upstream import BUFFER, RefusedAddress, Streams

_ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"


def _refusal(status: int, message: str) -> bytes:
    """Most clients show a tunnel's status line and nothing else."""
    head = f"HTTP/1.1 {status} {message}\r\nContent-Length: {len(message) + 1}\r\n"
    return f"{head}Content-Type: text/plain\r\nConnection: close\r\n\r\n{message}\n".encode()


async def admit(attempt: Attempt, client: Streams) -> None:
    reader, writer = client
    head = await reader.readuntil(b"\r\n\r\n")
    if asked := re.match(rb"RESOLVE ([!-~]+) ", head):
        ports = attempt.look_up(normal_host(asked[1].decode()))
        writer.write(" ".join(map(str, ports)).encode() + b"\r\n\r\n")
    elif asked := re.match(rb"CONNECT ([!-~]{1,260}):(\d{1,5}) ", head):
        is_curl = b"\nuser-agent: curl/" in head.lower()
        await _tunnel(attempt, client, normal_host(asked[1].decode()), int(asked[2]), is_curl)
    else:
        await Connection(attempt, reader, writer, head=head).handle_client()


async def _tunnel(attempt: Attempt, client: Streams, host: str, port: int, is_curl: bool) -> None:
    reader, writer = client
    decision = attempt.policy.connection(host, port)
    if decision.passthrough:
        await _pass_through(attempt, client, host, port)
    elif decision.refusal and not (is_curl and port == 443):
        writer.write(_refusal(403, attempt.refuse(host, port, decision.refusal)))
    else:
        # curl hides why a tunnel was refused, so it is let in and its request is refused.
        writer.write(_ESTABLISHED)
        await Connection(attempt, reader, writer, tunnel=(host, port)).handle_client()


async def _pass_through(attempt: Attempt, client: Streams, host: str, port: int) -> None:
    try:
        if await attempt.upstream.refuses(host):
            raise RefusedAddress
        server = await attempt.upstream.connect("https", host, port)
    except RefusedAddress:
        client[1].write(_refusal(403, attempt.refuse(host, port, "address_refused")))
        return
    except OSError as error:
        attempt.fail(host, port, "", "no_answer", str(error) or "no connection in time")
        client[1].write(_refusal(502, "quickstarted: the host does not answer."))
        return
    attempt.log.allowed(host, port, method="CONNECT")
    client[1].write(_ESTABLISHED)
    answers = asyncio.create_task(_copy(server[0], client[1]))
    try:
        first, name = await _opening(client[0])
        if name and normal_host(name) != host:
            attempt.refuse(host, port, "host_mismatch")
            return
        server[1].write(first)
        await _copy(client[0], server[1])
        await answers
    finally:
        answers.cancel()
        server[1].close()


async def _opening(reader: asyncio.StreamReader) -> tuple[bytes, str | None]:
    """A client's first bytes, and the server that they name if they are a TLS greeting."""
    data = await reader.read(BUFFER)
    with contextlib.suppress(ValueError):
        while starts_like_tls_record(data) and len(data) < BUFFER:
            if hello := parse_client_hello(data):
                return data, hello.sni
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
