"""Getting one reply out of an API: retries, errors, and a wait that can be given up."""

from __future__ import annotations

import json
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait

from quickstarted.background import in_background
from quickstarted.events import ApiRetry, Stop
from quickstarted.readers.apis.base import Api, Ending, Reply
from quickstarted.readers.calls import Answer, Json
from quickstarted.readers.failures import CUT_OFF, UNAVAILABLE, Failure, read_failure
from quickstarted.readers.keys import Key
from quickstarted.readers.reader import Tools

POLL_SECONDS = 0.05
_WAITS = (0.5, 1, 2, 4, 8)
_LONGEST_ERROR = 400


class Stopped(Exception):
    """The attempt cannot go on."""

    def __init__(self, stop: Stop, detail: str) -> None:
        super().__init__(detail)
        self.stop = stop


def out_of_time(tools: Tools, doing: str = "") -> Stopped:
    seconds = tools.task.budgets.max_seconds
    return Stopped(
        Stop.MAX_SECONDS, f"The {seconds:g} s ran out{doing}. Raise `max_seconds` under `budgets`."
    )


class Client:
    """The SDKs' own retries are off: they cannot be logged, interrupted or held to a budget."""

    def __init__(self, connect: Callable[[], Api], key: Key, model: str, url_variable: str) -> None:
        self._api = in_background(connect)  # importing an SDK takes as long as a sandbox's start
        self._key = key
        self._names = {"key": key.variable, "url": url_variable, "model": model}

    def answers(self, answers: Sequence[Answer]) -> list[Json]:
        return self._api.result().answers(answers)

    def ask(self, tools: Tools, messages: list[Json]) -> Reply:
        retries = 0
        while isinstance(outcome := self._try(tools, messages), Failure):
            said = self._key.out_of_error(outcome.said)[:_LONGEST_ERROR].rstrip(".")
            again = outcome.stop is Stop.API_UNAVAILABLE and retries < len(_WAITS)
            pause = outcome.retry_after
            if again and pause is None:
                pause = _WAITS[retries] * random.uniform(0.75, 1.25)
            if not again or pause is None or pause >= tools.remaining():
                advice = outcome.advice.format(**self._names)
                raise Stopped(outcome.stop, f"The model's API failed ({said}). {advice}")
            retries += 1
            tools.emit(ApiRetry(attempt=retries, error=said, wait=round(pause, 2)))
            until = time.monotonic() + pause
            while time.monotonic() < until and tools.remaining() > 0:
                time.sleep(POLL_SECONDS)
        return outcome

    def _try(self, tools: Tools, messages: list[Json]) -> Reply | Failure:
        pending: Future[Reply | Failure] | None = None
        while tools.remaining() > 0:
            if pending is None and wait([self._api], POLL_SECONDS).done:
                pending = in_background(lambda: self._exchange(messages))
            if pending and wait([pending], POLL_SECONDS).done:
                return pending.result()
        raise out_of_time(tools, " while waiting for the model's API")

    def _exchange(self, messages: list[Json]) -> Reply | Failure:
        api = self._api.result()
        try:
            response = api.send(messages)
        except ConnectionError as error:
            return Failure(Stop.API_UNAVAILABLE, f"no answer: {error}", UNAVAILABLE)
        text = self._key.out_of_reply(response.text)
        try:
            # JSON can spell half a surrogate pair, which could be neither sent back nor printed.
            whole = json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace")
            body = json.loads(whole)
            if response.is_success and not body.get("error"):
                reply = api.parse(body)
                return CUT_OFF if reply.ending is Ending.INTERRUPTED else reply
        except (ValueError, LookupError, TypeError, AttributeError):
            pass  # not a reply in this API's format, so it is read as an error
        return read_failure(response.status_code, response.headers, text)
