"""All the containers of one invocation: the gateway, the relays, and a sandbox for each attempt."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

from quickstarted.background import in_background
from quickstarted.errors import HarnessError
from quickstarted.events import Emit, Event
from quickstarted.sandbox.base import WORKSPACE, SandboxInfo, SandboxSpec
from quickstarted.sandbox.docker import (
    cleaning,
    file_times,
    files,
    hardening,
    head_start,
    images,
    kept,
    recipes,
)
from quickstarted.sandbox.docker.agent_volumes import AgentVolumes
from quickstarted.sandbox.docker.engine import Container, EngineError, remove_all
from quickstarted.sandbox.docker.hardening import host_config
from quickstarted.sandbox.docker.images import Image, Images
from quickstarted.sandbox.docker.kept import KEPT, TASK_LABEL
from quickstarted.sandbox.docker.preparation import log_reused_setup, run_setup
from quickstarted.sandbox.docker.sandbox import RUNTIME_NEEDS, DockerSandbox, environment
from quickstarted.sandbox.docker.sidecars import Sidecars
from quickstarted.sandbox.docker.snapshots import Snapshot, Snapshots, setup_key
from quickstarted.sandbox.egress.gateway import Gateway
from quickstarted.sandbox.egress.relay import HOSTNAME, AttemptNetwork, Namespace, Relay
from quickstarted.sandbox.options import SandboxOptions
from quickstarted.sandbox.session import supervisor
from quickstarted.sandbox.session.check import reads_output
from quickstarted.sandbox.session.output import Printed
from quickstarted.task.model import Task

_EXIT_SECONDS = 5  # for a sandbox to end by itself


def _see_out(earlier: Container | None, sandbox: Container, *sidecars: Container) -> None:
    """Return once an attempt's processes are gone.

    The engine deletes the sandbox's files during the next attempt. The sandbox of the `earlier`
    attempt must be gone by now, so that a worker never gets further ahead of the engine.
    """
    remove_all(sidecars)
    if earlier:
        earlier.remove()
    sandbox.end(_EXIT_SECONDS)


class DockerBackend:
    def __init__(
        self, options: SandboxOptions, progress: Callable[[str], None], **gateway_options: Any
    ) -> None:
        self.options = options
        self.engine, self._idle = head_start.connect()
        self.images = Images(self.engine, progress)
        self.sidecars = Sidecars(self.engine, self.images, options)
        self.snapshots = Snapshots(self.engine)
        self.agents = AgentVolumes(self.engine, self._own_image, progress)
        self.gateway = Gateway(self.engine, self._own_image, cold=options.cold, **gateway_options)
        self._background = ThreadPoolExecutor(64)
        self._limits_hold = not options.limits
        self._reaping = in_background(lambda: cleaning.remove_leftovers(self.engine))

    def __enter__(self) -> DockerBackend:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wind_down(self) -> None:
        """Tell the gateway and the idle relays to end, without waiting for them."""
        self.gateway.close()
        for space in list(self._idle):
            space.relay.close()

    def close(self) -> None:
        """End all that is not kept. Attempts that still run fail at once."""
        self.wind_down()
        self.engine.end_containers()
        if self.snapshots.has_temporary:  # an image cannot go before its containers
            self.engine.stop()
        self._background.shutdown()
        self.snapshots.close()
        self.engine.close()
        self._reaping.exception()  # a failure leaves them to the next invocation

    def abort(self) -> None:
        self.engine.stop()

    def _own_image(self) -> str:
        return self.images.resolve(images.GATEWAY).id

    def image_name(self, task: Task) -> str:
        return task.image or self.options.image or images.PYTHON

    def image(self, task: Task) -> Image:
        """The task's image. Every image that an attempt needs is there when this returns."""
        self.images.begin(images.GATEWAY)
        tools = [*task.tools, recipes.DOCKER_CLIENT] if task.docker else task.tools
        self.sidecars.prepare(task)
        image = self.images.resolve(self.image_name(task), tools)
        self._own_image()
        return image

    def relay(self, join: str | None = None) -> Relay:
        return Relay(self.engine, self._own_image(), join=join)

    @contextlib.contextmanager
    def open(self, spec: SandboxSpec, emit: Emit) -> Iterator[DockerSandbox]:
        task, events = spec.task, list[Event]()

        def log(event: Event) -> None:
            events.append(event)
            emit(event)

        if spec.expects_downloads or task.docker:
            self.gateway.warm()
        with contextlib.ExitStack() as stack:
            hidden = [task.file, task.success.file or task.file]
            archive = stack.enter_context(files.pack(task.files, hidden)) if task.files else None
            key = setup_key(task, self.image(task), self.options, archive)
            with self.snapshots.claim(key) as snapshot:
                sandbox = self._from_snapshot(stack, spec, emit, snapshot) if snapshot else None
                if sandbox is None:
                    sandbox = stack.enter_context(self._fresh(spec, log, archive=archive))
                    started = time.monotonic()
                    if run_setup(sandbox, log) and key:
                        seconds, soon = time.monotonic() - started, spec.more_attempts_follow
                        self.snapshots.offer(key, sandbox, events, seconds, reused_soon=soon)
            yield sandbox

    def _from_snapshot(
        self, stack: contextlib.ExitStack, spec: SandboxSpec, emit: Emit, snapshot: Snapshot
    ) -> DockerSandbox | None:
        try:
            sandbox = stack.enter_context(self._fresh(spec, emit, snapshot=snapshot.image))
        except EngineError as error:
            if error.status == 404:  # another qs has just removed it
                return None
            raise
        sandbox.run_as_root(f". {file_times.SCRIPT}; rm {file_times.SCRIPT}")
        log_reused_setup(spec.task, snapshot, emit)
        return sandbox

    @contextlib.contextmanager
    def reopen(self, where: str, spec: SandboxSpec, emit: Emit) -> Iterator[DockerSandbox]:
        if Path(where).is_dir():
            with (
                files.pack({".": Path(where).resolve()}) as archive,
                self._fresh(spec, emit, archive=archive) as sandbox,
            ):
                sandbox.printed = None  # a folder does not hold what the reader printed
                yield sandbox
        else:
            with self.connect(kept.find(self.engine, where), spec, emit) as sandbox:
                yield sandbox

    @contextlib.contextmanager
    def connect(self, found: kept.Kept, spec: SandboxSpec, emit: Emit) -> Iterator[DockerSandbox]:
        """Connect to a kept sandbox, starting it and its services if they have stopped."""
        container = Container(self.engine, found.id, KEPT)
        self.gateway.prepare_authority()
        if not found.running:
            container.start()
        with contextlib.ExitStack() as stack:
            channel = self.gateway.open(spec.task, emit, spec.secrets)
            stack.callback(channel.close)
            way_out = stack.enter_context(self.joined(container))
            _, stream = container.open(supervisor.COMMAND)
            way_out.begin(channel)
            state, network = container.inspect(), AttemptNetwork(self.gateway, channel, way_out)
            info = SandboxInfo(image_id=state["Image"], kept_id=found.id[: kept.SHORT_ID])
            printed = kept.printed_in(container)
            sandbox = DockerSandbox(spec.task, container, stream, network, printed, info)
            stack.callback(sandbox.disconnect)
            sandbox.trust_gateway()
            self.sidecars.resume(sandbox, found.task, was_running=found.running)
            yield sandbox

    @contextlib.contextmanager
    def _fresh(
        self,
        spec: SandboxSpec,
        emit: Emit,
        *,
        snapshot: str | None = None,
        archive: IO[bytes] | None = None,
    ) -> Iterator[DockerSandbox]:
        """A new container with its services ready, removed afterwards unless it is kept."""
        task, keep = spec.task, self.options.keep
        image = self.image(task)
        made: list[Container] = []
        with contextlib.ExitStack() as stack:
            channel = self.gateway.open(task, emit, spec.secrets)
            stack.callback(channel.close)
            # A kept sandbox owns its loopback, so that it can start again without our relay.
            space = None if keep else stack.enter_context(self._namespace(made))
            joined = space.relay.container.id if space else None
            container = self._create(spec, image, snapshot, joined, channel.placeholders)
            made.append(container)
            stream = container.attach()
            stack.callback(stream.close)
            self.gateway.prepare_authority()
            if space:
                space.free.result()
            self._start(container)
            if archive:
                archive.seek(0)
                container.put(WORKSPACE, archive)
            way_out = space.relay if space else stack.enter_context(self.joined(container))
            way_out.begin(channel)
            printed = Printed() if reads_output(task) or keep else None
            kept_id = container.id[: kept.SHORT_ID] if keep else None
            info = SandboxInfo(image_id=image.id, image_recipe=image.recipe, kept_id=kept_id)
            network = AttemptNetwork(self.gateway, channel, way_out)
            sandbox = DockerSandbox(task, container, stream, network, printed, info)
            stack.callback(sandbox.disconnect)
            self._ensure_limits(sandbox)
            sandbox.trust_gateway()
            if self.options.runtime:
                sandbox.ensure_runtime_fits(self.options.runtime)
            self.sidecars.start(sandbox, joined or container.id, made)
            yield sandbox
            if not keep:
                sandbox.exit()

    @contextlib.contextmanager
    def joined(self, container: Container) -> Iterator[Relay]:
        """A relay in the loopback of a kept sandbox."""
        with contextlib.closing(self.relay(join=container.id)) as way_out:
            way_out.start()
            yield way_out

    @contextlib.contextmanager
    def _namespace(self, made: list[Container]) -> Iterator[Namespace]:
        try:
            space = self._idle.pop()
        except IndexError:
            way_out = self.relay()
            space = Namespace(way_out, self._background.submit(way_out.start))
        try:
            yield space
        except BaseException:  # the relay may be what failed
            with contextlib.suppress(HarnessError):
                remove_all([*made, space.relay.container])
            raise
        free = self._background.submit(_see_out, space.last_sandbox, *made)
        self._idle.append(Namespace(space.relay, free, last_sandbox=made[0]))

    def _ensure_limits(self, sandbox: DockerSandbox) -> None:
        if not self._limits_hold:
            rows = sandbox.shells.supervisor.ask(hardening.READ_LIMITS)
            if (unconfirmed := hardening.unconfirmed_limits(self.options, rows)) and (
                problem := hardening.limits_problem(self.options, unconfirmed, self.engine.info())
            ):
                raise HarnessError(problem)
            self._limits_hold = True

    def _start(self, container: Container) -> None:
        try:
            container.start()
        except HarnessError as error:
            if self.options.runtime:
                raise HarnessError(f"{error}. {RUNTIME_NEEDS}") from error
            raise

    def _create(
        self,
        spec: SandboxSpec,
        image: Image,
        snapshot: str | None,
        namespace: str | None,
        placeholders: Mapping[str, str],
    ) -> Container:
        task, keep = spec.task, self.options.keep
        mounts = self.agents.mounts(spec.agent, image.id)
        return self.engine.create(
            snapshot or image.id,
            KEPT if keep else "sandbox",
            kept=keep,
            host=host_config(self.options, image, namespace) | {"mounts": mounts},
            labels={TASK_LABEL: task.model_dump_json(by_alias=True) if keep else ""},
            entrypoint=list(supervisor.COMMAND),
            working_dir=WORKSPACE,
            hostname=None if namespace else HOSTNAME,
            environment=environment(task, image, placeholders),
        )
