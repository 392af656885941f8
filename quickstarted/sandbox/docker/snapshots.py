"""Finished setups, kept as images so that later attempts start from them."""

from __future__ import annotations

import contextlib
import hashlib
import io
import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from quickstarted import __version__
from quickstarted.events import Egress, Event
from quickstarted.sandbox.docker import file_times
from quickstarted.sandbox.docker.engine import ROLE, Engine, EngineError, engine_call
from quickstarted.sandbox.docker.files import archive_of, digest
from quickstarted.sandbox.docker.images import Image
from quickstarted.sandbox.docker.sandbox import BUNDLE, DockerSandbox
from quickstarted.sandbox.options import SandboxOptions
from quickstarted.task.model import Task

REPOSITORY = "quickstarted-setup"
MAX_SNAPSHOTS = 16
MAX_BYTES = 512 << 20  # a larger one serves its own invocation only
_WORTH_SECONDS = 0.5  # a commit takes about as long


@dataclass(frozen=True)
class Snapshot:
    image: str
    events: tuple[Event, ...] = ()  # what the setup logged, if it ran in this invocation


def setup_key(
    task: Task, image: Image, options: SandboxOptions, archive: IO[bytes] | None
) -> str | None:
    """A digest of all that a setup can see, or None where an image cannot stand for it."""
    if not task.setup or task.services or image.has_volumes or options.cold:
        return None
    seen = task.model_dump_json(include={"setup", "env", "network", "secrets", "budgets"})
    packages = [(str(path), path.stat().st_mtime_ns) for path in task.packages]
    limits = (options.runtime, options.memory_bytes, options.cpus, options.limits)
    files = digest(archive) if archive else ""
    parts = (__version__, image.id, seen, task.docs_hosts, packages, files, limits)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


class Snapshots:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: dict[str, Snapshot | None] = {}  # None: this setup cannot be reused
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._own: list[str] = []  # the tags that name this invocation
        self._lasting: set[str] = set()  # those of them whose image has another tag

    @property
    def has_temporary(self) -> bool:
        return not self._lasting.issuperset(self._own)

    @contextlib.contextmanager
    def claim(self, key: str | None) -> Iterator[Snapshot | None]:
        """Yield the snapshot. The first to find none makes the others wait for its setup."""
        if key is None:
            yield None
            return
        with self._locks[key]:
            if key not in self._known:
                self._known[key] = self._stored(key)
                if self._known[key] is None:
                    yield None
                    return
        yield self._known[key]

    def _stored(self, key: str) -> Snapshot | None:
        with engine_call("look up a finished setup", ignore=(404,)):
            return Snapshot(self._engine.api.inspect_image(f"{REPOSITORY}:{key}")["Id"])
        return None

    def offer(
        self,
        key: str,
        sandbox: DockerSandbox,
        events: list[Event],
        seconds: float,
        *,
        reused_soon: bool,
    ) -> None:
        """Keep a setup that left no process, if this run or a later one can start from it."""
        offline = not any(isinstance(event, Egress) for event in events)
        if (
            seconds < _WORTH_SECONDS
            or not (offline or reused_soon)
            or sandbox.changed_outside_image()
        ):
            return
        status, listing = sandbox.container.run(file_times.listing_script(BUNDLE), user="0")
        if status or (times := file_times.restoring_script(listing)) is None:
            return
        with archive_of({file_times.SCRIPT[1:]: io.BytesIO(times.encode())}) as archive:
            sandbox.container.put("/", archive)
        self._commit(key, sandbox, events, lasting=offline)
        sandbox.run_as_root(f"rm {file_times.SCRIPT}")

    def _commit(
        self, key: str, sandbox: DockerSandbox, events: list[Event], *, lasting: bool
    ) -> None:
        api, tag = self._engine.api, f"{key}-{self._engine.session}"
        with contextlib.suppress(EngineError), engine_call("keep a finished setup"):
            self._own.append(f"{REPOSITORY}:{tag}")
            labels = {"Labels": {ROLE: "setup"}}
            image = api.commit(sandbox.container.id, REPOSITORY, tag, conf=labels)["Id"]
            self._known[key] = Snapshot(image, tuple(events))
            if lasting and api.history(image)[0]["Size"] <= MAX_BYTES:
                api.tag(image, REPOSITORY, key)
                self._lasting.add(f"{REPOSITORY}:{tag}")
                self._evict()

    def _evict(self) -> None:
        stored = sorted(self._engine.api.images(REPOSITORY), key=lambda image: image["Created"])
        for image in stored[:-MAX_SNAPSHOTS]:
            for tag in image["RepoTags"]:
                self._untag(tag, force=False)

    def _untag(self, tag: str, *, force: bool) -> None:
        with engine_call("remove a finished setup", ignore=(404, 409)):
            self._engine.api.remove_image(tag, force=force)

    def close(self) -> None:
        """Drop what served this invocation alone. No container may be left of such an image."""
        with contextlib.suppress(EngineError):
            for tag in self._own:
                self._untag(tag, force=True)
