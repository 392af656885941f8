"""The part of a sandbox that is the same on every back end: its shells, terminal and check."""

from __future__ import annotations

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Protocol

from quickstarted.events import Setup, SuccessCheck, ToolResult
from quickstarted.sandbox.agent import Listener
from quickstarted.sandbox.base import HttpAnswer, PageCommand
from quickstarted.sandbox.session.agent import AgentSession
from quickstarted.sandbox.session.background import Background
from quickstarted.sandbox.session.check import run_check
from quickstarted.sandbox.session.helpers import CheckContext
from quickstarted.sandbox.session.output import Printed
from quickstarted.sandbox.session.program_output import ProgramOutput
from quickstarted.sandbox.session.pty import PtyStream
from quickstarted.sandbox.session.shells import HARNESS, READER, Shells
from quickstarted.sandbox.session.supervisor import ByteStream, Supervisor
from quickstarted.sandbox.session.terminal import ShellTerminal
from quickstarted.task.model import Task

_REMOTE_URL = re.compile(r"https?://(?!localhost\b|127\.0\.0\.1\b|0\.0\.0\.0\b)")


class Network(Protocol):
    """A sandbox's way out."""

    def wait_ready(self) -> None:
        """Return once a connection would be served without delay."""

    def flush(self) -> None:
        """Return once every network event so far has been emitted."""

    def http_get(self, url: str, seconds: float) -> HttpAnswer: ...

    def listen(self) -> Listener: ...


class Session(ABC):
    """`printed` collects the reader's output, where a check or a kept sandbox needs it."""

    def __init__(
        self,
        task: Task,
        stream: ByteStream,
        network: Network,
        as_root: Callable[[str], object],
        printed: Printed | None,
    ) -> None:
        self.task = task
        self.printed = printed
        self._network = network
        self._as_root = as_root
        self._supervisors: list[Supervisor] = []
        self.shells = self._check_shells = self._connect(stream)
        self._background = Background(self.shells)
        self._terminal = ShellTerminal(
            self.shells, self._background, self.open_pty, self._await_network, network.flush
        )

    @abstractmethod
    def open_pty(self, command: Sequence[str]) -> PtyStream:
        """Start a process in the sandbox on a new pty."""

    def _connect(self, stream: ByteStream) -> Shells:
        self._supervisors.append(connected := Supervisor(stream))
        kept = ProgramOutput(self.printed, self.task.files) if self.printed else None
        return Shells(connected, self._as_root, self.task.budgets.max_output_chars, kept)

    def _await_network(self, command: str) -> None:
        """The gateway starts on demand, and a client with a short timeout would give up on it."""
        if _REMOTE_URL.search(command):
            self._network.wait_ready()

    def run(self, script: str, *, seconds: float) -> ToolResult:
        self._await_network(script)
        self._background.make_ready_for(script, seconds)
        job = self.shells.run(script, READER, seconds)
        self._background.add(job, PageCommand(text=script))
        self._network.flush()
        return job.outcome(ToolResult, self.shells.supervisor.folder)

    def run_setup(self, script: str) -> Setup:
        """Like `run`, but what it prints is not the reader's output."""
        self._await_network(script)
        job = self.shells.run(script, HARNESS, self.task.budgets.max_command_seconds, name="setup")
        self._network.flush()
        return job.outcome(Setup, self.shells.supervisor.folder, command=script)

    def terminal(self) -> ShellTerminal:
        return self._terminal

    def agent_host(self) -> AgentSession:
        return AgentSession(self.shells, self._network, self._await_network)

    @property
    def check_context(self) -> CheckContext:
        return CheckContext(self.task, self._check_shells, self.printed, self._network.http_get)

    def check(self) -> SuccessCheck:
        self._terminal.flush()
        with self._background.during_check(self.task.success):
            result = run_check(self.check_context)
        self._network.flush()
        return result

    def http_get(self, url: str, *, seconds: float) -> HttpAnswer:
        return self._network.http_get(url, seconds)

    def open_ports(self) -> set[int]:
        return self.shells.processes.own_ports()

    def has_running_processes(self) -> bool:
        """Whether anything but the supervisor is left."""
        for _ in range(5):  # the last step's shell may still be on its way out
            if len(self.shells.processes.table()) == 1:
                return False
            time.sleep(0.01)
        return True

    def move_check_to(self, stream: ByteStream) -> None:
        """Give the check its own supervisor, since what setup left running prints into this one."""
        self._check_shells = self._connect(stream)

    def disconnect(self) -> None:
        self._terminal.close()
        for connected in self._supervisors:
            connected.close()
        if self.printed:
            self.printed.close()
