"""What the pods of docs/examples/kubernetes-sweep.yaml run, with real containers."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import docker
import pytest
import yaml

from tests.support.project import QS
from tests.support.watching import read_until

ROOT = Path(__file__).parents[2]
*_, JOB = yaml.safe_load_all((ROOT / "docs/examples/kubernetes-sweep.yaml").read_bytes())
(CONTAINER,) = JOB["spec"]["template"]["spec"]["containers"]
TRY_AGAIN = 75


def pod(project, index, *arguments, env=None):
    """Start the example's command, for a sweep of two shards."""
    flags = " ".join(CONTAINER["command"][1:]).replace("$(JOB_COMPLETION_INDEX)", str(index))
    flags = flags.replace("/results/$(JOB_UID)", "sweep")
    flags = flags.replace(f"--shards={JOB['spec']['completions']} ", "--shards=2 ")
    return subprocess.Popen(
        [sys.executable, ROOT / "images/qs/shard.py", *flags.split(), *arguments],
        cwd=project.root,
        env=project.env | {"PATH": f"{Path(QS).parent}:{os.environ['PATH']}"} | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def status(process):
    with process:
        print(process.communicate(timeout=300)[0])
    return process.returncode


def runs_in(folder):
    tasks = json.loads((folder / "results.json").read_bytes())["tasks"]
    return [run for task in tasks for run in task["runs"]]


class EngineLink:
    """A way to the engine that a test can cut."""

    def __init__(self, path):
        self.env = {"DOCKER_HOST": f"unix://{path}"}
        self._engine = docker.from_env().api._custom_adapter.socket_path
        self._sockets = [socket.create_server(str(path), family=socket.AF_UNIX)]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                ends = self._sockets[0].accept()[0], socket.socket(socket.AF_UNIX)
                ends[1].connect(self._engine)
                self._sockets += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    def _copy(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def cut(self):
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


def test_shards_that_are_cut_off_resume_and_the_last_one_gives_the_verdict(project, tmp_path):
    project.task("a", replay=["touch done"])
    project.task("b", replay=["sleep 2", "touch done"])
    project.task("c", replay=["false"])
    project.task("d", replay=["sleep 2", "touch done"])
    sweep, link = project.root / "sweep", EngineLink(tmp_path / "s")
    stopped, engineless = (
        pod(project, 0, "--workers=1"),
        pod(project, 1, "--workers=1", env=link.env),
    )
    stop = threading.Thread(target=lambda: (read_until(stopped, "[b]"), stopped.terminate()))
    stop.start()
    read_until(engineless, "[d]")
    link.cut()
    stop.join()
    assert [status(stopped), status(engineless)] == [TRY_AGAIN, TRY_AGAIN]
    before = runs_in(sweep / "shards/1") + runs_in(sweep / "shards/2")
    assert [run["task"] for run in before] == ["a", "c"]

    assert sorted(map(status, [pod(project, 0), pod(project, 1)])) == [0, 1]
    merged = runs_in(sweep / "merged")
    assert [run["classification"] for run in merged] == ["passed", "passed", "docs_gap", "passed"]
    assert merged[::2] == before
    assert status(pod(project, 0)) == 1  # a pod that is retried after the merge
    assert runs_in(sweep / "merged") == merged


@pytest.mark.parametrize(("index", "argument"), [(0, "no-such-task.yaml"), (2, "README.md")])
def test_bad_usage_fails_the_job_without_a_retry(project, index, argument):
    rule = JOB["spec"]["podFailurePolicy"]["rules"][-1]
    assert TRY_AGAIN not in rule["onExitCodes"]["values"]
    assert status(pod(project, index, argument)) == 3
    assert 3 in rule["onExitCodes"]["values"]
