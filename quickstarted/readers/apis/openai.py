"""The two formats of the `openai` SDK.

OpenAI's reasoning models take tools through Responses only, while Gemini and most compatible
servers offer Chat Completions only. Both cache prompts unasked.
"""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import httpx2
import openai

from quickstarted.readers.apis.base import Reply
from quickstarted.readers.apis.replies import echoable, ending_of, parse_response, tokens_of
from quickstarted.readers.calls import TOOLS, Answer, Call, Json

_REFUSES_INCLUDE = re.compile(r'"param":\s*"include|Encrypted content is not supported')


def _functions() -> list[Json]:
    return [{"name": t.name, "description": t.description, "parameters": t.schema} for t in TOOLS]


def _send(create: Callable[..., Any], **request: object) -> httpx2.Response:
    try:
        response: httpx2.Response = create(**request).http_response
    except openai.APIStatusError as error:
        return error.response
    except openai.APIConnectionError as error:
        raise ConnectionError(error.__cause__ or error) from None
    return response


class Chat:
    def __init__(self, model: str, key: str, base_url: str) -> None:
        client = openai.OpenAI(
            api_key=key, base_url=base_url, max_retries=0, default_headers=self._headers(key)
        )
        self._create = client.chat.completions.with_raw_response.create
        self._model = model
        self._tools = [{"type": "function", "function": function} for function in _functions()]

    def _headers(self, key: str) -> Json:
        return {}

    def send(self, messages: list[Json]) -> httpx2.Response:
        return _send(self._create, model=self._model, tools=self._tools, messages=messages)

    def parse(self, body: Json) -> Reply:
        choice = body["choices"][0]
        # Fields that we do not know go back as they came: they hold reasoning and its signatures.
        fields = choice.get("message") or {}
        message = {name: value for name, value in fields.items() if value}
        # DeepSeek refuses a history that lacks this field, even where it was empty.
        thought = fields.get("reasoning_content")
        reasoning = {} if thought is None else {"reasoning_content": thought}
        calls = []
        for call in message.get("tool_calls", ()):
            function = call["function"]
            call["id"] = call.get("id") or uuid.uuid4().hex
            calls.append(Call(call["id"], function["name"], function.get("arguments")))
            function["arguments"] = echoable(function.get("arguments"))
        text, refusal = message.get("content", ""), message.get("refusal", "")
        if isinstance(text, list):
            text = "\n".join(part["text"] for part in text if part["type"] == "text")
        reason = choice.get("finish_reason") or ""
        return Reply(
            ending=ending_of(reason, refusal),
            stop_reason=reason,
            text=text or refusal,
            calls=calls,
            echo=[{"role": "assistant", "content": None} | message | reasoning],
            reasoning=reasoning,
            tokens=tokens_of(body, "prompt_tokens", "completion_tokens"),
            model=body.get("model"),
        )

    def answers(self, answers: Sequence[Answer]) -> list[Json]:
        return [{"role": "tool", "tool_call_id": a.call.id, "content": a.text} for a in answers]


class Gemini(Chat):
    def _headers(self, key: str) -> Json:
        """The SDK takes headers for OpenAI from the environment, and they may hold credentials."""
        lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        names = [line.partition(":")[0].strip() for line in lines if ":" in line]
        names = [name for name in names if name.lower() != "authorization"]
        withheld = dict.fromkeys([*names, "OpenAI-Organization", "OpenAI-Project"], openai.omit)
        return withheld | {"Authorization": f"Bearer {key}"}


class Responses:
    def __init__(self, model: str, key: str, base_url: str) -> None:
        client = openai.OpenAI(api_key=key, base_url=base_url, max_retries=0)
        self._create = client.responses.with_raw_response.create
        self._model = model
        self._tools = [{"type": "function", "strict": False} | f for f in _functions()]
        self._reasons = True  # until the API says otherwise

    def send(self, messages: list[Json]) -> httpx2.Response:
        """Nothing is stored, so reasoning has to come back with the reply to be sent again.

        Azure includes it only when asked, and models that do not reason refuse to be asked.
        """
        items = [{"type": "message"} | message for message in messages]
        request = {"model": self._model, "tools": self._tools, "input": items, "store": False}
        if self._reasons:
            response = _send(self._create, **request, include=["reasoning.encrypted_content"])
            if response.status_code != 400 or not _REFUSES_INCLUDE.search(response.text):
                return response
            self._reasons = False
        return _send(self._create, **request)

    def parse(self, body: Json) -> Reply:
        return parse_response(body)

    def answers(self, answers: Sequence[Answer]) -> list[Json]:
        return [
            {"type": "function_call_output", "call_id": a.call.id, "output": a.text}
            for a in answers
        ]
