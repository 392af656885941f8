"""Images by name: ours are pulled or built on first use, and any other is pulled."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from quickstarted.background import in_background
from quickstarted.errors import HarnessError, QuickstartedError
from quickstarted.sandbox.docker import building, published
from quickstarted.sandbox.docker.engine import Engine, EngineError, engine_call
from quickstarted.sandbox.docker.recipes import (
    BASE_VARIABLE,
    GATEWAY,
    NODE,
    OURS,
    PYTHON,
    SANDBOXES,
    STOCK,
    Recipe,
    recipe_of,
)

__all__ = ["GATEWAY", "NODE", "OURS", "PYTHON", "STOCK", "Image", "Images", "is_root"]

LOCAL_BASE = "quickstarted-base"
PUBLIC_BASE = "debian:trixie-slim"

_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Image:
    id: str
    user: str = ""
    has_volumes: bool = False
    env: Mapping[str, str] = field(default_factory=dict)
    recipe: str | None = None  # the tag of one of ours

    @property
    def runs_as_root(self) -> bool:
        return is_root(self.user)

    @property
    def path(self) -> str:
        return self.env.get("PATH", _DEFAULT_PATH)


def is_root(user: str) -> bool:
    return user.partition(":")[0] in ("", "0", "root")


class Images:
    """Resolves each name once, so that all attempts of a suite get the same image."""

    def __init__(self, engine: Engine, progress: Callable[[str], None]) -> None:
        self._engine = engine
        self._progress = progress
        self._known: dict[tuple[str, ...], Image | QuickstartedError] = {}
        self._locks: defaultdict[object, threading.Lock] = defaultdict(threading.Lock)

    def resolve(self, name: str, tools: Sequence[str] = ()) -> Image:
        """The image with these tools added. A version that does not exist is a UsageError."""
        key = (name, *tools)
        if key not in self._known:
            with self._locks[key]:
                try:
                    self._known[key] = self._known.get(key) or self._obtain(name, tools)
                except QuickstartedError as error:
                    self._known[key] = error
        if isinstance(found := self._known[key], QuickstartedError):
            raise type(found)(str(found))
        return found

    def begin(self, name: str) -> None:
        """Start to resolve an image, so that it is built while another one is."""
        if (name,) not in self._known:
            in_background(lambda: self.resolve(name))

    def find(self, name: str) -> Image | None:
        """The image, if the engine has it already."""
        return (
            self._inspect(recipe_of(name).tag, ours=True) if name in OURS else self._inspect(name)
        )

    def _inspect(self, name: str, *, ours: bool = False) -> Image | None:
        with engine_call(f"look up the image {name}", ignore=(404,)):
            data = self._engine.api.inspect_image(name)
            config = data.get("Config") or {}
            return Image(
                data["Id"],
                config.get("User", ""),
                bool(config.get("Volumes")),
                dict(each.partition("=")[::2] for each in config.get("Env") or ()),
                name if ours else None,
            )
        return None

    def _obtain(self, name: str, tools: Sequence[str]) -> Image:
        if tools and name not in SANDBOXES:
            raise HarnessError(
                f"`tools` and `docker` work only with {', '.join(SANDBOXES)}, and not with {name}. "
                "Remove `image`, or install what the task needs under `setup`."
            )
        if name in OURS:
            return self._ours(recipe_of(name, tools))
        if not (image := self._inspect(name)):
            self._progress(f"Pulling {name}")
            try:
                building.pull(self._engine, name)
            except EngineError as error:
                raise HarnessError(
                    f"{error}. Check the image's name, or load it with `docker load`."
                ) from error
        return image or self._fetched(name)

    def _ours(self, recipe: Recipe) -> Image:
        with self._locks[recipe.tag]:
            if image := self._inspect(recipe.tag, ours=True):
                return image
            if not self._pulled(recipe):
                parents = {
                    argument: self._ours(parent).id if parent else self.base()
                    for argument, parent in recipe.parents.items()
                }
                building.build(self._engine, recipe, parents, self._progress)
            return self._fetched(recipe.tag, ours=True)

    def _pulled(self, recipe: Recipe) -> bool:
        """Whether a registry had the image ready."""
        name = published.name_of(recipe, has_own_base=bool(self.find(LOCAL_BASE)))
        if not name:
            return False
        self._progress(f"Pulling {name}")
        try:
            published.pull(self._engine, name, recipe)
        except EngineError as error:
            self._progress(f"{error}. It will be built instead.")
            return False
        return True

    def _fetched(self, name: str, *, ours: bool = False) -> Image:
        if image := self._inspect(name, ours=ours):
            return image
        raise HarnessError(f"Docker does not have the image {name} after fetching it.")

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
