"""One terminal window: an interactive shell on a pty, into which commands are typed."""

from __future__ import annotations

import re
import shlex
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from quickstarted.errors import HarnessError
from quickstarted.sandbox.session.job import KILLED, TIMED_OUT, Job
from quickstarted.sandbox.session.screen import COLUMNS, ROWS, Screen
from quickstarted.sandbox.session.shells import Shells
from quickstarted.sandbox.session.supervisor import Marks, script, write_file

CTRL_C, CTRL_D, ENTER = "\x03", "\x04", "\r"

_DESK = "/tmp/.qs-desk"
_ERASE_LINE = "\x15"  # of keys that the last program left unread
_START_SECONDS = 60
_PROMPT_DELAY = "0.03"
# What a program asks the terminal itself, and would wait for.
_REPLIES = {b"\x1b[6n": "\x1b[1;1R", b"\x1b[c": "\x1b[?62c", b"\x1b[0c": "\x1b[?62c"}
_JOB_NOTICE = r"^\[\d+\][+-]? +(?:Done|Exit \d+|Terminated|Killed|Interrupt) .*\n"


class PtyStream(Protocol):
    """The other end of a pty in a sandbox."""

    def send(self, data: bytes) -> None: ...

    def chunks(self) -> Iterator[bytes]:
        """Yield what is printed until the process ends."""

    def close(self) -> None: ...


