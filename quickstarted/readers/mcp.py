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
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from quickstarted import __version__
from quickstarted.background import in_background
from quickstarted.docs.options import DocsOptions
from quickstarted.docs.service import DocsService
from quickstarted.errors import QuickstartedError
from quickstarted.events import AgentFinal, AgentTurn, Mode, Note, Prompt, Stop
from quickstarted.readers.calls import TOOLS, Answer, Call, Tool, answer
from quickstarted.readers.client import POLL_SECONDS, Stopped, out_of_time
from quickstarted.readers.loop import out_of_turns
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
_UNSEEN = (
    "The reader was an MCP client. What it read or ran with tools of its own could not be seen, "
    "and neither could its tokens, so max_tokens did not apply."
)
_LEFT = "The client disconnected without calling `done`; its work was judged as it stood."


class McpReader:
    """Runs the calls that the protocol's thread hands it, one at a time."""

    name = "mcp"
    model: str | None = None

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt
        self.wanted = threading.Event()  # the client has called a tool, or has gone
        self._gone = threading.Event()
        self._calls: queue.SimpleQueue[tuple[Call, Future[Answer]]] = queue.SimpleQueue()
        self._verdict: Future[str] = Future()
        self._why = ""

    def mode(self, task: Task) -> Mode:
        return Mode.MCP

    def read(self, tools: Tools) -> AgentFinal:
        tools.emit(self.prompt)
        tools.emit(Note(text=_UNSEEN))
        try:
            for turn in range(1, tools.task.budgets.max_turns + 1):
                if (waiting := self._next(tools)) is None:
                    return AgentFinal(stop_reason=Stop.COMPLETED)
                call, reply = waiting
                tools.emit(AgentTurn(turn=turn, stop_reason="tool_use"))
                reply.set_result(answer(tools, call))
            raise out_of_turns(tools)
        except Stopped as end:
            self._why = f" {end}"
            return AgentFinal(stop_reason=end.stop, detail=str(end))

    def _next(self, tools: Tools) -> tuple[Call, Future[Answer]] | None:
        """The next call to run, or None once the client has finished."""
        while tools.remaining() > 0:
            if self._gone.is_set():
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
        self.wanted.set()

    async def call(self, call: Call) -> Answer:
        self.wanted.set()
        if call.name == _START.name and not self._verdict.done():
            return Answer(call, self.prompt.text)
        reply: Future[Answer] = Future()
        self._calls.put((call, reply))
        try:
            either: list[Future[Any]] = [reply, self._verdict]
            await asyncio.wait(map(asyncio.wrap_future, either), return_when="FIRST_COMPLETED")
        finally:
            reply.cancel()  # a call that the client gave up is not run, unless it has begun
        if reply.done() and not reply.cancelled():
            return reply.result()
        return Answer(call, self._verdict.result(), error=call.name != _DONE.name)


def _server(reader: McpReader) -> Server[Any]:
    from mcp import types
    from mcp.server import Server

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema)
                for tool in (_START, *TOOLS, _DONE)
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


def serve(judge: Callable[[Reader], Run], task: Task) -> Run:
    """Serve on stdin and stdout until the client leaves. Call it from the main thread."""
    names = DocsService(DocsOptions()).session(task, lambda _: None)
    reader = McpReader(build_prompt(task, names.display))
    # A client closes stdin and then, if the check takes long, sends SIGTERM.
    signal.signal(signal.SIGTERM, reader.disconnect)
    protocol = in_background(lambda: asyncio.run(_speak(reader)))
    protocol.add_done_callback(reader.disconnect)
    # Clients start their servers long before they use them, which must not cost max_seconds.
    reader.wanted.wait()
    try:
        with contextlib.redirect_stdout(sys.stderr):
            run = judge(reader)
    except QuickstartedError as error:
        reader.conclude(f"It could not be run: {error}")
        raise
    reader.conclude(f"Verdict: {run.classification}.")  # the run's reason may quote the check
    return run
