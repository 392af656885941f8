"""A back end without an engine, for testing what stands above `sandbox/base.py`.

It runs commands on this machine, in a temporary folder and with no isolation, so give it only a
test's own harmless commands. It has no pty and looks at no processes: a command is a server only
if it is marked `leave_running`, and only the last status of each line counts. A test that needs
any other result lists it under `scripted`.
"""

import contextlib
import http.client
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from quickstarted.errors import HarnessError
from quickstarted.events import Setup, SuccessCheck, ToolResult
from quickstarted.sandbox.base import HttpAnswer, SandboxInfo
from quickstarted.sandbox.session.output import Capture
from quickstarted.shell.syntax import split_lines


class FakeBackend:
    def __init__(self, scripted=None):
        self.scripted = scripted or {}  # a command's text: its result
        self.sandboxes = []

    def image_name(self, task):
        return task.image or "fake"

    @contextlib.contextmanager
    def open(self, spec, emit):
        with tempfile.TemporaryDirectory() as folder:
            self.sandboxes.append(sandbox := FakeSandbox(spec.task, Path(folder), self.scripted))
            try:
                sandbox.set_up(emit)
                yield sandbox
            finally:
                sandbox.end()

    def reopen(self, where, spec, emit):
        raise HarnessError("The fake back end keeps no sandboxes.")

    def abort(self):
        for sandbox in self.sandboxes:
            sandbox.end()


class FakeSandbox:
    def __init__(self, task, folder, scripted):
        self.info = SandboxInfo(image_id="fake")
        self.task = task
        self.folder = folder
        self.scripted = scripted
        self.commands = []  # all that was run, in order
        self.runs = []
        self.has_ended = False
        (folder / "workspace").mkdir()
        self._terminal = FakeTerminal(self)

    def set_up(self, emit):
        for command in self.task.setup:
            emit(result := _Run(self, command).outcome(Setup, 60, command=command))
            if not result.ok:
                self.info = replace(self.info, set_up=False)
                return

    def run(self, script, *, seconds):
        return self.scripted.get(script) or _Run(self, script).outcome(ToolResult, seconds)

    def terminal(self):
        return self._terminal

    def check(self):
        run = _Run(self, self.task.success.script or ":")
        result = run.outcome(SuccessCheck, self.task.budgets.max_command_seconds)
        run.kill()
        return result

    def http_get(self, url, *, seconds):
        address = urlsplit(url)
        assert address.hostname in ("localhost", "127.0.0.1")
        connection = http.client.HTTPConnection("127.0.0.1", address.port, timeout=seconds)
        with contextlib.closing(connection):
            try:
                connection.request("GET", address.path or "/")
                answer = connection.getresponse()
            except OSError as error:
                return HttpAnswer(None, b"", str(error))
            return HttpAnswer(answer.status, answer.read(), "", answer.getheader("Location"))

    def open_ports(self):
        return set()

    def ensure_services(self):
        pass

    def keep(self, workspace):
        raise HarnessError("The fake back end keeps no sandboxes.")

    def end(self):
        self.has_ended = True
        for run in self.runs:
            run.kill()


class FakeTerminal:
    def __init__(self, sandbox):
        self._sandbox = sandbox
        self._state = sandbox.folder / "state"
        self._state.touch()
        self._servers = {}

    def run(self, command, *, seconds):
        return _Run(self._sandbox, command, self._state, stops=False).outcome(ToolResult, seconds)

    def replay(self, command, *, seconds):
        if result := self._sandbox.scripted.get(command.text):
            self._sandbox.commands.append(command.text)
            return result
        run = _Run(self._sandbox, command.text, self._state)
        if not command.leave_running:
            return run.outcome(ToolResult, seconds)
        self._servers[command] = run
        return ToolResult(exit_code=0, server=True)

    def late_failure(self, *, wait_seconds=0):
        for command, run in self._servers.items():
            if run.process.poll():
                return command, self._servers.pop(command).outcome(ToolResult, 1, late=True)
        return None

    def stop_servers(self):
        while self._servers:
            self._servers.popitem()[1].kill()

    def store(self, name, text):
        path = self._sandbox.folder / name
        path.write_text(text, encoding="utf-8")
        return str(path)


class _Run:
    """One bash, in a process group of its own. `state` is a file that carries a terminal's."""

    def __init__(self, sandbox, text, state=None, *, stops=True):
        if sandbox.has_ended:
            raise HarnessError("The sandbox has ended.")
        sandbox.commands.append(text)
        sandbox.runs.append(self)
        self._sandbox = sandbox
        self._lines = split_lines(text)
        self._started = time.monotonic()
        self._log = sandbox.folder / f"log{len(sandbox.runs)}"
        self._place = self._log.with_suffix(".line")
        script = []
        if state:
            save = f'{{ export -p; declare -f; printf "cd %q" "$PWD"; }} >{shlex.quote(str(state))}'
            script += [f". {shlex.quote(str(state))}", f"trap {shlex.quote(save)} EXIT"]
        for index, line in enumerate(self._lines):
            script.append(f"echo {index} >{shlex.quote(str(self._place))}")
            script += [line.text, "(exit $?) || exit" if stops else ""]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                ["bash", "-c", "\n".join(script)],
                cwd=sandbox.folder / "workspace",
                env={"PATH": os.environ["PATH"], "HOME": str(sandbox.folder), **sandbox.task.env},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def outcome(self, make, seconds, **fields):
        try:
            status, timed_out = self.process.wait(seconds), False
        except subprocess.TimeoutExpired:
            self.kill()
            status, timed_out = 124, True
        if self._sandbox.has_ended:
            raise HarnessError("The sandbox has ended.")
        capture = Capture(self._sandbox.task.budgets.max_output_chars)
        capture.write(self._log.read_bytes())
        line = self._lines[int(self._place.read_text())] if status else None
        return make(
            exit_code=status,
            output=capture.text(),
            duration=time.monotonic() - self._started,
            timed_out=timed_out,
            line=line and line.number,
            line_text=line.text if line else "",
            not_found=tuple(re.findall(r"(\S+): command not found", capture.text())),
            **fields,
        )
