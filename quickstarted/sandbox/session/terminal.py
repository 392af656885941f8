"""A reader's terminal: its state carries over, whatever a command does to the shell."""

from __future__ import annotations

import re
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass

from quickstarted.errors import HarnessError
from quickstarted.events import ToolResult
from quickstarted.sandbox.base import PageCommand
from quickstarted.sandbox.session.job import NOT_FOUND, Job
from quickstarted.sandbox.session.processes import Process, Processes, family, started_since
from quickstarted.sandbox.session.shells import READER, Shells
from quickstarted.sandbox.session.supervisor import script, write_file

_IDLE_SECONDS = 1.0  # a command with an open port is a server once it has been idle this long
_BUSY_SECONDS = 30.0  # or, idle or not, once the port has been open this long
_IDLE_TICKS = 15
_BACKGROUND_START_SECONDS = 0.1
_EXPECTS_FAILURE = re.compile(r"\|\||(?:2|&)> */dev/null|\b(?:if|while|until)\s")


@dataclass(frozen=True)
class Server:
    """A command that opened a port and was left running, in a terminal of its own."""

    job: Job
    shell: int
    ports: frozenset[int]

    def processes(self, table: list[Process]) -> list[Process]:
        return started_since(table, self.job.before, [self.shell])


@dataclass(frozen=True)
class _Shell:
    name: str
    waiter: int
    pid: int


def _foreground(table: list[Process], shell: int, before: set[int]) -> list[Process]:
    """The shell's newest job, which is the one that it waits for."""
    children = [p for p in table if p.parent == shell and p.pid not in before]
    newest = max(children, key=lambda process: (process.started, process.pid), default=None)
    if newest is None:  # after `exec`, the shell's own process is the command
        return [p for p in table if p.pid == shell]
    own_group = any(p.pid == newest.group for p in children)  # under sh, jobs share one group
    return family(
        table, [p for p in children if p.group == newest.group] if own_group else [newest]
    )


def _calls_what_is_missing(job: Job, command: str) -> bool:
    """`typo | cat`, `typo; true` and `typo &` exit 0, but a reader sees the error."""
    if command.rstrip().endswith("&"):
        time.sleep(_BACKGROUND_START_SECONDS)
    words = re.split(r"[\s;&|()`]+", command)
    return not _EXPECTS_FAILURE.search(command) and any(name in words for name, _ in job.missing)


class _ServerWatch:
    """Tells a server from a command that holds a port while it works, as test runners do."""

    def __init__(self, processes: Processes, job: Job, shell: int) -> None:
        self.ports: set[int] = set()
        self._processes = processes
        self._job = job
        self._shell = shell
        self._opened = self._quiet_since = 0.0
        self._ticks = 0

    def is_server(self) -> bool:
        running = _foreground(self._processes.table(), self._shell, self._job.before)
        had_ports, self.ports = self.ports, self._processes.ports_of(running) if running else set()
        now, ticks = time.monotonic(), sum(process.ticks for process in running)
        if not had_ports:
            self._opened = now
        if not had_ports or abs(ticks - self._ticks) > _IDLE_TICKS:
            self._quiet_since, self._ticks = now, ticks
        settled = now - self._quiet_since >= _IDLE_SECONDS or now - self._opened >= _BUSY_SECONDS
        return bool(self.ports) and settled


