"""Get a request ready to leave the gateway, unless its host resolves to a refused address."""

from __future__ import annotations

from mitmproxy import http

from .exchange import exchange_of


class UpstreamAddon:
    async def request(self, flow: http.HTTPFlow) -> None:
        exchange, request = exchange_of(flow), flow.request
        if exchange.answered:
            return
        upstream = exchange.attempt.upstream
        if await upstream.refuses(exchange.host):
            exchange.refuse("address_refused")
            return
        request.headers.pop("proxy-connection", None)
        request.headers.pop("proxy-authorization", None)
        proxy = upstream.proxy_for(exchange.scheme, exchange.host, exchange.port)
        if proxy and exchange.scheme == "http":
            # The caller's own proxy takes plain HTTP requests with the whole URL.
            host = f"[{exchange.host}]" if ":" in exchange.host else exchange.host
            request.authority = host if exchange.port == 80 else f"{host}:{exchange.port}"
            if proxy.authorization:
                request.headers["Proxy-Authorization"] = proxy.authorization

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        flow.response.stream = exchange_of(flow).filter_body
