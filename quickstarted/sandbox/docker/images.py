"""Images by name: ours are built on first use, any other is pulled."""

from __future__ import annotations

import hashlib
import io
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from quickstarted.errors import HarnessError
from quickstarted.sandbox.docker.engine import ROLE, Engine, EngineError, engine_call
from quickstarted.sandbox.docker.files import archive_of

PYTHON, NODE, GATEWAY = "quickstarted-python", "quickstarted-node", "quickstarted-gateway"
OURS = (GATEWAY, PYTHON, NODE)
BASE_VARIABLE = "QUICKSTARTED_BASE_IMAGE"
LOCAL_BASE = "quickstarted-base"
PUBLIC_BASE = "debian:trixie-slim"

_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_PACKAGE = Path(__file__).parents[2]
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")


@dataclass(frozen=True)
class Image:
    id: str
    name: str
    user: str = ""
    has_volumes: bool = False
    path: str = _DEFAULT_PATH
    recipe: str | None = None  # the tag of one of ours

    @property
    def runs_as_root(self) -> bool:
        return is_root(self.user)


def is_root(user: str) -> bool:
    return user.partition(":")[0] in ("", "0", "root")


def _sources(name: str) -> dict[str, bytes]:
    """The build context of one of our images."""
    folder = _PACKAGE / "images" / name.removeprefix("quickstarted-")
    files = {path.name: path for path in folder.iterdir() if path.is_file()}
    if name == GATEWAY:
        proxy = _PACKAGE / "proxy"
        files |= {path.relative_to(_PACKAGE).as_posix(): path for path in proxy.rglob("*.py")}
    return {key: path.read_bytes() for key, path in sorted(files.items())}


def tag_of(name: str) -> str:
    """Our images are tagged by their sources, so a changed source is never run from an old one."""
    base = tag_of(PYTHON) if name == NODE else os.environ.get(BASE_VARIABLE, "")
    return f"{name}:{hashlib.sha256(repr((base, _sources(name))).encode()).hexdigest()[:12]}"


class Images:
    """Resolves each name once, so that all attempts of a suite get the same image."""

    def __init__(self, engine: Engine, progress: Callable[[str], None]) -> None:
        self._engine = engine
        self._progress = progress
        self._known: dict[str, Image | HarnessError] = {}
        self._lock = threading.RLock()

    def resolve(self, name: str) -> Image:
        with self._lock:
            if name not in self._known:
                try:
                    self._known[name] = self.find(name) or self._obtain(name)
                except HarnessError as error:
                    self._known[name] = error
            found = self._known[name]
        if isinstance(found, HarnessError):
            raise HarnessError(str(found))
        return found

    def find(self, name: str) -> Image | None:
        """The image, if the engine has it already."""
        with engine_call(f"look up the image {name}", ignore=(404,)):
            recipe = tag_of(name) if name in OURS else None
            data = self._engine.api.inspect_image(recipe or name)
            config = data.get("Config") or {}
            variables = dict(each.partition("=")[::2] for each in config.get("Env") or ())
            return Image(
                data["Id"],
                name,
                config.get("User", ""),
                bool(config.get("Volumes")),
                variables.get("PATH", _DEFAULT_PATH),
                recipe,
            )
        return None

    def _obtain(self, name: str) -> Image:
        if name in OURS:
            self._build(name)
        else:
            self._pull(name)
        if image := self.find(name):
            return image
        raise HarnessError(f"Docker does not have the image {name} after fetching it.")

    def _pull(self, name: str) -> None:
        self._progress(f"Pulling {name}")
        try:
            with engine_call(f"pull {name}"):
                for line in self._engine.api.pull(name, stream=True, decode=True):
                    if "error" in line:
                        raise EngineError(f"Docker could not pull {name}: {line['error']}")
        except EngineError as error:
            raise HarnessError(
                f"{error}. Check the image's name, or load it with `docker load`."
            ) from error

    def base(self) -> str:
        name = os.environ.get(BASE_VARIABLE) or (self.find(LOCAL_BASE) and LOCAL_BASE)
        try:
            return self.resolve(name or PUBLIC_BASE).id
        except HarnessError as error:
            raise HarnessError(
                f"Our images need a Debian 13 base. {error} To supply your own, set "
                f"{BASE_VARIABLE} to it, tag it {LOCAL_BASE}, or run `make images` in a checkout, "
                "which makes one from Debian's packages."
            ) from error

    def _build(self, name: str) -> None:
        from quickstarted.sandbox.egress.authority import trusted_bundle

        base = self.resolve(PYTHON).id if name == NODE else self.base()
        proxies = {k: v for k, v in os.environ.items() if k.lower() in _PROXY_VARIABLES}
        self._progress(f"Building {name}, once")
        log = ""
        sources = _sources(name) | {"trust.pem": trusted_bundle().encode()}
        context = archive_of({key: io.BytesIO(data) for key, data in sources.items()})
        with context, engine_call(f"build {name}"):
            for line in self._engine.api.build(
                fileobj=context,
                custom_context=True,
                tag=tag_of(name),
                buildargs={"BASE": base, **proxies},
                labels={ROLE: "image"},
                forcerm=True,
                decode=True,
            ):
                text = line.get("stream", "")
                log = (log + text)[-2000:]
                if text.startswith("Step "):
                    self._progress(f"  {name}: {' '.join(text.split())[:70]}")
                if "error" in line:
                    raise HarnessError(f"Building {name} failed: {line['error']}\n{log}")
