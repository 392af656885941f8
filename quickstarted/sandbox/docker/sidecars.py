"""Starts the containers beside a sandbox: the task's services, and its own Docker engine."""

from __future__ import annotations

import functools

from quickstarted.errors import HarnessError
from quickstarted.sandbox.docker import nested, recipes, services
from quickstarted.sandbox.docker.engine import ROLE, Container, Engine, engine_call
from quickstarted.sandbox.docker.hardening import SERVICE_CAPABILITIES, host_config
from quickstarted.sandbox.docker.images import Images
from quickstarted.sandbox.docker.sandbox import DockerSandbox
from quickstarted.sandbox.docker.services import RunningService
from quickstarted.sandbox.options import SandboxOptions
from quickstarted.task.model import Task


class Sidecars:
    def __init__(self, engine: Engine, images: Images, options: SandboxOptions) -> None:
        self._engine = engine
        self._images = images
        self._options = options

    def prepare(self, task: Task) -> None:
        """Get their images."""
        if task.docker:
            self._ensure_docker_allowed()
            self._images.resolve(recipes.DOCKER)
        for service in task.services.values():
            self._images.resolve(service.image)

    def _ensure_docker_allowed(self) -> None:
        if not self._options.allow_docker:
            raise HarnessError(nested.NOT_ALLOWED)

    def start(self, sandbox: DockerSandbox, namespace: str, made: list[Container]) -> None:
        """Return once all are ready. Each container is added to `made` before it starts."""
        if sandbox.task.services:
            self._start_services(sandbox, namespace, made)
        if sandbox.task.docker:
            image = self._images.resolve(recipes.DOCKER)
            usual = host_config(self._options, image, namespace)
            container = self._engine.create(
                image.id,
                nested.ROLE,
                kept=self._options.keep,
                host=nested.host_config(usual, sandbox.container, self._seccomp_profile),
                labels={services.OWNER: sandbox.container.id},
            )
            made.append(container)
            nested.start(container, sandbox)

    @functools.cached_property
    def _seccomp_profile(self) -> str:
        return nested.seccomp_profile(self._engine, self._images.resolve(recipes.DOCKER).id)

    def _start_services(
        self, sandbox: DockerSandbox, namespace: str, made: list[Container]
    ) -> None:
        task, keep = sandbox.task, self._options.keep
        pids = None if keep else f"container:{self._pid_holder(made)}"
        own = {"cap_add": SERVICE_CAPABILITIES, "pid_mode": pids}
        for name, service in task.services.items():
            image = self._images.resolve(service.image)
            container = self._engine.create(
                image.id,
                "service",
                kept=keep,
                host=host_config(self._options, image, namespace) | own,
                labels={services.NAME: name, services.OWNER: sandbox.container.id},
                command=services.command_of(service),
                environment=service.env,
            )
            made.append(container)
            sandbox.services.append(running := RunningService(name, service, container))
            seconds = min(services.READY_SECONDS, task.budgets.max_command_seconds)
            running.wait_ready(seconds, sandbox.shells.processes.listening)

    def _pid_holder(self, made: list[Container]) -> str:
        """A container that ends when qs does, and so ends the services in its PID namespace."""
        image = self._images.resolve(recipes.GATEWAY).id
        holder = self._engine.create(
            image, "pids", host={"network_mode": "none"}, entrypoint=["bash", "-s"]
        )
        made.append(holder)
        holder.attach()
        holder.start()
        return holder.id

    def resume(self, sandbox: DockerSandbox, task: Task, *, was_running: bool) -> None:
        """Start those of a kept sandbox again. `task` is the one that it was kept with."""
        if task.docker:
            self._ensure_docker_allowed()
        for row in reversed(self._engine.labelled(f"{services.OWNER}={sandbox.container.id}")):
            container = Container(self._engine, row["Id"], row["Labels"][ROLE])
            if row["State"] == "running":
                if was_running:
                    if container.role == nested.ROLE:
                        nested.reload_trust(sandbox)
                    continue
                with engine_call("stop a service"):  # it is in the sandbox's earlier namespace
                    self._engine.api.kill(container.id)
            if container.role == nested.ROLE:
                nested.start(container, sandbox)
            else:
                name = row["Labels"][services.NAME]
                service = RunningService(name, task.services[name], container)
                service.wait_ready(services.READY_SECONDS, sandbox.shells.processes.listening)
