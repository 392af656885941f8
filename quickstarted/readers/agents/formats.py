"""The model APIs that agents speak: what may be forwarded, and what a streamed reply adds up to."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from quickstarted.readers.apis.base import Reply
from quickstarted.readers.apis.replies import parse_message, parse_response
from quickstarted.readers.calls import Json

# Tools that run in the agent. Any other kind runs at the vendor, where we cannot see it.
_OWN_TOOLS = re.compile(
    r"custom|function|namespace|local_shell|apply_patch|tool_search\w*|(bash|text_editor)_\d+"
)
# Those that reach the web are also looked for outside lists of tools.
_WEB_TOOLS = re.compile(r"(web_search|web_fetch)(_preview)?(_[\d_]+)?|mcp|mcp_toolset")
# Each has the vendor connect to a server, or use tools that are stored outside the request.
_REMOTE_FIELDS = ("mcp_servers", "container", "prompt", "conversation", "background")
_FREE_FORM = ("input_schema", "parameters", "schema", "input_examples")


@dataclass(frozen=True)
class Format:
    vendor: str  # the --agent of our own loop whose key and base URL it shares
    path: str  # as the agent requests it
    upstream_path: str  # below the base URL
    headers: Mapping[str, str]  # header: the variable of the user's that supplies it
    fold: Callable[[Iterable[Json]], Json | None]  # a stream's events as one body; None if cut off
    first_event: str
    parse: Callable[[Json], Reply]


def _objects(request: Json) -> Iterator[Json]:
    """Every object in a request, except for schemas and the arguments of tool calls."""
    pending: list[object] = [request]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            yield value
            skipped = (*_FREE_FORM, "input") if value.get("type") == "tool_use" else _FREE_FORM
            pending += (item for name, item in value.items() if name not in skipped)


def _remote_use(part: Json) -> str | None:
    tools = part.get("tools")
    for tool in tools if isinstance(tools, list) else ():
        kind = tool.get("type") if isinstance(tool, dict) else None
        if kind is not None and not _OWN_TOOLS.fullmatch(str(kind)):
            return f"the tool {kind}"
    if _WEB_TOOLS.fullmatch(str(part.get("type"))):
        return f"the tool {part['type']}"
    addresses = [part.get("image_url"), part.get("file_url")]
    if part.get("type") == "url" or any(a and not str(a).startswith("data:") for a in addresses):
        return "a file given by its URL"
    return None


def refusal(request: Json, model: str) -> str | None:
    """Why a model call is not forwarded, if it is not."""
    if request.get("model") != model:
        return f"This run uses the model {model}, and not {str(request.get('model'))[:100]}."
    uses = [f"the field {name}" for name in _REMOTE_FIELDS if request.get(name)]
    if use := next(filter(None, [*uses, *map(_remote_use, _objects(request))]), None):
        return f"This run does not allow {use[:100]}, which works on the vendor's servers."
    return None


def events_of(stream: str) -> Iterator[Json]:
    """The JSON objects of a server-sent event stream, up to the point where it breaks off."""
    for block in re.split(r"\r?\n\r?\n", stream):
        if data := re.findall(r"^data: ?(.*?)\r?$", block, re.MULTILINE):
            try:
                event = json.loads("\n".join(data))
            except ValueError:
                return
            if isinstance(event, dict):
                yield event


def _fold_message(events: Iterable[Json]) -> Json | None:
    message: Json = {}
    texts: list[str] = []
    blocks: list[Json] = []
    for event in events:
        match event["type"]:
            case "error":
                return event
            case "message_start":
                message = event["message"]
            case "content_block_start":
                blocks.append(block := event["content_block"])
                texts += ["\n", block["text"]] if block["type"] == "text" else []
            case "content_block_delta":
                texts.append(event["delta"].get("text", ""))
            case "message_delta":
                counts = {name: n for name, n in (event.get("usage") or {}).items() if n}
                message |= event["delta"] | {"usage": (message.get("usage") or {}) | counts}
            case "message_stop":
                text = {"type": "text", "text": "".join(texts).strip()}
                return message | {"content": [text, *(b for b in blocks if b["type"] != "text")]}
    return None


def _fold_response(events: Iterable[Json]) -> Json | None:
    items: list[Json] = []
    for event in events:
        match event["type"]:
            case "error":
                return {"error": event.get("error") or event}
            case "response.output_item.done":
                items.append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed" as kind:
                response: Json = event["response"]
                return {"status": kind.partition(".")[2]} | response | {"output": items}
    return None


MESSAGES = Format(
    vendor="claude",
    path="/v1/messages",
    upstream_path="/v1/messages",
    headers={"anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID"},
    fold=_fold_message,
    first_event="message_start",
    parse=parse_message,
)
RESPONSES = Format(
    vendor="openai",
    path="/v1/responses",
    upstream_path="/responses",
    headers={"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"},
    fold=_fold_response,
    first_event="response.created",
    parse=parse_response,
)
