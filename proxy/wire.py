"""What the host, the gateway and the relays agree on.

The host writes one JSON object a line to stdin: `{"id", "do", "with"}`. Each is answered on stdout
by `{"id", "result"}` or `{"id", "error"}`. A line without an id is a notification. The process
ends with its stdin, or at the line `exit`, as a sandbox's shell does.
"""

from __future__ import annotations

import json
import sys
from _thread import allocate_lock

VOLUME = "/cache"
PACKAGES = "/tmp"
HOSTNAME = "sandbox"
PROXY = ("127.77.0.1", 61977)
EXIT = b"exit\n"

_writing = allocate_lock()


def socket_path(session: str, attempt: str) -> str:
    return f"{VOLUME}/sessions/{session}/{attempt}.sock"


def raise_file_limit() -> None:
    """Newer engines start a process with 1024, and each connection takes two."""
    import resource  # not on every host that imports this module

    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def send(**message: object) -> None:
    line = json.dumps(message).encode() + b"\n"
    with _writing:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()
