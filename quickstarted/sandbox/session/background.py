"""What a reader's commands have left running: servers, watchers and jobs started with `&`."""

from __future__ import annotations

import functools
import posixpath
import re
import shlex
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from quickstarted.sandbox.base import WORKSPACE, PageCommand
from quickstarted.sandbox.session import readiness
from quickstarted.sandbox.session.activity import Idleness, Survey
from quickstarted.sandbox.session.instrument import needs_background
from quickstarted.sandbox.session.job import Job
from quickstarted.sandbox.session.ports import requested_ports, takes_over
from quickstarted.sandbox.session.processes import Process, family, started_since
from quickstarted.sandbox.session.pty import CTRL_C, Pty
from quickstarted.sandbox.session.shells import Shells
from quickstarted.shell.effects import programs, starts_background

_STOP_SECONDS = 5
_REPORT_SECONDS = 10
_STOPS = re.compile(r"kill|\b(?:fuser|stop|down|shutdown|restart|quit)\b")


@dataclass(eq=False)
class Running:
    """The processes that one command left."""

    job: Job
    command: PageCommand
    pty: Pty | None  # None for a step in a fresh shell
    pids: set[int]
    folder: str = ""  # in which it runs
    is_daemon: bool = False  # it left the terminal's session, and is not ours to wait for or stop
    reported: bool = False
    had_failed: bool = False  # before the last command that stops things
    starting: readiness.Starting = field(init=False)

    def __post_init__(self) -> None:
        settled = self.is_daemon or self.in_foreground
        self.starting = readiness.Starting(self.processes, settled=settled)

    @property
    def in_foreground(self) -> bool:
        return self.job.status is None

    def processes(self, table: list[Process]) -> list[Process]:
        found = family(table, (process for process in table if process.pid in self.pids))
        self.pids = {process.pid for process in found}
        return found


