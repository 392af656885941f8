"""Takes the place of docker-proxy: opens one published port on the sandbox's localhost."""

import os
import signal
import socket
import sys
import time

from .sockets import join, listen_in_sandbox, serve

ENGINE = 3  # the descriptor on which dockerd waits to hear whether the port is open
STARTUP_SECONDS = 20


def forward(client: socket.socket, container: tuple[str, int], deadline: float) -> None:
    """Wait for a server that is still starting, since a replay is quicker than a reader."""
    while True:
        try:
            server = socket.create_connection(container)
            break
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
    join(client, server)


def main(flags: dict[str, str]) -> None:
    signal.signal(signal.SIGINT, lambda *_: os._exit(0))
    wanted = flags["-proto"] == "tcp" and ":" not in flags["-host-ip"]
    try:
        listener = listen_in_sandbox(int(flags["-host-port"])) if wanted else None
    except OSError as error:
        reason = f"listen tcp {flags['-host-port']}: bind: {os.strerror(error.errno or 0).lower()}"
        os.write(ENGINE, f"1\n{reason}".encode())
        return
    os.write(ENGINE, b"0\n")
    os.close(ENGINE)
    if listener:
        container = (flags["-container-ip"], int(flags["-container-port"]))
        serve(listener, forward, container, time.monotonic() + STARTUP_SECONDS)
    signal.pause()


if __name__ == "__main__":
    main(dict(zip(sys.argv[1::2], sys.argv[2::2], strict=False)))
