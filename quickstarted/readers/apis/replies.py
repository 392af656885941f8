"""Reads the bodies of replies. It needs no SDK, so the coding agents' endpoint uses it too."""

from __future__ import annotations

import json

from quickstarted.events import Tokens
from quickstarted.readers.apis.base import Ending, Reply
from quickstarted.readers.calls import Call, Json

_MESSAGE_ENDINGS = {
    None: Ending.INTERRUPTED,  # from a proxy that gathered a stream which broke off
    "end_turn": Ending.WHOLE,
    "stop_sequence": Ending.WHOLE,
    "tool_use": Ending.WHOLE,
    "pause_turn": Ending.PAUSED,
    "max_tokens": Ending.CUT_OFF,
    "refusal": Ending.REFUSED,
    "model_context_window_exceeded": Ending.CONTEXT_FULL,
}
_OPENAI_ENDINGS = {
    "": Ending.WHOLE,
    "stop": Ending.WHOLE,
    "eos": Ending.WHOLE,
    "tool_calls": Ending.WHOLE,
    "completed": Ending.WHOLE,
    "length": Ending.CUT_OFF,
    "max_output_tokens": Ending.CUT_OFF,
    "error": Ending.INTERRUPTED,
    "network_error": Ending.INTERRUPTED,
    "insufficient_system_resource": Ending.INTERRUPTED,
    "model_length": Ending.CONTEXT_FULL,
    "content_filter": Ending.REFUSED,
}


def is_blank(block: Json) -> bool:
    return block["type"] == "text" and not block["text"].strip()


def parse_message(body: Json) -> Reply:
    """A reply of Anthropic's Messages API."""
    blocks = [block for block in body["content"] if not is_blank(block)]
    usage = body.get("usage") or {}
    return Reply(
        ending=_MESSAGE_ENDINGS.get(body["stop_reason"], Ending.BROKEN),
        stop_reason=body["stop_reason"] or "",
        text="\n".join(b["text"] for b in blocks if b["type"] == "text"),
        calls=[Call(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"],
        echo=[{"role": "assistant", "content": body["content"]}] if blocks else [],
        tokens=Tokens(
            input=usage.get("input_tokens") or 0,
            output=usage.get("output_tokens") or 0,
            cache_write=usage.get("cache_creation_input_tokens") or 0,
            cache_read=usage.get("cache_read_input_tokens") or 0,
        ),
        model=body.get("model"),
    )


def ending_of(reason: str, refusal: str) -> Ending:
    word = reason.partition(":")[0].lower()  # Gemini adds its own cause after a colon
    return Ending.REFUSED if refusal else _OPENAI_ENDINGS.get(word, Ending.BROKEN)


def tokens_of(body: Json, sent: str, received: str) -> Tokens:
    """The count of what was sent includes the cache; Gemini's thoughts are in the total only."""
    usage = body.get("usage") or {}
    prompt, details = usage.get(sent) or 0, usage.get(f"{sent}_details") or {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    return Tokens(
        input=max(prompt - read - written, 0),
        output=max(usage.get(received) or 0, (usage.get("total_tokens") or 0) - prompt),
        cache_write=written,
        cache_read=read,
    )


def echoable(arguments: object) -> str:
    """Servers parse the calls in the history, and refuse a request that holds a malformed one."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    try:
        return text if isinstance(json.loads(text), dict) else "{}"
    except ValueError:
        return "{}"


def parse_response(body: Json) -> Reply:
    """A reply of OpenAI's Responses API."""
    items = body["output"]
    calls = []
    for item in items:
        if item["type"] == "function_call":
            calls.append(Call(item["call_id"], item["name"], item["arguments"]))
            item["arguments"] = echoable(item["arguments"])
    messages = [item for item in items if item["type"] == "message"]
    parts = [part for message in messages for part in message["content"]]
    refusal = "\n".join(part["refusal"] for part in parts if part["type"] == "refusal")
    reason = (body.get("incomplete_details") or {}).get("reason") or body["status"]
    ending = ending_of(reason, refusal)
    aside = bool(messages) and messages[-1].get("phase") == "commentary"
    return Reply(
        ending=Ending.PAUSED if ending is Ending.WHOLE and aside and not calls else ending,
        stop_reason=reason,
        text="\n".join(p["text"] for p in parts if p["type"] == "output_text") or refusal,
        calls=calls,
        echo=items,
        tokens=tokens_of(body, "input_tokens", "output_tokens"),
        model=body.get("model"),
    )
