"""Put secrets into request headers, and take them out of whatever their hosts send back."""

from __future__ import annotations

from mitmproxy import http

from ..vault import Scrubber, Vault
from .exchange import Exchange, exchange_of


class SecretsAddon:
    def request(self, flow: http.HTTPFlow) -> None:
        exchange, headers = exchange_of(flow), flow.request.headers
        if exchange.answered or not exchange.secrets:
            return
        _note_stray_placeholders(exchange)
        headers["accept-encoding"] = "identity"
        if exchange.scheme == "https":
            reveal = exchange.attempt.vault.reveal
            headers.fields = tuple((k, reveal(v, exchange.secrets)) for k, v in headers.fields)

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        exchange, response = exchange_of(flow), flow.response
        if exchange.answered or not exchange.secrets:
            return
        vault = exchange.attempt.vault
        response.reason = vault.scrub(response.reason.encode("latin-1"))
        _scrub_headers(vault, response.headers)
        if flow.request.method != "HEAD" and response.status_code not in (101, 204, 304):
            _scrub_body(exchange)

    def response(self, flow: http.HTTPFlow) -> None:
        exchange = exchange_of(flow)
        if exchange.secrets and flow.response.trailers:
            _scrub_headers(exchange.attempt.vault, flow.response.trailers)

    def websocket_message(self, flow: http.HTTPFlow) -> None:
        message = flow.websocket.messages.pop()  # or the flow would keep every message
        if not message.from_client:
            content, message.content = message.content, b""  # nothing passes if scrubbing raises
            message.content = exchange_of(flow).attempt.vault.scrub(content)


def _note_stray_placeholders(exchange: Exchange) -> None:
    request = exchange.flow.request
    for secret in exchange.secrets:
        placeholder = secret.placeholder.encode()
        in_clear = exchange.scheme != "https" and placeholder in bytes(request.headers)
        if in_clear or secret.placeholder in request.path or placeholder in request.raw_content:
            exchange.attempt.log.note(
                f"{exchange.host} got the placeholder of {secret.name}: the real value goes "
                "into the headers of https requests only."
            )


def _scrub_headers(vault: Vault, headers: http.Headers) -> None:
    headers.fields = tuple((vault.scrub(name), vault.scrub(text)) for name, text in headers.fields)


def _scrub_body(exchange: Exchange) -> None:
    request, response = exchange.flow.request, exchange.flow.response
    headers = response.headers
    codings = [headers.pop("content-encoding", ""), headers.pop("transfer-encoding", "")]
    encoding = "".join(codings).lower().removesuffix("chunked").strip(", ")
    try:
        exchange.body_filters.append(Scrubber(exchange.attempt.vault, encoding).feed)
    except ValueError as error:
        exchange.attempt.log.fault(f"{exchange.host}: {error}.")
        exchange.abort()
    headers.pop("content-length", None)
    if request.is_http11 and response.is_http11:
        headers["Transfer-Encoding"] = "chunked"
