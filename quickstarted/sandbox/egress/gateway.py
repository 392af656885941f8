"""The gateway, seen from the host: one container for an invocation, a channel for each attempt."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any

from docker.types import Mount

from quickstarted.background import in_background
from quickstarted.errors import HarnessError
from quickstarted.events import EVENT_TYPES, Emit, Fault
from quickstarted.proxy import wire
from quickstarted.proxy.policy import CALLER
from quickstarted.sandbox.docker.engine import ROLE, Engine
from quickstarted.sandbox.docker.files import archive_of
from quickstarted.sandbox.egress.authority import Authority, make_authority, trusted_bundle
from quickstarted.sandbox.egress.rpc import RpcClient

if TYPE_CHECKING:
    from quickstarted.proxy.packages import Archive
    from quickstarted.task.model import Task

CACHE_VOLUME = "quickstarted-cache"
_GAVE_UP = "A command gave up on the network while the gateway was starting. Run the task again."


def cache_mount(*, read_only: bool) -> Mount:
    """The engine makes the volume, with its label, for the first container that names it."""
    return Mount(
        wire.VOLUME, CACHE_VOLUME, read_only=read_only, no_copy=True, labels={ROLE: "cache"}
    )


def _caller_proxies() -> dict[str, str]:
    proxies = {}
    for key in ("http", "https", "no"):
        name = f"{key}_proxy"
        if value := (os.environ.get(name) or os.environ.get(name.upper(), "")).strip():
            from quickstarted.proxy.upstream import parse_proxy  # slow: it brings asyncio

            proxies[key] = value
            try:
                if key != "no":
                    parse_proxy(value)
            except ValueError as error:
                raise HarnessError(f"{name.upper()} {error}.") from None
    return proxies


def _describe(path: Path) -> Archive:
    from quickstarted.proxy.archives import describe

    try:
        return describe(path)
    except ValueError as error:
        raise HarnessError(f"packages: {error}") from error


class _Process:
    """The gateway's container. If it dies, the next attempt gets a new one."""

    rpc: RpcClient

    def __init__(
        self, engine: Engine, image: str, session: str, extra_hosts: Mapping[str, str]
    ) -> None:
        self.container = engine.create(
            image,
            "gateway",
            command=["python", "-m", "proxy.gateway", session],
            host={
                "mounts": [cache_mount(read_only=False)],
                "extra_hosts": {CALLER: "host-gateway", **extra_hosts},
                "security_opt": ["no-new-privileges"],
                "mem_limit": "2g",
                "pids_limit": 256,
            },
        )
        self._packages: set[str] = set()
        self._lock = threading.Lock()

    def upload(self, path: Path, digest: str) -> None:
        with self._lock:
            if digest not in self._packages:
                with path.open("rb") as file, archive_of({digest: file}) as archive:
                    self.container.put(wire.PACKAGES, archive)
                self._packages.add(digest)


