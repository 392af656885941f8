"""Servers of a test's own, which the gateway's container can reach.

    with MockHost() as mock:
        mock.routes["/hello"] = Reply(b"hi")

A task lists `mock.entry` and asks for `mock.url("/hello")`. One port speaks both HTTP and HTTPS;
for HTTPS, point SSL_CERT_FILE at `mock.write_bundle(path)`.
"""

import functools
import select
import socket
import ssl
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import docker
import trustme

from quickstarted.proxy.policy import CALLER
from quickstarted.sandbox.egress.authority import trusted_bundle


@functools.cache
def bridge_address():
    """The address of this machine that containers know as host.docker.internal."""
    network = docker.from_env().api.inspect_network("bridge")["IPAM"]["Config"][0]
    return network.get("Gateway") or network["Subnet"].partition("/")[0].removesuffix("0") + "1"


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    connection: socket.socket


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body, self.connection)
        self.server.requests.append(request)
        reply = self.server.routes.get(self.path.partition("?")[0], self.server.fallback)
        if callable(reply):
            reply = reply(request)
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_CONNECT = answer

    def log_message(self, *_):
        pass


class MockHost(ThreadingHTTPServer):
    """A route is a Reply, or a function of the Request that gives one.

    A function that gives None has written to `request.connection` itself, which is then closed.
    """

    request_queue_size = 128

    def __init__(self, names=()):
        """Its certificate is for host.docker.internal and `names`."""
        self.address = bridge_address()
        super().__init__((self.address, 0), _Handler)
        self.port = self.server_address[1]
        self.entry = f"{CALLER}:{self.port}"
        self.routes = {}
        self.fallback = Reply(b"no such page\n", 404)
        self.requests = []
        self.stopping = threading.Event()
        authority = trustme.CA()
        self.certificate = authority.cert_pem.bytes().decode()
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(CALLER, *names).configure_cert(self._tls)

    def url(self, path="/", scheme="https"):
        return f"{scheme}://{self.entry}{path}"

    def write_bundle(self, path):
        """Write what this machine trusts, and this server's root."""
        path.write_text(trusted_bundle() + self.certificate, encoding="utf-8")
        return path

    def silence(self, _request):
        """A route that never answers."""
        self.stopping.wait()

    def seen(self, path):
        return [request for request in self.requests if request.target.partition("?")[0] == path]

    def server_bind(self):
        self.socket.bind(self.server_address)  # without the base class's look-up of its own name
        self.server_address = self.socket.getsockname()

    def finish_request(self, request, client_address):
        if request.recv(1, socket.MSG_PEEK) == b"\x16":
            with self._tls.wrap_socket(request, server_side=True) as secure:
                super().finish_request(secure, client_address)
        else:
            super().finish_request(request, client_address)

    def handle_error(self, request, client_address):
        """Clients break off on purpose."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()


def tunnel_to(mock):
    """A route for a company's proxy: whatever host CONNECT names, it leads to `mock`."""

    def tunnel(request):
        with socket.create_connection((mock.address, mock.port)) as server:
            request.connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {server: request.connection, request.connection: server}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    return tunnel
