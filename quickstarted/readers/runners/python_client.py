"""Hands a job to the interpreter that earlier examples left running, under Python 3.8 or later.

This starts once for each example, so it imports only what is built into Python.
"""

from __future__ import annotations

import _socket
import os
import sys


def ask(path: str, job_file: str, output_file: str) -> int | None:
    """The job's status, or None if no interpreter listens at `path`."""
    client = _socket.socket(_socket.AF_UNIX)
    if client.connect_ex(path):
        return None
    variables = (name + b"=" + value for name, value in os.environb.items())
    client.sendall(b"\0".join([os.fsencode(job_file), *variables]))
    client.shutdown(_socket.SHUT_WR)
    status = client.recv(10)
    with open(output_file, "rb") as output:  # noqa: PTH123
        sys.stdout.buffer.write(output.read())
    if not status:
        print("The Python interpreter has exited.")
    return int(status or 1)


def main(job_file: str, path: str, output_file: str, names: dict[str, object]) -> None:
    """`names` are those of `__main__`, or of the framework's shell that calls this."""
    status = ask(path, job_file, output_file) if path else None
    if status is None:
        __import__("python_runner").main(job_file, names)  # runs the job, or starts an interpreter
        status = ask(path, job_file, output_file)
    sys.exit(1 if status is None else status)
