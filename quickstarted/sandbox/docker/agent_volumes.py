"""A coding agent's package: fetched once, kept in a volume, and mounted read-only."""

from __future__ import annotations

import base64
import hashlib
import tempfile
import threading
from collections.abc import Callable
from typing import IO

from docker.types import Mount

from quickstarted.errors import HarnessError
from quickstarted.proxy.registries import NPM
from quickstarted.sandbox.agent import AgentPackage
from quickstarted.sandbox.docker.engine import ROLE, Engine, engine_call
from quickstarted.sandbox.session.agent import MOUNT

_TIMEOUT_SECONDS = 60
_PACKAGE = f"{MOUNT}/package"  # the folder at the top of every npm archive


def download(spec: str, file: IO[bytes]) -> None:
    """Write the archive of the npm package NAME@VERSION, checked against the registry's digest."""
    import httpx2

    name, _, version = spec.rpartition("@")
    digest = hashlib.sha512()
    try:
        with httpx2.Client(timeout=_TIMEOUT_SECONDS, follow_redirects=True) as client:
            about = client.get(f"https://{NPM}/{name}/{version}")
            if about.status_code == 404:
                raise HarnessError(f"The npm registry has no {spec}. Check --agent-version.")
            archive = about.raise_for_status().json()["dist"]
            expected = archive["integrity"]
            with client.stream("GET", archive["tarball"]) as response:
                for chunk in response.raise_for_status().iter_bytes(1 << 20):
                    digest.update(chunk)
                    file.write(chunk)
    except (httpx2.HTTPError, OSError, ValueError, KeyError) as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise HarnessError(f"Cannot fetch {spec} from the npm registry: {cause}.") from None
    if expected != f"sha512-{base64.b64encode(digest.digest()).decode()}":
        raise HarnessError(f"The download of {spec} does not match its digest. Run it again.")


class AgentVolumes:
    """`image` returns the id of an image with a shell, for the container that fills a volume."""

    def __init__(
        self, engine: Engine, image: Callable[[], str], progress: Callable[[str], None]
    ) -> None:
        self._engine = engine
        self._image = image
        self._progress = progress
        self._problems: dict[str, str | None] = {}  # by volume; None once it is filled
        self._lock = threading.Lock()

    def mounts(self, package: AgentPackage | None, image_id: str) -> list[Mount]:
        """What a sandbox of this image needs in order to have the package."""
        if package is None:
            return []
        with engine_call("look up the task's image"):
            architecture = self._engine.api.inspect_image(image_id)["Architecture"]
        if architecture not in package.npm:
            raise HarnessError(f"{package.name} has no build for this image's {architecture}.")
        volume = f"quickstarted-agent-{package.name}-{package.version}-{architecture}"
        with self._lock:
            if volume not in self._problems:
                try:
                    self._fill(volume, package.npm[architecture])
                    self._problems[volume] = None
                except HarnessError as error:
                    self._problems[volume] = str(error)
                    with engine_call("remove an empty volume", ignore=(404, 409)):
                        self._engine.api.remove_volume(volume)
        if problem := self._problems[volume]:
            raise HarnessError(problem)
        return [_mount(volume, read_only=True)]

    def _fill(self, volume: str, spec: str) -> None:
        """The package appears by a rename, so no other qs ever sees half of it."""
        host = {
            "network_mode": "none",
            "mounts": [_mount(volume, read_only=False)],
            "cap_add": ["DAC_OVERRIDE"],
        }
        filler = self._engine.create(self._image(), "agent", host=host, entrypoint=["bash", "-s"])
        try:
            filler.attach()
            filler.start()
            draft = f"{MOUNT}/draft-{self._engine.session}"
            if filler.run(f"test -d {_PACKAGE} || {{ mkdir {draft}; false; }}")[0] == 0:
                return
            self._progress(f"Fetching {spec}, once")
            with tempfile.TemporaryFile() as archive:
                download(spec, archive)
                archive.seek(0)
                filler.put(draft, archive)
            status, said = filler.run(
                f"mv -T {draft}/package {_PACKAGE}; rm -rf {draft}; test -d {_PACKAGE}"
            )
            if status:
                raise HarnessError(f"Cannot unpack {spec}: {said.strip()}")
        finally:
            filler.remove()


def _mount(volume: str, *, read_only: bool) -> Mount:
    return Mount(MOUNT, volume, read_only=read_only, no_copy=True, labels={ROLE: "agent"})
