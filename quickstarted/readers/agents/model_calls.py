"""Forwards a sandbox's model calls: with the real key, within the budgets, and one at a time."""

from __future__ import annotations

import json
import os
import re
import threading
from collections.abc import Sequence

import httpx2

from quickstarted.events import Stop, ToolRejected
from quickstarted.readers.agents import formats
from quickstarted.readers.agents.formats import Format
from quickstarted.readers.agents.server import Request, Response, error
from quickstarted.readers.apis.base import Ending, Reply
from quickstarted.readers.calls import Answer, Json
from quickstarted.readers.client import Client, Stopped
from quickstarted.readers.meter import UNUSABLE_IN_A_ROW, Meter, unusable
from quickstarted.readers.models import Account
from quickstarted.readers.reader import Tools

_SENT = re.compile(
    r"accept|user-agent|originator|(session|thread)-id|anthropic-(beta|version)|openai-beta"
    r"|x-(app|client-request-id|(claude|codex|openai|stainless)-[\w-]+)"
)
_RETURNED = re.compile(r"content-type|(x-)?request-id|x-(codex|reasoning)-[\w-]+")
_UNKNOWN_STREAM = "The reply is a stream of events that qs does not understand"
# An agent may get past these by itself, with a shorter history or without some feature.
_LEFT_TO_THE_AGENT = (Stop.CONTEXT_FULL, Stop.API_ERROR)


class _Forwarded:
    """One call, as an `Api` for `Client`, which retries it and reads its errors."""

    response: httpx2.Response  # the last one, as it came

    def __init__(
        self, http: httpx2.Client, account: Account, wire: Format, request: Request
    ) -> None:
        self.parse = wire.parse
        self._http = http
        self._wire = wire
        self._body = request.body
        beta = "?beta=true" if request.query == "beta=true" else ""
        self._url = account.base_url + wire.upstream_path + beta
        own = {name: os.environ.get(source, "").strip() for name, source in wire.headers.items()}
        self._headers = {
            **{name: value for name, value in request.headers.items() if _passes(name, value)},
            **{name: value for name, value in own.items() if value},
            "content-type": "application/json",
            "authorization": f"Bearer {account.key.value}",
        }

    def send(self, messages: list[Json]) -> httpx2.Response:
        """A stream is read to its end, and returned as the body that it adds up to."""
        try:
            self.response = self._http.post(self._url, content=self._body, headers=self._headers)
        except httpx2.RequestError as failure:
            raise ConnectionError(failure) from None
        events = list(formats.events_of(self.response.text))
        if not events:
            return self.response
        try:
            body = self._wire.fold(events)
        except (LookupError, TypeError, AttributeError):
            body = {"error": _UNKNOWN_STREAM}
        if body is None and all(event["type"] != self._wire.first_event for event in events):
            body = {"error": _UNKNOWN_STREAM}
        return httpx2.Response(self.response.status_code, text=json.dumps(body) if body else "")

    def answers(self, answers: Sequence[Answer]) -> list[Json]:
        return []  # the agent answers tool calls itself


def _passes(name: str, value: str) -> bool:
    return bool(_SENT.fullmatch(name)) and value.isascii() and value.isprintable()


class ModelCalls:
    """Serves one attempt. It cannot tell the agent from a subagent or any other process."""

    def __init__(self, tools: Tools, http: httpx2.Client, account: Account, wire: Format) -> None:
        self.meter = Meter(tools, account.spend)
        self.problem: Stopped | None = None  # with the last call: why an agent may stop after it
        self.is_closed = False
        self._tools = tools
        self._http = http
        self._account = account
        self._wire = wire
        self._cut_off = 0
        self._lock = threading.Lock()

    def respond(self, request: Request) -> Response | None:
        """Raises Stopped if the attempt cannot go on, and returns None from then on."""
        with self._lock:
            if self.is_closed:
                return None
            if reason := formats.refusal(request.json, self._account.model):
                self._tools.emit(ToolRejected(tool="model call", detail=reason))
                self.problem = Stopped(Stop.API_ERROR, f"A model call was refused. {reason}")
                return error(400, reason)
            try:
                return self._forward(request)
            except Stopped:
                self.is_closed = True
                raise

    def _forward(self, request: Request) -> Response:
        self.meter.check()
        account, key = self._account, self._account.key
        call = _Forwarded(self._http, account, self._wire, request)
        client = Client(lambda: call, key, account.model, account.url_variable)
        try:
            reply = client.ask(self._tools, [])
        except Stopped as failure:
            if failure.stop not in _LEFT_TO_THE_AGENT or not call.response.is_client_error:
                raise
            self.problem = failure
            return Response(call.response.status_code, key.out_of_error(call.response.text))
        self.meter.record(request.json, reply)
        self._judge(reply)
        headers = {
            name: key.out_of_reply(value)
            for name, value in call.response.headers.items()
            if _RETURNED.fullmatch(name) and value.isascii()
        }
        return Response(200, key.out_of_reply(call.response.text), headers)

    def _judge(self, reply: Reply) -> None:
        """An agent that stops after a reply without a whole text has not given its verdict."""
        self._cut_off = self._cut_off + 1 if reply.ending is Ending.CUT_OFF else 0
        if self._cut_off == UNUSABLE_IN_A_ROW:
            raise unusable(reply, self._cut_off)
        spoke = reply.ending in (Ending.WHOLE, Ending.PAUSED) and reply.text.strip()
        self.problem = None if spoke else unusable(reply, 1)
