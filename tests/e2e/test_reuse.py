"""A reused setup never changes a verdict."""

import secrets

import docker
import pytest

from quickstarted.sandbox.docker.snapshots import REPOSITORY
from tests.support import images

SLOW = "sleep 0.6"


@pytest.fixture
def unique():
    """A step that no earlier run has seen. Its snapshots are removed afterwards."""
    mark = secrets.token_hex(8)
    yield {"TEST_MARK": mark}
    for image in docker.from_env().images.list(REPOSITORY):
        if f"TEST_MARK={mark}" in image.attrs["Config"]["Env"]:
            image.remove(force=True)


def reused(ran):
    assert ran.status == 0, ran.output
    return ran.trace("task", "setup")[0]["reused"]


def test_an_offline_setup_is_reused_until_something_that_it_sees_changes(project, unique):
    def run(*arguments, mode="a", **fields):
        task = {
            "setup": [f"{SLOW}; cat data >seen; echo $MODE >>seen"],
            "files": {"data": "../data"},
            "env": unique | {"MODE": mode},
            "replay": ["test ! -e done && touch done"],
            "check": '[ "$(cat seen)" = "$(cat data; echo $MODE)" ]',
        }
        project.task(**task | fields)
        return reused(project.run(*arguments))

    project.write("data", "1\n")
    assert not run()
    assert run()
    assert not run("--cold")
    assert not run(mode="b")
    assert not run(image=images.build("RUN touch /other"))
    assert not run(setup=[f"{SLOW}; (cat data; echo $MODE) >seen"])
    project.write("data", "2\n")
    assert not run()


def test_a_setup_that_used_the_network_is_reused_within_its_run_only(project, unique):
    project.task(
        setup=[f"{SLOW}; pip install -q six"],
        env=unique,
        replay=["touch done"],
        check="python -c 'import six'",
    )
    ran = project.run("--repeat", "3", "--workers", "3")
    traces = [(project.out / run["trace"]).read_text() for run in ran.runs]
    assert sum('"reused": true' in trace for trace in traces) == 2
    assert all(run["passed"] and run["downloads"] for run in ran.runs)
    assert not reused(project.run())


@pytest.mark.parametrize(
    ("setup", "check"),
    [
        ("setsid sleep 99 &", "pgrep sleep"),
        ("echo 127.0.0.1 db >>/etc/hosts", "getent hosts db"),
        ("touch /dev/shm/x", "test -f /dev/shm/x"),
        (
            "python -c \"import socket; socket.socket(socket.AF_UNIX).bind('/run/s')\"",
            "test -S /run/s",
        ),
    ],
)
def test_what_an_image_cannot_hold_is_there_in_every_attempt(project, unique, setup, check):
    project.task(setup=[SLOW, setup], env=unique, replay=["true"], check=check)
    assert project.run("--repeat", "2", "--workers", "1").results["tasks"][0]["passes"] == 2


@pytest.mark.parametrize("image", ["quickstarted-python", "quickstarted-stock"])
def test_a_reused_setup_keeps_the_fractions_of_its_file_times(project, unique, image):
    files = "src 'a b' link dir /tmp/out"
    project.task(
        image=image,
        setup=[
            "touch src 'a b'; ln -s src link; mkdir dir; sleep 0.01; touch /tmp/out",
            f"stat -c %y {files} >times; {SLOW}",
        ],
        env=unique,
        replay=["test /tmp/out -nt src"],
        check=f"stat -c %y {files} | cmp - times\ntest ! -e /.qs-times",
    )
    assert [reused(project.run()) for _ in range(2)] == [False, True]


def test_a_setup_that_fills_a_service_or_a_volume_runs_in_every_attempt(project, unique):
    redis, common = images.build(images.REDIS), {"env": unique, "replay": ["true"]}
    project.task(
        "service",
        image=redis,
        services={"db": {"image": redis}},
        setup=[f"{SLOW}; redis-cli set seed sown"],
        check="redis-cli get seed | grep sown",
        **common,
    )
    volume = images.build("VOLUME /data")
    project.task("volume", image=volume, setup=[f"{SLOW}; >/data/x"], check="ls /data/x", **common)
    ran = project.run("--repeat", "2")
    assert ran.status == 0, ran.output
