"""The reader that does what the pages say, step by step."""

from __future__ import annotations

import os
import re
import shlex
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from quickstarted.events import AgentFinal, Finding, Mode, Plan, Stop, ToolCall, ToolResult
from quickstarted.markup.project import real
from quickstarted.plan.commands import LOCAL_URL
from quickstarted.plan.for_task import plan_for
from quickstarted.plan.steps import PlanError, ReplayPlan, Step
from quickstarted.readers.example_runs import ExampleRuns
from quickstarted.readers.localhost import Localhost
from quickstarted.readers.reader import Tools
from quickstarted.readers.replay import REPLAY, stopped_by
from quickstarted.readers.sample_files import SampleFiles
from quickstarted.readers.word_probe import proven_unknown
from quickstarted.review import lint
from quickstarted.review.causes import Kind, diagnose
from quickstarted.review.observed import Observed
from quickstarted.review.reviewer import Reviewer
from quickstarted.sandbox.base import WORKSPACE, PageCommand
from quickstarted.shell.syntax import unquoted_parts
from quickstarted.task.model import Task

_LATER_EXAMPLE_SECONDS = 60  # after the first result, an example may be one that never ends
_JOB_SECONDS = 30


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
        self._page_is_check = tools.task.success.source is not None
        self._reviewer = Reviewer(plan, page_is_check=self._page_is_check)
        self._localhost = Localhost(tools.sandbox, tools.task.budgets.max_command_seconds)
        self._typed: dict[PageCommand, Observed] = {}
        self._serving: list[Observed] = []
        self._count = 0
        self._folder = ""  # the terminal's, while only examples have run since it was asked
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
        self._tools.after_check.append(lambda: self._collect_late_failures(0))
        if self._reviewer.has_failed:
            return self._stop or AgentFinal(stop_reason=Stop.COMMAND_FAILED)
        return AgentFinal(stop_reason=Stop.COMPLETED)

    def _emit(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self._tools.emit(finding)

    def _take(self, step: Step) -> None:
        if step.kind == "visit" and not self._reviewer.expects_a_server:
            return
        # Two examples that serve mostly want the same port.
        takes_over = (
            step.example and step.example.may_serve and any(x.step.example for x in self._serving)
        )
        if step.kind == "stop" or takes_over:
            self._terminal.stop_servers()
            self._serving.clear()
            self._reviewer.servers_stopped()
        if step.kind == "stop":
            return
        if self._serving and not step.example and (url := LOCAL_URL.search(step.command)):
            said = self._serving[-1].result.output
            self._localhost.await_port(url[1], said, is_visit=step.kind == "visit")
        self._count += 1
        observed = Observed(step, self._count, ToolResult(exit_code=0))
        (self._visit if step.kind == "visit" else self._type)(observed)
        self._serving += [observed] if observed.serves else []
        self._localhost.may_reload |= step.kind == "save" and bool(self._serving)
        self._emit(self._reviewer.review(observed))
        if self._reviewer.has_failed and not self._stop and not observed.result.ok:
            self._stop = stopped_by(self._tools, step.command, observed.result)
        if observed.serves and (path := self._reviewer.path_to_try(step)):
            self._try_the_server(observed, path)

    def _call(self, step: Step) -> ToolCall:
        return ToolCall(tool="bash", command=step.typed, origin=step.origin)

    def _type(self, observed: Observed) -> None:
        step = observed.step
        url = step.kind == "command" and "curl" in step.command and LOCAL_URL.search(step.command)
        if url:
            self._localhost.before_curl(url[1])
        ports = self._sandbox.open_ports() if step.session else set()
        if step.example and self._plan.assumes_its_setup:
            imports = self._examples.imports_for(step, self._plan.packages)
            step.example.prelude = "\n".join([*imports, step.example.prelude]).strip()
        samples = SampleFiles(self._terminal, step.samples)
        observed.samples = (*samples.made, *step.made_up)
        observed.result = self._tools.logged(self._call(step), partial(self._replay, observed))
        observed.serves = observed.result.server or bool(
            step.session and self._sandbox.open_ports() - ports
        )
        if url:
            observed.headers = self._localhost.after_curl()
        if self._reviewer.is_on_the_main_path and _lacks_a_name(observed):
            observed.imports = self._examples.imports_for(step, self._plan.packages)
        if not step.example:
            self._folder = ""
        elif step.promises:
            observed.folder = self._folder = self._folder or self._current_folder()
        if not (observed.result.ok or step.example):
            self._look_for_the_missing_file(observed)
        if self._page_is_check and _may_lack_a_word(observed):
            observed.proven_unknown = proven_unknown(
                self._terminal, step.command, observed.result.output
            )
        if not observed.serves:
            samples.remove()

    def _current_folder(self) -> str:
        return self._terminal.replay(PageCommand(text="pwd"), seconds=30).output.strip()

    def _replay(self, observed: Observed, seconds: float) -> ToolResult:
        step = observed.step
        command = PageCommand(
            text=self._examples.command(step) if step.example else step.command,
            shown=step.shown,
            answers=step.answers,
            leave_running=step.leave_running and not step.session,
            may_be_server=not step.ends,
        )
        self._typed[command] = observed
        if step.role == "use" and self._reviewer.is_lenient(step):
            seconds = min(seconds, _LATER_EXAMPLE_SECONDS)
        result = self._terminal.replay(command, seconds=seconds)
        code = step.example
        if code and (step.promises or code.later_uses or code.is_module or not result.ok):
            observed.records = self._examples.records()
        return _as_the_page_gives_it(result, observed)

    def _look_for_the_missing_file(self, observed: Observed) -> None:
        """It may be in another folder of the workspace, or in the project that has the page."""
        cause, task = diagnose(observed.result.output), self._tools.task
        if not cause.file_name:
            return
        prune = "-name node_modules -prune -o -name site-packages -prune"
        find = (
            f"find {WORKSPACE} -maxdepth 4 {prune} -o -name {shlex.quote(cause.file_name)} -print"
        )
        observed.found_elsewhere = self._sandbox.run(
            f"{find} 2>/dev/null || :", seconds=30
        ).output.partition("\n")[0]
        name, page = cause.name.removeprefix(f"{WORKSPACE}/"), observed.step.origin.url
        for folder in (
            () if "://" in page or "\0" in name else ((task.root / page).parent, task.root)
        ):
            if (path := real(folder / name)).is_relative_to(task.root) and os.path.lexists(path):
                observed.in_the_project = name, os.path.relpath(path, task.file.parent)

    def _visit(self, observed: Observed) -> None:
        def run(_: float) -> ToolResult:
            started = time.monotonic()
            answer = self._localhost.get(observed.step.command)
            observed.headers = f"HTTP/1.1 {answer.status}" if answer.status else ""
            return ToolResult(
                exit_code=int((answer.status or 500) >= 400),
                output=(answer.body.decode(errors="replace") or answer.error)[:4000],
                duration=time.monotonic() - started,
            )

        observed.result = self._tools.logged(self._call(observed.step), run)

    def _try_the_server(self, observed: Observed, path: str) -> None:
        """A handler's code runs only when it is asked for."""
        for port in sorted(self._sandbox.open_ports())[:1]:
            answer = self._sandbox.http_get(f"http://localhost:{port}{path}", seconds=10)
            self._emit(self._reviewer.server_answered(observed, path, answer.status))

    def _collect_late_failures(self, wait_seconds: float) -> None:
        seconds = min(wait_seconds, self._tools.remaining())
        while late := self._terminal.late_failure(wait_seconds=seconds):
            if earlier := self._typed.pop(late[0], None):
                observed = replace(earlier, serves=False, is_late=True)
                observed.result = _as_the_page_gives_it(late[1], observed)
                self._tools.emit(self._call(observed.step))
                self._tools.emit(observed.result)
                self._emit(self._reviewer.review(observed))


def _may_lack_a_word(observed: Observed) -> bool:
    """Whether a tool failed by itself, and did not say in the usual words what it lacks."""
    step, result = observed.step, observed.result
    is_cut_short = result.timed_out or result.question or result.not_found
    if step.kind != "command" or step.role != "use" or result.ok or is_cut_short:
        return False
    if step.may_fail or re.search(r"&&|;", unquoted_parts(step.typed)):  # nothing else runs again
        return False
    return diagnose(result.output).kind not in (Kind.API, Kind.MODULE)


def _lacks_a_name(observed: Observed) -> bool:
    return any(diagnose(each.error).kind == Kind.NAME for each in observed.records if each.error)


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
