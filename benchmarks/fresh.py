"""A fresh CI runner: the time to install a tool with uv and get its first verdict.

Each timing has a new engine that holds only base images, an empty uv cache and no bytecode.
"""

import contextlib
import functools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import docker

from benchmarks import floor, fresh_engine
from benchmarks.timing import timed
from quickstarted.sandbox.docker.images import PUBLIC_BASE
from quickstarted.sandbox.docker.recipes import GATEWAY, PYTHON, recipe_of
from quickstarted.sandbox.egress.authority import trusted_bundle

PEER_IMAGES = ("python:3.12-slim", "python:3.12-alpine")
UV = Path(sys.executable).with_name("uv")
_REGISTRY = "127.0.0.1:5000"  # in the engines' own network namespace
_STORAGE = fresh_engine.STORE / "registry"


class Runner:
    """`python_base`: our base has Python, as the peer's has. `ready`: a registry has our images."""

    def __init__(self, stack, *, python_base=False, ready=False):
        self._namespace = stack.enter_context(fresh_engine.network_namespace())
        self._base = str(fresh_engine.stand_in(python=python_base))
        self._ready = ready
        self._peer_base = str(fresh_engine.stand_in(python=True))
        self._env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("PYTHON", "QUICKSTARTED_"))
        }
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        subprocess.run([UV, "build", "-q", "--wheel", "--out-dir", folder], check=True)
        self.wheel = next(Path(folder).glob("*.whl"))
        self._env["QUICKSTARTED_REGISTRY"] = _REGISTRY if ready else "none"
        if ready:
            stack.enter_context(self._registry())
            self._publish()

    def first_verdict(self, package, arguments, folder, *, gateway_given=False):
        """The seconds that the install and the run take together.

        `gateway_given` shows the most that a quicker build of the gateway's image could gain.
        """
        with self._installed(package, folder) as (env, seconds):
            if gateway_given:
                image = docker.from_env().api.get_image(recipe_of(GATEWAY).tag)
                list(docker.APIClient(env["DOCKER_HOST"]).load_image(image))
                os.sync()
            run = [f"{env['UV_TOOL_BIN_DIR']}/quickstarted", *arguments]
            return seconds + timed(run, folder, env=env)

    def floor(self, commands, folder):
        """The install, the sandbox's pull or its build's one script, and the task's commands.

        qs itself never starts, no gateway is made, and nothing is saved as an image.
        """
        recipe = recipe_of(PYTHON)
        files = {"trust.pem": trusted_bundle().encode()}
        with self._installed(self.wheel, folder) as (env, seconds):
            connect = functools.partial(docker.APIClient, env["DOCKER_HOST"])
            if self._ready:
                image, started = f"{_REGISTRY}/{recipe.tag}", time.perf_counter()
                connect().pull(image)
                seconds += time.perf_counter() - started
            else:
                files |= {f"tmp/{name}": data for name, data in recipe.files.items()}
                image, commands = PUBLIC_BASE, ["sh /tmp/install.sh python", *commands]
            return seconds + floor.seconds(connect, image, commands, files=files)

    @contextlib.contextmanager
    def _installed(self, package, folder):
        """Yield the environment of a new runner, and the seconds that the install took."""
        with self._engine() as env, tempfile.TemporaryDirectory() as home:
            places = ("UV_CACHE_DIR", "UV_TOOL_DIR", "UV_TOOL_BIN_DIR", "XDG_CACHE_HOME")
            env |= {name: f"{home}/{name}" for name in places}
            install = [UV, "tool", "install", "--python", sys.executable, package]
            os.sync()
            yield env, timed(install, folder, env=env)

    @contextlib.contextmanager
    def _engine(self):
        with fresh_engine.fresh_engine(*self._namespace) as host:
            api = docker.APIClient(host)
            api.import_image_from_file(self._base, *PUBLIC_BASE.split(":"))
            # The peer tunnels TLS, so its sandbox must itself trust what this machine trusts.
            trust = ["ENV PIP_CERT=/trust.pem"]
            api.import_image_from_file(self._peer_base, "peer", changes=trust)
            for name in PEER_IMAGES:
                api.tag("peer", *name.split(":"))
            yield self._env | {"DOCKER_HOST": host}

    @contextlib.contextmanager
    def _registry(self):
        subprocess.run(["scripts/need.sh", "docker-registry", "docker-registry"], check=True)
        config = fresh_engine.STORE / "registry.yml"
        config.write_text(
            f"version: 0.1\nhttp: {{addr: '{_REGISTRY}'}}\n"
            f"storage: {{filesystem: {{rootdirectory: '{_STORAGE}'}}}}\n",
            encoding="utf-8",
        )
        command = [*self._namespace[0], "docker-registry", "serve", config]
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, **silent) as server:
            try:
                time.sleep(1)
                yield
            finally:
                server.terminate()

    def _publish(self):
        """With the release workflow's script, unless an earlier benchmark has done so."""
        tags = (recipe_of(name).tag.replace(":", "/_manifests/tags/") for name in (GATEWAY, PYTHON))
        if all((_STORAGE / "docker/registry/v2/repositories" / tag).exists() for tag in tags):
            return
        script = [*self._namespace[0], sys.executable, "scripts/publish_images.py"]
        options = ["--only", GATEWAY, "--only", PYTHON, "--insecure"]
        with self._engine() as env:
            architecture = docker.APIClient(env["DOCKER_HOST"]).version()["Arch"]
            for action in ("push", "join"):
                timed([*script, action, _REGISTRY, architecture, *options], ".", env=env)
