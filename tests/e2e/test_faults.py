"""Signals, a dying gateway, a missing engine and exhausted limits: never a gap, nothing left."""

import json
import os
import signal

import pytest

from tests.support import images
from tests.support.watching import Session, eventually, peak_megabytes, read_until


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_container_and_every_finished_attempt(project, sent):
    session = Session()
    project.task("a-quick", replay=["touch done"])
    services = {"db": {"image": images.build(images.REDIS)}}
    project.task("b-slow", replay=["sleep 600 # install"], env=session.env, services=services)
    with project.start("run", "--out", project.out, "--workers", "1") as qs:
        read_until(qs, "sleep 600")
        session.find()
        eventually(lambda: session.containers("gateway", stopped_too=False))
        assert session.containers("service")
        qs.send_signal(sent)
        qs.communicate(timeout=60)
    if sent == signal.SIGKILL:
        eventually(lambda: not session.containers())
    else:
        assert qs.returncode == 130
        assert not session.containers()
    results = json.loads((project.out / "results.json").read_text(encoding="utf-8"))
    assert results["interrupted"]
    assert [(task["task"], task["passes"]) for task in results["tasks"]] == [("a-quick", 1)]


@pytest.mark.parametrize("role", ["gateway", "relay", "sandbox"])
def test_a_container_that_dies_is_a_harness_error_and_the_next_attempt_stands(project, role):
    session = Session()
    refused = "curl -s https://a.test || true"
    project.task("a-hit", replay=[refused, "sleep 3", "touch done"], env=session.env)
    project.task("b-after", replay=[refused, "touch done"])
    with project.start("run", "--out", project.out, "--workers", "1") as qs:
        session.find()
        read_until(qs, "sleep 3")
        session.api.kill(session.containers(role)[0]["Id"])
        output, _ = qs.communicate(timeout=120)
    assert qs.returncode == 2, output
    assert f"The {role}" in output
    assert "[PASS] b-after" in output
    eventually(lambda: not session.containers())


def test_many_attempts_get_their_own_verdicts_and_leave_nothing(project):
    session = Session()
    fresh = 'test -z "$(ls -A; ls /tmp; grep taint /etc/hosts; pgrep sleep)"'
    taint = "touch done /tmp/x; echo 127.0.0.1 taint >>/etc/hosts; sleep 99 &"
    project.task("good", replay=[fresh, taint, "sleep 0.3"], env=session.env)
    project.task("bad", replay=[fresh, taint, "false"])
    with project.start("run", "--out", project.out, "--repeat", "12", "--workers", "8") as qs:
        session.find()
        qs.communicate(timeout=300)
    good, bad = sorted(
        json.loads((project.out / "results.json").read_bytes())["tasks"], key=lambda t: -t["passes"]
    )
    assert (good["task"], good["pass_rate"], good["attempts"]) == ("good", 1, 12)
    assert [run["failure"]["number"] for run in bad["runs"]] == [3] * 12
    assert (project.out / "good/attempt-12/trace.jsonl").exists()
    eventually(lambda: not session.containers())


def test_a_closed_stdout_does_not_cost_the_verdict(project):
    project.task(replay=["touch done"])
    with project.start("run", preexec_fn=lambda: os.close(1)) as qs:
        assert qs.wait(timeout=120) == 0, qs.stdout.read()


def test_a_missing_engine_gets_one_sentence(project):
    project.task(replay=["touch done"])
    ran = project.run(env={"DOCKER_HOST": f"unix://{project.root}/none.sock"})
    assert ran.status == 2
    assert ran.output == "No Docker engine answers: start Docker, or point DOCKER_HOST at one.\n"


def test_running_out_of_memory_or_processes_is_no_gap(project):
    project.task("memory", replay=["python3 -c 'b\"x\" * (900 << 20)'"])
    threads = (
        "import threading as t, time; t.stack_size(65536)\n"
        "while 1: t.Thread(target=time.sleep, args=[9], daemon=True).start()"
    )
    project.task("processes", replay=[f"python3 -c '{threads}'"])
    hog = "python3 -c 'b\"x\" * (900 << 20)'"
    project.task("server", replay=[f"{hog} || sleep 0.6", "false"])
    service = {"image": images.build(images.REDIS), "command": f"{hog}; exec redis-server"}
    project.task("service", replay=["false"], services={"db": service})
    ran = project.run("--memory", "300m")
    assert "service db ran out of memory" in ran["service"]["reason"]
    assert [(run["classification"], run["budget"]) for run in ran.runs] == [
        ("budget_exhausted", "memory"),
        ("budget_exhausted", "processes"),
        ("budget_exhausted", "memory"),
        ("harness_error", None),
    ]


def test_a_full_disk_is_a_harness_error(project):
    # A workspace on the sandbox's small memory disk fills without harm to the machine.
    image = images.build("RUN ln -s /dev/shm /workspace")
    project.task(replay=["head -c 900M /dev/zero >big"], image=image)
    run = project.run()["task"]
    assert run["classification"] == "harness_error"
    assert "disk was full" in run["reason"]


def test_endless_output_is_stopped_at_its_limit(project):
    project.task(replay=["cat /dev/zero"], budgets={"max_command_seconds": 100})
    assert project.run()["task"]["budget"] == "output"


def test_500_mb_of_output_is_judged_in_flat_memory(project):
    flood = "head -c 250M /dev/zero"
    project.task(
        replay=[f"{flood}; echo needle; {flood}"],
        success={"expect_output": {"contains": "needle", "matches": "needle$"}},
    )
    project.task("waits", replay=["sleep 600"])  # keeps the process there to be looked at
    with project.start("run", "--quiet", "--workers", "1") as qs:
        verdict = read_until(qs, "] task")
        peak = peak_megabytes(qs.pid)
        qs.terminate()
        qs.communicate()
    assert "[PASS]" in verdict
    assert peak < 150
