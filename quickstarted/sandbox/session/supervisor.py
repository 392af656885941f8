"""The host's end of a shell in the sandbox that starts commands and answers questions.

Requests are shell text on its stdin. Answers are marks, `\\036KEY KIND PAYLOAD\\037`, set among
what commands print, so a mark is always in order with the output around it.
"""

from __future__ import annotations

import functools
import queue
import re
import secrets
import shlex
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from quickstarted.errors import HarnessError

STDOUT, STDERR = 1, 2
COMMAND = ("sh", "-c", "command -v bash >/dev/null && exec bash -s; exec sh -s")
HOME = "/dev/shm/.qs"  # writable by any user, even on a full disk, and never part of a snapshot
DESCRIPTOR = {STDOUT: 7, STDERR: 8}

_END = b"\037"
_LONGEST_MARK = 1 << 20
_PATIENCE = 60
# bash reads commands from a pipe with a system call for each byte, but `read -N` takes them in
# one. In any other shell this does nothing, and the text after it is read as usual.
_BULK_READER = (
    '__qs_take() { [ -n "${BASH_VERSION-}" ] && IFS= read -rN "$1" __qs_in && eval "$__qs_in"; }'
)
_PLAIN_AND_LONG = re.compile(rb"[\t\n -~]{100,}")  # `read` counts characters, not bytes


@functools.cache
def script(name: str) -> str:
    """Without comments and indentation, which each fresh shell would have to read."""
    text = (Path(__file__).parent / "scripts" / name).read_text(encoding="utf-8")
    return re.sub(r"(?m)^ *(?:#.*\n|\n)?", "", text)


def write_file(path: str, text: str) -> str:
    """Shell text that writes a file, with builtins alone. An empty script would exit 0."""
    return f"{{ printf %s {shlex.quote(text)} >{path} || __qs_say unwritten >&8; }}"


class ByteStream(Protocol):
    """The standard streams of the process that `COMMAND` starts in a sandbox."""

    def send(self, data: bytes) -> None: ...

    def frames(self) -> Iterator[tuple[int, bytes]]:
        """Yield (STDOUT or STDERR, bytes) until the process ends."""

    def close(self) -> None: ...


class Listener(Protocol):
    def printed(self, data: bytes) -> None: ...

    def marked(self, kind: str, payload: str) -> None: ...


class Marks:
    """Parts the marks from the output of one stream, however that is cut into frames."""

    def __init__(
        self, key: str, printed: Callable[[bytes], None], marked: Callable[[str, str], None]
    ) -> None:
        self._start = b"\036" + key.encode() + b" "
        self._printed = printed
        self._marked = marked
        self._held = b""

    def feed(self, data: bytes) -> None:
        data = self._held + data
        position = 0
        while (start := data.find(self._start, position)) >= 0:
            end = data.find(_END, start)
            if end < 0:
                break
            self._pass(data[position:start])
            mark = data[start + len(self._start) : end].decode(errors="replace")
            kind, _, payload = mark.partition(" ")
            self._marked(kind, payload)
            position = end + 1
        if start < 0:
            start = data.rfind(self._start[:1], max(position, len(data) - len(self._start)))
        if start < 0 or len(data) - start > _LONGEST_MARK:
            start = len(data)
        self._pass(data[position:start])
        self._held = data[start:]

    def _pass(self, data: bytes) -> None:
        if data:
            self._printed(data)


class Supervisor:
    def __init__(self, stream: ByteStream) -> None:
        self.key = secrets.token_hex(8)
        self.folder = f"{HOME}/{secrets.token_hex(4)}"
        self.listeners: dict[int, Listener] = {}
        self.lost: str | None = None
        self._stream = stream
        self._rows: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._asking = threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()
        names = f"__qs_key={self.key} __qs_dir={self.folder}\n"
        instruments = names + script("instrument.sh")
        stream.send(f"{_BULK_READER}\n".encode())
        self.send(names + script("supervisor.sh"))
        pid, self.shell, self.path = self.ask(
            "__qs_shell=$(command -v bash || command -v sh)\n"
            f"{write_file(f'{self.folder}/instrument', instruments)}\n"
            f"{write_file(f'{self.folder}/errors', script('errors.sh'))}\n"
            f"{write_file(f'{self.folder}/statuses', script('statuses.sh'))}\n"
            '__qs_row $$; __qs_row "$__qs_shell"; __qs_row "$PATH"'
        )
        self.pid = int(pid)

    @property
    def has_bash(self) -> bool:
        return self.shell.endswith("bash")

    def send(self, request: str) -> None:
        data = request.replace("\0", "").encode(errors="replace") + b"\n"
        head = b"__qs_take %d\n" % len(data) if _PLAIN_AND_LONG.fullmatch(data) else b""
        self._stream.send(head + data)

    def ask(self, request: str) -> list[str]:
        """Run a request, and return what it gave to `__qs_row`."""
        with self._asking:
            self.ensure_alive()
            self.send(f"{request}\n__qs_say done >&8")
            try:
                rows = list(iter(lambda: self._rows.get(timeout=_PATIENCE), None))
            except queue.Empty:
                self.lost = "The sandbox stopped answering."
            self.ensure_alive()
            return rows

    def ensure_alive(self) -> None:
        if self.lost:
            raise HarnessError(self.lost)

    def close(self) -> None:
        self._stream.close()

    def _listen(self) -> None:
        marks = {
            number: Marks(
                self.key,
                functools.partial(self._printed, number),
                functools.partial(self._marked, number),
            )
            for number in DESCRIPTOR
        }
        reason = "The sandbox ended before the attempt did: it was stopped, or Docker went away."
        try:
            for number, data in self._stream.frames():
                marks[number].feed(data)
        except OSError as error:
            reason = f"A command's output could not be stored: {error.strerror}."
        finally:
            self.lost = reason
            self._rows.put(None)

    def _printed(self, number: int, data: bytes) -> None:
        if listener := self.listeners.get(number):
            listener.printed(data)

    def _marked(self, number: int, kind: str, payload: str) -> None:
        if kind in ("row", "done"):
            self._rows.put(payload if kind == "row" else None)
        elif kind == "unwritten":
            self.lost = f"qs cannot write to {HOME} in the sandbox: it is full, or was removed."
        elif listener := self.listeners.get(number):
            listener.marked(kind, payload)