class Gateway:
    """Starts when it is first needed. Its death fails the attempts that are under way.

    `hosts` gives names fixed addresses, and `trust` adds roots to those of the caller's machine.
    """

    def __init__(
        self,
        engine: Engine,
        image: Callable[[], str],
        *,
        cold: bool,
        hosts: Mapping[str, str] | None = None,
        trust: str = "",
    ) -> None:
        self.engine = engine
        self.session = os.urandom(8).hex()
        self._image = image
        self._cold = cold
        self._hosts = dict(hosts or {})
        self._trust = trust
        self._authority: Authority | None = None
        self._starting: Future[_Process] | None = None
        self._rpc: RpcClient | None = None
        self._channels: dict[str, Channel] = {}
        self._numbers = itertools.count(1)
        self._closed = False
        self._lock = threading.Lock()
        self._authority_lock = threading.Lock()

    def _get_authority(self) -> Authority:
        with self._authority_lock:
            self._authority = self._authority or make_authority()
            return self._authority

    @property
    def certificate(self) -> str:
        """The root that a sandbox must trust, in PEM."""
        return self._get_authority().certificate

    def prepare_authority(self) -> None:
        """Make the certificate in the background, while the engine starts a container."""
        if not self._authority:
            in_background(self._get_authority)

    def warm(self) -> None:
        """Start the container, if it is not running, without waiting for it."""
        self._launch()

    def wait_ready(self) -> None:
        self._launch().result()

    def _launch(self) -> Future[_Process]:
        with self._lock:
            if not self._starting:
                self._starting = Future()
                threading.Thread(target=self._start, args=[self._starting], daemon=True).start()
            return self._starting

    def _start(self, started: Future[_Process]) -> None:
        try:
            started.set_result(self._boot(lambda reason: self._lost(started, reason)))
        except Exception as error:
            reason = f"The gateway did not start. {error}"
            self._lost(started, reason)
            started.set_exception(HarnessError(reason))

    def _boot(self, on_end: Callable[[str], None]) -> _Process:
        settings = {"trust": trusted_bundle() + self._trust, "proxies": _caller_proxies()}
        process = _Process(self.engine, self._image(), self.session, self._hosts)
        with contextlib.ExitStack() as undo:
            undo.callback(process.container.remove)
            rpc = self._rpc = process.rpc = RpcClient(process.container, self._deliver, on_end)
            if self._closed:
                raise HarnessError("The run was stopped.")
            process.container.start()
            authority = self._get_authority()._asdict()
            rpc.call("configure", **authority, **settings, hosts=self._hosts, cold=self._cold)
            undo.pop_all()
        return process

    def _deliver(self, notification: dict[str, Any]) -> None:
        if channel := self._channels.get(notification["path"]):
            channel.emit(EVENT_TYPES[notification["event"]](**notification["fields"]))

    def _lost(self, started: Future[_Process], reason: str) -> None:
        with self._lock:
            if self._starting is started:
                self._starting = None
                for channel in self._channels.values():
                    channel.fail(reason)

    def open(self, task: Task, emit: Emit, secrets: Mapping[str, str]) -> Channel:
        """`secrets` holds the granted values by name; the task gets those that it names."""
        with self._lock:
            path = wire.socket_path(self.session, str(next(self._numbers)))
        channel = Channel(self, path, task, emit, secrets)
        with self._lock:
            self._channels[path] = channel
        return channel

    def _forget(self, channel: Channel) -> None:
        with self._lock:
            self._channels.pop(channel.path, None)

    def close(self) -> None:
        """The process ends at once; closing the engine waits for that."""
        self._closed = True
        if self._rpc:
            self._rpc.close()

    def __enter__(self) -> Gateway:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Channel:
    """One attempt's way out. The gateway learns of it when the attempt first uses the network."""

    def __init__(
        self, gateway: Gateway, path: str, task: Task, emit: Emit, secrets: Mapping[str, str]
    ) -> None:
        self.path = path
        self.emit = emit
        values = {name: secrets[name].strip() for name in task.secrets if name in secrets}
        for name, value in values.items():
            if not value or not value.isprintable():
                raise HarnessError(f"The secret {name} must be one line of text, for a header.")
        self.placeholders = {
            name: "qs-placeholder-" + hashlib.sha256(name.encode()).hexdigest()[:24]
            for name in values
        }
        self._secrets = [
            (name, self.placeholders[name], value, task.secrets[name].hosts)
            for name, value in values.items()
        ]
        secret_hosts = [host for name in values for host in task.secrets[name].hosts]
        self._policy = task.network.model_dump() | {
            "docs": task.docs_hosts,
            "images": task.docker,
            "pages": task.docs.route,
            "allow": [*task.network.allow, *secret_hosts],
        }
        self.packages = {path: _describe(path) for path in task.packages}
        self._gateway = gateway
        self._rpc: RpcClient | None = None
        self._failure: str | None = None
        self._closed = False
        self._connecting = threading.Lock()

    def fail(self, reason: str) -> None:
        self._failure = self._failure or reason

    def connect(self, release: Callable[[], bool]) -> None:
        """Open the attempt's socket, starting the gateway if need be, without waiting for that.

        `release` then lets the waiting clients go on, and tells whether one of them gave up.
        """
        started = threading.Event()

        def run() -> None:
            with self._connecting:
                started.set()
                try:
                    self._register()
                except (HarnessError, OSError) as error:
                    self.fail(str(error))
                with contextlib.suppress(HarnessError):  # the relay reports its own death
                    if release() and not self._failure:
                        self.emit(Fault(detail=_GAVE_UP))

        threading.Thread(target=run, daemon=True).start()
        started.wait()

    def _register(self) -> None:
        if self._rpc or self._failure or self._closed:
            return
        process = self._gateway._launch().result()
        for path, archive in self.packages.items():
            process.upload(path, archive.sha256)
        packages = list(self.packages.values())
        process.rpc.call(
            "open", path=self.path, policy=self._policy, secrets=self._secrets, packages=packages
        )
        self._rpc = process.rpc
        if self._closed:
            self.close()

    def sync(self) -> None:
        """Return once every event so far has been emitted."""
        with self._connecting:
            if self._rpc and not self._failure:
                self._rpc.call("sync", path=self.path)
        if self._failure:
            raise HarnessError(self._failure)

    def close(self) -> None:
        self._closed = True
        self._gateway._forget(self)
        if self._rpc:
            with contextlib.suppress(HarnessError):
                self._rpc.post("close", path=self.path)
