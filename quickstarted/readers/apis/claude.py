"""Anthropic's Messages API."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import anthropic
import httpx2

from quickstarted.readers.apis.base import Reply
from quickstarted.readers.apis.replies import is_blank, parse_message
from quickstarted.readers.calls import TOOLS, Answer, Json

_REPLY_TOKENS = 16_000  # thinking included; the SDK wants a stream for much more
_THINKING = ("thinking", "redacted_thinking")


def _without_blanks(message: Json, *, fill: bool) -> Json:
    """With `fill`, a blank block that comes before a thinking block keeps its position."""
    if isinstance(content := message["content"], str):
        return message
    last = max((i for i, block in enumerate(content) if block["type"] in _THINKING), default=0)
    blocks = [
        block | {"text": "..."} if is_blank(block) else block
        for index, block in enumerate(content)
        if not is_blank(block) or (fill and index < last)
    ]
    return message | {"content": blocks}


class Claude:
    def __init__(self, model: str, key: str, base_url: str) -> None:
        client = anthropic.Anthropic(api_key=key, base_url=base_url, max_retries=0)
        self._create = client.messages.with_raw_response.create
        self._options: Json = {
            "model": model,
            "max_tokens": _REPLY_TOKENS,
            "cache_control": {"type": "ephemeral"},
            "tools": [
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
                for tool in TOOLS
            ],
        }
        if workspace := os.environ.get("ANTHROPIC_WORKSPACE_ID", "").strip():
            self._options["workspace_id"] = workspace

    def send(self, messages: list[Json]) -> httpx2.Response:
        """The API writes blank text blocks now and then, and refuses to take them back.

        Reports differ on whether one between thinking blocks may be left out, or has to be filled
        to keep their signatures valid, so the second is tried if the first is refused.
        """
        plain = [_without_blanks(message, fill=False) for message in messages]
        response = self._request(plain)
        if response.status_code == 400 and "cannot be modified" in response.text:
            filled = [_without_blanks(message, fill=True) for message in messages]
            if filled != plain:
                return self._request(filled)
        return response

    def _request(self, messages: list[Any]) -> httpx2.Response:
        try:
            return self._create(messages=messages, **self._options).http_response
        except anthropic.APIStatusError as error:
            return error.response
        except anthropic.APIConnectionError as error:
            raise ConnectionError(error.__cause__ or error) from None

    def parse(self, body: Json) -> Reply:
        return parse_message(body)

    def answers(self, answers: Sequence[Answer]) -> list[Json]:
        results = [
            {
                "type": "tool_result",
                "tool_use_id": a.call.id,
                "content": a.text,
                "is_error": a.error,
            }
            for a in answers
        ]
        return [{"role": "user", "content": results}]
