"""An empty Docker engine, as a fresh CI runner has, and stand-ins for the public base images.

It needs root and `dockerd`. The machine's own engine only lends it a network namespace.
"""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import docker

from quickstarted.sandbox.docker.engine import Engine
from quickstarted.sandbox.docker.images import GATEWAY, Images
from quickstarted.sandbox.egress.authority import trusted_bundle

STORE = Path(".venv/bases").absolute()

# The settings of Docker's slim Debian images that bear on how long apt takes.
_SLIM = [
    "--variant=minbase",
    '--aptopt=Acquire::Languages "none"; Acquire::GzipIndexes "true";',
    '--aptopt=Dir::Cache::pkgcache ""; Dir::Cache::srcpkgcache "";',
    "--dpkgopt=force-unsafe-io",
    *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "info", "locale", "man")),
]
_PYTHON = [
    "--include=python3,python3-venv,python3-pip,python-is-python3,ca-certificates",
    '--customize-hook=rm "$1"/usr/lib/python3*/EXTERNALLY-MANAGED',
    f"--customize-hook=upload {STORE}/trust.pem /trust.pem",
]


def is_possible():
    return os.geteuid() == 0 and shutil.which("dockerd")


def stand_in(*, python):
    """The archive of a system like debian:trixie-slim, or like python:slim. It is made once."""
    archive = STORE / ("python.tar" if python else "debian.tar")
    if not archive.exists():
        STORE.mkdir(exist_ok=True)
        (STORE / "trust.pem").write_text(trusted_bundle(), encoding="utf-8")
        packages = ["mmdebstrap", "debian-archive-keyring"]
        subprocess.run(["scripts/need.sh", "mmdebstrap", *packages], check=True)
        options = [*_SLIM, *(_PYTHON if python else ())]
        subprocess.run(["mmdebstrap", "-q", *options, "trixie", STORE / "new.tar"], check=True)
        (STORE / "new.tar").rename(archive)
    return archive


@contextlib.contextmanager
def network_namespace():
    """Yield the words that run a command in a new namespace with a way out, and its MTU."""
    with Engine() as engine:
        image = Images(engine, print).resolve(GATEWAY).id
        holder = engine.create(image, "mock", host={"network_mode": "bridge"}, command=["cat"])
        holder.attach()
        holder.start()
        mtu = holder.run("cat /sys/class/net/eth0/mtu")[1].strip()
        yield ["nsenter", "--net", "--target", str(holder.inspect()["State"]["Pid"])], mtu


@contextlib.contextmanager
def fresh_engine(enter, mtu):
    """Yield the DOCKER_HOST of a new engine, whose bridge and firewall are in that namespace."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        host = f"unix://{folder}/docker.sock"
        Path(folder, "daemon.json").write_text("{}", encoding="utf-8")
        options = {
            "host": host,
            "config-file": f"{folder}/daemon.json",
            "data-root": f"{folder}/data",
            "exec-root": f"{folder}/run",
            "pidfile": f"{folder}/pid",
            "containerd-namespace": Path(folder).name.replace("_", "x"),
            "mtu": mtu,
        }
        command = [*enter, "dockerd", *(f"--{key}={value}" for key, value in options.items())]
        log = Path(folder, "log")
        with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as daemon:
            try:
                if not _answers(host, daemon):
                    raise SystemExit(f"dockerd did not start:\n{log.read_text(encoding='utf-8')}")
                yield host
            finally:
                daemon.terminate()
                daemon.wait()
                if (
                    mounted := Path(folder, "run/netns/default")
                ).exists():  # by a floor's container
                    subprocess.run(["umount", mounted], check=True)


def _answers(host, daemon):
    while daemon.poll() is None:
        with contextlib.suppress(docker.errors.DockerException):
            return docker.APIClient(host, version="auto")
        time.sleep(0.1)
    return None
