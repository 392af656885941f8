"""Write each request's outcome to the attempt's log: answered, failed, or left waiting."""

from __future__ import annotations

import re
import time

from mitmproxy import connection, http, tls

from ..downloads import Package, identify
from .client import client_of
from .exchange import Exchange, exchange_of

# The seconds of silence that count against a server, when the client ...
_LEFT = 0.75  # gives up
_LEFT_WHILE_BUSY = 10  # gives up right after another request of the attempt was answered
_STILL_WAITING = 3  # is still waiting at the end of a command


class LogAddon:
    def request(self, flow: http.HTTPFlow) -> None:
        exchange = exchange_of(flow)
        if exchange.answered or exchange.ended:
            return

        def check() -> None:
            if _log_silence(exchange, _STILL_WAITING):
                exchange.logged = False  # a late answer cancels the error

        exchange.attempt.silence_checks[flow.id] = check
        exchange.on_end.append(lambda: _stop_waiting(exchange))

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        exchange, status = exchange_of(flow), flow.response.status_code
        exchange.last_data = time.monotonic()
        if _is_outage(exchange):
            _log_error(exchange, "status", f"HTTP {status}", status)

    def response(self, flow: http.HTTPFlow) -> None:
        exchange = exchange_of(flow)
        exchange.attempt.last_answer = time.monotonic()
        _log_answer(exchange)
        package = Package(*exchange.given[:3]) if exchange.given else identify(exchange.path)
        if package and flow.response.status_code == 200 and flow.request.method == "GET":
            exchange.attempt.log.download(*package, given=bool(exchange.given))
        exchange.end()

    def error(self, flow: http.HTTPFlow) -> None:
        if flow.id not in client_of(flow.client_conn).open_flows:
            return
        exchange, message = exchange_of(flow), flow.error.msg
        cancelled = flow.request.is_http2 and "reset by client" in message
        if cancelled or message == flow.error.KILLED_MESSAGE or not flow.client_conn.connected:
            _client_left(exchange)
            return
        if "Certificate verify failed" in message:
            _log_error(exchange, "upstream_certificate", message)
        else:
            # The message may quote the server, in a form that scrubbing does not recognise.
            _log_error(exchange, "no_answer", "no valid answer" if exchange.secrets else message)
        exchange.end()
        exchange.abort()  # as the connection would break with no gateway in between

    def tls_failed_client(self, data: tls.TlsData) -> None:
        client = client_of(data.context.client)
        if client.tunnel and re.search(r"alert (unknown ca|.*certificate)", data.conn.error):
            client.tls_unused = False
            detail = "the client does not trust the gateway's certificate"
            client.attempt.fail(*client.tunnel, "", "client_certificate", detail)

    def client_disconnected(self, client_conn: connection.Client) -> None:
        client = client_of(client_conn)
        for flow in list(client.open_flows.values()):
            _client_left(exchange_of(flow))
        if client.tunnel and client.tls_unused:
            # Node rejects a certificate without an alert. Installers also drop spare connections.
            client.attempt.log.incomplete(*client.tunnel, "tls_dropped")


def _is_outage(exchange: Exchange) -> bool:
    """Whether the response is about the server's or a proxy's state, and not about the request."""
    response = exchange.flow.response
    status: int = response.status_code
    if status == 407:
        proxy = exchange.attempt.upstream.proxy_for(exchange.scheme, exchange.host, exchange.port)
        return exchange.scheme == "http" and proxy is not None
    # GitHub's API answers 403 to an address that is over its rate limit, as CI runners often are.
    rate_limited = status == 403 and response.headers.get("x-ratelimit-remaining") == "0"
    return status >= 500 or status == 429 or bool(rate_limited)


def _client_left(exchange: Exchange) -> None:
    """An installer that gets a 404 drops its other requests, which is no server's fault."""
    busy = time.monotonic() - exchange.attempt.last_answer < _LEFT
    _log_silence(exchange, _LEFT_WHILE_BUSY if busy else _LEFT)
    if exchange.flow.response:
        _log_answer(exchange)
    exchange.end()


def _stop_waiting(exchange: Exchange) -> None:
    exchange.attempt.silence_checks.pop(exchange.flow.id, None)


def _log_silence(exchange: Exchange, seconds: float) -> bool:
    """Log an error if the server has sent nothing for `seconds`, and return whether it did."""
    silence = min(time.monotonic() - exchange.last_data, exchange.client.seconds_ready())
    waiting = exchange.flow.id in exchange.attempt.silence_checks
    response = exchange.flow.response
    may_pause = response and "event-stream" in response.headers.get("content-type", "")
    if exchange.logged or not waiting or may_pause or silence < seconds:
        return False
    _log_error(exchange, "no_answer", f"silent for {silence:.0f} s")
    _stop_waiting(exchange)
    return True


def _log_answer(exchange: Exchange) -> None:
    if not exchange.logged:
        exchange.logged = True
        exchange.attempt.log.allowed(
            exchange.host,
            exchange.port,
            exchange.path,
            method=exchange.flow.request.method,
            status=exchange.flow.response.status_code,
            cached=exchange.cached,
        )


def _log_error(exchange: Exchange, kind: str, detail: str, status: int | None = None) -> None:
    if not exchange.logged:
        exchange.logged = True
        exchange.attempt.fail(exchange.host, exchange.port, exchange.path, kind, detail, status)
