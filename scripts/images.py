"""Build our images, or the named ones. Where no base can be pulled, make one first."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from quickstarted.errors import HarnessError
from quickstarted.sandbox.docker.engine import Engine
from quickstarted.sandbox.docker.images import LOCAL_BASE, Images
from quickstarted.sandbox.docker.recipes import BASE_VARIABLE, OURS


def bootstrap(engine: Engine) -> None:
    print(f"No base image can be pulled: making {LOCAL_BASE} from Debian's packages.", flush=True)
    need = Path(__file__).with_name("need.sh")
    subprocess.run([need, "mmdebstrap", "mmdebstrap", "debian-archive-keyring"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        tar = f"{folder}/base.tar"
        packages = "--include=python3,python3-venv,ca-certificates"
        subprocess.run(["mmdebstrap", "-q", "--variant=apt", packages, "trixie", tar], check=True)
        engine.api.import_image_from_file(tar, repository=LOCAL_BASE)


def main() -> None:
    engine = Engine()
    images = Images(engine, lambda text: print(text, flush=True))
    missing = [name for name in sys.argv[1:] or OURS if not images.find(name)]
    if missing and BASE_VARIABLE not in os.environ:
        try:
            images.base()
        except HarnessError:
            bootstrap(engine)
    for name in missing:
        images.begin(name)
    for name in missing:
        images.resolve(name)


if __name__ == "__main__":
    try:
        main()
    except (HarnessError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
