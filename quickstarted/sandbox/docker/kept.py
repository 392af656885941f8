"""Sandboxes that outlive their run: finding them, and what they hold."""

from __future__ import annotations

import contextlib
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass

from quickstarted.errors import UsageError
from quickstarted.sandbox.docker import files
from quickstarted.sandbox.docker.engine import ROLE, Container, Engine, EngineError
from quickstarted.sandbox.docker.sandbox import PRINTED_FILE
from quickstarted.sandbox.session.output import Printed
from quickstarted.task.model import Task

KEPT = "kept"
TASK_LABEL = "quickstarted.task"
SHORT_ID = 12


@dataclass(frozen=True)
class Kept:
    id: str
    task: Task
    created: int
    running: bool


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
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except EngineError as error:
        if error.status != 404:
            raise


def printed_in(container: Container) -> Printed:
    printed = Printed()
    with (
        _unless_missing(),  # the run was killed before it kept the sandbox, or a reader removed it
        files.spool(container.get(f"/{PRINTED_FILE}")) as archive,
        tarfile.open(fileobj=archive) as tar,
    ):
        text = tar.extractfile(PRINTED_FILE)
        while text and (data := text.read(1 << 20)):
            printed.write(data)
    return printed
