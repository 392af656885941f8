"""One attempt: a sandbox, a reader, the check, and then the verdict."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from quickstarted import events as ev
from quickstarted.background import in_background
from quickstarted.docs.service import DocsService, DocsSession
from quickstarted.errors import HarnessError, QuickstartedError
from quickstarted.events import Mode, Stop
from quickstarted.readers.replay import replay_list, replay_pages
from quickstarted.readers.toolbox import Toolbox
from quickstarted.results import Run
from quickstarted.run.check import run_check
from quickstarted.run.notes import attribution_notes, package_notes
from quickstarted.run.preparation import likely_downloads, prepared
from quickstarted.sandbox import kept
from quickstarted.sandbox.container import Sandbox
from quickstarted.sandbox.fleet import Fleet
from quickstarted.shell import bash_only
from quickstarted.task.loading import argument_for
from quickstarted.task.model import PageReplay, Task
from quickstarted.verdict.classify import route_verdict
from quickstarted.verdict.provenance import Pages
from quickstarted.verdict.record import record
from quickstarted.verdict.timeline import Timeline

if TYPE_CHECKING:
    from quickstarted.docs.page import Page
    from quickstarted.docs.plan import PlanStep
    from quickstarted.readers.reader import Reader

REPLAY = "replay"

# A model that ran out of a budget may have got there all the same.
_CHECKED_AFTER = {
    Stop.MAX_TURNS,
    Stop.MAX_SECONDS,
    Stop.MAX_TOKENS,
    Stop.MAX_SPEND,
    Stop.CONTEXT_FULL,
}


@dataclass(frozen=True, kw_only=True)
class Means:
    """What all attempts of a suite share."""

    fleet: Fleet
    docs: DocsService
    reader: Reader | None  # None: replay
    secrets: Mapping[str, str]
    repeated: bool = False
    probe_affordances: bool = False
    stopping: threading.Event = field(default_factory=threading.Event)


class Attempt:
    def __init__(
        self, means: Means, task: Task, number: int, folder: Path, listener: ev.Emit
    ) -> None:
        self._means = means
        self._task = task
        self._number = number
        self._folder = folder
        self._trace = ev.Trace(folder / "trace.jsonl", listener)
        self._emit = self._trace.emit
        self._docs: DocsSession = means.docs.session(task, self._emit)
        replay = Mode.PAGE if isinstance(task.replay, PageReplay) else Mode.LIST
        self._mode = means.reader.mode(task) if means.reader else replay

    def run(self) -> Run:
        with contextlib.closing(self._trace):
            self._start()
            try:
                self._perform()
            except QuickstartedError as error:
                self._emit(ev.Fault(detail=str(error)))
            except Exception as error:  # one attempt's crash must not cost the others
                self._emit(ev.Fault(detail=f"qs failed: {type(error).__name__}: {error}"))
            if self._means.stopping.is_set():
                self._emit(ev.Fault(detail="The run was interrupted."))
            run = record(list(self._trace.events))
            self._emit(ev.RunEnd(classification=run.classification, reason=run.reason))
            return run

    def _start(self) -> None:
        task, reader = self._task, self._means.reader
        start = ev.RunStart(
            task=task.name,
            agent=reader.name if reader else REPLAY,
            model=reader.model if reader else None,
            mode=self._mode,
            attempt=self._number,
            goal=task.goal,
            task_file=argument_for(task),
            route=tuple(map(self._docs.display, task.docs.route)),
            image=self._means.fleet.image_name(task),
        )
        self._emit(start)

    def _perform(self) -> None:
        means, task, fleet = self._means, self._task, self._means.fleet
        if means.reader is None and task.replay is None:
            self._emit(ev.AgentFinal(stop_reason=Stop.SKIPPED))
            return
        if means.reader or likely_downloads(task):
            fleet.gateway.warm()
        route = in_background(self._read_route)
        sandbox = prepared(fleet, task, self._trace, means.secrets, again=means.repeated)
        with sandbox as (box, ready):
            kept_id = box.container.id[: kept.SHORT_ID] if fleet.options.keep else None
            image = fleet.image(task)
            self._emit(ev.SandboxReady(image_id=image.id, image_recipe=image.recipe, kept=kept_id))
            try:
                if ready:
                    self._read_and_check(box, route)
            finally:
                if kept_id and not means.stopping.is_set():
                    self._keep(box)
        unused = package_notes(box.channel.packages, self._trace.events)
        for text in [*attribution_notes(task), *unused]:
            self._emit(ev.Note(text=text))

    def _read_route(self) -> tuple[PlanStep, ...]:
        """Fetch the route while the sandbox starts, and plan page replay."""
        route, replay = self._task.docs.route, self._task.replay
        pages = [page for page in map(self._docs.load, route) if page]
        if self._means.probe_affordances:
            self._docs.probe_affordances()
        if self._means.reader:
            return ()
        for page in pages:
            self._docs.record(page)
        whole = len(pages) == len(route)
        return self._plan(pages, replay) if whole and isinstance(replay, PageReplay) else ()

    def _plan(self, pages: list[Page], replay: PageReplay) -> tuple[PlanStep, ...]:
        from quickstarted.docs.plan import PlanError, make_plan

        try:
            plan = make_plan(pages, replay)
        except PlanError as error:
            self._emit(ev.Plan(entries=error.entries))
            raise
        self._emit(ev.Plan(entries=plan.entries))
        return plan.steps

    def _await(self, route: Future[tuple[PlanStep, ...]]) -> tuple[PlanStep, ...]:
        while not wait([route], timeout=0.1).done:
            if self._means.stopping.is_set():
                raise HarnessError("The run was interrupted.")
        return route.result()

    def _read_and_check(self, sandbox: Sandbox, route: Future[tuple[PlanStep, ...]]) -> None:
        reader, listed = self._means.reader, self._task.replay
        steps = () if self._mode == Mode.LIST else self._await(route)
        if self._mode != Mode.LIST and route_verdict(Timeline(self._trace.events)):
            return
        tools = Toolbox(sandbox, self._docs, self._emit, self._means.stopping)
        if reader:
            final = reader.read(tools)
        else:
            final = (
                replay_list(tools, listed)
                if isinstance(listed, list)
                else replay_pages(tools, steps)
            )
        self._emit(final)
        self._await(route)
        passed = False
        if final.stop_reason == Stop.COMPLETED or (reader and final.stop_reason in _CHECKED_AFTER):
            passed = self._check(sandbox)
        elif final.stop_reason == Stop.COMMAND_FAILED:
            self._ensure_shell_suffices(sandbox)
        if not passed:
            sandbox.ensure_services()

    def _check(self, sandbox: Sandbox) -> bool:
        if self._task.success.is_placeholder:
            raise HarnessError(
                "The reader finished, but the check is still the placeholder from `qs init`. "
                "Write `success` in the task."
            )
        sandbox.channel.sync()
        self._emit(ev.CheckStart())
        result = run_check(sandbox, self._docs_install)
        sandbox.channel.sync()
        self._emit(result)
        return result.ok

    def _docs_install(self, tool: str) -> bool:
        return Pages(Timeline(self._trace.events).reads, in_order=False).installs(tool)

    def _ensure_shell_suffices(self, sandbox: Sandbox) -> None:
        failed = Timeline(self._trace.events).steps[-1]
        if not sandbox.shells.supervisor.has_bash and (piece := bash_only(failed.text)):
            raise HarnessError(f"{failed.name} needs bash for `{piece}`, and the image has none.")

    def _keep(self, sandbox: Sandbox) -> None:
        try:
            kept.keep(sandbox, self._folder / "workspace")
        except (HarnessError, OSError) as error:
            self._emit(ev.Note(text=f"The workspace was not copied to disk: {error}"))
