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
GATEWAY, TOOLS = "quickstarted-gateway", "quickstarted-tools"
SANDBOXES = (PYTHON, NODE, STOCK)
OURS = (GATEWAY, *SANDBOXES)
BASE_VARIABLE = "QUICKSTARTED_BASE_IMAGE"

_PACKAGE = Path(__file__).parents[2]
_INSTALLER = """\
ARG BASE
ARG PYTHON
FROM ${PYTHON} AS installer
COPY trust.pem /
RUN pip install --no-cache-dir --cert /trust.pem --target /installer py-rattler==0.30.0
RUN rm -r /opt/tools
COPY install.py /installer/
ENV SSL_CERT_FILE=/trust.pem NODE_EXTRA_CA_CERTS=/trust.pem
"""
_COMPILER = (
    "RUN apt-get install --no-install-recommends g++ libc6-dev pkg-config python3-dev"
    " && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb"
    " && mkdir /opt/tools/gcc && echo gcc $(gcc -dumpfullversion) > /opt/tools/gcc/.version"
)


@dataclass(frozen=True)
class Recipe:
    name: str
    files: Mapping[str, bytes]
    parents: Mapping[str, Recipe | None]  # by build argument; None is the Debian base
    target: str | None = None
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
        return Recipe(name, dict(sorted((_files("gateway") | proxy).items())), {"BASE": None})
    if name == NODE:
        return recipe_of(PYTHON, tools.merged(["node"], entries))
    plain = Recipe(name, _files("sandbox"), {"BASE": None}, name.removeprefix("quickstarted-"))
    if not (wanted := tools.resolved(entries)):
        return plain
    dockerfile = _with_tools(wanted, "reader" if name == STOCK else "root")
    files = _files("tools") | {"Dockerfile": dockerfile.encode()}
    return Recipe(TOOLS, files, {"BASE": plain, "PYTHON": recipe_of(PYTHON)}, tools=wanted)


def _files(folder: str) -> dict[str, bytes]:
    paths = sorted((_PACKAGE / "images" / folder).iterdir())
    return {path.name: path.read_bytes() for path in paths if path.is_file()}


def _with_tools(wanted: Mapping[str, str], user: str) -> str:
    """A Dockerfile with a stage for each tool, which the engine then reuses in other images."""
    stages, final = [_INSTALLER], ["FROM ${BASE}", "USER root"]
    home = "/root" if user == "root" else f"/home/{user}"
    for name, version in wanted.items():
        if name == "gcc":
            final.append(_COMPILER)
            continue
        chain = TOOLCHAINS[name]
        command = ["python3", "/installer/install.py", json.dumps(chain.request(name, version))]
        stages += [f"FROM installer AS {name}", f"RUN {json.dumps(command)}"]
        final.append(f"COPY --from={name} /opt/tools /opt/tools")
    for name in wanted:
        if name in TOOLCHAINS and TOOLCHAINS[name].env:
            final.append(f"ENV {TOOLCHAINS[name].env.replace('~', home)}")
    return "\n".join([*stages, *final, f"USER {user}", ""])
