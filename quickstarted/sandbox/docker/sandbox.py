"""A sandbox that is a container."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from quickstarted.errors import HarnessError
from quickstarted.sandbox.base import WORKSPACE, SandboxInfo
from quickstarted.sandbox.docker import files
from quickstarted.sandbox.docker.engine import Container
from quickstarted.sandbox.docker.images import Image, is_root
from quickstarted.sandbox.docker.services import Sidecar
from quickstarted.sandbox.docker.stream import Stream
from quickstarted.sandbox.docker.trust import trust_script
from quickstarted.sandbox.egress import relay
from quickstarted.sandbox.session import supervisor
from quickstarted.sandbox.session.output import Printed
from quickstarted.sandbox.session.session import Session
from quickstarted.sandbox.session.supervisor import write_file
from quickstarted.task.model import Task

PRINTED_FILE = ".qs-printed"  # at a kept sandbox's root: what the reader printed
BUNDLE = f"{supervisor.HOME}/bundle.pem"

RUNTIME_NEEDS = (
    "A --runtime must use the network namespace that it is given; gVisor does so when it is "
    "registered with --network=host."
)

# With builtins alone, which are quicker than two calls of `id`.
_USER_AND_VERSIONS = """\
while read -r __qs_line __qs_id _; do
    case $__qs_line in Uid:) __qs_user=$__qs_id ;; Gid:) break ;; esac
done </proc/self/status
__qs_row "$__qs_user:$__qs_id"
for __qs_path in /opt/tools/*/.version; do __qs_rows <"$__qs_path"; done"""

_ALSO_KEPT_BY_SUDO = ("BROWSER", "CURL_HOME", "EDITOR", "VISUAL", "COREPACK_*", "JAVA_HOME")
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


class DockerSandbox(Session):
    def __init__(
        self,
        task: Task,
        container: Container,
        stream: Stream,
        network: relay.AttemptNetwork,
        printed: Printed | None,
        info: SandboxInfo,
    ) -> None:
        super().__init__(task, stream, network, self.as_root, printed)
        self.container = container
        self.gateway = network.gateway
        self.services: list[Sidecar] = []
        has_bash = self.shells.supervisor.has_bash
        self._user, *versions = self.shells.supervisor.ask(_USER_AND_VERSIONS)
        tools = dict(line.partition(" ")[::2] for line in versions)
        self.info = replace(info, has_bash=has_bash, packages=network.channel.packages, tools=tools)

    def open_pty(self, command: Sequence[str]) -> Stream:
        return self.container.open(command, tty=True)[1]

    def as_root(self, script: str) -> None:
        self.container.run(script, user="0")

    def run_as_root(self, script: str) -> None:
        """Run a script of any length, through the supervisor where that is root."""
        ask = self.shells.supervisor.ask
        if is_root(self._user):
            ask(script)
        else:
            path = f"{self.shells.supervisor.folder}/for-root"
            ask(write_file(path, script))
            self.as_root(f". {path}")

    def trust_gateway(self) -> None:
        """Have the sandbox trust the gateway, and give its user the workspace."""
        from quickstarted.sandbox.egress.authority import trusted_bundle

        ask, certificate = self.shells.supervisor.ask, self.gateway.certificate
        roots = trusted_bundle() if self.task.network.passthrough else ""
        ask(write_file(f">{BUNDLE}", certificate + roots))  # appended: another qs may be in here
        java_roots = "\n".join(ask(f"__qs_rows <{BUNDLE}")) if "java" in self.info.tools else ""
        name = f"quickstarted-{self.gateway.session}"
        kept_by_sudo = [*_DEFAULTS, *relay.environment(BUNDLE, BUNDLE), *_ALSO_KEPT_BY_SUDO]
        trust = trust_script(BUNDLE, certificate, name, kept_by_sudo, java_roots)
        if not is_root(self._user):
            trust += f"chown -Rh {shlex.quote(self._user)} {WORKSPACE}"
        self.run_as_root(trust)

    def ensure_runtime_fits(self, runtime: str) -> None:
        """What another runtime breaks would otherwise pass for a fault of the docs."""
        ask = self.shells.supervisor.ask
        if said := ask("{ ls -ld /tmp && touch -c .; } 2>&1 >/dev/null | __qs_rows"):
            raise HarnessError(f"The runtime {runtime} cannot run this image: {said[0]}.")
        probe = f"(exec 3<>/dev/tcp/{relay.PROXY[0]}/{relay.PROXY[1]}) && __qs_row reached"
        if self.shells.supervisor.has_bash and not ask(probe):
            raise HarnessError(f"The sandbox cannot reach the gateway. {RUNTIME_NEEDS}")

    def changed_outside_image(self) -> bool:
        """Whether files were written that a commit of the container leaves out."""
        return bool(
            self.shells.supervisor.ask(
                f"for __qs_path in /etc/hosts /etc/resolv.conf; do "
                f"[ $__qs_path -nt {BUNDLE} ] && __qs_row changed; done\n"
                "ls -A /dev/shm | grep -vx .qs | __qs_rows"
            )
        )

    def ensure_services(self) -> None:
        for service in self.services:
            service.ensure_unharmed()

    def exit(self) -> None:
        """Tell the container to end. What its processes still print is dropped."""
        self.shells.supervisor.listeners.clear()
        self.container.ask_to_exit()

    def keep(self, workspace: Path) -> None:
        container = self.container
        for each in [container, *(service.container for service in self.services)]:
            container.engine.release(each)
        if self.printed:
            with (
                files.spool(self.printed.blocks()) as text,
                files.archive_of({PRINTED_FILE: text}) as archive,
            ):
                container.put("/", archive)
        with files.spool(container.get(WORKSPACE)) as archive:
            files.unpack(archive, workspace)
