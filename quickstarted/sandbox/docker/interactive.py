"""The caller's own terminal, joined to a shell in a sandbox."""

from __future__ import annotations

import contextlib
import math
import os
import signal
import socket
import sys
import termios
import threading
import time
import tty
from collections.abc import Callable, Iterator, Mapping

from quickstarted.errors import HarnessError
from quickstarted.sandbox.base import SandboxSpec
from quickstarted.sandbox.docker import kept
from quickstarted.sandbox.docker.backend import DockerBackend
from quickstarted.sandbox.docker.engine import engine_call
from quickstarted.sandbox.docker.sandbox import DockerSandbox
from quickstarted.sandbox.docker.stream import Stream
from quickstarted.sandbox.session.helpers import Helpers
from quickstarted.sandbox.session.shells import HARNESS
from quickstarted.sandbox.session.supervisor import STDERR, write_file


def open_shell(
    backend: DockerBackend, wanted: str | None, secrets: Mapping[str, str], line: str | None = None
) -> int:
    """Run a shell, or one line, with the check's helpers in a kept sandbox. Return its status."""
    found = kept.find(backend.engine, wanted)
    spec = SandboxSpec(task=found.task, secrets=secrets)
    backend.gateway.warm()
    with backend.connect(found, spec, lambda _: None) as sandbox:
        helpers = Helpers(sandbox.check_context, math.inf)
        job = sandbox.shells.begin(":", HARNESS)

        def answer() -> None:
            while True:
                kind, payload = job.marks.get()
                try:
                    helpers.on_mark(job, kind, payload)
                except HarnessError as error:
                    helpers.reply(payload.partition("\035")[0], str(error))
                job.served = None

        threading.Thread(target=answer, daemon=True).start()
        return _interact(sandbox, helpers.prelude(), line)


def _interact(sandbox: DockerSandbox, prelude: str, line: str | None) -> int:
    """Run a shell that has read `prelude`, and return its exit status."""
    supervisor, api = sandbox.shells.supervisor, sandbox.container.engine.api
    on_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    start = f"{supervisor.folder}/start"
    supervisor.ask(
        write_file(
            start,
            'unset BASH_ENV; [ -n "$BASH_VERSION" ] && [ -f ~/.bashrc ] && . ~/.bashrc\n'
            f"exec 9>/proc/{supervisor.pid}/fd/8; . {supervisor.folder}/instrument; {prelude}\n",
        )
    )
    command = [supervisor.shell, "--rcfile", start] if supervisor.has_bash else ["sh", "-i"]
    variables = {"TERM": os.environ.get("TERM", "xterm")}
    if line is None:
        variables |= {"ENV": start, "BASH_ENV": start}
    else:
        command = [supervisor.shell, "-c", f". {start}\n{line}"]
    process, stream = sandbox.container.open(command, tty=on_terminal, environment=variables)

    def resize() -> None:
        columns, rows = os.get_terminal_size()
        with contextlib.suppress(HarnessError), engine_call("resize the terminal"):
            api.exec_resize(process, rows, columns)

    with _raw_terminal(resize) if on_terminal else contextlib.nullcontext():
        threading.Thread(target=_send_input, args=(stream,), daemon=True).start()
        _show_output(stream, framed=not on_terminal)
    with engine_call("ask how the shell ended"):
        while (state := api.exec_inspect(process))["Running"]:
            time.sleep(0.02)
    return int(state["ExitCode"])


@contextlib.contextmanager
def _raw_terminal(resize: Callable[[], None]) -> Iterator[None]:
    settings = termios.tcgetattr(sys.stdin)
    handler = signal.signal(signal.SIGWINCH, lambda *_: resize())
    tty.setraw(sys.stdin, termios.TCSANOW)
    try:
        resize()
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, settings)
        signal.signal(signal.SIGWINCH, handler)


def _send_input(stream: Stream) -> None:
    with contextlib.suppress(HarnessError, OSError):
        while data := os.read(sys.stdin.fileno(), 4096):
            stream.send(data)
        socket.socket.shutdown(stream.socket, socket.SHUT_WR)  # SSLSocket's own would drop TLS


def _show_output(stream: Stream, *, framed: bool) -> None:
    raw = ((0, data) for data in iter(lambda: stream.socket.recv(4096), b""))
    for number, data in stream.frames() if framed else raw:
        target = sys.stderr.buffer if number == STDERR else sys.stdout.buffer
        target.write(data)
        target.flush()
