"""Images for tests, built on ours from Debian's packages."""

import hashlib
import io

from quickstarted.sandbox.docker.engine import Engine
from quickstarted.sandbox.docker.images import PYTHON, Images

NO_BASH = "RUN rm /usr/bin/bash /usr/bin/curl /usr/bin/wget /usr/bin/python3*"
NOT_ROOT = "RUN useradd -m dev && echo 'dev ALL=NOPASSWD: ALL' > /etc/sudoers.d/dev\nUSER dev"
REDIS = "RUN apt-get install -y --no-install-recommends redis-server\nEXPOSE 6379\nCMD redis-server"


def build(instructions, tag=None):
    """The tag of our Python image with these Dockerfile lines added."""
    engine = Engine()
    images = Images(engine, print)
    dockerfile = f"FROM {images.resolve(PYTHON).id}\n{instructions}\n".encode()
    name = tag or f"quickstarted-test:{hashlib.sha256(dockerfile).hexdigest()[:12]}"
    if tag or not images.find(name):
        log = engine.api.build(fileobj=io.BytesIO(dockerfile), tag=name, forcerm=True, decode=True)
        errors = [line["error"] for line in log if "error" in line]
        assert not errors, errors
    return name
