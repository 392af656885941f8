"""What each of our images is built from."""

from __future__ import annotations

import functools
import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from quickstarted.sandbox.docker.toolchains import TOOLCHAINS
from quickstarted.task import tools

PYTHON, NODE, STOCK = "quickstarted-python", "quickstarted-node", "quickstarted-stock"
GATEWAY, DOCKER, TOOLS = "quickstarted-gateway", "quickstarted-docker", "quickstarted-tools"
DOCKER_CLIENT = "docker"  # like an entry of `tools`, which `docker: true` adds
SANDBOXES = (PYTHON, NODE, STOCK)
OURS = (GATEWAY, *SANDBOXES, DOCKER)
BASE_VARIABLE = "QUICKSTARTED_BASE_IMAGE"
LABEL = "quickstarted.recipe"  # on each of our images: the tag of its recipe

_PACKAGE = Path(__file__).parents[2]
IMAGES = _PACKAGE / "images"


@dataclass(frozen=True)
class Recipe:
    name: str
    files: Mapping[str, bytes]
    parents: Mapping[str, Recipe | None]  # by build argument; None is the Debian base
    tools: Mapping[str, str] = field(default_factory=dict)

    @functools.cached_property
    def tag(self) -> str:
        """Made from the sources, so that a changed source is never run from an old image."""
        base = os.environ.get(BASE_VARIABLE, "")
        parents = [parent.tag if parent else base for parent in self.parents.values()]
        digest = hashlib.sha256(repr((*parents, self.files)).encode())
        return f"{self.name}:{digest.hexdigest()[:12]}"


def recipe_of(name: str, entries: Sequence[str] = ()) -> Recipe:
    """The recipe of one of our images, with these entries of a task's `tools` added."""
    if name == GATEWAY:
        proxy = {
            path.relative_to(_PACKAGE).as_posix(): path.read_bytes()
            for path in (_PACKAGE / "proxy").rglob("*.py")
        }
        return _on_debian(name, _files("gateway") | proxy)
    if name == DOCKER:
        return Recipe(name, _files("docker"), {"BASE": None})
    if name == NODE:
        return recipe_of(PYTHON, tools.merged(["node"], entries))
    files = _files("sandbox")
    own = files[f"{name.removeprefix('quickstarted-')}.Dockerfile"]
    plain = _on_debian(name, files | {"Dockerfile": own})
    wanted = tools.resolved(entry for entry in entries if entry != DOCKER_CLIENT)
    if DOCKER_CLIENT in entries:
        wanted[DOCKER_CLIENT] = ""
    if not wanted:
        return plain
    dockerfile = _with_tools(wanted, "reader" if name == STOCK else "root")
    files = {name: data for name, data in _files("tools").items() if f"COPY {name}" in dockerfile}
    files["Dockerfile"] = dockerfile.encode()
    return Recipe(TOOLS, files, {"BASE": plain, "PYTHON": recipe_of(PYTHON)}, tools=wanted)


def _on_debian(name: str, files: dict[str, bytes]) -> Recipe:
    files["apt.sh"] = (IMAGES / "apt.sh").read_bytes()
    return Recipe(name, dict(sorted(files.items())), {"BASE": None})


def _files(folder: str) -> dict[str, bytes]:
    paths = sorted((IMAGES / folder).iterdir())
    return {path.name: path.read_bytes() for path in paths if path.is_file()}


def _with_tools(wanted: Mapping[str, str], user: str) -> str:
    """A Dockerfile with a stage for each tool, which the engine then reuses in other images."""
    parts = {
        name.removesuffix(".Dockerfile"): data.decode() for name, data in _files("tools").items()
    }
    stages, layers, variables = [], [], []
    for name, version in wanted.items():
        if chain := TOOLCHAINS.get(name):
            command = ["python3", "/installer/install.py", json.dumps(chain.request(name, version))]
            stages += [f"FROM installer AS {name}", f"RUN {json.dumps(command)}"]
            layers.append(f"COPY --from={name} /opt/tools /opt/tools")
            variables += [f"ENV {chain.env}"] if chain.env else []
        else:
            layers.append(parts[name])
    lines = ["ARG BASE", "ARG PYTHON", *([parts["installer"], *stages] if stages else [])]
    lines += ["FROM ${BASE}", "USER root", *layers, *variables, f"USER {user}", ""]
    return "\n".join(lines).replace("~", "/root" if user == "root" else f"/home/{user}")
