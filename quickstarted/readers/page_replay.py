"""The reader that does what the pages say, step by step."""

from __future__ import annotations

import shlex
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from urllib.parse import urljoin

from quickstarted.events import AgentFinal, Finding, Mode, Plan, Stop, ToolCall, ToolResult
from quickstarted.plan.commands import LOCAL_URL
from quickstarted.plan.for_task import plan_for
from quickstarted.plan.steps import PlanError, ReplayPlan, Step
from quickstarted.readers.example_runs import ExampleRuns
from quickstarted.readers.reader import Tools
from quickstarted.readers.replay import REPLAY, stopped_by
from quickstarted.review import lint
from quickstarted.review.causes import diagnose
from quickstarted.review.observed import Observed
from quickstarted.review.reviewer import Reviewer
from quickstarted.sandbox.base import WORKSPACE, HttpAnswer, PageCommand
from quickstarted.task.model import Task

_LATER_EXAMPLE_SECONDS = 60  # after the first result, an example may be one that never ends
_JOB_SECONDS = 30
_RELOAD_SECONDS = 8
_MOST_REDIRECTS = 5


class PageReplayer:
    name = REPLAY
    model: str | None = None

    def mode(self, task: Task) -> Mode:
        return Mode.PAGE

    def read(self, tools: Tools) -> AgentFinal:
        pages = tools.route.pages()
        for page in pages:
            tools.docs.record(page)
        try:
            plan = plan_for(tools.task, pages)
        except PlanError as error:
            tools.emit(Plan(entries=error.entries))
            raise
        tools.emit(Plan(entries=plan.entries, assumptions=plan.assumptions))
        for finding in lint.dead_links(pages, tools.task.root):
            tools.emit(finding)
        return _Replay(tools, plan).run()


