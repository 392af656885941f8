"""TLS on both sides of the gateway."""

from __future__ import annotations

import functools
import tempfile
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from mitmproxy import certs
from OpenSSL import SSL  # type: ignore[import-not-found,unused-ignore]

from ..policy import parse_address


def _choose_protocol(_: Any, offers: list[bytes]) -> Any:
    """Prefer HTTP/1.1: over HTTP/2, mitmproxy buffers all that a slow client has not read."""
    wanted = (name for name in (b"http/1.1", b"h2") if name in offers)
    return next(wanted, SSL.NO_OVERLAPPING_PROTOCOLS)


class Certificates:
    def __init__(self, certificate: str, key: str, trust: str) -> None:
        self._authority = x509.load_pem_x509_certificate(certificate.encode())
        self._key: Any = load_pem_private_key(key.encode(), None)
        self._trust = trust
        self._serving = functools.lru_cache(256)(self._serving_context)

    def _serving_context(self, host: str) -> Any:
        address = parse_address(host)
        name = x509.IPAddress(address) if address else x509.DNSName(host)
        leaf = certs.dummy_cert(self._key, self._authority, host, [name])
        context = SSL.Context(SSL.TLS_SERVER_METHOD)
        context.use_certificate(leaf.to_cryptography())
        context.use_privatekey(self._key)
        context.set_alpn_select_callback(_choose_protocol)
        return context

    @functools.cached_property
    def _verifying(self) -> Any:
        context = SSL.Context(SSL.TLS_CLIENT_METHOD)
        context.set_min_proto_version(SSL.TLS1_2_VERSION)
        context.set_verify(SSL.VERIFY_PEER)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.write(self._trust)
            file.flush()
            context.load_verify_locations(file.name)
        return context

    def for_client(self, host: str) -> Any:
        connection = SSL.Connection(self._serving(host))
        connection.set_accept_state()
        return connection

    def for_server(self, host: str, protocol: bytes) -> Any:
        """pyOpenSSL has no public way to make the handshake check the host's name."""
        connection = SSL.Connection(self._verifying)
        library = SSL._lib
        wanted = library.SSL_get0_param(connection._ssl)
        if address := parse_address(host):
            done = library.X509_VERIFY_PARAM_set1_ip(wanted, address.packed, len(address.packed))
        else:
            connection.set_tlsext_host_name(host.encode())
            done = library.X509_VERIFY_PARAM_set1_host(wanted, host.encode(), len(host))
        if done != 1:
            raise ValueError(f"cannot verify a certificate for {host}")
        connection.set_alpn_protos([protocol])
        connection.set_connect_state()
        return connection
