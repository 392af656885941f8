"""One attempt of a coding agent.

The agent's requests and commands arrive on threads of their own. Whatever belongs in the trace is
queued, and done by the attempt's thread one piece at a time, so that the trace has an order.
When the attempt ends, the agent is left waiting for an answer: it can do nothing more, and its
servers stay up for the check.
"""

from __future__ import annotations

import contextlib
import functools
import json
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from typing import Any, NoReturn, TypeVar

from quickstarted.errors import HarnessError
from quickstarted.events import Stop, ToolCall, ToolResult
from quickstarted.readers.agents import docs_server, server
from quickstarted.readers.agents.agent import Agent, Finished, Ran, Started, WillRun, Wrote
from quickstarted.readers.agents.model_calls import ModelCalls
from quickstarted.readers.agents.server import Request, Response
from quickstarted.readers.calls import Json, answer
from quickstarted.readers.client import POLL_SECONDS, Stopped, out_of_time
from quickstarted.readers.reader import Tools
from quickstarted.sandbox.base import AgentCommand, Launch

Result = TypeVar("Result")

_NOT_UNDERSTOOD = (LookupError, TypeError, ValueError, AttributeError, RecursionError)
_ARRIVAL_SECONDS = 60


class AgentAttempt:
    """`title` names the agent and its version in messages."""

    def __init__(self, agent: Agent, title: str, tools: Tools, calls: ModelCalls) -> None:
        self.host = tools.sandbox.agent_host()
        self._agent = agent
        self._title = title
        self._tools = tools
        self._calls = calls
        self._work: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._arrived: dict[int | None, threading.Event] = {}
        self._left_running: dict[int | None, tuple[AgentCommand, ToolCall]] = {}
        self._has_started = False
        self._may_exit = False
        self._is_over = False

    def run(self, launch: Launch) -> NoReturn:
        """Ends by raising Stopped or HarnessError."""
        self._spawn(self._accept_requests)
        self._spawn(self._accept_commands)
        self._spawn(self._follow, self.host.start(launch))
        done: Future[Any] = Future()
        try:
            while self._tools.remaining() > 0:
                self._log_late_failures()
                with contextlib.suppress(queue.Empty):
                    work, done = self._work.get(timeout=POLL_SECONDS)
                    done.set_result(work())
            raise out_of_time(self._tools)
        finally:
            self._is_over = self._calls.is_closed = True
            done.cancel()
            while not self._work.empty():
                self._work.get()[1].cancel()

    def _spawn(self, function: Callable[..., None], *arguments: object) -> None:
        """Run on a new thread. An error there ends the attempt."""

        def guarded() -> None:
            try:
                function(*arguments)
            except CancelledError:
                pass
            except Exception as error:
                self._queue(functools.partial(_raise, error))

        threading.Thread(target=guarded, daemon=True).start()

    def _queue(self, work: Callable[[], Result]) -> Future[Result]:
        self._work.put((work, done := Future[Result]()))
        if self._is_over:
            done.cancel()
        return done

    def _not_understood(self, what: str) -> HarnessError:
        return HarnessError(
            f"{self._title} {what}, so its work cannot be judged. qs is tested with version "
            f"{self._agent.version}."
        )

    def _accept_requests(self) -> None:
        for connection in self.host.requests():
            self._spawn(server.serve, connection, self._respond)

    def _respond(self, request: Request) -> Response | None:
        if self._is_over:
            return None
        if request.path == "/hook":
            return Response(200, json.dumps(self._answer_hook(request.json)))
        if request.path == "/mcp":
            return docs_server.respond(
                request.json, lambda call: self._queue(lambda: answer(self._tools, call)).result()
            )
        if request.path != self._agent.format.path:
            return server.error(404, "Only model calls are forwarded.")
        if not self._has_started:
            raise self._not_understood("did not call the hooks that report its commands")
        return self._calls.respond(request)

    def _answer_hook(self, hook: Json) -> Json:
        try:
            step = self._agent.step(hook)
        except _NOT_UNDERSTOOD as error:
            raise self._not_understood(f"reported a step in an unknown form ({error!r})") from None
        match step:
            case Started():
                self._has_started = True
            case WillRun():
                number, wrapped = self.host.wrap(step.command)
                self._arrived[number] = threading.Event()
                return self._agent.run_instead(hook, wrapped)
            case Ran():
                arrived = self._arrived.get(self.host.number_in(step.command))
                if not (arrived and arrived.wait(_ARRIVAL_SECONDS)):
                    raise self._not_understood("ran a command that qs could not observe")
            case Wrote():
                self._queue(lambda: self._log_files(step)).result()
            case Finished():
                self._queue(lambda: self._finish(step)).result()
        return {}

    def _accept_commands(self) -> None:
        for command in self.host.commands():
            self._queue(functools.partial(self._run_command, command))
            self._arrived[command.number].set()

    def _run_command(self, command: AgentCommand) -> None:
        call = ToolCall(tool="bash", command=command.prepare())
        max_chars = self._tools.task.budgets.max_output_chars
        result = self._tools.logged(
            call, lambda seconds: command.run(seconds, max_chars, lambda: not self._work.empty())
        )
        if result.server:
            self._left_running[command.number] = command, call

    def _log_late_failures(self) -> None:
        for command, call in self._left_running.values():
            if result := command.late_failure():
                self._tools.emit(ToolCall(tool=call.tool, command=call.command))
                self._tools.emit(result)

    def _log_files(self, step: Wrote) -> None:
        """Each file is logged as the command that would write it, which a replay can run."""
        for path in step.paths:
            call = ToolCall(tool="bash", command=self.host.script_for(path), via=step.tool)
            self._tools.logged(call, lambda _: ToolResult(exit_code=0))

    def _finish(self, step: Finished) -> None:
        """Returns unless all that the agent waits for is here to stay. It then goes on."""
        self._may_exit = True
        awaited = set(map(self.host.number_in, step.waiting_for))
        if not awaited <= self._left_running.keys():
            return
        # An install that is still under way must not pass for a gap in the docs.
        staying = {number for number, (each, _) in self._left_running.items() if each.stays()}
        if not awaited <= staying:
            return
        self._log_late_failures()
        raise self._calls.problem or Stopped(Stop.COMPLETED, "")

    def _follow(self, lines: Iterator[str]) -> None:
        """Read the agent's stdout. Its end means that the agent has exited."""
        said = None
        for line in filter(str.strip, lines):
            try:
                said = self._agent.error_in(json.loads(line)) or said
            except _NOT_UNDERSTOOD:
                raise self._not_understood(f"printed {line.strip()[:100]!r}") from None
        self._queue(lambda: self._report_exit(said))

    def _report_exit(self, said: str | None) -> None:
        status, stderr = self.host.exit_report()
        if status == 0 and self._may_exit:
            self._finish(Finished())
        if (problem := self._calls.problem) and said:
            raise problem
        cause = (said or stderr.strip().rpartition("\n")[2])[:400].rstrip(".")
        what = f"exited {status} ({cause})" if cause else f"exited {status}"
        if not self._has_started:
            raise HarnessError(
                f"{self._title} cannot run in this image: it {what}. Use one of our images, or "
                "another with bash and a recent glibc."
            )
        hint = " If the sandbox ran out of memory, raise --memory." if status == 137 else ""
        raise HarnessError(f"{self._title} {what} before it had finished.{hint}")


def _raise(error: Exception) -> None:
    raise error
