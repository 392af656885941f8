"""One sandbox, connected: its shells, its terminal and its way to the gateway."""

from __future__ import annotations

import contextlib
import re
import shlex
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from quickstarted.errors import HarnessError
from quickstarted.sandbox import relay, supervisor
from quickstarted.sandbox.engine import Container
from quickstarted.sandbox.files import WORKSPACE
from quickstarted.sandbox.images import Image
from quickstarted.sandbox.output import Printed
from quickstarted.sandbox.services import RunningService
from quickstarted.sandbox.shells import Shells
from quickstarted.sandbox.stream import Stream
from quickstarted.sandbox.supervisor import Supervisor, write_file
from quickstarted.task.model import Task

if TYPE_CHECKING:
    from quickstarted.sandbox.gateway import Channel, Gateway

BUNDLE = f"{supervisor.HOME}/bundle.pem"

RUNTIME_NEEDS = (
    "A --runtime must use the network namespace that it is given; gVisor does so when it is "
    "registered with --network=host."
)

_IMPATIENT = re.compile(r"https?://(?!localhost\b|127\.0\.0\.1\b|0\.0\.0\.0\b)")
_DEFAULTS = {
    "TMPDIR": "/tmp",
    "DEBIAN_FRONTEND": "noninteractive",
    "PAGER": "cat",
    "PIP_COMPILE": "false",  # Python compiles what it imports; the rest would be half of an install
    "PYTHONUNBUFFERED": "1",  # as on a terminal, so that a server's first words are seen
}


def environment(task: Task, image: Image, placeholders: Mapping[str, str]) -> dict[str, str]:
    own = dict(task.env)
    if "PATH" in own:
        own["PATH"] = re.sub(r"\$PATH\b|\$\{PATH\}", lambda _: image.path, own["PATH"])
    return {**_DEFAULTS, **relay.environment(BUNDLE, BUNDLE), **own, **placeholders}


class Sandbox:
    def __init__(
        self,
        task: Task,
        container: Container,
        stream: Stream,
        gateway: Gateway,
        channel: Channel,
        way_out: relay.Relay,
        printed: Printed | None,
    ) -> None:
        self.task = task
        self.container = container
        self.gateway = gateway
        self.channel = channel
        self.relay = way_out
        self.printed = printed
        self.services: list[RunningService] = []
        self._supervisors: list[Supervisor] = []
        self.shells = self._connect(stream)
        self.check_shells = self.shells

    def _connect(self, stream: Stream) -> Shells:
        self._supervisors.append(connected := Supervisor(stream))
        return Shells(connected, self.as_root, self.task.budgets.max_output_chars, self.printed)

    def as_root(self, script: str) -> None:
        self.container.run(script, user="0")

    def furnish(self, *, runs_as_root: bool) -> None:
        """Have the sandbox trust the gateway, and give its user the workspace."""
        from quickstarted.sandbox.authority import trusted_bundle

        ask, certificate = self.shells.supervisor.ask, self.gateway.certificate
        roots = trusted_bundle() if self.task.network.passthrough else ""
        ask(write_file(f">{BUNDLE}", certificate + roots))  # appended: another qs may be in here
        trust = (
            f"__qs_bundle={BUNDLE} __qs_root={shlex.quote(certificate)}\n"
            f"__qs_name=quickstarted-{self.gateway.session}\n{supervisor.script('trust.sh')}"
        )
        if runs_as_root:
            ask(trust)
        else:
            (owner,) = ask('__qs_row "$(id -u):$(id -g)"')
            self.as_root(f"{trust}chown -Rh {shlex.quote(owner)} {WORKSPACE}")

    def expect(self, command: str) -> None:
        """The gateway starts on demand. Wait for it where a client may have little patience."""
        if _IMPATIENT.search(command):
            self.gateway.wait_ready()

    def ensure_runtime_fits(self, runtime: str) -> None:
        """What another runtime breaks would otherwise pass for a fault of the docs."""
        ask = self.shells.supervisor.ask
        if said := ask("{ ls -ld /tmp && touch -c .; } 2>&1 >/dev/null | __qs_rows"):
            raise HarnessError(f"The runtime {runtime} cannot run this image: {said[0]}.")
        probe = f"(exec 3<>/dev/tcp/{relay.PROXY[0]}/{relay.PROXY[1]}) && __qs_row reached"
        if self.shells.supervisor.has_bash and not ask(probe):
            raise HarnessError(f"The sandbox cannot reach the gateway. {RUNTIME_NEEDS}")

    def has_running_processes(self) -> bool:
        """Whether anything but the supervisor is left."""
        for _ in range(5):  # the last step's shell may still be on its way out
            if len(self.shells.processes.table()) == 1:
                return False
            time.sleep(0.01)
        return True

    def changed_outside_image(self) -> bool:
        """Whether files were written that a commit of the container leaves out."""
        return bool(
            self.shells.supervisor.ask(
                f"for __qs_path in /etc/hosts /etc/resolv.conf; do "
                f"[ $__qs_path -nt {BUNDLE} ] && __qs_row changed; done\n"
                "ls -A /dev/shm | grep -vx .qs | __qs_rows"
            )
        )

    def part_check_from_setup(self) -> None:
        """Give the check streams of its own, since what setup left running prints into these."""
        self.check_shells = self._connect(self.container.open(supervisor.COMMAND)[1])

    def ensure_services(self) -> None:
        for service in self.services:
            service.ensure_unharmed()

    def drop_files(self) -> None:
        """Before a container goes, the engine writes all its new files to disk. These need not."""
        with contextlib.suppress(HarnessError):
            self.shells.supervisor.ask(f'rm -rf {WORKSPACE} "$HOME/.cache" "$HOME/.npm"')

    def disconnect(self) -> None:
        for connected in self._supervisors:
            connected.close()
        if self.printed:
            self.printed.close()
