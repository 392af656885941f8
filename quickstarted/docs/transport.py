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
from urllib.parse import quote

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies, select_proxy

from quickstarted import __version__
from quickstarted.docs.address import Address
from quickstarted.docs.body import read_body
from quickstarted.docs.cache import Response
from quickstarted.docs.options import CONTACT_VARIABLE
from quickstarted.markup.failures import Blocked, ReadError
from quickstarted.proxy.policy import CALLER, is_link_local

CONNECT_SECONDS = 5
_UNGUARDED = "qs cannot check addresses with the installed version of urllib3; reinstall qs"
_PASSWORD = re.compile(r"[^\s/]*@")  # an error about a proxy may quote its address


def _headers() -> dict[str, str]:
    contact = quote(os.environ.get(CONTACT_VARIABLE, "").strip(), safe="@:/+=?&")
    purpose = "automated test of a quickstart" + (f"; {contact}" if contact else "")
    return {
        "User-Agent": f"quickstarted/{__version__} ({purpose})",
        "Accept": "text/html, text/*;q=0.8, */*;q=0.1",
        "Accept-Encoding": "gzip",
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
        pool.ConnectionCls = self._guarded(pool.ConnectionCls)
        return pool

    def _guarded(self, base: Any) -> type:
        """`_new_conn` is private to urllib3. If it is ever gone or unused, nothing is sent."""
        if not hasattr(base, "_new_conn"):
            raise ReadError("unreadable", _UNGUARDED)

        def new_conn(connection: Any) -> socket.socket:
            return self._connect(connection.host, connection.port)

        def connect(connection: Any) -> None:
            base.connect(connection)
            if not self._sockets:
                connection.close()
                raise ReadError("unreadable", _UNGUARDED)

        return type("Guarded", (base,), {"_new_conn": new_conn, "connect": connect})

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
    request = requests.Request("GET", address.url, _headers()).prepare()
    proxies = {} if address.is_loopback else get_environ_proxies(address.url)
    if select_proxy(address.url, proxies):
        with suppress(OSError):  # behind a proxy, this machine may be unable to resolve names
            resolve(address.host, address.port)
    roots = os.environ.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile or True
    if address.scheme == "https" and isinstance(roots, str) and not Path(roots).is_file():
        raise ReadError("unreadable", "SSL_CERT_FILE names no file")
    answer = adapter.send(request, stream=True, timeout=seconds, verify=roots, proxies=proxies)
    with answer:
        return Response(
            status=answer.status_code,
            content_type=answer.headers.get("Content-Type", ""),
            location=answer.headers.get("Location", ""),
            retry_after=answer.headers.get("Retry-After", ""),
            body=read_body(answer) if answer.status_code < 300 else b"",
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
