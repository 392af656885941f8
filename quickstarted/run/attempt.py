"""One attempt: a sandbox, a reader, the check, and then the verdict."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path

from quickstarted import events as ev
from quickstarted.docs.route import Route
from quickstarted.errors import HarnessError, QuickstartedError
from quickstarted.events import Mode, Stop
from quickstarted.readers.agents import package_of, version_of
from quickstarted.readers.toolbox import Toolbox
from quickstarted.results import Run
from quickstarted.run.notes import attribution_notes, package_notes
from quickstarted.run.suite_context import SuiteContext
from quickstarted.sandbox.base import Sandbox, SandboxSpec
from quickstarted.task.loading import argument_for, is_page_only
from quickstarted.task.model import Task
from quickstarted.verdict.record import record

# A model that ran out of a budget may have got there all the same.
_CHECKED_AFTER = {
    Stop.MAX_TURNS,
    Stop.MAX_SECONDS,
    Stop.MAX_TOKENS,
    Stop.MAX_SPEND,
    Stop.CONTEXT_FULL,
}
_DOWNLOADS = re.compile(r"\b(?:install|add|create|sync|clone|npx|uvx|curl|wget|apt|apt-get|go)\b")


def is_skipped(task: Task, mode: Mode) -> bool:
    return mode.is_replay and task.replay is None


class Attempt:
    def __init__(
        self, suite: SuiteContext, task: Task, number: int, folder: Path, listener: ev.Emit
    ) -> None:
        self._suite = suite
        self._task = task
        self._number = number
        self._folder = folder
        self._trace = ev.Trace(folder / "trace.jsonl", listener)
        self._emit = self._trace.emit
        self._docs = suite.docs.session(task, self._emit)
        self._mode = suite.reader.mode(task)

    def run(self) -> Run:
        with contextlib.closing(self._trace):
            self._start()
            try:
                self._perform()
            except QuickstartedError as error:
                self._emit(ev.Fault(detail=str(error)))
            except Exception as error:  # one attempt's crash must not cost the others
                self._emit(ev.Fault(detail=f"qs failed: {type(error).__name__}: {error}"))
            if self._suite.stopping.is_set():
                self._emit(ev.Fault(detail="The run was interrupted."))
            run = record(list(self._trace.events))
            self._emit(ev.RunEnd(classification=run.classification, reason=run.reason))
            return run

    def _start(self) -> None:
        task, reader = self._task, self._suite.reader
        start = ev.RunStart(
            task=task.name,
            agent=reader.name,
            agent_version=version_of(reader),
            model=reader.model,
            mode=self._mode,
            attempt=self._number,
            goal=task.goal,
            task_file=argument_for(task),
            page_only=is_page_only(task),
            page_is_check=task.success.from_docs,
            route=tuple(map(self._docs.display, task.docs.route)),
            image=self._suite.backend.image_name(task),
        )
        self._emit(start)

    def _perform(self) -> None:
        suite, task = self._suite, self._task
        if is_skipped(task, self._mode):
            self._emit(ev.AgentFinal(stop_reason=Stop.SKIPPED))
            return
        if task.success.from_docs and self._mode != Mode.PAGE:
            raise HarnessError(
                "`success: {from: docs}` needs `replay: {from: docs}`. For a list of commands, "
                "write a `script`, `wait_http` or `expect_output`."
            )
        route = Route(self._docs, task.docs.route, suite.stopping, probe=suite.probe_affordances)
        with suite.backend.open(self._spec(), self._emit) as sandbox:
            info = sandbox.info
            self._emit(
                ev.SandboxReady(
                    image_id=info.image_id,
                    image_recipe=info.image_recipe,
                    kept=info.kept_id,
                    tools=dict(info.tools),
                )
            )
            try:
                if info.set_up and (self._mode == Mode.LIST or route.is_complete()):
                    self._read_and_check(sandbox, route)
            finally:
                if info.kept_id and not suite.stopping.is_set():
                    self._keep(sandbox)
        for text in [*attribution_notes(task), *package_notes(info.packages, self._trace.events)]:
            self._emit(ev.Note(text=text))

    def _spec(self) -> SandboxSpec:
        task, secrets = self._task, self._suite.secrets
        if missing := [name for name in task.secrets if name not in secrets]:
            flags = " ".join(f"--secret {name}" for name in missing)
            raise HarnessError(
                f"The task needs a secret that was not granted. If you trust it: {flags}"
            )
        listed = [*task.setup, *task.replay] if isinstance(task.replay, list) else []
        return SandboxSpec(
            task=task,
            secrets=secrets,
            agent=package_of(self._suite.reader),
            expects_downloads=self._mode != Mode.LIST or any(map(_DOWNLOADS.search, listed)),
            more_attempts_follow=self._suite.repeated,
        )

    def _read_and_check(self, sandbox: Sandbox, route: Route) -> None:
        tools = Toolbox(self._task, sandbox, self._docs, route, self._emit, self._suite.stopping)
        final = self._suite.reader.read(tools)
        self._emit(final)
        may_have_arrived = not self._mode.is_replay and final.stop_reason in _CHECKED_AFTER
        checked = final.stop_reason == Stop.COMPLETED or may_have_arrived
        if not (checked and (self._task.success.from_docs or self._check(sandbox))):
            sandbox.ensure_services()
        for follow_up in tools.after_check:
            follow_up()

    def _check(self, sandbox: Sandbox) -> bool:
        if self._task.success.is_placeholder:
            raise HarnessError(
                "The reader finished, but the check is still the placeholder from `qs init`. "
                "Write `success` in the task."
            )
        self._emit(ev.CheckStart())
        result = sandbox.check()
        self._emit(result)
        return result.ok

    def _keep(self, sandbox: Sandbox) -> None:
        try:
            sandbox.keep(self._folder / "workspace")
        except (HarnessError, OSError) as error:
            self._emit(ev.Note(text=f"The workspace was not copied to disk: {error}"))
