"""Two requests that the sandbox can make with curl: /settle and /reload."""

import os
import signal
import socket
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from .sockets import serve

SHARED = Path("/var/qs-docker")
MOST_SECONDS = 30
LOOKS, PAUSE = 10, 0.1  # containers have settled after a second that is nearly idle
OURS = {"dockerd", "containerd", "containerd-shim"}


def wait_for_engine() -> None:
    while True:
        with suppress(OSError), socket.socket(socket.AF_UNIX) as engine:
            engine.connect(str(SHARED / "docker.sock"))
            engine.sendall(b"GET /_ping HTTP/1.0\r\n\r\n")
            if b" 200 " in engine.recv(64):
                return
        time.sleep(0.05)


def _is_busy() -> bool:
    """Whether a container's thread wants a CPU or the disk, which holds under any load."""
    for path in Path("/proc").glob("[0-9]*/task/*/stat"):
        with suppress(OSError):
            head, _, rest = path.read_text(errors="replace").rpartition(") ")
            ours = head.partition("(")[2] in OURS or path.parts[2] == str(os.getpid())
            if rest[:1] in ("R", "D") and not ours:
                return True
    return False


def settle() -> None:
    """Wait until the containers have finished starting, as a reader's typing would."""
    deadline, looks = time.monotonic() + MOST_SECONDS, deque([True] * LOOKS, LOOKS)
    while sum(looks) > 1 and time.monotonic() < deadline:
        looks.append(_is_busy())
        time.sleep(PAUSE)


def reload() -> None:
    """Restart dockerd, which reads its certificates only once. The containers run on."""
    pid = int(Path("/run/docker.pid").read_text())
    Path("/run/start-again").touch()
    os.kill(pid, signal.SIGTERM)
    while Path(f"/proc/{pid}").exists():
        time.sleep(0.05)
    wait_for_engine()


def answer(client: socket.socket) -> None:
    with client:
        (reload if b" /reload " in client.recv(4096) else settle)()
        client.sendall(b"HTTP/1.0 204 Done\r\n\r\n")


def listen() -> None:
    path = SHARED / "control.sock"
    path.unlink(missing_ok=True)
    listener = socket.create_server(str(path), family=socket.AF_UNIX)
    path.chmod(0o666)
    serve(listener, answer)
