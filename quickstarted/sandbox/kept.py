"""Sandboxes that outlive their run: keeping, finding and opening them."""

from __future__ import annotations

import contextlib
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from quickstarted.errors import UsageError
from quickstarted.sandbox import files, services, supervisor
from quickstarted.sandbox.container import Sandbox
from quickstarted.sandbox.engine import ROLE, Container, Engine, engine_call
from quickstarted.sandbox.fleet import KEPT, TASK_LABEL, Fleet, Order
from quickstarted.sandbox.images import is_root
from quickstarted.sandbox.output import Printed
from quickstarted.sandbox.services import RunningService
from quickstarted.task.model import Task

SHORT_ID = 12
_PRINTED = ".qs-printed"


@dataclass(frozen=True)
class Kept:
    id: str
    task: Task
    created: int
    running: bool


def keep(sandbox: Sandbox, workspace: Path) -> None:
    """Leave the containers as they are, and copy the workspace to disk."""
    container = sandbox.container
    for each in [container, *(service.container for service in sandbox.services)]:
        container.engine.release(each)
    if sandbox.printed:
        with (
            files.spool(sandbox.printed.blocks()) as text,
            files.archive_of({_PRINTED: text}) as archive,
        ):
            container.put("/", archive)
    with files.spool(container.get(files.WORKSPACE)) as archive:
        files.unpack(archive, workspace)


def kept_sandboxes(engine: Engine) -> list[Kept]:
    """The newest comes first."""
    rows = engine.labelled(f"{ROLE}={KEPT}")
    return [
        Kept(
            row["Id"],
            Task.model_validate_json(row["Labels"][TASK_LABEL]),
            row["Created"],
            row["State"] == "running",
        )
        for row in rows
    ]


def find(engine: Engine, wanted: str | None) -> Kept:
    """By the start of its id or by its task's name; with None, the newest."""
    every = kept_sandboxes(engine)
    named = [kept for kept in every if wanted in (None, kept.task.name)]
    found = named[:1] or [kept for kept in every if wanted and kept.id.startswith(wanted)]
    if len(found) > 1:
        raise UsageError(f"Several kept sandboxes start with {wanted}: `qs ps` lists them.")
    if not found:
        which = f" is called {wanted}" if wanted else ""
        raise UsageError(
            f"No kept sandbox{which}. `qs ps` lists them; `qs run --keep-sandbox` keeps one."
        )
    return found[0]


@contextlib.contextmanager
def reopen(fleet: Fleet, kept: Kept, order: Order) -> Iterator[Sandbox]:
    """Connect to a kept sandbox, starting it and its services if they have stopped."""
    container = Container(fleet.engine, kept.id, KEPT)
    if not kept.running:
        container.start()
    with contextlib.ExitStack() as stack:
        channel = fleet.gateway.open(order.task, order.emit, order.secrets)
        stack.callback(channel.close)
        way_out = stack.enter_context(fleet.joined(container))
        _, stream = container.open(supervisor.COMMAND)
        printed = _printed(container) if order.keep_printed else None
        way_out.begin(channel)
        sandbox = Sandbox(order.task, container, stream, fleet.gateway, channel, way_out, printed)
        stack.callback(sandbox.disconnect)
        sandbox.furnish(runs_as_root=is_root(container.inspect()["Config"]["User"]))
        _restart_services(fleet.engine, kept, sandbox)
        yield sandbox


def _printed(container: Container) -> Printed:
    printed = Printed()
    with (
        files.spool(container.get(f"/{_PRINTED}")) as archive,
        tarfile.open(fileobj=archive) as tar,
    ):
        text = tar.extractfile(_PRINTED)
        while text and (data := text.read(1 << 20)):
            printed.write(data)
    return printed


def _restart_services(engine: Engine, kept: Kept, sandbox: Sandbox) -> None:
    if not kept.task.services:
        return
    rows = engine.labelled(f"{services.OWNER}={kept.id}")
    for row in reversed(rows):
        container = Container(engine, row["Id"], "service")
        if row["State"] == "running":
            if kept.running:
                continue
            with engine_call("stop a service"):  # it is in the namespace of the sandbox's last life
                engine.api.kill(container.id)
        name = row["Labels"][services.NAME]
        service = RunningService(name, kept.task.services[name], container)
        service.wait_ready(services.READY_SECONDS, sandbox.shells.processes.listening)