class _Replay:
    def __init__(self, tools: Tools, plan: ReplayPlan) -> None:
        self._tools = tools
        self._plan = plan
        self._sandbox = tools.sandbox
        self._terminal = tools.sandbox.terminal()
        self._examples = ExampleRuns(tools.sandbox)
        self._reviewer = Reviewer(plan, page_is_check=tools.task.success.source is not None)
        self._running: dict[PageCommand, Observed] = {}
        self._count = 0
        self._headers = ""  # the file in which curl leaves the last answer's headers
        self._changed = False  # a file was saved since a server started
        self._stop: AgentFinal | None = None

    def run(self) -> AgentFinal:
        for step in self._plan.steps:
            if self._tools.remaining() == 0:
                return AgentFinal(stop_reason=Stop.MAX_SECONDS)
            if self._reviewer.admits(step):
                self._take(step)
                self._collect_late_failures(0)
        self._collect_late_failures(0 if self._stop else _JOB_SECONDS)
        self._emit(self._reviewer.conclude(self._examples.again))
        if self._reviewer.has_failed:
            return self._stop or AgentFinal(stop_reason=Stop.COMMAND_FAILED)
        return AgentFinal(stop_reason=Stop.COMPLETED)

    def _emit(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self._tools.emit(finding)

    def _take(self, step: Step) -> None:
        if step.kind == "stop":
            self._terminal.stop_servers()
            self._running.clear()
            self._reviewer.servers_stopped()
            return
        if step.kind == "visit" and not self._reviewer.expects_a_server:
            return
        is_busy = any(each.step.example for each in self._running.values())
        if is_busy and step.example and step.example.may_serve:  # it would want the same port
            self._terminal.stop_servers()
            self._running.clear()
        ports = self._sandbox.open_ports() if step.session else set()
        observed = self._visit(step) if step.kind == "visit" else self._type(step)
        if step.session and self._sandbox.open_ports() - ports:
            observed.serves = True
        self._changed = not observed.serves and (self._changed or step.kind == "save")
        self._emit(self._reviewer.review(observed))
        if self._reviewer.has_failed and not self._stop and not observed.result.ok:
            self._stop = stopped_by(self._tools, step.command, observed.result)
        if observed.serves and (path := self._reviewer.path_to_try(step)):
            self._try_the_server(observed, path)

    def _call(self, step: Step) -> ToolCall:
        return ToolCall(tool="bash", command=step.typed, origin=step.origin)

    def _type(self, step: Step) -> Observed:
        requests = (
            step.kind == "command" and "curl" in step.command and LOCAL_URL.search(step.command)
        )
        if requests:
            self._prepare_request(requests[0])
        command = PageCommand(
            text=self._examples.command(step) if step.example else step.command,
            shown=step.shown,
            answers=step.answers,
            leave_running=step.leave_running and not step.session,
            may_be_server=not step.ends,
        )
        self._count += 1
        observed = Observed(step, self._count, ToolResult(exit_code=0))

        def run(seconds: float) -> ToolResult:
            if step.role == "use" and self._reviewer.is_lenient(step):
                seconds = min(seconds, _LATER_EXAMPLE_SECONDS)
            result = self._terminal.replay(command, seconds=seconds)
            if step.example and (step.promises or step.example.later_uses or not result.ok):
                observed.records = self._examples.records()
            return _as_the_page_gives_it(result, observed)

        observed.result = self._tools.logged(self._call(step), run)
        observed.serves = observed.result.server
        if observed.result.server or step.command.rstrip().endswith("&"):
            self._running[command] = observed
        if requests:
            observed.headers = self._look(f"cat {self._headers} || :")
        if step.example and step.promises:
            observed.folder = self._quietly("pwd").strip()
        if not observed.result.ok and (name := diagnose(observed.result.output).file_name):
            prune = r"-name node_modules -prune -o -name site-packages -prune"
            found = self._look(
                f"find {WORKSPACE} -maxdepth 4 {prune} -o -name {shlex.quote(name)} -print"
            )
            observed.found_elsewhere = found.partition("\n")[0]
        return observed

    def _look(self, script: str) -> str:
        result = self._sandbox.run(script, seconds=30)
        return result.output if result.ok else ""

    def _quietly(self, command: str) -> str:
        return self._terminal.replay(PageCommand(text=command), seconds=30).output

    def _prepare_request(self, url: str) -> None:
        """Have curl keep the answer's status, which it does not otherwise show."""
        if not self._headers:
            self._headers = self._terminal.store("headers", "")
            settings = self._terminal.store(".curlrc", f"dump-header = {self._headers}\n")
            self._quietly(f"export CURL_HOME={settings.rpartition('/')[0]}")
        self._terminal.store("headers", "")
        if self._changed and self._running and (match := LOCAL_URL.search(url)):
            time.sleep(2)  # for a server that reloads to notice the change
            self._get(f"http://localhost:{match[1]}/", lambda _: True)
            self._changed = False

    def _get(self, url: str, is_good: Callable[[int], bool]) -> HttpAnswer:
        """Ask as a browser does. A server that is reloading gets a few seconds."""
        deadline = time.monotonic() + _RELOAD_SECONDS * self._changed
        while True:
            answer = self._follow(url)
            if (answer.status and is_good(answer.status)) or time.monotonic() > deadline:
                return answer
            time.sleep(0.3)

    def _follow(self, url: str) -> HttpAnswer:
        seconds = max(1, min(self._tools.task.budgets.max_command_seconds, self._tools.remaining()))
        for _ in range(_MOST_REDIRECTS):
            answer = self._sandbox.http_get(url, seconds=seconds)
            url = urljoin(url, answer.location or "")
            if not answer.location or not LOCAL_URL.match(url):
                break
        return answer

    def _visit(self, step: Step) -> Observed:
        self._count += 1
        observed = Observed(step, self._count, ToolResult(exit_code=0))

        def run(_: float) -> ToolResult:
            started = time.monotonic()
            answer = self._get(step.command, lambda status: status < 400)
            observed.headers = f"HTTP/1.1 {answer.status}" if answer.status else ""
            return ToolResult(
                exit_code=int((answer.status or 500) >= 400),
                output=(answer.body.decode(errors="replace") or answer.error)[:4000],
                duration=time.monotonic() - started,
            )

        observed.result = self._tools.logged(self._call(step), run)
        return observed

    def _try_the_server(self, observed: Observed, path: str) -> None:
        """A handler's code runs only when it is asked for."""
        for port in sorted(self._sandbox.open_ports())[:1]:
            answer = self._sandbox.http_get(f"http://localhost:{port}{path}", seconds=10)
            self._emit(self._reviewer.server_answered(observed, path, answer.status))

    def _collect_late_failures(self, wait_seconds: float) -> None:
        seconds = min(wait_seconds, self._tools.remaining())
        while late := self._terminal.late_failure(wait_seconds=seconds):
            if earlier := self._running.pop(late[0], None):
                observed = replace(earlier, serves=False, is_late=True)
                observed.result = _as_the_page_gives_it(late[1], observed)
                self._tools.emit(self._call(observed.step))
                self._tools.emit(observed.result)
                self._emit(self._reviewer.review(observed))


def _as_the_page_gives_it(result: ToolResult, observed: Observed) -> ToolResult:
    """Name the page's line as the one that failed, and never a command of our own."""
    step = observed.step
    if step.kind == "command" and step.command == step.typed:
        return result
    lines = step.typed.split("\n")
    line = next((each.line_in(step) for each in observed.records if each.is_failure), 0)
    if not 1 <= line <= len(lines):
        return replace(result, line=None, line_text="")
    return replace(result, line=line, line_text=lines[line - 1].lstrip())
