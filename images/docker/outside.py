"""Stays in the sandbox's network namespace, and hands the engine fresh sockets of it.

It ends, and the container with it, when the engine does or when the host's qs closes its stdin.
"""

import os
import socket
import sys
from pathlib import Path

from .sockets import SOURCE, serve, spawn


def hand_out(client: socket.socket) -> None:
    with client, socket.socket(type=int.from_bytes(client.recv(1))) as fresh:
        socket.send_fds(client, [b"."], [fresh.fileno()])


def end_with_stdin() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


if __name__ == "__main__":
    Path(SOURCE).unlink(missing_ok=True)
    spawn(serve, socket.create_server(SOURCE, family=socket.AF_UNIX, backlog=1024), hand_out)
    spawn(end_with_stdin)
    os.wait()
    os._exit(1)