class Pty:
    """It takes over the variables, functions and folder of the `earlier` window."""

    def __init__(
        self,
        shells: Shells,
        open_pty: Callable[[Sequence[str]], PtyStream],
        name: str,
        earlier: Pty | None,
    ) -> None:
        self.job: Job | None = None  # the one in the foreground
        self.is_closed = self.is_frozen = False
        self.login = self.shell = 0
        self.device = ""
        self.screen = Screen(self._shown)
        self.lock = threading.RLock()  # for the screen
        self._shells = shells
        self._supervisor = supervisor = shells.supervisor
        self._path = f"{supervisor.folder}/{name}"
        self.state = f"{self._path}.state"
        self._typed: Job | None = None  # typed, and not yet begun
        self._earlier: list[Job] = []  # those that left jobs in the background
        self._plumbing = re.compile(rf"^.*{re.escape(supervisor.folder)}.*\n|{_JOB_NOTICE}", re.M)
        self._ready = threading.Event()
        self._write_scripts(earlier)
        self._stream = open_pty(["sh", f"{self._path}.login"])
        threading.Thread(target=self._listen, daemon=True).start()
        self.type(CTRL_D)  # login.sh waits for this

    def _write_scripts(self, earlier: Pty | None) -> None:
        supervisor = self._supervisor
        login = (
            f"__qs_key={supervisor.key} __qs_shell={supervisor.shell} __qs_desk={_DESK} "
            f"__qs_columns={COLUMNS} __qs_rows={ROWS}\n"
            '[ -w "$HOME" ] && [ "$HOME" != / ] || export HOME=/tmp/home\n'
        )
        resume = ":"
        if earlier:
            resume = (
                f"__qs_earlier={earlier.state}\n{script('resume.sh')}"
                f"cd -P /proc/{earlier.shell}/cwd"
            )
        take_over = (
            f"exec 9>&1; . {supervisor.folder}/instrument\n"
            f"__qs_desk={_DESK} __qs_saved={self.state}\n"
            f"__qs_path={shlex.quote(f'{supervisor.path}:{_DESK}')}\n"
            f"[ -e $__qs_saved ] || {{ {resume}; }}\n{script('terminal.sh')}\n__qs_save\n"
        )
        supervisor.ask(
            f"{write_file(f'{self._path}.login', login + script('login.sh'))}\n"
            f"{write_file(f'{self._path}.start', take_over)}"
        )

    def wait_until_open(self) -> None:
        if not self._ready.wait(_START_SECONDS) or not self.login:
            raise HarnessError("The reader's terminal did not start in the sandbox.")

    def write_command(self, job: Job) -> str:
        """The request that stores a job's script. A shell that is new to us reads ours first."""
        own = shlex.quote(" ".join(job.script.cuts.functions))
        begin = (
            f'{{ [ "${{__qs_shell_pid-}}" = $$ ] || . {self._path}.start; '
            f'__qs_begin {job.id} {self._path} {own} "$__qs_last" && : "$__qs_last"; '
            "} 2>/dev/null\n"  # on a line of its own, which a syntax error cannot spoil
        )
        return write_file(self._path, begin + job.script.body)

    def start(self, job: Job) -> None:
        self._typed = job
        stdin = " </dev/null" if job.script.as_typed else ""
        self.type(f"{_ERASE_LINE}. {self._path}{stdin}; {{ __qs_done $?; }} 2>/dev/null\n")

    def reap(self) -> None:
        """Have the idle shell report the background jobs that have ended."""
        self.type(f"{_ERASE_LINE}{{ __qs_reap; : {self._path}; }} 2>/dev/null\n")

    def freeze(self) -> None:
        """Stop the shell, which cannot report its jobs while it waits for a server.

        Those that end then stay as zombies, whose status /proc shows.
        """
        self.is_frozen = True
        self._supervisor.ask(f"kill -STOP {self.shell}")

    def thaw(self) -> None:
        if self.is_frozen:
            self.is_frozen = False
            self._supervisor.ask(f"kill -CONT {self.shell}")

    def type(self, keys: str) -> None:
        self._stream.send(keys.encode(errors="replace"))

    def flush(self) -> None:
        with self.lock:
            self.screen.flush()

    def end_job(self, status: int, *, without_prompt: bool = False) -> None:
        with self.lock:
            if without_prompt:
                self.screen.feed(b"\r\x1b[K")
            self.screen.flush()
            job, self.job = self.job, None
            if job:
                self._end_part(job, failed=bool(status or job.timed_out))
                if job.running_children:
                    self._earlier.append(job)
                job.end(status)

    def close(self) -> None:
        self.is_closed = True
        self._stream.close()

    def _listen(self) -> None:
        marks = Marks(self._supervisor.key, self._printed, self._marked)
        try:
            for data in self._stream.chunks():
                with self.lock:
                    marks.feed(data)
        except (OSError, HarnessError) as error:
            if not self.is_closed:
                self._supervisor.lost = f"A command's output could not be stored: {error}."
        finally:
            self._closed(KILLED)

    def _closed(self, status: int) -> None:
        self.is_closed = True
        self._ready.set()
        self.job = self.job or self._typed
        self.end_job(status)

    def _printed(self, data: bytes) -> None:
        self.screen.feed(data)
        for query, reply in _REPLIES.items():
            if self.job and query in data:
                self.type(reply)
        if self.job and data.endswith((b" ", b":", b"?", b">")) and self.job.marks.empty():
            self.job.marks.put(("look", _PROMPT_DELAY))

    def _shown(self, text: str) -> None:
        """Give text that has left the screen to those whose output it may be."""
        job = self.job
        if job is None:
            text = self._plumbing.sub("", text)
        data = text.encode()
        for each in [job, *(each for each in self._earlier if each.running_children)]:
            if each and not each.released:
                each.capture.write(data)
        if self._shells.output:
            self._shells.output.write(text)

    def _marked(self, kind: str, payload: str) -> None:
        words = payload.split()
        if kind == "login":
            self.login, self.device = int(words[0]), words[1]
            self._ready.set()
        elif kind == "begin":
            self._begin(int(words[1]))
        elif kind == "prompt":
            if payload[:1].isdigit():  # and not the prompt's own text, as `set` prints it
                status, *pids = map(int, re.findall(r"\d+", payload))
                if self.job and "*" not in payload:
                    self.job.after = set(pids) or None
                self.end_job(status)
        elif kind == "closed":
            self._closed(int(payload))
        elif kind == "at" and self.job:
            self.screen.flush()
            statuses = set(re.findall(r"\d+", payload.partition(" ")[2]))
            # `crash | tail` exits 0, with a traceback. `timeout 5 SERVER` does not.
            self._end_part(self.job, failed=bool(statuses - {"0", "141", str(TIMED_OUT)}))
            self.job.reach(payload)
        else:
            if kind == "reaped":
                self.screen.flush()  # while the job that it ends still gets its output
            self._shells.jobs.marked(self.job, kind, payload)

    def _begin(self, shell: int) -> None:
        self.screen.flush()
        self.screen.is_full_screen = False
        self.shell, self.job, self._typed = shell, self._typed, None
        if self.job:
            self.job.shells |= {self.login, shell}
            self.job.screen_from = self.screen.size
            if self._shells.output:
                self._shells.output.begin(self.job.script.text)

    def _end_part(self, job: Job, *, failed: bool) -> None:
        if self._shells.output and job.line:
            by_model = job.script.as_typed
            self._shells.output.end_part(
                job.line.text, failed=failed and by_model, by_model=by_model
            )
