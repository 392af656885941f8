"""What a killed `qs` leaves is removed by the next one, and nothing else is."""

import subprocess
import sys

import pytest

from quickstarted.sandbox.base import SandboxSpec
from quickstarted.sandbox.docker import head_start
from quickstarted.sandbox.docker.backend import DockerBackend
from quickstarted.sandbox.docker.cleaning import leftovers
from quickstarted.sandbox.docker.engine import ROLE, SESSION
from quickstarted.sandbox.docker.services import OWNER
from quickstarted.sandbox.docker.snapshots import REPOSITORY
from quickstarted.sandbox.options import SandboxOptions
from quickstarted.task.loading import load_task
from tests.support.watching import Session, eventually, read_until

# An invocation at its most fragile: a container is created, and nothing runs yet.
HALF_STARTED = """\
from quickstarted.sandbox.docker.engine import Engine
from quickstarted.sandbox.docker.images import PYTHON, Images
engine = Engine()
engine.create(Images(engine, str).resolve(PYTHON).id, "sandbox", host={}, command=["cat"])
print(engine.session, flush=True)
input()
"""


@pytest.mark.parametrize("command", ["ps", "run"])
def test_a_container_that_never_started_goes_once_its_qs_is_dead(project, command):
    project.task(replay=["touch done"])
    session, pipe = Session(), subprocess.PIPE
    arguments = [sys.executable, "-c", HALF_STARTED]
    with subprocess.Popen(arguments, env=project.env, stdin=pipe, stdout=pipe, text=True) as other:
        session.id = other.stdout.readline().strip()
        assert project.qs(command).status == 0
        assert [row["State"] for row in session.containers()] == ["created"]
        other.kill()
    assert project.qs(command).status == 0
    assert not session.containers()


def test_the_temporary_image_of_a_setup_goes_once_its_qs_is_dead(project):
    session = Session()

    def images():
        tags = [tag for image in session.api.images(REPOSITORY) for tag in image["RepoTags"] or ()]
        return [tag for tag in tags if tag.endswith(session.id)]

    setup = ["curl -s http://other.test/ || true; sleep 0.6"]
    project.task(setup=setup, replay=["sleep 600"], env=session.env)
    with project.start("run", "--repeat", "2", "--workers", "1") as qs:
        read_until(qs, "sleep 600")
        session.find()
        project.qs("ps")
        assert images()
        assert session.containers("sandbox", stopped_too=False)
        qs.kill()
    eventually(lambda: not session.containers(stopped_too=False))
    project.qs("ps")
    assert (images(), session.containers()) == ([], [])


def test_only_what_is_surely_abandoned_counts_as_left_over():
    def row(name, session, role="sandbox", state="created", age=0, owner=None):
        labels = {SESSION: session, ROLE: role} | ({OWNER: owner} if owner else {})
        return {"Id": name, "Labels": labels, "State": state, "Created": -age}

    gone = [
        row("never started", "dead"),
        row("still running", "dead", state="running"),
        row("kept, but never started", "dead", "kept"),
        row("service of a plain sandbox", "dead", "service", owner="never started"),
        row("old, of another machine", "far", age=9000),
    ]
    spared = [
        row("old, of a live run", "live", age=9000),
        row("kept", "dead", "kept", "exited"),
        row("its service", "dead", "service", "running", owner="kept"),
        row("a user's own", "dead", "setup", "running"),
        row("new, of another machine", "starting", age=5),
        row("old, beside a running relay", "busy", age=9000),
        row("that relay", "busy", "relay", "running", age=9000),
    ]
    assert leftovers(gone + spared, {"dead": False, "live": True}, now=0) == gone


def test_the_relay_of_a_head_start_serves_the_first_attempt_or_is_removed(project):
    spec = SandboxSpec(task=load_task(project.task(replay=["true"])))
    with DockerBackend(SandboxOptions(), print) as backend:
        backend.image(spec.task)
    with head_start.head_start(relays=2):
        engine, (_, _) = head_start._untaken.get().result()
    assert not engine.labelled(f"{SESSION}={engine.session}")

    with head_start.head_start():
        engine, (space,) = head_start._untaken.get().result()
        with DockerBackend(SandboxOptions(), print) as backend, backend.open(spec, print) as box:
            assert space.relay.container.id in box.container.inspect()["HostConfig"]["NetworkMode"]
    eventually(lambda: not engine.labelled(f"{SESSION}={engine.session}"))
