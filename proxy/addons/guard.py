"""Refuse a flow when one of its hooks raises.

mitmproxy logs such an error, skips the script's remaining addons and lets the traffic pass. So
the first addon marks every flow as killed, and only the last one takes the mark away.
"""

from __future__ import annotations

from mitmproxy import http
from mitmproxy.flow import Error

from .client import client_of

_UNFINISHED = Error(Error.KILLED_MESSAGE)


class KillByDefault:
    def request(self, flow: http.HTTPFlow) -> None:
        flow.error = flow.error or _UNFINISHED

    http_connect = responseheaders = response = request

    def error(self, flow: http.HTTPFlow) -> None:
        if flow.error is _UNFINISHED:
            log = client_of(flow.client_conn).attempt.log
            log.fault("The gateway failed in an addon, and closed the connection.")


class ReleaseIfFinished:
    def request(self, flow: http.HTTPFlow) -> None:
        if flow.error is _UNFINISHED:
            flow.error = None

    http_connect = responseheaders = response = request
