"""A single-node Kubernetes cluster in one unprivileged container with no network."""

import contextlib
import json
import secrets
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from quickstarted.sandbox.docker import nested
from quickstarted.sandbox.docker.engine import Engine
from quickstarted.sandbox.docker.images import Images
from quickstarted.sandbox.docker.recipes import DOCKER, GATEWAY, PYTHON
from quickstarted.sandbox.egress.authority import trusted_bundle

ROOT = Path(__file__).parents[2]
IMAGE = "quickstarted-trial"
DATA = "/var/lib/engine"


def docker(*arguments, stdin=""):
    command = ["docker", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout[-2000:]}{done.stderr}")
    return done.stdout


def build_images(project, files):
    """Build the trial's images, and leave in `files` what the node needs."""
    with Engine() as engine, tempfile.TemporaryDirectory() as context:
        images = Images(engine, print)
        shutil.copytree(Path(__file__).parent, context, dirs_exist_ok=True)
        Path(context, "trust.pem").write_text(trusted_bundle(), encoding="utf-8")
        parents = {"BASE": images.base(), "ENGINE": images.resolve(DOCKER).id}
        for name, image in parents.items():  # BuildKit takes no id after FROM
            docker("tag", image, f"{IMAGE}:{name}")
        given = [f"--build-arg={name}={IMAGE}:{name}" for name in parents]
        for target in ("base", "pause", "dind", "node"):
            docker("build", *given, "--target", target, "-t", f"{IMAGE}:{target}", context)
        ours = [images.resolve(name).recipe for name in (GATEWAY, PYTHON)]
        profile = json.loads(nested.seccomp_profile(engine, parents["ENGINE"]))
    base = f"--build-arg=BASE={IMAGE}:base"
    docker("build", base, "-f", ROOT / "images/qs/Dockerfile", "-t", f"{IMAGE}:qs", ROOT)
    recipe = f"FROM {IMAGE}:qs\nCOPY --chown=1000:1000 . .\n"
    docker("build", "-f", "-", "-t", f"{IMAGE}:project", project, stdin=recipe)
    docker("save", "-o", files / "sandbox.tar", *ours)
    docker(
        "save", "-o", files / "pods.tar", *(f"{IMAGE}:{x}" for x in ("pause", "dind", "project"))
    )
    profile["syscalls"].append({"names": ["clone"], "action": "SCMP_ACT_ALLOW"})
    (files / "seccomp.json").write_text(json.dumps(profile), encoding="utf-8")
    for path in (files, *files.iterdir()):
        path.chmod(0o755)


class Node:
    def __init__(self, name):
        self.name = name

    def run(self, script, stdin=""):
        """Run shell text in the node's namespaces."""
        find = "$(grep -lx inside.sh /proc/[0-9]*/comm | head -1 | cut -d/ -f3)"
        enter = f'exec nsenter -t {find} -U -m -n -p --wd env PATH=/kube/bin:$PATH sh -c "$1"'
        command = ["sh", "-c", enter, "-", script]
        return docker("exec", "-i", "-u", "100000:100000", self.name, *command, stdin=stdin)

    def get(self, what):
        return json.loads(self.run(f"kubectl get {what} -o json"))


@contextlib.contextmanager
def cluster(programs, files):
    """`programs` is a conda environment with Kubernetes and etcd."""
    name = f"{IMAGE}-{secrets.token_hex(4)}"
    options = ["no-new-privileges", "systempaths=unconfined", "apparmor=unconfined"]
    command = [
        *("docker", "run", "-i", "--rm", "--name", name, "--network=none", "--memory=6g"),
        *("--cap-drop=ALL", "--cap-add=SETUID", "--cap-add=SETGID"),
        *(f"--security-opt={each}" for each in [*options, f"seccomp={files}/seccomp.json"]),
        *(f"--volume={programs}:/kube:ro", f"--volume={files}:/files:ro", f"{IMAGE}:node"),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while True:
            time.sleep(1)
            if process.poll() is not None:
                raise RuntimeError("The node did not start.")
            with contextlib.suppress(RuntimeError):
                docker("exec", name, "test", "-e", f"{DATA}/ready")
                break
        yield Node(name)
