"""The scripted model, for the real agents: it streams its replies, and calls their own tools.

A script is played in order, once for each API, because agents rewrite their histories.
"""

import json
from collections import Counter

from tests.support.model_server import KEY, ModelServer, Raw, Say, error

AGENTS = ("claude-code", "codex")


def write(path, text):
    return Say(calls=[("write", {"path": path, "text": text})])


def background(command):
    return Say(calls=[("background", {"command": command})])


def subagent(prompt):
    return Say(calls=[("subagent", {"prompt": prompt})])


def only(claude_code, codex):
    """A turn that differs. Each is a reply, or a tool's name and arguments in the agent's terms."""
    return {"/v1/messages": claude_code, "/v1/responses": codex}


def _claude_call(name, arguments):
    match name:
        case "bash":
            return "Bash", arguments
        case "background":
            return "Bash", arguments | {"run_in_background": True}
        case "read_docs":
            return "mcp__docs__read_docs", arguments
        case "write":
            return "Write", {"file_path": arguments["path"], "content": arguments["text"]}
        case "subagent":
            return "Agent", arguments | {"description": "Help"}
    return name, arguments


def _codex_call(name, arguments):
    match name:
        case "answer":  # types into the last command
            keys = json.dumps(arguments | {"yield_time_ms": 30_000})
            return [
                _script(f'tools.write_stdin({{...{keys}, session_id: load("last").session_id}})')
            ]
        case "bash" | "background":
            wait = 30_000 if name == "bash" else 250
            name = "exec_command"
            arguments = {"cmd": arguments.get("command"), "yield_time_ms": wait}
        case "read_docs":
            name = "mcp__docs__read_docs"
        case "write":
            added = "".join(f"+{line}\n" for line in arguments["text"].splitlines())
            name = "apply_patch"
            arguments = f"*** Begin Patch\n*** Add File: {arguments['path']}\n{added}*** End Patch"
        case "subagent":
            spawn = {"task_name": "helper", "message": arguments["prompt"], "fork_turns": "none"}
            return [_collaborate("spawn_agent", spawn), _collaborate("wait_agent", {})]
    return [_script(f"tools.{name}({json.dumps(arguments)})")]


def _script(call):
    code = f'const r = await {call}; store("last", r); text(r)'
    patient = '// @exec: {"yield_time_ms": 120000}\n'
    return {"type": "custom_tool_call", "name": "exec", "input": patient + code}


def _collaborate(name, arguments):
    call = {"name": name, "namespace": "collaboration", "arguments": json.dumps(arguments)}
    return {"type": "function_call"} | call


def message_events(say, tag, model):
    fresh, output, written, cached = say.usage
    usage = {"input_tokens": fresh, "output_tokens": 1}
    usage |= {"cache_creation_input_tokens": written, "cache_read_input_tokens": cached}
    head = {"id": tag, "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": head | {"usage": usage}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": say.text})]
    blocks = blocks if say.text else []
    for number, (name, arguments) in enumerate(_claude_call(*call) for call in say.calls):
        block = {"type": "tool_use", "id": f"{tag}_{number}", "name": name, "input": {}}
        blocks.append((block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": say.stop or ("tool_use" if say.calls else "end_turn")}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": output}}
    yield {"type": "message_stop"}


def response_events(say, tag, model):
    fresh, output, written, cached = say.usage
    prompt = fresh + written + cached
    details = {"cached_tokens": cached, "cache_write_tokens": written}
    usage = {"input_tokens": prompt, "input_tokens_details": details}
    usage |= {"output_tokens": output, "total_tokens": prompt + output}
    yield {"type": "response.created", "response": {"id": tag}}
    content = [{"type": "output_text", "text": say.text}]
    items = [{"type": "message", "role": "assistant", "content": content}] if say.text else []
    calls = (item for call in say.calls for item in _codex_call(*call))
    items += [item | {"call_id": f"{tag}_{number}"} for number, item in enumerate(calls)]
    for item in items:
        yield {"type": "response.output_item.done", "item": item}
    response = {"id": tag, "model": model, "usage": usage}
    if reason := {"max_tokens": "max_output_tokens", "refusal": "content_filter"}.get(say.stop):
        response["incomplete_details"] = {"reason": reason}
    yield {"type": f"response.{'incomplete' if reason else 'completed'}", "response": response}


def stream(events, delay=0):
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Raw(200, text, {"Content-Type": "text/event-stream"}, delay)


def _prompts(request):
    """What was said to the model, without its own replies and its tools' answers."""
    for item in request.get("messages") or request["input"]:
        if item.get("role") != "assistant" and "content" in item:
            parts = item["content"] if isinstance(item["content"], list) else [item["content"]]
            yield from (str(part) for part in parts if "tool_result" not in str(part)[:200])


class StreamingServer(ModelServer):
    def __init__(self, scripts):
        super().__init__(scripts)
        self.played = Counter()
        self.seen = {}  # the last request of each API and script

    def respond(self, path, headers, request):
        path = path.partition("?")[0]
        prompts = "".join(_prompts(request))
        cues = [cue for cue in self.scripts if cue in prompts]
        if not cues:  # a request to summarize a full context, from which the prompt was dropped
            return error(400, "prompt is too long")
        cue = min(cues, key=prompts.index)
        with self._lock:
            self.requests.append(request)
            self.headers = headers
            self.seen[path, cue] = request
            turn = self.played[path, cue]
            self.played[path, cue] += 1
        if headers["Authorization"] != f"Bearer {KEY}" or headers["X-Api-Key"]:
            return error(401, f"Bad key: {headers['Authorization']}", type="authentication_error")
        [reply] = self.scripts[cue][min(turn, len(self.scripts[cue]) - 1)]
        reply = reply[path] if isinstance(reply, dict) else reply
        reply = Say(calls=[reply]) if isinstance(reply, tuple) else reply
        if isinstance(reply, Raw):
            return reply
        events = {"/v1/messages": message_events, "/v1/responses": response_events}[path]
        return stream(events(reply, f"c{turn}", f"{request['model']}-0001"), reply.delay)

    def told(self, agent, cue):
        """All that the agent had sent by its last request for this script."""
        path = "/v1/messages" if agent == "claude-code" else "/v1/responses"
        return json.dumps(self.seen[path, cue])
