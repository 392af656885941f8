"""Runs beside a `docker run`, `docker exec` or `docker compose up`, for as long as that does.

qs takes a command for a server by the ports that its processes hold, but a container's ports belong
to its engine. Once the containers have started, this holds the same ports at an unused address.
Until then it sleeps, which tells qs that a silent `docker run -it` is not waiting for input.
"""

import os
import select
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

SHARED = Path("/var/qs-docker")
ADDRESS = "127.77.0.9"
MOST_SECONDS = 120


def published() -> set[str]:
    """The engine has a file, PORT.NUMBER, for each time that it opened a port."""
    return {path.name for path in (SHARED / "ports").iterdir()}


def others_are_waiting() -> bool:
    """Compose creates all its containers first, and starts each when its turn comes."""
    command = ["/usr/bin/docker", "ps", "--quiet", "--filter", "status=created"]
    project = ["--filter", "label=com.docker.compose.project"]
    return bool(subprocess.run([*command, *project], capture_output=True, check=False).stdout)


def main(client: int, earlier: set[str]) -> None:
    deadline = time.monotonic() + MOST_SECONDS
    while published() <= earlier or (time.monotonic() < deadline and others_are_waiting()):
        if os.getppid() != client:
            return
        time.sleep(0.2)
    with socket.socket(socket.AF_UNIX) as engine:
        engine.connect(str(SHARED / "control.sock"))
        engine.sendall(b"GET /settle HTTP/1.0\r\n\r\n")
        while not select.select([engine], [], [], 0)[0]:
            time.sleep(0.1)
    held = []
    for name in published() - earlier:
        with suppress(OSError):
            held.append(socket.create_server((ADDRESS, int(name.partition(".")[0]))))
    while held and os.getppid() == client:
        select.select([], [], held, 0.1)


if __name__ == "__main__":
    main(int(sys.argv[1]), set(sys.argv[2:]))