class ShellTerminal:
    def __init__(
        self, shells: Shells, await_network: Callable[[str], None], flush: Callable[[], None]
    ) -> None:
        self._await_network = await_network
        self._flush = flush
        self._servers: list[Server] = []
        self._left_running: dict[PageCommand, Job] = {}
        self._shells = shells
        self._supervisor = shells.supervisor
        self._shell: _Shell | None = None
        self._opened = 0
        self._resume = ":"

    def run(self, command: str, *, seconds: float) -> ToolResult:
        return self._result(self._run(command, seconds, replayed=False))

    def replay(self, command: PageCommand, *, seconds: float) -> ToolResult:
        job = self._run(command.text, seconds, replayed=True)
        if job.status is None:
            self._left_running[command] = job
        return self._result(job)

    def late_failure(self, *, wait_seconds: float = 0) -> tuple[PageCommand, ToolResult] | None:
        for command, job in self._left_running.items():
            if job.failed:
                del self._left_running[command]
                return command, self._result(job)
        return None

    def store(self, name: str, text: str) -> str:
        path = f"{self._supervisor.folder}/{name}"
        self._supervisor.ask(write_file(shlex.quote(path), text))
        return path

    def _result(self, job: Job) -> ToolResult:
        self._flush()
        return job.outcome(ToolResult, self._supervisor.folder, server=job.status is None)

    def _run(self, command: str, seconds: float, *, replayed: bool) -> Job:
        """Run a command to its end. A job that is still running on return is a server's."""
        self._await_network(command)
        shell = self._open()
        job, body = self._shells.prepare(command, READER, strict=False, by_part=not replayed)
        lane = self._shells.lanes[READER]
        lane.jobs[shell.name] = job  # `exit` ends the command with the shell
        path = f"{self._supervisor.folder}/bash"
        line = f". {path} 9>&8 >&8 2>&8 8>&-; {{ __qs_done {job.id} $?; }} 2>/dev/null"
        self._supervisor.send(f"{write_file(path, body)}; echo '{line}' >&6")
        watch = _ServerWatch(self._shells.processes, job, shell.pid)
        if not self._shells.wait(job, READER, seconds, shell.waiter, leave=watch.is_server):
            self._stop(shell, job)
        elif job.status is None:
            self._servers.append(Server(job, shell.pid, frozenset(watch.ports)))
            self._resume += f"; cd -P /proc/{shell.pid}/cwd"
            self._shell = None
        elif replayed and not job.failed and _calls_what_is_missing(job, command):
            job.status = NOT_FOUND
        self._shells.finish(job, READER)
        return job

    def stop_servers(self) -> None:
        """End the servers, as a reader's Ctrl-C would."""
        for server in self._servers:
            self._shells.processes.kill(server.processes)
        self._servers.clear()
        self._left_running.clear()

    def _stop(self, shell: _Shell, job: Job) -> None:
        """End the shell, which saves its state as it goes, and then all that the job started."""
        self._supervisor.ask(f"kill -TERM {shell.pid}")
        deadline = time.monotonic() + 0.5
        while self._is_open(shell) and time.monotonic() < deadline:
            time.sleep(0.01)
        self._supervisor.ask(f"kill -9 {shell.pid}")
        self._shells.kill(job, [shell.pid])
        self._shell = None

    def _is_open(self, shell: _Shell) -> bool:
        return bool(self._supervisor.ask(f"kill -0 {shell.pid} && __qs_row open"))

    def _open(self) -> _Shell:
        """The shell, or a new one that carries on from the last one's state."""
        if self._shell and self._is_open(self._shell):
            return self._shell
        self._opened += 1
        name = f"terminal{self._opened}"
        path = f"{self._supervisor.folder}/{name}"
        start = (
            f". {self._supervisor.folder}/instrument; __qs_saved={path}.state\n"
            f"{script('terminal.sh')}\n{{ {self._resume}; }} 2>/dev/null\n__qs_save\n"
        )
        self._supervisor.send(
            f"mkfifo {path}; exec 6<>{path}; {write_file(f'{path}.start', start)}\n"
            f"echo '. {path}.start' >&6"
        )
        waiter = self._shells.start(name, path, READER)
        self._shell = _Shell(name, waiter, self._child_of(waiter))
        self._resume = f". {path}.state"
        return self._shell

    def _child_of(self, waiter: int) -> int:
        for _ in range(1000):
            for process in self._shells.processes.table():
                if process.parent == waiter:
                    return process.pid
            time.sleep(0.002)
        raise HarnessError("The reader's terminal did not start in the sandbox.")
