"""Answer requests for the task's own packages in the registry's place."""

from __future__ import annotations

from pathlib import Path

from mitmproxy import http

from .. import wire
from ..packages import Document
from ..policy import Entry
from .exchange import exchange_of


class PackagesAddon:
    def request(self, flow: http.HTTPFlow) -> None:
        exchange, request = exchange_of(flow), flow.request
        if exchange.answered or request.method not in ("GET", "HEAD"):
            return
        is_default_port = exchange.port == (443 if exchange.scheme == "https" else 80)
        authority = Entry(exchange.host, None if is_default_port else exchange.port)
        answer = exchange.attempt.packages.answer(
            f"{exchange.scheme}://{authority}",
            exchange.path,
            request.headers.get("accept", ""),
            request.headers.get("user-agent", ""),
        )
        if isinstance(answer, Document):
            if answer.status == 404:
                note = f"{exchange.path} was withheld: `packages` replaces that name."
                exchange.attempt.log.note(note)
            headers = {"Content-Type": answer.content_type, "Cache-Control": "no-store"}
            exchange.respond(http.Response.make(answer.status, answer.body.encode(), headers))
        elif answer and request.method == "HEAD":
            exchange.respond(http.Response.make(200))
            flow.response.headers["Content-Length"] = str(answer.size)
        elif answer:
            exchange.given = answer
            file = Path(wire.PACKAGES, answer.sha256).open("rb")  # noqa: SIM115
            exchange.send_file(file, answer.size)
