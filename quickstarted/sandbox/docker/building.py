"""Building one of our images, and pulling anyone else's."""

from __future__ import annotations

import contextlib
import io
import json
import os
import re
import tempfile
from collections.abc import Callable, Mapping
from typing import Any

import docker
from docker import auth
from docker.errors import DockerException

from quickstarted.errors import HarnessError, UsageError
from quickstarted.proxy.policy import CALLER
from quickstarted.sandbox.docker.engine import ROLE, Engine, EngineError, engine_call
from quickstarted.sandbox.docker.files import archive_of
from quickstarted.sandbox.docker.recipes import LABEL, Recipe
from quickstarted.task.tools import nearest_versions

_LOOPBACK = re.compile(r"(?i)(//|@)(?:localhost|127(?:\.\d+){3}|\[::1\])(?=(?::\d+)?/?$)")
_LOG_CHARS = 20_000
_SHOWN_CHARS = 700  # the cause is at the end, and a verdict shows only the start of a long reason


def build_proxies(variables: Mapping[str, str]) -> dict[str, str]:
    """The caller's proxy variables, with their localhost named as a container knows it."""
    proxies = {}
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        if value := (variables.get(name) or variables.get(name.upper(), "")).strip():
            if name != "no_proxy":
                value = _LOOPBACK.sub(
                    rf"\1{CALLER}", value if "://" in value else f"http://{value}"
                )
            proxies[name] = proxies[name.upper()] = value  # apt reads only the lower case
    return proxies


def build(
    engine: Engine, recipe: Recipe, parents: Mapping[str, str], progress: Callable[[str], None]
) -> None:
    """`parents` are the ids of local images, by build argument."""
    from quickstarted.sandbox.egress.authority import trusted_bundle

    listed = ", ".join(f"{name} {version}".strip() for name, version in recipe.tools.items())
    progress(f"Installing {listed}, once" if listed else f"Building {recipe.name}, once")
    files = {**recipe.files, "trust.pem": trusted_bundle().encode()}
    proxies, log, tool = build_proxies(os.environ), "", ""
    with (
        archive_of({key: io.BytesIO(data) for key, data in files.items()}) as context,
        engine_call(f"build {recipe.name}"),
        contextlib.closing(_without_credentials(engine.connect())) as api,
    ):
        for line in api.build(
            fileobj=context,
            custom_context=True,
            tag=recipe.tag,
            buildargs={**parents, **proxies},
            extra_hosts={CALLER: "host-gateway"} if proxies else None,
            labels={ROLE: "image", LABEL: recipe.tag},
            forcerm=True,
            decode=True,
        ):
            text = line.get("stream", "")
            log = (log + text)[-_LOG_CHARS:]
            if stage := re.search(r"FROM installer AS (\w+)", text):
                tool = stage[1]
            elif text.startswith("Step ") and " : RUN " in text and not listed:
                progress(f"  {recipe.name}: {' '.join(text.split())[:70]}")
            if "error" in line:
                if available := re.search(r"Available versions:(.*)", log):
                    raise _no_such_version(tool, recipe.tools[tool], available[1].split())
                doing = f"Installing {listed}" if listed else f"Building {recipe.name}"
                raise HarnessError(
                    f"{doing} failed:\n{log[-_SHOWN_CHARS:]}\n{line['error'][-200:]}"
                )


def _no_such_version(tool: str, version: str, available: list[str]) -> UsageError | HarnessError:
    if not (nearest := version and nearest_versions(version, available)):
        return HarnessError(f"conda-forge has no {tool} for the architecture of this engine.")
    choices = ", ".join(f"{tool}@{each}" for each in nearest)
    return UsageError(f"tools: conda-forge has no {tool}@{version}. The nearest are {choices}.")


def _without_credentials(api: docker.APIClient) -> docker.APIClient:
    """Before a build the SDK runs every credential helper, though ours start from local images."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as config:
        json.dump({"auths": {"unused.invalid": {}}}, config)  # an empty one is read again
        config.flush()
        api.reload_config(config.name)
    return api


def pull(engine: Engine, name: str) -> None:
    """Pull with the user's credentials or, if their helper is broken, with none."""
    credentials: dict[str, Any] | None = None
    note = ""
    try:
        registry, _ = auth.resolve_repository_name(name)
        auth.get_config_header(engine.api, registry)
    except (DockerException, ValueError, KeyError) as error:
        credentials, note = {}, f". No credentials were sent, because of: {error}"
    try:
        with engine_call(f"pull {name}"):
            for line in engine.api.pull(name, stream=True, decode=True, auth_config=credentials):
                if "error" in line:
                    raise EngineError(f"Docker could not pull {name}: {line['error']}")
    except EngineError as error:
        raise EngineError(f"{error}{note}") from error