class Background:
    def __init__(self, shells: Shells) -> None:
        self.ports: set[int] = set()  # those that were open at the last look
        self._shells = shells
        self._running: list[Running] = []

    def add(self, job: Job, command: PageCommand, pty: Pty | None = None) -> None:
        """Take note of what a command that has ended left behind."""
        new = self._shells.processes.pids() - job.before - job.shells
        if new or job.running_children:
            survey = self._shells.survey()
            table, supervisor = survey.table, self._shells.supervisor.pid
            sessions = {p.session for p in table if p.pid in {supervisor, *job.shells}}
            lingering = {p.pid for p in table if p.parent in job.shells and not pty}
            left = started_since(table, job.before, {1, *job.shells, *lingering} - {supervisor})
            left = [p for p in left if p.pid not in job.shells | lingering]
            attached = {p.pid for p in left if p.session in sessions}
            attached |= {child.pid for child in job.running_children}
            detached = {p.pid for p in left} - attached
            self.ports = survey.listening
            folder = self.folder_of(min(attached or detached, default=0))
            for pids in filter(None, (attached, detached)):
                running = Running(job, command, pty, pids, folder, is_daemon=pids is detached)
                running.reported = job.failed or running.is_daemon
                self._running.append(running)
        if self._running and _STOPS.search(command.text) and not job.children:
            self._release_the_stopped(job)

    def leave(self, job: Job, command: PageCommand, pty: Pty, processes: list[Process]) -> None:
        """Take note of a command that goes on running in its own terminal."""
        # The shell is one of them only after `exec`.
        pids = {p.pid for p in processes if p.pid != pty.shell} or {pty.shell}
        pids |= {child.pid for child in job.running_children}
        running = Running(job, command, pty, pids, self.folder_of(pty.shell))
        running.reported = job.failed
        self._running.append(running)

    def folder_of(self, pid: int) -> str:
        return "".join(self._shells.supervisor.ask(f"(cd -P /proc/{pid}/cwd && __qs_row $PWD)"))

    def make_ready_for(self, command: str, seconds: float, shell: int | None = None) -> None:
        """Stop a server whose port the command needs, and wait for those that it may use.

        `shell` is a process that is in the folder where the command will start.
        """
        alive = [each for each in self._running if each.pids and not each.job.released]
        if not alive:
            return
        if needs_background(command) or "&&" in command:
            waited = [each for each in alive if not each.is_daemon or _may_serve(each, command)]
            jobs = [each.starting for each in waited]
            readiness.wait(self._shells.survey, jobs, command, time.monotonic() + seconds)
        self._free_ports(command, alive, shell)
        if _STOPS.search(command):
            self._collect()  # so that what had failed before is not taken to have been stopped
            for each in alive:
                each.had_failed = each.job.failed

    def _free_ports(self, command: str, alive: list[Running], shell: int | None) -> None:
        folder = (shell and self.folder_of(shell)) or WORKSPACE
        moves = [words[1] for words in programs(command) if words[0] == "cd" and words[1:]]
        folder = posixpath.normpath(posixpath.join(folder, *moves))

        @functools.cache
        def read(name: str) -> str:
            path = shlex.quote(posixpath.join(folder, name))
            return "".join(self._shells.supervisor.ask(f'__qs_row "$(head -c 65536 {path})"'))

        def needs(server: Running, ports: Collection[int]) -> bool:
            same_folder = folder == server.folder
            text = server.command.text
            return takes_over(command, text, ports, same_folder=same_folder, read=read)

        # Most commands could take no port at all, and are spared the survey.
        if rivals := [each for each in alive if needs(each, range(1 << 16))]:
            survey = self._shells.survey()
            held = {each: survey.of(each.processes(survey.table)).ports for each in rivals}
            self.stop([each for each in rivals if held[each] and needs(each, held[each])])

    def held_ports(self) -> set[int]:
        """The ports on which what was left running listens."""
        if not any(each.pids for each in self._running):
            return set()
        survey = self._shells.survey()
        return {p for each in self._running for p in survey.of(each.processes(survey.table)).ports}

    def late_failure(self, wait_seconds: float) -> Running | None:
        deadline = time.monotonic() + wait_seconds
        idleness = Idleness()
        while True:
            self._collect()
            watched = [each for each in self._running if not each.reported]
            if failed := next((each for each in watched if each.job.failed), None):
                failed.reported = True
                return failed
            jobs = [each for each in watched if each.pids and not each.job.released]
            if not jobs or time.monotonic() >= deadline or not self._at_work(jobs, idleness):
                return None
            time.sleep(readiness.POLL)

    def _at_work(self, running: list[Running], idleness: Idleness) -> bool:
        """Whether any of these is a job that is on its way to an end."""
        survey = self._shells.survey()
        before = [bool(each.pids) for each in running]
        activities = [survey.of(each.processes(survey.table)) for each in running]
        if before != [bool(each.pids) for each in running]:
            return True  # it has just ended, and its status is still to be collected
        jobs = [
            process
            for each, activity in zip(running, activities, strict=True)
            if not (activity.ports or each.in_foreground or each.command.leave_running)
            for process in activity.processes
        ]
        activity = survey.of(jobs)
        idle = idleness.update(activity)
        return bool(jobs) and (activity.sleeps or activity.connected or idle < 0.5)

    def _collect(self) -> None:
        """Get the status of each job and server that has ended."""
        watched = [each for each in self._running if not (each.reported or each.job.released)]
        if not any(each.job.running_children or each.in_foreground for each in watched):
            return
        pids = self._shells.processes.pids()
        for each in watched:
            job, pty = each.job, each.pty
            ended = [child for child in job.running_children if child.pid not in pids]
            if each.in_foreground and not each.pids & pids:
                wait_until(lambda job=job: job.status is not None, 1)  # type: ignore[misc]
            elif ended and not (pty and (pty.job or pty.is_closed)):
                if pty:
                    pty.reap()
                reported = lambda ended=ended: all(c.status is not None for c in ended)  # noqa: E731
                wait_until(reported, _REPORT_SECONDS if pty or job.shells & pids else 0)
                for child in ended:
                    child.status = child.status or 0

    def _release_the_stopped(self, stopper: Job) -> None:
        """After a command such as `kill`, what ends within a moment was meant to end."""
        alive = [each for each in self._running if not (each.job is stopper or each.job.released)]
        idleness, deadline = Idleness(), time.monotonic() + _STOP_SECONDS
        while True:
            survey = self._shells.survey()
            left = [process for each in alive for process in each.processes(survey.table)]
            if not left or idleness.update(survey.of(left)) >= 0.6 or time.monotonic() > deadline:
                break
            time.sleep(readiness.POLL)
        self.ports = survey.listening
        for each in alive:
            if not each.pids and not each.had_failed:
                each.job.released = each.reported = True

    def stop_all(self) -> None:
        """Ctrl-C reaches a server in the foreground. Without one, the page means its jobs."""
        self._collect()
        alive = [each for each in self._running if each.pids and not each.job.released]
        servers = [each for each in alive if each.in_foreground]
        self.stop(servers or [each for each in alive if not each.is_daemon])

    def stop(self, chosen: list[Running]) -> None:
        if not chosen:
            return
        processes = self._shells.processes

        def remaining(table: list[Process]) -> list[Process]:
            return [process for each in chosen for process in each.processes(table)]

        table = processes.table()
        for each in chosen:
            each.job.released = True
            if each.pty and each.in_foreground:
                each.pty.type(CTRL_C)
            else:
                processes.signal("TERM", each.processes(table))
        wait_until(lambda: not self._must_end(chosen, remaining), _STOP_SECONDS)
        processes.kill(lambda _: self._must_end(chosen, remaining))
        self.ports = self._shells.survey().listening
        for each in chosen:
            wait_until(lambda each=each: not each.in_foreground, 1)  # type: ignore[misc]

    def _must_end(
        self, chosen: list[Running], remaining: Callable[[list[Process]], list[Process]]
    ) -> list[Process]:
        """What is left of the stopped commands. An older daemon is spared if it has no port."""
        survey: Survey = self._shells.survey()
        older = {pid for each in chosen for pid in each.job.before - each.job.shells}
        return [p for p in remaining(survey.table) if p.pid not in older or survey.ports_of(p)]


def _may_serve(daemon: Running, command: str) -> bool:
    return bool(requested_ports(command)) and starts_background(daemon.command.text)


def wait_until(condition: Callable[[], bool], seconds: float) -> None:
    deadline, pause = time.monotonic() + seconds, 0.002
    while not condition() and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(2 * pause, readiness.POLL)
