"""The floor of a row: its task's own commands in a bare container, with nothing of qs in the way.

The container has the engine's own network, no limits and no gateway. The clock stops when the
last command has ended, so removing the container does not count.
"""

import contextlib
import io
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.timing import then_a_quiet_engine
from quickstarted.sandbox.docker.files import archive_of

# What qs sets too, and that npm asks its registry for new releases although its cache is full.
_ENVIRONMENT = {
    "PIP_CERT": "/trust.pem",
    "PIP_COMPILE": "false",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    "NPM_CONFIG_PREFER_ONLINE": "true",
}
_DONE = b"the floor's commands have ended"
# Files that are deleted need not be written to disk, which would hold up the next container.
_SCRIPT = """set -e; : >/began; mkdir -p /workspace; cd /workspace
{}
echo "{}"
find /workspace "$HOME" -type f -cnewer /began -delete"""
# With a build tag, pip takes the wheel on disk, and still asks the index for a newer one.
_PREFER_WHEELS = """shopt -s nullglob
for wheel in /wheels/*.whl; do mv $wheel $(echo $wheel | sed s/-/-1-/2); done"""
_SERVE = """QS_PORT={port}; {serve} & trap "kill $!" EXIT
until (exec 3<>/dev/tcp/127.0.0.1/$QS_PORT) 2>/dev/null; do kill -0 $!; sleep 0.02; done
curl -sf http://127.0.0.1:$QS_PORT{path}"""


def commands_of(task, *, setup):
    success = task["success"]
    check = success.get("script") or _SERVE.format(
        port=20_000 + os.getpid() % 10_000, serve=success["serve"], **success["wait_http"]
    )
    return [*(task.get("setup", []) if setup else []), *task["replay"], check]


def _create(api, image, script, **host):
    config = api.create_host_config(network_mode="host", **host)
    options = {"host_config": config, "environment": _ENVIRONMENT}
    return api.create_container(image, ["bash", "-c", script], **options)["Id"]


@contextlib.contextmanager
def after_a_first_time(api, image, task):
    """Yield an image with the task's setup done, and the files of its packages on disk.

    npm keeps them in its cache. pip's cache depends on the registry's headers, so it gets a folder.
    """
    first_time = [step.replace("pip install", "pip download -d /wheels") for step in task["replay"]]
    steps = ["set -e; mkdir -p /workspace; cd /workspace", *task.get("setup", [])]
    steps += ["cp -a /workspace /set-up", *first_time, _PREFER_WHEELS]
    steps += ["rm -r /workspace; mv /set-up /workspace"]
    container = _create(api, image, "\n".join(steps))
    try:
        api.start(container)
        if api.wait(container)["StatusCode"]:
            sys.exit(f"The floor's first time failed:\n{api.logs(container).decode()}")
        made = api.commit(container, changes=["ENV PIP_FIND_LINKS=/wheels"])["Id"]
    finally:
        api.remove_container(container, force=True)
    try:
        yield made
    finally:
        api.remove_image(made, force=True)


def seconds(connect, image, commands, *, repeat=1, workers=1, files=None):
    """`connect` gives a client of the engine, and `files` are put at the container's root."""

    def attempt(_):
        api = connect()
        script = _SCRIPT.format("\n".join(commands), _DONE.decode())
        container = _create(api, image, script, auto_remove=True)
        if files:
            with archive_of({name: io.BytesIO(data) for name, data in files.items()}) as archive:
                api.put_archive(container, "/", archive)
        output, printed = api.attach(container, stream=True), b""
        api.start(container)
        for chunk in output:
            if _DONE in (printed := printed + chunk):
                return
        sys.exit(f"The floor's commands failed:\n{printed.decode()[-2000:]}")

    with then_a_quiet_engine(connect()), ThreadPoolExecutor(workers) as pool:
        started = time.perf_counter()
        list(pool.map(attempt, range(repeat)))
        return time.perf_counter() - started
