"""A task's services: fresh containers on the sandbox's localhost."""

from __future__ import annotations

import re
import shlex
import threading
import time
from collections.abc import Callable, Mapping

from quickstarted.errors import HarnessError
from quickstarted.sandbox.docker.engine import Container, EngineError
from quickstarted.sandbox.docker.stream import Stream
from quickstarted.sandbox.session.output import Capture
from quickstarted.sandbox.session.processes import COUNTERS
from quickstarted.task.model import Service

NAME, OWNER = "quickstarted.service", "quickstarted.sandbox"
READY_SECONDS = 60.0
_LOG_CHARS = 3000


def command_of(service: Service) -> list[str] | None:
    """A string is the image's arguments, as in Compose, unless it takes a shell to mean it."""
    if not isinstance(service.command, str):
        return service.command
    if re.search(r"[;&|<>$`\n]", service.command.strip()):
        return ["sh", "-c", service.command]
    try:
        return shlex.split(service.command)
    except ValueError as error:
        raise HarnessError(f"A service's command cannot be read: {error}.") from error


class Sidecar:
    """Starts a container beside a sandbox, and keeps its log."""

    user = ""  # who runs our own commands in it; by default, the image's user

    def __init__(self, title: str, container: Container) -> None:
        self.container = container
        self.ended = threading.Event()
        self._title = title
        self._log = Capture(_LOG_CHARS)
        threading.Thread(target=self._listen, args=(container.attach(),), daemon=True).start()
        container.start()

    def _listen(self, stream: Stream) -> None:
        for _, data in stream.frames():
            self._log.write(data)
            self.printed(data)
        stream.close()
        self.ended.set()

    def printed(self, data: bytes) -> None:
        """Called with each piece of the log."""

    def ensure_running(self) -> None:
        if self.ended.is_set():
            raise self.error("has stopped.")

    def ensure_unharmed(self) -> None:
        self.ensure_running()
        name, files = COUNTERS["memory"]  # it may have outlived a worker of its own
        script = f"cd /sys/fs/cgroup; grep -qs '^{name} [1-9]' {files}"
        if self.container.run(script, self.user)[0] == 0:
            raise self.error("ran out of memory; raise --memory.")

    def error(self, what: str) -> HarnessError:
        log = self._log.text().strip() or "(empty)"
        return HarnessError(f"{self._title} {what.strip()}\nIts log:\n{log}")


class RunningService(Sidecar):
    def __init__(self, name: str, service: Service, container: Container) -> None:
        super().__init__(f"The service {name}", container)
        self._ready = service.ready

    def wait_ready(self, seconds: float, listening: Callable[[], Mapping[str, int]]) -> None:
        """Poll its `ready` line. Without one, wait for a port that its image declares."""
        deadline = time.monotonic() + seconds
        said = ""
        while time.monotonic() < deadline:
            try:
                ready, said = self._probe(deadline, listening)
            except EngineError:
                ready = False
                if not self.ended.wait(2):
                    raise
            self.ensure_running()
            if ready:
                return
            time.sleep(0.1)
        raise self.error(f"was not ready after {seconds:g} s. {said}")

    def _probe(
        self, deadline: float, listening: Callable[[], Mapping[str, int]]
    ) -> tuple[bool, str]:
        if self._ready:
            limit = max(1, round(deadline - time.monotonic()))
            line = f"sh -c {shlex.quote(self._ready)}"
            status, output = self.container.run(
                f"{{ if command -v timeout >/dev/null; then timeout -s KILL {limit} {line}; "
                f"else {line}; fi; }} 2>&1"
            )
            return status == 0, f"`{self._ready}` exited {status}: {output.strip()[-300:]}"
        declared = self.container.inspect()["Config"].get("ExposedPorts") or ()
        ports = {int(port.removesuffix("/tcp")) for port in declared if port.endswith("/tcp")}
        ready = not ports or not ports.isdisjoint(listening().values())
        return ready, f"It has no `ready` line and opened none of the ports {sorted(ports)}."
