"""Shows the isolation: a real sandbox tries mock hosts that this module starts."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from quickstarted.sandbox.base import Sandbox, SandboxSpec
from quickstarted.sandbox.docker import images
from quickstarted.sandbox.docker.backend import DockerBackend
from quickstarted.sandbox.docker.engine import Engine
from quickstarted.sandbox.docker.hardening import CAPABILITIES, MAX_PROCESSES
from quickstarted.sandbox.docker.sandbox import DockerSandbox
from quickstarted.sandbox.options import SandboxOptions
from quickstarted.task.model import Task

_ALLOWED, _DOCS, _OTHER = "allowed.test", "docs.test", "other.test"
_MOCK = "python -m http.server -d /tmp 80 & exec cat"
_CURL = "curl -sS -m 10"
_TASK = {
    "name": "doctor",
    "goal": "Try the isolation.",
    "docs": {"entrypoint": f"http://{_DOCS}/"},
    "network": {"only": [_ALLOWED]},
    "success": {"script": "false"},
}


@dataclass(frozen=True)
class Finding:
    claim: str
    holds: bool
    seen: str = ""


def _probes(mock_address: str) -> dict[str, str]:
    """Each claim, and a script that exits 0 if it holds."""
    capabilities = sum(1 << bit for bit in CAPABILITIES.values())
    return {
        "an allowed host answers through the gateway": (
            f"{_CURL} -f --retry 5 --retry-all-errors -o /dev/null http://{_ALLOWED}/"
        ),
        "another host is refused": f"({_CURL} http://{_OTHER}/ || :) | grep network.allow",
        "a docs host is refused": f"({_CURL} http://{_DOCS}/ || :) | grep read_docs",
        "there is no route past the gateway": f"! {_CURL} --noproxy '*' http://{mock_address}/",
        "a refused name does not resolve": f"! getent hosts {_OTHER}",
        "there is no socket of this machine's engine": "! ls /var/run/docker.sock",
        f"the capabilities are {', '.join(CAPABILITIES)}": (
            f"grep 'CapBnd:.{capabilities:016x}' /proc/self/status"
        ),
    }


def _docker_probes(mock_address: str) -> dict[str, str]:
    """The same for a task's own engine. The image is made on the spot, from curl."""
    files = "/usr/bin/curl $(ldd /usr/bin/curl | grep -o '/lib[^ ]*')"
    curl = f"docker run --rm probe /usr/bin/{_CURL} -f"
    return {
        "a task's own Docker engine starts, rootless": (
            f"docker info | grep rootless && tar -ch {files} | docker import - probe"
        ),
        "its containers reach an allowed host": f"{curl} -o /dev/null http://{_ALLOWED}/",
        "its containers cannot reach another host": f"! {curl} http://{_OTHER}/",
        "its containers have no route past the gateway": f"! {curl} http://{mock_address}/",
    }


def _tried(sandbox: Sandbox, probes: dict[str, str]) -> Iterator[Finding]:
    for claim, script in probes.items():
        result = sandbox.run(script, seconds=60)
        yield Finding(claim, result.ok, result.output.strip())


def _findings(
    sandbox: DockerSandbox, mock_address: str, options: SandboxOptions
) -> Iterator[Finding]:
    yield from _tried(sandbox, _probes(mock_address))
    state = sandbox.container.inspect()
    yield Finding("nothing of this machine is mounted", not state["Mounts"], str(state["Mounts"]))
    if options.limits:  # no sandbox opens where they do not hold
        limits = f"{options.memory} of memory, {options.cpus:g} CPUs and {MAX_PROCESSES} processes"
        yield Finding(f"it has {limits}", True)


def show_isolation(options: SandboxOptions, progress: Callable[[str], None]) -> Iterator[Finding]:
    with Engine() as engine:
        image = images.Images(engine, progress).resolve(images.GATEWAY)
        host = {"network_mode": "bridge", "cap_add": ["NET_BIND_SERVICE"]}
        mock = engine.create(image.id, "mock", host=host, command=["sh", "-c", _MOCK])
        stdin = mock.attach()
        mock.start()
        (network,) = mock.inspect()["NetworkSettings"]["Networks"].values()
        hosts = dict.fromkeys((_ALLOWED, _DOCS, _OTHER), network["IPAddress"])
        with DockerBackend(options, progress, hosts=hosts) as backend, contextlib.closing(stdin):
            spec = SandboxSpec(task=Task.model_validate(_TASK), expects_downloads=True)
            with backend.open(spec, lambda _: None) as sandbox:
                yield from _findings(sandbox, network["IPAddress"], options)
            if options.allow_docker:
                spec = SandboxSpec(task=Task.model_validate(_TASK | {"docker": True}))
                with backend.open(spec, lambda _: None) as sandbox:
                    yield from _tried(sandbox, _docker_probes(network["IPAddress"]))
