"""One attempt over MCP: any coding agent can be the reader.

The protocol runs in a thread of its own. The attempt runs in the caller's, where Ctrl-C lands.
"""

from __future__ import annotations

import asyncio
import contextlib
import queue
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from quickstarted import __version__
from quickstarted.background import in_background
from quickstarted.docs.options import DocsOptions
from quickstarted.docs.service import DocsService
from quickstarted.errors import HarnessError, QuickstartedError
from quickstarted.events import AgentFinal, AgentTurn, Mode, Note, Prompt, Stop
from quickstarted.readers.calls import TOOLS, Answer, Call, Tool, answer
from quickstarted.readers.client import POLL_SECONDS, Stopped, out_of_time
from quickstarted.readers.meter import out_of_turns
from quickstarted.readers.prompt import build_prompt
from quickstarted.readers.reader import Reader, Tools
from quickstarted.results import Run
from quickstarted.task.model import Task

if TYPE_CHECKING:
    from mcp.server import Server

_START = Tool(
    "start",
    "Call this first. It gives you the goal, the documentation's pages and the rules. Use only "
    "this server's tools for the task, and call `done` at the end.",
)
_DONE = Tool(
    "done",
    "Say that you have reached the goal or see no way forward. It ends the attempt, which is "
    "then judged.",
)
_WAIT = Tool(
    "wait",
    "Get the result of a call that was answered with 'still in progress'. It costs no turn.",
)
# Clients give up on a call after a while: Codex, by default, after as little as 60 s.
ANSWER_WITHIN_SECONDS = 45.0
_IN_PROGRESS = "This call is still in progress{why}. Do not repeat it: call `wait` for its result."
_STARTING = ", because the sandbox is starting, which can take minutes the first time"
VARIABLES_HINT = (
    "Some MCP clients pass few environment variables to a server. If qs needs DOCKER_HOST, a proxy "
    "or a secret from yours, name it in the client's configuration (`env_vars` in Codex)."
)
_UNSEEN = (
    "The reader was an MCP client. What it read or ran with tools of its own could not be seen, "
    "and neither could its tokens, so max_tokens did not apply."
)
_UNUSED = "The MCP client disconnected before it ran a command, so the docs were not tested."
_LEFT = "The client disconnected without calling `done`; its work was judged as it stood."


class McpReader:
    """Runs the calls that the protocol's thread hands it, one at a time."""

    name = "mcp"
    model: str | None = None

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt
        self._called = threading.Event()
        self.reading = False
        self._ran_command = False
        self._overdue: deque[tuple[Call, Future[Answer]]] = deque()  # to be collected with `wait`
        self._gone = threading.Event()
        self._calls: queue.SimpleQueue[tuple[Call, Future[Answer]]] = queue.SimpleQueue()
        self._verdict: Future[str] = Future()
        self._why = ""

    def mode(self, task: Task) -> Mode:
        return Mode.MCP

    def read(self, tools: Tools) -> AgentFinal:
        self.reading = True
        tools.emit(self.prompt)
        tools.emit(Note(text=_UNSEEN))
        try:
            for turn in range(1, tools.task.budgets.max_turns + 1):
                if (waiting := self._next(tools)) is None:
                    return AgentFinal(stop_reason=Stop.COMPLETED)
                call, reply = waiting
                tools.emit(AgentTurn(turn=turn, stop_reason="tool_use"))
                self._ran_command |= call.name == "bash"
                reply.set_result(answer(tools, call))
            raise out_of_turns(tools)
        except Stopped as end:
            self._why = f" {end}"
            return AgentFinal(stop_reason=end.stop, detail=str(end))

    def _next(self, tools: Tools) -> tuple[Call, Future[Answer]] | None:
        """The next call to run, or None once the client has finished."""
        while tools.remaining() > 0:
            if self._gone.is_set():
                if not self._ran_command:
                    raise HarnessError(_UNUSED)
                tools.emit(Note(text=_LEFT))
                return None
            with contextlib.suppress(queue.Empty):
                call, reply = self._calls.get(timeout=POLL_SECONDS)
                if call.name == _DONE.name:
                    return None
                if reply.set_running_or_notify_cancel():
                    return call, reply
        raise out_of_time(tools)

    def conclude(self, verdict: str) -> None:
        """Give this answer to every call from now on, until the client leaves."""
        self._verdict.set_result(f"The attempt is over.{self._why} {verdict}")
        self._gone.wait()

    def disconnect(self, *_: object) -> None:
        self._gone.set()

    def wait_for_call(self) -> bool:
        """Block until the client calls a tool. False if it leaves without having done so."""
        while not self._called.wait(POLL_SECONDS):
            if self._gone.is_set():
                return False
        return True

    async def call(self, call: Call) -> Answer:
        if call.name == _WAIT.name:
            if not self._overdue:
                return Answer(call, "No call is in progress.", error=True)
            return await self._result(*self._overdue.popleft())
        self._called.set()
        if call.name == _START.name and not self._verdict.done():
            return Answer(call, self.prompt.text)
        reply: Future[Answer] = Future()
        self._calls.put((call, reply))
        return await self._result(call, reply)

    async def _result(self, call: Call, reply: Future[Answer]) -> Answer:
        either: list[Future[Any]] = [reply, self._verdict]
        try:
            await asyncio.wait(
                map(asyncio.wrap_future, either),
                timeout=ANSWER_WITHIN_SECONDS,
                return_when="FIRST_COMPLETED",
            )
        except asyncio.CancelledError:
            reply.cancel()  # a call that the client gave up is not run, unless it has begun
            raise
        if reply.done():
            return reply.result()
        if self._verdict.done():
            return Answer(call, self._verdict.result(), error=call.name != _DONE.name)
        self._overdue.append((call, reply))
        return Answer(call, _IN_PROGRESS.format(why="" if self.reading else _STARTING))


def _server(reader: McpReader) -> Server[Any]:
    from mcp import types
    from mcp.server import Server

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema)
                for tool in (_START, *TOOLS, _WAIT, _DONE)
            ]
        )

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        answered = await reader.call(Call("", params.name, params.arguments or {}))
        text = types.TextContent(text=answered.text)
        return types.CallToolResult(content=[text], is_error=answered.error)

    return Server(
        "quickstarted",
        version=__version__,
        instructions=reader.prompt.text,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _speak(reader: McpReader) -> None:
    from mcp.server.stdio import stdio_server

    server = _server(reader)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def serve(judge: Callable[[Reader], Run], task: Task) -> None:
    """Serve on stdin and stdout until the client leaves. Call it from the main thread."""
    names = DocsService(DocsOptions()).session(task, lambda _: None)
    reader = McpReader(build_prompt(task, names.display))
    # A client closes stdin and then, if the check takes long, sends SIGTERM.
    signal.signal(signal.SIGTERM, reader.disconnect)
    protocol = in_background(lambda: asyncio.run(_speak(reader)))
    protocol.add_done_callback(reader.disconnect)
    # Clients start all their servers with every session, whether they will use them or not.
    if not reader.wait_for_call():
        return
    try:
        with contextlib.redirect_stdout(sys.stderr):
            run = judge(reader)
    except QuickstartedError as error:
        reader.conclude(f"It could not be run: {error} {VARIABLES_HINT}")
        raise
    # Once the reader has started, the reason may quote the check, which it must not see.
    why = "" if reader.reading else f" {run.reason}"
    reader.conclude(f"Verdict: {run.classification}.{why}")
