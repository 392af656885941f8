"""Ready images of ours in a registry: which one may be used, and how it is checked.

The gateway's image enforces the network policy and sees granted secrets. So an image comes only
from a registry that the caller names, or by a digest that was released together with this code.
No task and no config file has a say, since a pull request can change those.
"""

from __future__ import annotations

import os
import re

from quickstarted.errors import UsageError
from quickstarted.sandbox.docker import building
from quickstarted.sandbox.docker.engine import Engine, EngineError, engine_call
from quickstarted.sandbox.docker.recipes import IMAGES, LABEL, OURS, Recipe, recipe_of

VARIABLE = "QUICKSTARTED_REGISTRY"
RELEASED = IMAGES / "released.txt"  # a release has a line REGISTRY/NAME:TAG@DIGEST for each image

# The host is required: without one, the engine would ask Docker Hub for a stranger's images.
_REGISTRY = re.compile(r"(?:localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+(?=:))(?::\d+)?(?:/[a-z0-9._-]+)*")


def configured_registry() -> str | None:
    """The caller's registry, "none" if nothing is to be pulled, or None if they have not said."""
    registry = os.environ.get(VARIABLE, "").strip().rstrip("/")
    if registry and registry != "none" and not _REGISTRY.fullmatch(registry):
        raise UsageError(
            f"{VARIABLE} must be `none`, or a host and a path in lower case with no https://, "
            "such as registry.example.com/tools."
        )
    return registry or None


def name_of(recipe: Recipe, *, has_own_base: bool) -> str | None:
    """Where the image can be pulled from. A release's images are not built on the caller's base."""
    registry = configured_registry()
    if registry == "none" or recipe.tag not in (recipe_of(name).tag for name in OURS):
        return None
    if registry:
        return f"{registry}/{recipe.tag}"
    if has_own_base or not RELEASED.exists():
        return None
    for line in RELEASED.read_text(encoding="utf-8").split():
        registry, found, digest = line.partition(f"/{recipe.tag}@")
        if found:
            return f"{registry}/{recipe.name}@{digest}"
    return None


def pull(engine: Engine, name: str, recipe: Recipe) -> None:
    """Give the image the recipe's tag, if it was built from that recipe and for this engine."""
    building.pull(engine, name)
    with engine_call(f"use {name}"):
        try:
            about, architecture = engine.api.inspect_image(name), engine.api.version()["Arch"]
            if ((about.get("Config") or {}).get("Labels") or {}).get(LABEL) != recipe.tag:
                raise EngineError(f"{name} was not built from the sources of this qs")
            if about["Architecture"] != architecture:
                raise EngineError(f"{name} is for {about['Architecture']}, not {architecture}")
            engine.api.tag(about["Id"], recipe.name, recipe.tag.partition(":")[2])
        finally:
            with engine_call(f"untag {name}", ignore=(404, 409)):
                engine.api.remove_image(name)  # or `qs clean` could not remove the image
