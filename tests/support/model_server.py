"""A scripted model on loopback, which speaks Messages, Chat Completions and Responses.

A script is a list of turns. A request gets the turn that follows the replies in its own history,
so any number of attempts can share one server. Several scripts go in a dict, each under a text of
its prompt. Like the hosted APIs, it refuses a history in which a call has no answer or is not JSON.

    with ModelServer([read("README.md"), bash("touch done"), Say("Done.")], delay=1) as server:
        run(["qs", "run", "--agent", "claude"], env=os.environ | server.env)
"""

from __future__ import annotations

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-scripted-0123456789abcdefghijklmnop"


@dataclass
class Say:
    """A reply. Stop reasons are given in Anthropic's words, and translated where there are any."""

    text: str = ""
    calls: list[tuple[str, object]] = field(default_factory=list)
    stop: str | None = None
    usage: tuple[int, int, int, int] | None = (100, 10, 0, 0)  # input, output, write, read
    signature: str | None = None  # of its reasoning
    delay: float = 0


@dataclass
class Raw:
    """Any response. Status 0 closes the connection with none, and a header of None is left out."""

    status: int
    body: object = ""
    headers: dict[str, str] = field(default_factory=lambda: {"Retry-After": "0"})
    delay: float = 0


def bash(command, **more):
    return Say(calls=[("bash", {"command": command})], **more)


def read(url, **more):
    return Say(calls=[("read_docs", {"url": url})], **more)


def error(status, message="No.", **fields):
    return Raw(status, {"type": "error", "error": {"message": message, **fields}})


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _usage(say, sent, received):
    if say.usage is None:
        return {}
    fresh, output, written, cached = say.usage
    prompt = fresh + written + cached
    details = {"cached_tokens": cached, "cache_write_tokens": written}
    counts = {sent: prompt, received: output, "total_tokens": prompt + output}
    return {"usage": counts | {f"{sent}_details": details}}


def _message(say, turn):
    blocks = [{"type": "thinking", "thinking": "Hm.", "signature": say.signature}]
    blocks = (blocks if say.signature else []) + [{"type": "text", "text": say.text}]
    for n, (name, arguments) in enumerate(say.calls):
        blocks.append({"type": "tool_use", "id": f"c{turn}_{n}", "name": name, "input": arguments})
    stop = say.stop or ("tool_use" if say.calls else "end_turn")
    names = ("input", "output", "cache_creation_input", "cache_read_input")
    usage = say.usage and {f"{n}_tokens": c for n, c in zip(names, say.usage, strict=True)}
    return {"role": "assistant", "content": blocks, "stop_reason": stop, "usage": usage}


def _completion(say, turn):
    signed = {"extra_content": {"google": {"thought_signature": say.signature}}}
    calls = [
        {"id": f"c{turn}_{n}", "type": "function"}
        | {"function": {"name": name, "arguments": _text(arguments)}}
        | (signed if say.signature else {})
        for n, (name, arguments) in enumerate(say.calls)
    ]
    stop = {"max_tokens": "length", "refusal": "content_filter"}.get(say.stop, say.stop)
    choice = {
        "message": {"role": "assistant", "content": say.text or None, "tool_calls": calls or None},
        "finish_reason": stop or ("tool_calls" if calls else "stop"),
    }
    return {"choices": [choice]} | _usage(say, "prompt_tokens", "completion_tokens")


def _response(say, turn):
    items = [{"type": "reasoning", "summary": [], "encrypted_content": say.signature}]
    items = items if say.signature else []
    content = [{"type": "output_text", "text": say.text}]
    items.append({"type": "message", "role": "assistant", "content": content})
    for n, (name, arguments) in enumerate(say.calls):
        call = {"call_id": f"c{turn}_{n}", "name": name, "arguments": _text(arguments)}
        items.append({"type": "function_call"} | call)
    stop = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}.get(say.stop, say.stop)
    state = {"status": "incomplete", "incomplete_details": {"reason": stop}} if stop else {}
    usage = _usage(say, "input_tokens", "output_tokens")
    return {"output": items, "status": "completed"} | state | usage


def _history(request):
    return request.get("messages") or request["input"]


def _parts(request):
    for item in _history(request):
        yield item
        yield from item.get("tool_calls") or ()
        yield from item["content"] if isinstance(item.get("content"), list) else ()


def _answers(request):
    keys = ("tool_use_id", "tool_call_id", "call_id")
    return {
        part[key]: part.get("content") or part.get("output")
        for part in _parts(request)
        for key in keys
        if key in part and part.get("type") != "function_call"
    }


def _fault(request):
    answered = _answers(request)
    for part in _parts(request):
        if part.get("type") == "text" and not part["text"].strip():
            return "A text block is empty."
        if part.get("type") in ("tool_use", "function", "function_call"):
            if part.get("call_id", part.get("id")) not in answered:
                return "A tool call has no answer."
            try:
                json.loads(part.get("function", part).get("arguments", "{}"))
            except ValueError:
                return "A tool call's arguments are not JSON."
    return None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.respond(self.path, self.headers, request)
        if self.server.closing.wait(reply.delay) or not reply.status:
            self.close_connection = True
            return
        body = _text(reply.body).encode()
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        for name, value in (headers | reply.headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    """A turn that is a list is used up one request at a time. The last of anything repeats."""

    request_queue_size = 64

    def __init__(self, script, delay=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts = {
            cue: [list(turn) if isinstance(turn, list) else [turn] for turn in turns]
            for cue, turns in (script if isinstance(script, dict) else {"": script}).items()
        }
        self.delay = delay
        self.requests = []
        self.headers = None  # of the last request
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._lock = threading.Lock()

    @property
    def env(self):
        """What points every agent at this server."""
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "GOOGLE_GEMINI_BASE_URL": self.url,
        } | {f"QUICKSTARTED_{name}_API_KEY": KEY for name in ("ANTHROPIC", "OPENAI", "GEMINI")}

    @property
    def answers(self):
        """What the tools had answered by the last request."""
        return list(_answers(self.requests[-1]).values())

    def respond(self, path, headers, request):
        turn = sum(item.get("role") == "assistant" for item in _history(request))
        prompt = _history(request)[0]["content"]
        script = next(turns for cue, turns in self.scripts.items() if cue in prompt)
        with self._lock:
            self.requests.append(request)
            self.headers = headers
            queue = script[min(turn, len(script) - 1)]
            reply = queue.pop(0) if len(queue) > 1 else queue[0]
        if headers["Authorization"] != f"Bearer {KEY}":
            return error(401, f"Bad key: {headers['Authorization']}", type="authentication_error")
        if fault := _fault(request):
            return error(400, fault, type="invalid_request_error")
        if isinstance(reply, Raw):
            return reply
        write = {
            "/v1/messages": _message,
            "/v1/chat/completions": _completion,
            "/v1beta/openai/chat/completions": _completion,
            "/v1/responses": _response,
        }[path]
        body = write(reply, turn) | {"model": f"{request['model']}-0001"}
        return Raw(200, body, {}, reply.delay + self.delay)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
