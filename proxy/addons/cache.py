"""Serve registry files from the package cache, and add the ones that are missing."""

from __future__ import annotations

from mitmproxy import http

from ..cache import Draft
from .exchange import exchange_of

# With any of these, the response may be meant for one client only.
_PERSONAL = ("authorization", "cookie", "range", "if-range", "if-none-match", "if-modified-since")
_PATH, _DRAFT = "quickstarted cache path", "quickstarted cache draft"


class CacheAddon:
    def request(self, flow: http.HTTPFlow) -> None:
        exchange, request = exchange_of(flow), flow.request
        cache = exchange.attempt.cache
        if not cache or exchange.answered or request.method != "GET" or request.raw_content:
            return
        if exchange.secrets or any(name in request.headers for name in _PERSONAL):
            return
        path = cache.path_for(exchange.scheme, exchange.host, exchange.port, request.path)
        if path and (found := cache.read(path)):
            exchange.cached = True
            exchange.send_file(*found)
        elif path and request.is_http11:
            # Other attempts will get this response, so none of this client's headers are sent.
            flow.metadata[_PATH] = path
            closes = request.headers.get("connection", "").lower() == "close"
            request.headers = http.Headers(
                host=exchange.host,
                user_agent="quickstarted",
                accept="*/*",
                accept_encoding="identity",
                connection="close" if closes else "keep-alive",
            )

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        exchange, path = exchange_of(flow), flow.metadata.get(_PATH)
        if path and exchange.attempt.cache and not exchange.ended and _is_whole_file(flow.response):
            draft = flow.metadata[_DRAFT] = Draft(exchange.attempt.cache, path)
            exchange.body_filters.append(draft.write)
            exchange.on_end.append(draft.discard)

    def response(self, flow: http.HTTPFlow) -> None:
        if draft := flow.metadata.get(_DRAFT):
            draft.keep()


def _is_whole_file(response: http.Response) -> bool:
    """Whether the body is the file itself, framed so that a cut-off would be noticed."""
    headers = response.headers
    return (
        response.status_code == 200
        and "content-encoding" not in headers
        and "html" not in headers.get("content-type", "")
        and ("content-length" in headers or headers.get("transfer-encoding") == "chunked")
    )
