"""Kept sandboxes: `qs ps`, `qs shell`, `qs check` and `qs clean`."""

import os
import pty

import docker
import pytest

from quickstarted.sandbox.docker.cleaning import idle_containers
from quickstarted.sandbox.docker.engine import Engine
from tests.support import images
from tests.support.watching import Session, read_until

CHECK = "test -f done\nqs_expect_output --contains hello"


@pytest.fixture(scope="module")
def kept(module_project):
    module_project.task(
        replay=["echo hello; echo 1 >/opt/outside; echo text >note; ln -s /etc out"],
        check=CHECK,
        services={"db": {"image": images.build(images.REDIS), "ready": "redis-cli ping"}},
    )
    sandbox = module_project.run("--keep-sandbox")["task"]["sandbox"]
    yield sandbox
    module_project.qs("clean", sandbox)


def test_the_workspace_is_on_disk_with_its_links_as_links(module_project, kept):
    workspace = module_project.out / "task/workspace"
    assert (workspace / "note").read_text() == "text\n"
    assert str((workspace / "out").readlink()) == "/etc"


def test_ps_lists_it(module_project, kept):
    assert f"{kept}  running" in module_project.qs("ps").output


def test_clean_picks_a_kept_sandbox_and_spares_a_run_under_way(project, kept):
    session = Session()
    project.task(replay=["sleep 60"], env=session.env)
    with project.start("run") as qs, Engine() as engine:
        read_until(qs, "sleep 60")
        session.find()
        picked = {container.id for container in idle_containers(engine)}
        live = {row["Id"] for row in session.containers()}
        qs.terminate()
        qs.communicate(timeout=60)
    assert any(each.startswith(kept) for each in picked)
    assert live
    assert not live & picked


def test_a_fix_in_the_shell_makes_the_check_pass(module_project, kept):
    check = ("check", "tasks/task.yaml", "--sandbox", kept)
    failed = module_project.qs(*check)
    assert failed.status == 1
    assert "line 1 exited 1: test -f done" in failed.output
    assert module_project.qs("shell", kept, stdin="touch done; exit 7\n").status == 7
    assert module_project.qs(*check).status == 0


def test_the_shell_runs_one_command_with_its_words_as_they_are(module_project, kept):
    def shell(*words, stdin=""):
        ran = module_project.qs("shell", *words, stdin=stdin)
        return ran.status, ran.output

    assert shell(kept, "--", "printf", "%s|", "a b", "$HOME", "--secret") == (
        0,
        "a b|$HOME|--secret|",
    )
    assert shell(kept, "--", "cat - note | wc -l; exit 4", stdin="one\n") == (4, "2\n")
    assert shell(kept, "--", "qs_expect_output", "--contains", "hello")[0] == 0
    assert "is called" not in shell("--", "true")[1]
    assert shell(kept, "ls") == (3, "Put -- before the command, as in `qs shell ID -- ls -l`.\n")


def test_after_a_restart_the_shell_has_helpers_policy_and_services(module_project, kept):
    api = docker.from_env().api
    for row in api.containers(
        filters={"label": f"quickstarted.sandbox={api.inspect_container(kept)['Id']}"}
    ):
        api.kill(row["Id"])
    api.kill(kept)
    script = """
        set -e
        cat /opt/outside
        qs_serve python3 -m http.server $QS_PORT >/dev/null 2>&1
        qs_wait_http /note --contains text
        qs_expect_output --contains hello
        exec 3<>/dev/tcp/127.0.0.1/6379
        pip download -q --no-deps six
        curl -s http://other.test/ || true
    """
    ran = module_project.qs("shell", kept[:6], stdin=script)
    assert ran.status == 0, ran.output
    assert "network.allow" in ran.output


def test_the_shell_is_interactive_on_a_terminal(module_project, kept):
    ours, theirs = pty.openpty()
    with module_project.start("shell", kept, stdin=theirs, stdout=theirs, stderr=theirs) as qs:
        os.close(theirs)
        seen = b""
        while b"/workspace#" not in seen:
            seen += os.read(ours, 4096)
        os.write(ours, b"qs_fail no; tty; exit 5\n")
        while b"/dev/pts/" not in seen:
            seen += os.read(ours, 4096)
    os.close(ours)
    assert qs.returncode == 5
    assert b"check failed: no" in seen


def test_a_timed_out_step_and_a_check_leave_nothing_running_but_what_came_before(project):
    older, own = "sleep 97 &", "setsid sleep 96 & sleep 95"
    project.task("step", replay=[older, own], budgets={"max_command_seconds": 1})
    project.task("check", replay=[older], check="setsid sleep 96 &\nfalse")
    ids = [run["sandbox"] for run in project.run("--keep-sandbox").runs]
    seen = [
        docker.from_env().containers.get(each).exec_run("pgrep -a sleep").output for each in ids
    ]
    for each in ids:
        project.qs("clean", each)
    assert [output.split()[1:] for output in seen] == [[b"sleep", b"97"]] * 2


def test_a_sandbox_whose_run_was_killed_can_still_be_entered(project):
    project.task(name := f"killed-{os.getpid()}", replay=["touch done", "sleep 600"])
    with project.start("run", "--keep-sandbox") as qs:
        read_until(qs, "sleep 600")
        qs.kill()
    try:
        assert project.qs("shell", name, "--", "ls").output == "done\n"
    finally:
        project.qs("clean", name)


def test_a_folder_is_checked_as_a_copy(project):
    project.task(check="test -f done\nrm done")
    project.write("work/done", "")
    assert project.qs("check", "--sandbox", "work").status == 0
    assert (project.root / "work/done").exists()
    assert project.qs("check", "--sandbox", "tasks").status == 1
    assert "rm done" in project.qs("check", "--show").output
    assert project.qs("check", "--sandbox", "nonesuch").status == 3
    assert "no check of its own" in project.qs("check", "README.md", "--sandbox", "work").output


def test_a_second_run_moves_the_first_workspace_away_and_clean_removes_the_container(project):
    project.task(replay=["hostname >done"])
    sandboxes = [project.run("--keep-sandbox")["task"]["sandbox"] for _ in range(2)]
    for sandbox in sandboxes:
        assert project.qs("clean", sandbox).status == 0
        assert sandbox not in project.qs("ps").output
    assert len(list(project.root.glob(".quickstarted/runs/*/task/workspace/done"))) == 1
    assert (project.out / "task/workspace/done").exists()
