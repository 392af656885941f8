"""Watches a command that has not ended, and decides by evidence what it is waiting for."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Collection
from enum import Enum, auto

from quickstarted.sandbox.base import PageCommand
from quickstarted.sandbox.session.activity import Activity, Idleness, Survey
from quickstarted.sandbox.session.dialogue import READS_INPUT, Dialogue
from quickstarted.sandbox.session.job import Job
from quickstarted.sandbox.session.ports import names_a_server
from quickstarted.sandbox.session.processes import Process, family, started_since
from quickstarted.sandbox.session.pty import Pty
from quickstarted.sandbox.session.questions import find_question, is_asking
from quickstarted.sandbox.session.shells import Shells

_ANNOUNCES = re.compile(
    r"listening|serving|running (?:on|at)|\bready\b|started|https?://(?:localhost|[\d\[])", re.I
)
_UNTIL_STOPPED = re.compile(r"(?:ctrl|control)[-+ ]?c\b", re.IGNORECASE)
_WATCHES = re.compile(r"\bwatching\b|waiting for (?:file )?changes|watch mode", re.IGNORECASE)
_FOLLOWS = re.compile(r"\b(?:tail|logs)\b.* (?:-\w*[fF]|--follow)\b| --watch\b")
_QUIT_KEY = re.compile(r"\bq to quit|\(q\)uit|^\(END\)|^--More--|^:$", re.IGNORECASE | re.MULTILINE)
_KEY_STOPS = re.compile(r"\bto (?:stop|exit|quit|shut|close|end|terminate)", re.IGNORECASE)
_SHELLS = frozenset({"bash", "sh", "dash", "ash", "zsh", "ksh", "fish"})
_SHELL_PROMPT = re.compile(r"[$#%\u276f]\s*$")
_FIRST_EPHEMERAL_PORT = 32768
_BUSY_SERVER_CPU_SECONDS = 30


class Finding(Enum):
    SERVER = auto()  # or a watcher: it does not end by itself, and is left running
    UNANSWERED = auto()
    FULL_SCREEN = auto()  # it did not quit when asked to
    SHELL = auto()  # a new shell, which now has the terminal


class Foreground:
    """`known_ports` were open before the command began, perhaps in a daemon that serves it."""

    def __init__(
        self, shells: Shells, pty: Pty, job: Job, command: PageCommand, known_ports: Collection[int]
    ) -> None:
        self.dialogue = Dialogue(pty, command)
        self.finding: Finding | None = None
        self.new_shell: str | None = None  # its name
        self.processes: list[Process] = []
        self.ports: frozenset[int] = frozenset()
        self._shells = shells
        self._pty = pty
        self._job = job
        self._command = command
        self._known_ports = known_ports
        self._idleness = Idleness()
        self._screen_size = -1
        self._quiet = 0.0  # seconds without work or output
        self._quits: list[float] = []

    def look(self) -> bool:
        """Answer the command if it asks. True once there is a finding."""
        size = self._pty.screen.size
        if self._pty.job is not self._job:
            return False
        survey = self._shells.survey()
        self.processes = self._select(survey)
        activity = survey.of(self.processes)
        self.ports = frozenset(
            port
            for process in self.processes
            for port in survey.ports_of(process)
            if process.pid not in self._job.before or port not in self._known_ports
        )
        was_idle = self._idleness.seconds
        idle = self._idleness.update(activity)
        unchanged = self._screen_size == size == self._pty.screen.size
        self._quiet = self._quiet + max(0, idle - was_idle) if unchanged else 0
        self._quiet = min(self._quiet, self._idleness.seconds)
        self._screen_size = size
        if self._job.status is None and size == self._pty.screen.size:
            self.finding = self._keyboard(activity, self.dialogue.rows())
        if self._job.status is None and self.finding is None and self._stays(activity, idle):
            self.finding = Finding.SERVER
        return self.finding is not None

    def _select(self, survey: Survey) -> list[Process]:
        """The shell, what it started, and a daemon that has been handed the terminal."""
        job, pty, table = self._job, self._pty, survey.table
        sessions = {p.session for p in table if p.pid in job.shells}
        jobs = {child.pid for child in job.children}
        groups = {p.group for p in table if p.pid in jobs} - job.shells
        started = started_since(table, job.before, {pty.shell, 1})
        daemons = [
            p
            for p in table
            if p.parent == 1 and p.session not in sessions and survey.has_open(p, pty.device)
        ]
        found = [*(p for p in table if p.pid == pty.shell), *started, *family(table, daemons)]
        return [p for p in dict.fromkeys(found) if p.group not in groups]

    def _keyboard(self, activity: Activity, rows: list[str]) -> Finding | None:
        """Deal with a command that waits for keys."""
        screen, command = self._pty.screen, self._command
        stays = command.leave_running or (command.may_be_server and bool(self.ports))
        if screen.is_full_screen or (
            screen.repaints_since(self._job.screen_from) and self._is_raw()
        ):
            return None if stays else self._quit(activity)
        if activity.runnable:
            return None
        reads = bool(activity.readers)
        if not reads and not (self._quiet > 0 and activity.polls):
            return None
        if shell := self._shell_at_prompt(activity, rows):
            self.new_shell = shell
            return Finding.SHELL
        if not stays and _QUIT_KEY.search("\n".join(rows[-8:])) and self._is_raw():
            return self._quit(activity)
        question = find_question(rows, surely_reads=reads)
        if question and stays and (question.is_repl or _KEY_STOPS.search(question.text)):
            return None
        if question and is_asking(question) and not (self.ports and question.on_own_row):
            if not self._awaits_keys(activity):
                return None
        elif stays or not self._reads_everything(activity, rows):
            return None
        self._quiet = self._idleness.seconds = 0
        answered = (
            self.dialogue.answer(question) if question else self.dialogue.give_up(READS_INPUT)
        )
        return None if answered else Finding.UNANSWERED

    def _awaits_keys(self, activity: Activity) -> bool:
        if activity.readers:
            return True
        if self._is_raw() or self._polls_terminal():
            return True
        # It may wait in `select`, or on a kernel that tells nothing.
        return self._quiet >= 5 and not (activity.sleeps or activity.connected or activity.ports)

    def _reads_everything(self, activity: Activity, rows: list[str]) -> bool:
        """Whether it waits for input without having asked for any, as a bare `cat` does."""
        if _WATCHES.search("\n".join(rows)) or activity.watches_files or activity.sleeps:
            return False
        if activity.readers:
            return self._quiet >= (5 if activity.connected else 1)
        if activity.connected:  # a launcher may keep its connection to the registry open
            return self._quiet >= 20 and self._is_raw()
        return self._quiet >= 3 and (self._is_raw() or self._polls_terminal())

    def _shell_at_prompt(self, activity: Activity, rows: list[str]) -> str | None:
        parents = {process.parent for process in activity.processes}
        leaves = [process for process in activity.processes if process.pid not in parents]
        waiting = [p for p in activity.readers or leaves if p.name in _SHELLS]
        return waiting[-1].name if waiting and _SHELL_PROMPT.search(rows[-1]) else None

    def _quit(self, activity: Activity) -> Finding | None:
        """Press q once it has drawn itself, and give it a moment to obey."""
        now = time.monotonic()
        if self._quits:
            obeying = now - self._quits[0] < (10 if activity.runnable else 1)
            return None if obeying else Finding.FULL_SCREEN
        if self._idleness.seconds >= 0.5 or self._idleness.cpu_seconds >= 5:
            self._quits.append(now)
            self.dialogue.since = self._pty.screen.size
            self._pty.type("q")
        return None

    def _is_raw(self) -> bool:
        """Whether a program has asked for single keys."""
        settings = self._shells.supervisor.ask(f"stty -a <{self._pty.device} | __qs_rows")
        return "-icanon" in " ".join(settings)

    def _polls_terminal(self) -> bool:
        """Whether an event loop has the terminal among what it waits for."""
        pids = " ".join(str(process.pid) for process in self.processes)
        return bool(self._shells.supervisor.ask(f"__qs_polls {self._pty.device} {pids}"))

    def _stays(self, activity: Activity, idle: float) -> bool:
        """Whether it is a server or a watcher, and not a job that is going to end."""
        if idle == 0 and self._idleness.cpu_seconds < _BUSY_SERVER_CPU_SECONDS:
            return False
        with self._pty.lock:
            said = "\n".join(self._pty.screen.rows_since(self._job.screen_from))
        if idle == 0:
            serves = self._command.may_be_server and self.ports and _ANNOUNCES.search(said)
            return self._command.leave_running or bool(serves and activity.accepts)
        patience = self._server_patience if self.ports else self._watcher_patience
        return idle >= patience(activity, said)

    def _server_patience(self, activity: Activity, said: str) -> float:
        """How long a command with a port must be idle. A likely job gets the most time."""
        if self._command.leave_running:
            return 0.2
        says_how_to_stop = _UNTIL_STOPPED.search(said) or _KEY_STOPS.search(said)
        certain = bool(says_how_to_stop) or names_a_server(self._command.text)
        announced = certain or bool(_ANNOUNCES.search(said))
        if not self._command.may_be_server:
            return 20 if announced and activity.accepts else math.inf
        if certain and activity.accepts:
            return 0.5 if activity.sleeps else 0.2
        if not activity.accepts or (min(self.ports) >= _FIRST_EPHEMERAL_PORT and not announced):
            return 15
        return 10 if activity.sleeps else 0.7 if announced else 5

    def _watcher_patience(self, activity: Activity, said: str) -> float:
        if self._command.leave_running:
            return 5 if activity.connected or activity.sleeps else 1
        says_so = _WATCHES.search(said[-1000:]) or _UNTIL_STOPPED.search(said[-300:])
        if _FOLLOWS.search(self._command.text) and not activity.connected:
            return 2
        if not (says_so or activity.watches_files):
            return math.inf
        doubtful = activity.connected or activity.sleeps or not self._command.may_be_server
        return 10 if doubtful else 2
