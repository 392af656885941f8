"""Looking at the engine from outside, while other tests use it too."""

import re
import secrets
import time
from pathlib import Path

import docker

from quickstarted.sandbox.docker.engine import ROLE, SESSION


def eventually(look, seconds=90):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


class Session:
    """The containers of one `qs` process, which is found by a variable in its task."""

    def __init__(self):
        self.env = {"TEST_MARK": secrets.token_hex(8)}
        self.api = docker.from_env().api
        self.id = None

    def find(self):
        self.id = eventually(self._look)

    def _look(self):
        for row in self.api.containers(filters={"label": f"{ROLE}=sandbox"}):
            try:
                variables = self.api.inspect_container(row["Id"])["Config"]["Env"]
            except docker.errors.NotFound:
                continue
            if f"TEST_MARK={self.env['TEST_MARK']}" in variables:
                return row["Labels"][SESSION]
        return None

    def containers(self, role=None, stopped_too=True):
        labels = [f"{SESSION}={self.id}", *([f"{ROLE}={role}"] if role else [])]
        return self.api.containers(all=stopped_too, filters={"label": labels})


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8")
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) // 1024


def read_until(process, text):
    """Read a process's output up to a line that holds `text`."""
    seen = ""
    for line in process.stdout:
        seen += line
        if text in line:
            return seen
    raise AssertionError(f"no line with {text!r} in:\n{seen}")
