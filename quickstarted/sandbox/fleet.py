"""All the containers of one invocation: the gateway, the relays, and a sandbox for each attempt."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import IO, Any

from quickstarted.errors import HarnessError
from quickstarted.events import Emit
from quickstarted.sandbox import images, services, supervisor
from quickstarted.sandbox.container import RUNTIME_NEEDS, Sandbox, environment
from quickstarted.sandbox.engine import Container, Engine, remove_all
from quickstarted.sandbox.files import WORKSPACE
from quickstarted.sandbox.gateway import Gateway
from quickstarted.sandbox.hardening import host_config
from quickstarted.sandbox.images import Image, Images
from quickstarted.sandbox.options import SandboxOptions
from quickstarted.sandbox.output import Printed
from quickstarted.sandbox.relay import HOSTNAME, Relay
from quickstarted.sandbox.services import RunningService
from quickstarted.sandbox.snapshots import Snapshots
from quickstarted.task.model import Task

KEPT = "kept"
TASK_LABEL = "quickstarted.task"


@dataclass(frozen=True)
class Order:
    """What a sandbox starts from."""

    task: Task
    emit: Emit
    secrets: Mapping[str, str] = field(default_factory=dict)
    snapshot: str | None = None
    files: IO[bytes] | None = None
    keep_printed: bool = False


@dataclass
class _Namespace:
    """A relay and its loopback, which one attempt after another joins."""

    relay: Relay
    free: Future[None]  # done once the relay runs and the last attempt's processes are gone


class Fleet:
    def __init__(
        self, options: SandboxOptions, progress: Callable[[str], None], **gateway_options: Any
    ) -> None:
        self.options = options
        self.engine = Engine()
        self.images = Images(self.engine, progress)
        self.snapshots = Snapshots(self.engine)
        self.gateway = Gateway(self.engine, self._own_image, cold=options.cold, **gateway_options)
        self._idle: list[_Namespace] = []
        self._background = ThreadPoolExecutor(64)

    def __enter__(self) -> Fleet:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Remove all that is not kept. Attempts that still run fail at once."""
        self.gateway.close()
        self.engine.close()
        self._background.shutdown()
        self.snapshots.close()

    def _own_image(self) -> str:
        return self.images.resolve(images.GATEWAY).id

    def image_name(self, task: Task) -> str:
        return task.image or self.options.image or images.PYTHON

    def image(self, task: Task) -> Image:
        """The task's image. Every image that an attempt needs is there when this returns."""
        self._own_image()
        for service in task.services.values():
            self.images.resolve(service.image)
        return self.images.resolve(self.image_name(task))

    def relay(self, join: str | None = None) -> Relay:
        return Relay(self.engine, self._own_image(), self.gateway, join=join)

    @contextlib.contextmanager
    def sandbox(self, order: Order) -> Iterator[Sandbox]:
        """A fresh container with its services ready, removed afterwards unless it is kept."""
        task, keep = order.task, self.options.keep
        image = self.image(task)
        made: list[Container] = []
        with contextlib.ExitStack() as stack:
            channel = self.gateway.open(task, order.emit, order.secrets)
            stack.callback(channel.close)
            # A kept sandbox owns its loopback, so that it can start again without our relay.
            space = None if keep else stack.enter_context(self._namespace(made))
            joined = space.relay.container.id if space else None
            made.append(container := self._create(order, image, joined, channel.placeholders))
            stream = container.attach()
            stack.callback(stream.close)
            if space:
                space.free.result()
            self._start(container)
            if order.files:
                order.files.seek(0)
                container.put(WORKSPACE, order.files)
            way_out = space.relay if space else stack.enter_context(self.joined(container))
            way_out.begin(channel)
            printed = Printed() if order.keep_printed or keep else None
            sandbox = Sandbox(task, container, stream, self.gateway, channel, way_out, printed)
            stack.callback(sandbox.disconnect)
            sandbox.furnish(runs_as_root=image.runs_as_root)
            if self.options.runtime:
                sandbox.ensure_runtime_fits(self.options.runtime)
            self._start_services(sandbox, joined or container.id, made)
            yield sandbox
            if not keep:
                sandbox.drop_files()

    @contextlib.contextmanager
    def joined(self, container: Container) -> Iterator[Relay]:
        """A relay in the loopback of a kept sandbox."""
        with contextlib.closing(self.relay(join=container.id)) as way_out:
            way_out.start()
            yield way_out

    @contextlib.contextmanager
    def _namespace(self, made: list[Container]) -> Iterator[_Namespace]:
        try:
            space = self._idle.pop()
        except IndexError:
            way_out = self.relay()
            space = _Namespace(way_out, self._background.submit(way_out.start))
        try:
            yield space
        except BaseException:  # the relay may be what failed
            with contextlib.suppress(HarnessError):
                remove_all([*made, space.relay.container])
            raise
        self._idle.append(_Namespace(space.relay, self._background.submit(remove_all, made)))

    def _start(self, container: Container) -> None:
        try:
            container.start()
        except HarnessError as error:
            if self.options.runtime:
                raise HarnessError(f"{error}. {RUNTIME_NEEDS}") from error
            raise

    def _create(
        self, order: Order, image: Image, namespace: str | None, placeholders: Mapping[str, str]
    ) -> Container:
        keep = self.options.keep
        return self.engine.create(
            order.snapshot or image.id,
            KEPT if keep else "sandbox",
            kept=keep,
            host=host_config(self.options, image, namespace),
            labels={TASK_LABEL: order.task.model_dump_json(by_alias=True) if keep else ""},
            entrypoint=list(supervisor.COMMAND),
            working_dir=WORKSPACE,
            hostname=None if namespace else HOSTNAME,
            environment=environment(order.task, image, placeholders),
        )

    def _start_services(self, sandbox: Sandbox, namespace: str, made: list[Container]) -> None:
        task, keep = sandbox.task, self.options.keep
        leash = {"pid_mode": f"container:{self._leash(made)}"} if task.services and not keep else {}
        for name, service in task.services.items():
            image = self.images.resolve(service.image)
            container = self.engine.create(
                image.id,
                "service",
                kept=keep,
                host=host_config(self.options, image, namespace) | leash,
                labels={services.NAME: name, services.OWNER: sandbox.container.id},
                command=services.command_of(service),
                environment=service.env,
            )
            made.append(container)
            sandbox.services.append(running := RunningService(name, service, container))
            seconds = min(services.READY_SECONDS, task.budgets.max_command_seconds)
            running.wait_ready(seconds, sandbox.shells.processes.listening)

    def _leash(self, made: list[Container]) -> str:
        """A container that ends when we do, and takes the processes that share its PIDs along."""
        leash = self.engine.create(
            self._own_image(), "leash", host={"network_mode": "none"}, entrypoint=["bash", "-s"]
        )
        made.append(leash)
        leash.attach()
        leash.start()
        return leash.id
