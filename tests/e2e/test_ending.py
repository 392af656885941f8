"""qs waits for a container's processes to be gone, and leaves its files to the engine."""

import socket
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from quickstarted.sandbox.base import SandboxSpec
from quickstarted.sandbox.docker.backend import DockerBackend
from quickstarted.sandbox.docker.engine import SESSION
from quickstarted.sandbox.docker.snapshots import REPOSITORY
from quickstarted.sandbox.docker.stream import Stream
from quickstarted.sandbox.options import SandboxOptions
from quickstarted.task.loading import load_task
from tests.support.watching import Session, eventually

SLOW_TO_DELETE = "mkdir -p {1..100}/{1..100}"


@pytest.fixture
def spec(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", project.env["XDG_CACHE_HOME"])
    return SandboxSpec(task=load_task(project.task(replay=["true"])))


def containers(backend):
    return {row["Id"] for row in backend.engine.labelled(f"{SESSION}={backend.engine.session}")}


def first_process(backend, container_id):
    return Path("/proc", str(backend.engine.api.inspect_container(container_id)["State"]["Pid"]))


def ignore_exit(sandbox):
    sandbox.shells.supervisor.send("sleep 600")


def test_a_sandbox_that_does_not_exit_is_dead_before_the_next_starts(spec, monkeypatch):
    monkeypatch.setattr("quickstarted.sandbox.docker.backend._EXIT_SECONDS", 2)
    with DockerBackend(SandboxOptions(), print) as backend:
        with backend.open(spec, print) as first:
            process = first_process(backend, first.container.id)
            ignore_exit(first)
        with backend.open(spec, print):
            assert not process.exists()


def test_all_containers_are_dead_at_the_end_and_go_without_qs(spec):
    with DockerBackend(SandboxOptions(), print) as backend, backend.open(spec, print) as sandbox:
        backend.gateway.wait_ready()
        processes = [first_process(backend, each) for each in containers(backend)]
        assert [process.exists() for process in processes] == [True] * 3
        ignore_exit(sandbox)
    assert not any(process.exists() for process in processes)
    eventually(lambda: not containers(backend))


def test_a_worker_is_at_most_one_sandbox_ahead_of_the_engine(spec):
    with DockerBackend(SandboxOptions(), print) as backend:
        with backend.open(spec, print) as first:
            assert first.run(SLOW_TO_DELETE, seconds=120).ok
        with backend.open(spec, print):
            pass
        with backend.open(spec, print):
            assert first.container.id not in containers(backend)


def test_the_next_command_finishes_what_the_engine_was_still_deleting(spec, project):
    with DockerBackend(SandboxOptions(), print) as backend, backend.open(spec, print) as sandbox:
        assert sandbox.run(SLOW_TO_DELETE, seconds=120).ok
    sessions = Path(project.env["XDG_CACHE_HOME"], "quickstarted/sessions")
    assert [path.stem for path in sessions.iterdir()] == [backend.engine.session]
    assert project.qs("ps").status == 0
    assert not containers(backend)
    assert not list(sessions.iterdir())


def test_an_engine_other_than_docker_is_waited_for(spec):
    with DockerBackend(SandboxOptions(), print) as backend:
        backend.engine.removes_unattended = False
        with backend.open(spec, print) as sandbox:
            assert sandbox.run(SLOW_TO_DELETE, seconds=120).ok
    assert not containers(backend)


def test_the_temporary_image_of_a_setup_is_gone_at_the_end(project):
    session, setup = Session(), ["curl -s http://other.test/ || true; sleep 0.6"]
    project.task(setup=setup, replay=[SLOW_TO_DELETE, "touch done"], env=session.env)
    with project.start("run", "--repeat", "2", "--workers", "1") as qs:
        session.find()
        (image,) = eventually(lambda: session.api.images(f"{REPOSITORY}:*-{session.id}"))
        qs.communicate(timeout=300)
    assert qs.returncode == 0
    assert not session.containers()  # an engine may keep the image of one that it still lists
    assert image["Id"] not in session.api.images(all=True, quiet=True)


@pytest.mark.parametrize(
    ("ending", "seen"), [("by the engine", True), ("by the engine before", None), ("by us", False)]
)
def test_only_the_engine_ending_a_stream_after_exit_proves_a_death(ending, seen):
    ours, engines = socket.socketpair()
    stream = Stream(SimpleNamespace(_sock=ours, _response=SimpleNamespace(close=lambda: None)))
    reader = threading.Thread(target=list, args=[stream.frames()])
    reader.start()
    with ours, engines:
        if ending == "by the engine before":
            engines.shutdown(socket.SHUT_WR)
            reader.join()
        stream.ask_to_exit()
        if ending == "by us":
            stream.disconnect()
        elif ending == "by the engine":
            stream.close()
            assert engines.recv(99) == b"exit\n"
            engines.shutdown(socket.SHUT_WR)
        reader.join()
    assert (stream.exited and stream.exited.done()) is seen
