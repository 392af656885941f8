"""Put our images into a registry, for QUICKSTARTED_REGISTRY or for a release.

publish_images.py push REGISTRY               builds them for this engine, and pushes NAME:TAG-ARCH
publish_images.py join REGISTRY ARCH...       makes NAME:TAG of those, and prints their digests

It calls the `docker` command, and so uses your `docker login`.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys

from quickstarted.errors import QuickstartedError
from quickstarted.sandbox.docker import published
from quickstarted.sandbox.docker.engine import Engine
from quickstarted.sandbox.docker.images import Images
from quickstarted.sandbox.docker.recipes import OURS, recipe_of


def docker(*arguments: str) -> str:
    return subprocess.check_output(["docker", *arguments], text=True)


def push(registry: str, names: list[str]) -> None:
    os.environ[published.VARIABLE] = "none"
    engine = Engine()
    images, architecture = Images(engine, print), engine.api.version()["Arch"]
    for name in names:
        target = f"{registry}/{recipe_of(name).tag}-{architecture}"
        docker("tag", images.resolve(name).id, target)
        try:
            print(docker("push", "--quiet", target), end="")
        finally:
            docker("rmi", target)


def join(registry: str, names: list[str], architectures: list[str], flags: list[str]) -> None:
    for name in names:
        target = f"{registry}/{recipe_of(name).tag}"
        docker("manifest", "create", *flags, target, *(f"{target}-{a}" for a in architectures))
        digest = docker("manifest", "push", *flags, "--purge", target).split()[-1]
        print(f"{target}@{digest}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("action", choices=["push", "join"])
    parser.add_argument("registry")
    parser.add_argument("architectures", nargs="*", default=["amd64", "arm64"])
    parser.add_argument("--only", action="append", choices=OURS, help="publish just this image")
    parser.add_argument("--insecure", action="store_true", help="the registry has no TLS")
    arguments = parser.parse_args()
    names = arguments.only or list(OURS)
    if arguments.action == "push":
        push(arguments.registry, names)
    else:
        flags = ["--insecure"] if arguments.insecure else []
        join(arguments.registry, names, arguments.architectures, flags)


if __name__ == "__main__":
    try:
        main()
    except (QuickstartedError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
