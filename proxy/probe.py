"""One GET from inside a sandbox's network namespace, for images that have no client."""

from __future__ import annotations

import base64
import contextlib
import http.client
import socket
import ssl
import string
import threading
from urllib.parse import SplitResult, quote, unquote, urlsplit

from . import wire
from .policy import parse_address

MAX_BODY = 4 << 20


def _local_addresses(host: str) -> list[str]:
    if f".{host}".endswith(".localhost") or host in (wire.HOSTNAME, "0.0.0.0", "::"):
        return ["127.0.0.1", "::1"]
    address = parse_address(host)
    return [str(address)] if address and address.is_loopback else []


def _connect(host: str, port: int, timeout: float) -> socket.socket:
    if addresses := _local_addresses(host):
        for address in addresses[1:]:
            with contextlib.suppress(OSError):
                return socket.create_connection((address, port), timeout)
        return socket.create_connection((addresses[0], port), timeout)
    tunnel = http.client.HTTPConnection(*wire.PROXY, timeout=timeout)
    tunnel.set_tunnel(host, port)
    tunnel.connect()
    return tunnel.sock


def _request(url: SplitResult, timeout: float) -> http.client.HTTPConnection:
    if url.scheme not in ("http", "https") or not url.hostname:
        raise ValueError("not an http or https address")
    port = url.port or (443 if url.scheme == "https" else 80)
    connection = http.client.HTTPConnection(url.hostname, port)
    connection.sock = _connect(url.hostname, port, timeout)
    if url.scheme == "https":
        # A development server signs its own certificate, and the gateway verifies all others.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection.sock = context.wrap_socket(connection.sock, server_hostname=url.hostname)
    user, _, host = url.netloc.rpartition("@")
    headers = {"Host": host, "Accept": "*/*", "User-Agent": "quickstarted"}
    if user:
        headers["Authorization"] = "Basic " + base64.b64encode(unquote(user).encode()).decode()
    target = (url.path or "/") + (f"?{url.query}" if url.query else "")
    connection.request("GET", quote(target, safe=string.punctuation), headers=headers)
    return connection


def _cut(sock: socket.socket) -> None:
    with contextlib.suppress(OSError):
        socket.socket.shutdown(sock, socket.SHUT_RDWR)


def http_get(url: str, timeout: float) -> dict[str, object]:
    """What arrived within `timeout`: a body that never ends is cut there."""
    status, location, problem, body = None, None, "", bytearray()
    try:
        with contextlib.ExitStack() as stack:
            connection = stack.enter_context(contextlib.closing(_request(urlsplit(url), timeout)))
            timer = threading.Timer(timeout, _cut, [connection.sock])
            timer.start()
            stack.callback(timer.cancel)
            response = stack.enter_context(connection.getresponse())
            status, location = response.status, response.getheader("Location")
            while len(body) < MAX_BODY and (data := response.read1(MAX_BODY - len(body))):
                body += data
    except (OSError, ValueError, http.client.HTTPException) as error:
        problem = getattr(error, "strerror", None) or str(error) or type(error).__name__
    encoded = base64.b64encode(body).decode()
    return {"status": status, "body": encoded, "error": problem, "location": location}
