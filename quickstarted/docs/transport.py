"""One HTTP request: to a checked address, within a deadline and a size, with no credentials."""

from __future__ import annotations

import os
import re
import socket
import ssl
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies, select_proxy

from quickstarted import __version__
from quickstarted.docs.address import Address
from quickstarted.docs.cache import Response
from quickstarted.markup.failures import Blocked, ReadError, too_large
from quickstarted.markup.page import MAX_BYTES
from quickstarted.proxy.policy import CALLER, is_link_local

CONNECT_SECONDS = 5
_PASSWORD = re.compile(r"[^\s/]*@")  # an error about a proxy may quote its address
_HEADERS = {
    "User-Agent": f"quickstarted/{__version__} (automated test of a quickstart)",
    "Accept": "text/html, text/*;q=0.8, */*;q=0.1",
    "Accept-Encoding": "gzip, deflate",
}


def resolve(host: str, port: int) -> list[str]:
    """The addresses to connect to. Nothing looks the name up again."""
    name = "localhost" if host == CALLER else host
    found = [str(info[4][0]) for info in socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)]
    if any(is_link_local(ip) for ip in found):
        raise Blocked(f"{host} is a link-local address")
    return found


class _Adapter(HTTPAdapter):
    """Used without a Session, which would follow redirects, keep cookies and read `.netrc`."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.expired = False
        self._sockets: list[socket.socket] = []
        self._timer = threading.Timer(seconds, self._expire)
        self._timer.daemon = True
        self._timer.start()

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        pinned = {"_new_conn": lambda connection: self._connect(connection.host, connection.port)}
        pool.ConnectionCls = type("Pinned", (pool.ConnectionCls,), pinned)
        return pool

    def _connect(self, host: str, port: int) -> socket.socket:
        failure: OSError = TimeoutError()
        for ip in resolve(host.strip("[]"), port):
            try:
                connection = socket.create_connection((ip, port), CONNECT_SECONDS)
            except OSError as error:
                failure = error
            else:
                # TLS takes over the socket object, so the deadline needs a handle of its own.
                self._sockets.append(connection.dup())
                if not self.expired:
                    return connection
                connection.close()
            if self.expired:
                break
        raise failure

    def _expire(self) -> None:
        self.expired = True
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._timer.cancel()
        super().close()
        for each in self._sockets:
            each.close()


def get(address: Address, seconds: float) -> Response:
    adapter = _Adapter(seconds)
    try:
        response = _send(adapter, address, seconds)
        if adapter.expired:  # a body that ends with its connection would look complete
            raise TimeoutError
        return response
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        if adapter.expired:
            raise ReadError("unavailable", f"no whole answer in {seconds:.0f} s") from None
        raise _explain(error) from None
    finally:
        adapter.close()


def _send(adapter: _Adapter, address: Address, seconds: float) -> Response:
    request = requests.Request("GET", address.url, _HEADERS).prepare()
    proxies = {} if address.is_loopback else get_environ_proxies(address.url)
    if select_proxy(address.url, proxies):
        with suppress(OSError):  # behind a proxy, this machine may be unable to resolve names
            resolve(address.host, address.port)
    roots = os.environ.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile or True
    if address.scheme == "https" and isinstance(roots, str) and not Path(roots).is_file():
        raise ReadError("unreadable", "SSL_CERT_FILE names no file")
    answer = adapter.send(request, stream=True, timeout=seconds, verify=roots, proxies=proxies)
    with answer:
        body = bytearray()
        for chunk in answer.iter_content(2**16) if answer.status_code < 300 else ():
            body += chunk
            if len(body) > MAX_BYTES:
                raise too_large()
        return Response(
            status=answer.status_code,
            content_type=answer.headers.get("Content-Type", ""),
            location=answer.headers.get("Location", ""),
            retry_after=answer.headers.get("Retry-After", ""),
            body=bytes(body),
        )


def _explain(error: BaseException) -> ReadError:
    """Name the first cause, which the libraries wrap several times."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        advice = "SSL_CERT_FILE names the authorities to trust"
        return ReadError("unreadable", f"untrusted certificate ({error.verify_message}); {advice}")
    reason = str(getattr(error, "strerror", None) or error)
    return ReadError("unavailable", f"no answer ({_PASSWORD.sub('', reason)[:200]})")
