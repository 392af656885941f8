"""A task's own Docker engine: rootless, in a container beside the sandbox.

It shares the sandbox's network namespace, and so its way out, and the folders that the sandbox's
image declares as volumes. images/docker has what runs in it.
"""

from __future__ import annotations

import json
import re
import tarfile
import time
from typing import Any

from quickstarted.errors import HarnessError
from quickstarted.sandbox.docker import files
from quickstarted.sandbox.docker.engine import Container, Engine
from quickstarted.sandbox.docker.sandbox import BUNDLE, DockerSandbox
from quickstarted.sandbox.docker.services import READY_SECONDS, Sidecar
from quickstarted.sandbox.egress import relay

ROLE = "engine"
SHARED = "/var/qs-docker"
NOT_ALLOWED = (
    "The task needs Docker inside its sandbox, which weakens the isolation (see SECURITY.md). "
    "If you trust the task, run it with --allow-docker."
)
_NEEDS = (
    "It needs a kernel that lets an ordinary user create user namespaces: "
    "`sysctl user.max_user_namespaces` must not be 0, and on Ubuntu "
    "`sysctl kernel.apparmor_restrict_unprivileged_userns` must be 0."
)
_READY = b"qs: the engine is ready"
_CALLS = ["unshare", "setns", "mount", "umount2", "pivot_root", "sethostname"]


def seccomp_profile(engine: Engine, image: str) -> str:
    """Docker's default profile, which the image holds, with the calls that an engine needs."""
    container = engine.create(image, ROLE, host={"network_mode": "none"})
    with files.spool(container.get("/seccomp.json")) as archive:
        container.remove()
        with tarfile.open(fileobj=archive) as tar:
            profile = json.load(tar.extractfile("seccomp.json") or archive)
    profile["syscalls"].append({"names": _CALLS, "action": "SCMP_ACT_ALLOW"})
    return json.dumps(profile)


def host_config(usual: dict[str, Any], sandbox: Container, seccomp: str) -> dict[str, Any]:
    """What differs from the `usual` settings of a service."""
    return usual | {
        "cap_add": ["SETUID", "SETGID"],
        "security_opt": ["no-new-privileges", "apparmor=unconfined", f"seccomp={seccomp}"],
        "volumes_from": [sandbox.id],
        "MaskedPaths": [],  # the kernel mounts a new /proc only where the old one is fully visible
        "ReadonlyPaths": [],
    }


def _share_trust(sandbox: DockerSandbox) -> None:
    """Give the engine the gateway's certificate, and the variables that point containers at it."""
    names = [name for name, value in relay.environment(BUNDLE, BUNDLE).items() if value == BUNDLE]
    sandbox.run_as_root(
        f"cat {BUNDLE} >>{SHARED}/trust.pem; echo {' '.join(names)} >{SHARED}/trust-variables\n"
        f"rm -f {SHARED}/unshared"
    )


def start(container: Container, sandbox: DockerSandbox) -> None:
    """Return once the engine answers."""
    _share_trust(sandbox)
    sandbox.services.append(engine := NestedEngine(container, sandbox))
    engine.wait_ready()
    sandbox.gateway.wait_ready()  # a pull does not wait long for its first look-up


def reload_trust(sandbox: DockerSandbox) -> None:
    """Have an engine that is running take up the certificate of another invocation."""
    _share_trust(sandbox)
    sandbox.run_as_root(f"curl -m 50 --noproxy '*' --unix-socket {SHARED}/control.sock e/reload")


class NestedEngine(Sidecar):
    user = "100000"

    def __init__(self, container: Container, sandbox: DockerSandbox) -> None:
        self._sandbox = sandbox
        self._ready = False
        self._refused: list[str] = []
        super().__init__("The task's Docker engine", container)

    def printed(self, data: bytes) -> None:
        self._ready = self._ready or _READY in data
        if found := re.search(rb"creating mount source path '([^']+)'", data):
            self._refused = [found[1].decode(errors="replace")]

    def wait_ready(self) -> None:
        deadline = time.monotonic() + READY_SECONDS
        while not self._ready:
            if self.ended.wait(0.02) or time.monotonic() > deadline:
                raise self.error(f"did not start. {_NEEDS}")

    def ensure_unharmed(self) -> None:
        """A mount that the engine could not share may be why the attempt failed."""
        super().ensure_unharmed()
        mounted = self._sandbox.shells.supervisor.ask(f"__qs_rows <{SHARED}/unshared")
        for path in mounted + self._refused:
            raise HarnessError(
                f"The attempt failed after a container mounted {path}, which the task's Docker "
                "engine cannot see. It shares only /workspace, /tmp and the home folder with the "
                "sandbox: use `replay.replace` to move the path there."
            )
