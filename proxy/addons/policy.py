"""Apply the task's policy to each tunnel, TLS handshake and request."""

from __future__ import annotations

import re

from mitmproxy import http, tls

from ..policy import normal_host
from .client import client_of
from .exchange import begin_exchange, refusal_response


class PolicyAddon:
    async def http_connect(self, flow: http.HTTPFlow) -> None:
        client = client_of(flow.client_conn)
        host, port = client.tunnel = normal_host(flow.request.host), flow.request.port
        decision = client.attempt.policy.connection(host, port)
        refusal = decision.refusal
        if decision.passthrough and await client.attempt.upstream.refuses(host):
            refusal = "address_refused"
        # curl hides why a tunnel was refused, so it is let in and its request is refused.
        is_curl = flow.request.headers.get("user-agent", "").startswith("curl/")
        if refusal and (decision.passthrough or not (is_curl and port == 443)):
            flow.response = refusal_response(client.attempt.refuse(host, port, refusal))

    def tls_clienthello(self, data: tls.ClientHelloData) -> None:
        client = client_of(data.context.client)
        if not client.tunnel:
            return
        host, port = client.tunnel
        if normal_host(data.client_hello.sni or host) != host:
            client.attempt.refuse(host, port, "host_mismatch")
            client.disconnect()
        elif client.attempt.policy.connection(host, port).passthrough:
            data.ignore_connection = True
        else:
            client.tls_unused = True

    def request(self, flow: http.HTTPFlow) -> None:
        exchange, request = begin_exchange(flow), flow.request
        policy = exchange.attempt.policy
        decision = policy.request(exchange.host, exchange.port, request.method, request.path)
        if decision.refusal:
            exchange.refuse(decision.refusal)
        elif not _names_only(flow, exchange.host):
            exchange.refuse("host_mismatch")


def _names_only(flow: http.HTTPFlow, host: str) -> bool:
    """Whether the TLS name, the Host headers and the request's target all agree with `host`."""
    request = flow.request
    authorities = [*request.headers.get_all("host"), request.authority]
    names = [flow.client_conn.sni, *(re.sub(r":[0-9]+\Z", "", each) for each in authorities)]
    is_path = request.path.startswith("/") or request.path == "*"
    return is_path and all(normal_host(name) == host for name in names if name)
