"""A network namespace with no route out, and the relay in it that leads to the gateway."""

from __future__ import annotations

import base64
import sys
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quickstarted.events import EgressIncomplete
from quickstarted.proxy import wire
from quickstarted.sandbox.base import HttpAnswer
from quickstarted.sandbox.docker.engine import Container, Engine
from quickstarted.sandbox.egress.gateway import Channel, Gateway, cache_mount
from quickstarted.sandbox.egress.rpc import RpcClient
from quickstarted.sandbox.egress.tunnel import TunnelListener

PROXY = wire.PROXY
HOSTNAME = wire.HOSTNAME

_BUNDLE_VARIABLES = (
    "SSL_CERT_FILE",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO",
    "CONDA_SSL_VERIFY",
    "AWS_CA_BUNDLE",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
)


def environment(bundle_path: str, certificate_path: str) -> dict[str, str]:
    """The variables that lead a sandbox's clients to the gateway and make them trust it.

    Node's fetch finds it through DNS: the variable that makes it use a proxy prints a warning.
    """
    url = "http://{}:{}".format(*PROXY)
    proxies = {
        "http_proxy": url,
        "https_proxy": url,
        "no_proxy": f"localhost,.localhost,127.0.0.1,::1,0.0.0.0,{HOSTNAME}",
    }
    return {
        **proxies,
        **{name.upper(): value for name, value in proxies.items()},
        **dict.fromkeys(_BUNDLE_VARIABLES, bundle_path),
        "NODE_EXTRA_CA_CERTS": certificate_path,
        "DENO_CERT": certificate_path,
        # A refused search for the installer's own update would be blamed for a failed install.
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    }


def sysctls() -> dict[str, str]:
    """Settings for the container that owns a sandbox's network namespace."""
    settings = {
        "net.ipv4.tcp_max_tw_buckets": "0",  # no closed connection holds the next attempt's port
        "net.ipv4.ip_unprivileged_port_start": "0",
    }
    if sys.platform != "linux" or Path("/proc/sys/net/ipv6").exists():
        settings["net.ipv6.conf.lo.disable_ipv6"] = "0"  # Docker before 26 takes ::1 away
    return settings


class Relay:
    """Serves one attempt at a time, in its own namespace or in that of the container `join`."""

    def __init__(self, engine: Engine, image_id: str, *, join: str | None = None) -> None:
        network: dict[str, Any] = (
            {"network_mode": f"container:{join}"}
            if join
            else {"network_mode": "none", "sysctls": sysctls()}
        )
        self.container = engine.create(
            image_id,
            "relay",
            command=["python", "-S", "-E", "-m", "proxy.relay"],
            hostname=None if join else HOSTNAME,
            host={
                "mounts": [cache_mount(read_only=True)],
                "security_opt": ["no-new-privileges"],
                "mem_limit": "512m",
                "pids_limit": 4096,
                **network,
            },
        )
        self._owns_namespace = not join
        self._channel: Channel | None = None
        self._rpc = RpcClient(self.container, self._on_need, self._on_end)

    def start(self) -> None:
        self.container.start()

    def begin(self, channel: Channel) -> None:
        """Drop all that is left of the last attempt, and serve this one."""
        self._channel = channel
        self._rpc.call("begin", path=channel.path, owns_namespace=self._owns_namespace)

    def flush(self) -> None:
        """Emit an event for the direct connections that have failed since the last call."""
        if channel := self._channel:
            for kind, host in self._rpc.call("failed_connections"):
                channel.emit(EgressIncomplete(host=host, port=0, kind=kind))

    def http_get(self, url: str, timeout: float) -> HttpAnswer:
        """One GET from inside the namespace. A redirect is not followed."""
        answer = self._rpc.call("http_get", timeout, url=url, timeout=timeout)
        return HttpAnswer(**answer | {"body": base64.b64decode(answer["body"])})

    def listen(self) -> TunnelListener:
        """Open a port in the namespace for this attempt, and serve it from this process."""
        return TunnelListener(self._rpc)

    def close(self) -> None:
        """The process ends at once; closing the engine waits for that."""
        self._channel = None
        self._rpc.close()

    def _on_need(self, notification: dict[str, Any]) -> None:
        channel = self._channel
        if channel and channel.path == notification["need"]:
            channel.connect(lambda: bool(self._rpc.call("proceed", path=channel.path)))

    def _on_end(self, reason: str) -> None:
        if self._channel:
            self._channel.fail(reason)


@dataclass(frozen=True)
class Namespace:
    """A relay and its loopback, which one attempt after another joins."""

    relay: Relay
    free: Future[None]  # done once the relay runs and the last attempt's processes are gone
    last_sandbox: Container | None = None  # the engine may still be deleting it


@dataclass(frozen=True)
class AttemptNetwork:
    """One attempt's whole way out: its relay, and its channel to the gateway."""

    gateway: Gateway
    channel: Channel
    relay: Relay

    def wait_ready(self) -> None:
        self.gateway.wait_ready()

    def flush(self) -> None:
        self.channel.sync()
        self.relay.flush()

    def http_get(self, url: str, seconds: float) -> HttpAnswer:
        return self.relay.http_get(url, seconds)

    def listen(self) -> TunnelListener:
        return self.relay.listen()
