"""`read_docs` as an MCP server, in the plainest form over HTTP: one JSON answer to each POST."""

from __future__ import annotations

import json
from collections.abc import Callable

from quickstarted import __version__
from quickstarted.readers.agents.server import Response
from quickstarted.readers.calls import TOOLS, Answer, Call, Json

_PROTOCOL = "2025-06-18"
_TOOL = next(tool for tool in TOOLS if tool.name == "read_docs")


def respond(message: Json, read: Callable[[Call], Answer]) -> Response:
    if "id" not in message:  # a notification
        return Response(202)
    outcome: Json
    match message:
        case {"method": "initialize"}:
            about = {"name": "quickstarted", "version": __version__}
            hello = {"protocolVersion": _PROTOCOL, "capabilities": {"tools": {}}}
            outcome = {"result": hello | {"serverInfo": about}}
        case {"method": "ping"}:
            outcome = {"result": {}}
        case {"method": "tools/list"}:
            listed = {"name": _TOOL.name, "description": _TOOL.description}
            outcome = {"result": {"tools": [listed | {"inputSchema": _TOOL.schema}]}}
        case {"method": "tools/call", "params": {"name": _TOOL.name, **rest}}:
            answer = read(Call("", _TOOL.name, rest.get("arguments") or {}))
            content = [{"type": "text", "text": answer.text}]
            outcome = {"result": {"content": content, "isError": answer.error}}
        case _:
            outcome = {"error": {"code": -32601, "message": "This server offers only read_docs."}}
    return Response(200, json.dumps({"jsonrpc": "2.0", "id": message["id"]} | outcome))
