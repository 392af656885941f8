"""What a reader's commands have left running: servers, watchers and jobs started with `&`."""

from __future__ import annotations

import contextlib
import functools
import posixpath
import re
import shlex
import time
from collections.abc import Collection, Iterator

from quickstarted.sandbox.base import WORKSPACE, PageCommand
from quickstarted.sandbox.session import readiness
from quickstarted.sandbox.session.activity import Idleness
from quickstarted.sandbox.session.instrument import needs_background
from quickstarted.sandbox.session.job import Job
from quickstarted.sandbox.session.ports import requested_ports, takes_over
from quickstarted.sandbox.session.processes import Process, started_since
from quickstarted.sandbox.session.pty import CTRL_C, Pty
from quickstarted.sandbox.session.running import Running, wait_until
from quickstarted.sandbox.session.shells import Shells
from quickstarted.shell.effects import programs
from quickstarted.task.success import Success

_STOP_SECONDS = 5
_AT_REST_SECONDS = 0.5
_ANY_PORT = range(1 << 16)
_STOPS = re.compile(r"kill|\b(?:fuser|stop|down|shutdown|restart|quit)\b")


class Background:
    def __init__(self, shells: Shells) -> None:
        self.ports: set[int] = set()  # those that were open at the last look
        self._shells = shells
        self._processes = shells.processes
        self._running: list[Running] = []

    def _alive(self) -> list[Running]:
        return [each for each in self._running if each.is_alive]

    def add(self, job: Job, command: PageCommand, pty: Pty | None = None) -> None:
        """Take note of what a command that has ended left behind, and of what it stopped."""
        if _STOPS.search(command.text) and self._running:
            self._release_the_stopped()
        now = job.after or self._processes.pids()
        if not (job.running_children or now - job.before - job.shells):
            return
        survey, supervisor = self._shells.survey(), self._shells.supervisor.pid
        self.ports = survey.listening
        ours = job.shells | {p.pid for p in survey.table if p.parent in job.shells and not pty}
        sessions = {p.session for p in survey.table if p.pid in {supervisor, *ours}}
        left = [p for p in started_since(survey.table, job.before, {1, *ours}) if p.pid not in ours]
        attached = {p.pid for p in left if p.session in sessions}
        attached |= {child.pid for child in job.running_children}
        detached = {p.pid for p in left} - attached
        for pids in filter(None, (attached, detached)):
            folder = self._processes.folder_of(min(pids))
            self._running.append(Running(job, command, pty, pids, folder, pids is detached))

    def leave(self, job: Job, command: PageCommand, pty: Pty, processes: list[Process]) -> None:
        """Take note of a command that goes on running in its own window."""
        pids = {p.pid for p in processes if p.pid != pty.shell}
        pids |= {child.pid for child in job.running_children}
        folder = self._processes.folder_of(pty.shell)
        # After `exec`, the shell's own process is the command.
        self._running.append(Running(job, command, pty, pids or {pty.shell}, folder))
        is_outermost = any(p.pid == pty.shell and p.parent == pty.login for p in processes)
        if pids and is_outermost and self.jobs_of(pty):
            pty.freeze()

    def jobs_of(self, pty: Pty) -> list[int]:
        """The pids of the jobs that were started with `&` in this window, and still run."""
        jobs = dict.fromkeys(each.job for each in self._running if each.pty is pty)
        return [child.pid for job in jobs for child in job.running_children]

    def make_ready_for(self, command: str, seconds: float, shell: int | None = None) -> None:
        """Wait for the servers that a command may use, and stop one whose port it needs.

        `shell` is a process that is in the folder where the command will start.
        """
        if not (alive := self._alive()):
            return
        if needs_background(command):
            requests = requested_ports(command)
            jobs = [each.starting for each in alive if requests or not each.is_daemon]
            readiness.wait(self._shells.survey, jobs, command, time.monotonic() + seconds)
        self._free_ports(command, alive, shell)
        if _STOPS.search(command):
            self._note_failures()

    def _note_failures(self) -> None:
        """So that what has failed by now is not later taken to have been stopped."""
        self._collect()
        for each in self._running:
            each.had_failed = each.has_failed

    @contextlib.contextmanager
    def during_check(self, success: Success) -> Iterator[None]:
        """A check may stop a reader's server, to start its own."""
        stops = self._alive() and (success.serve or _STOPS.search(success.script or ""))
        if stops:
            self._note_failures()
        yield
        if stops:
            self._release_the_stopped()

    def _free_ports(self, command: str, alive: list[Running], shell: int | None) -> None:
        folder = (shell and self._processes.folder_of(shell)) or WORKSPACE
        moves = [words[1] for words in programs(command) if words[0] == "cd" and words[1:]]
        folder = posixpath.normpath(posixpath.join(folder, *moves))

        @functools.cache
        def read(name: str) -> str:
            path = shlex.quote(posixpath.join(folder, name))
            return "".join(self._shells.supervisor.ask(f'__qs_row "$(head -c 65536 {path})"'))

        def needs(server: Running, ports: Collection[int]) -> bool:
            same_folder = folder == server.folder
            return takes_over(command, server.command.text, ports, read, same_folder=same_folder)

        # Most commands could take no port at all, and are spared the survey.
        if rivals := [each for each in alive if needs(each, _ANY_PORT)]:
            survey = self._shells.survey()
            held = {each: survey.of(each.processes(survey.table)).ports for each in rivals}
            self._stop([each for each in rivals if held[each] and needs(each, held[each])])

    def held_ports(self) -> set[int]:
        """The ports on which what was left running listens."""
        survey = self._shells.survey()
        return {p for each in self._alive() for p in survey.of(each.processes(survey.table)).ports}

    def late_failure(self, wait_seconds: float) -> Running | None:
        deadline, idleness = time.monotonic() + wait_seconds, Idleness()
        while True:
            self._collect()
            watched = [each for each in self._running if not each.reported]
            if failed := next((each for each in watched if each.has_failed), None):
                failed.reported = True
                return failed
            jobs = [each for each in watched if each.is_alive]
            if not jobs or time.monotonic() >= deadline or not self._at_work(jobs, idleness):
                return None
            time.sleep(readiness.POLL)

    def _at_work(self, running: list[Running], idleness: Idleness) -> bool:
        """Whether any of these is on its way to an end, or has yet to come to rest."""
        survey = self._shells.survey()
        activities = {each: survey.of(each.processes(survey.table)) for each in running}
        if not all(each.pids for each in running):
            return True  # one has just ended, and its status is still to be collected
        jobs = survey.of(
            [
                process
                for each, activity in activities.items()
                if not (activity.ports or each.in_foreground)
                for process in activity.processes
            ]
        )
        ends = any(not each.command.leave_running for each in running)
        is_waiting = ends and (jobs.sleeps or jobs.connected)
        return bool(jobs.processes) and (idleness.update(jobs) < _AT_REST_SECONDS or is_waiting)

    def _collect(self) -> None:
        watched = [each for each in self._running if not (each.reported or each.job.released)]
        if any(each.job.running_children or each.in_foreground for each in watched):
            if any(each.pty and each.pty.is_frozen for each in watched):
                living = {process.pid for process in self._processes.table()}  # without zombies
            else:
                living = self._processes.pids()
            for each in watched:
                each.collect(self._shells.supervisor, living)

    def _release_the_stopped(self) -> None:
        """After a command such as `kill`, what ends within a moment was meant to end."""
        alive, idleness, deadline = self._alive(), Idleness(), time.monotonic() + _STOP_SECONDS
        while alive and time.monotonic() < deadline:
            survey = self._shells.survey()
            self.ports = survey.listening
            left = [process for each in alive for process in each.processes(survey.table)]
            if not left or idleness.update(survey.of(left)) >= _AT_REST_SECONDS:
                break
            time.sleep(readiness.POLL)
        for each in alive:
            if not each.pids and not each.had_failed:
                each.job.released = each.reported = True
                each.wait_for_end(1)

    def stop_servers(self) -> None:
        """Ctrl-C reaches a server in the foreground. Without one, the page means its jobs."""
        self._collect()
        servers = [each for each in self._alive() if each.in_foreground]
        self._stop(servers or [each for each in self._alive() if not each.is_daemon])

    def _stop(self, chosen: list[Running]) -> None:
        if not chosen:
            return
        table = self._processes.table()
        for each in chosen:
            each.job.released = True
            if each.pty and each.in_foreground:
                each.pty.thaw()
                each.pty.type(CTRL_C)
            else:
                self._processes.signal("TERM", each.processes(table))
        wait_until(lambda: not self._remains(chosen), _STOP_SECONDS)
        self._processes.kill(lambda _: self._remains(chosen))
        for each in chosen:
            each.wait_for_end(1)

    def _remains(self, stopped: list[Running]) -> list[Process]:
        """What is left of the stopped commands. An older daemon is spared if it has no port."""
        survey = self._shells.survey()
        self.ports = survey.listening
        return [
            process
            for each in stopped
            for process in each.processes(survey.table)
            if process.pid not in each.job.before - each.job.shells or survey.ports_of(process)
        ]
