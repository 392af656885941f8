import subprocess

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.events import ToolCall, ToolResult
from quickstarted.readers.saved import replay_list, write_replay
from quickstarted.report.reading import events_of, load_results
from quickstarted.task.loading import load_task
from tests.support.model_server import ModelServer, Say, bash


def trace(*commands):
    """Each is a text that succeeded, or a text and how it ended."""
    events = []
    for command in commands:
        text, ending = (command, {}) if isinstance(command, str) else command
        events += [ToolCall(tool="bash", command=text), ToolResult(**{"exit_code": 0} | ending)]
    return events


FAILED = {"exit_code": 1}


@pytest.mark.parametrize(
    ("commands", "steps"),
    [
        (["mkdir a", "A=1 ls"], ["mkdir a", "A=1 ls"]),
        (["mkdir a", "cd a", "ls"], ["mkdir a", "cd a\nls"]),
        (["cd /workspace && a", "b"], ["cd /workspace && a", "b"]),
        (["cd /opt && a", "cd /srv && b", "c"], ["cd /opt && a", "cd /srv && b\nc"]),
        ([". v/bin/activate", "cd /opt && a"], [". v/bin/activate\ncd /opt && a"]),
        (["cat > a <<EOF\nx=1 &\nEOF", "b"], ["cat > a <<EOF\nx=1 &\nEOF", "b"]),
        (["set -euo pipefail\na\nb"], ["a\nb"]),
        ([("acme", {"exit_code": 127}), ("false", FAILED), ("cat x", FAILED), "a"], ["a"]),
        ([("python3 -m pip install acmee", FAILED), ("cd no", FAILED), "a"], ["a"]),
        ([("mkdir a && acme", FAILED)], ["mkdir a && acme || true"]),
        ([("sleep 99", {"exit_code": 124, "timed_out": True}), ("exit 1", FAILED)], []),
        ([("cd a && serve", {"server": True, "duration": 1.5})], ["cd a\nserve &\nsleep 3"]),
        ([("serve # now; please", {"server": True})], ["{ serve # now; please\n} &\nsleep 1"]),
        (["serve &", "kill -9 41"], ["serve &\nsleep 2\nkill -9 $!"]),
        (["a || exit 1"], ["a || exit 1"]),
        (["echo no exit; exit"], ["may_exit() {\necho no exit; return\n}\nmay_exit || true"]),
    ],
)
def test_the_list_stays_close_to_what_was_typed(commands, steps):
    assert replay_list(trace(*commands)) == steps


WORDS = ["a", "cd b", "X=1", "exit", "exit 1", "exec a", "set -e", "echo ';'", "(a; exit 2)"]
LINES = st.sampled_from([*WORDS, "a &\nb", "a # b; c\nb", "cat > a <<E\nexit; b\nE\nb"])
COMMANDS = st.builds(
    str.join, st.sampled_from([" && ", " || ", "; ", "\n"]), st.lists(LINES, min_size=1, max_size=3)
)
ENDINGS = st.sampled_from([{}, FAILED, {"server": True}, {"exit_code": 124, "timed_out": True}])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(COMMANDS, ENDINGS), max_size=3))
def test_every_step_is_valid_shell(commands):
    for step in replay_list(trace(*commands)):
        checked = subprocess.run(["bash", "-n", "-c", step], capture_output=True, check=False)
        assert checked.stderr == b"", step


def test_without_a_task_only_the_list_is_written(tmp_path):
    commands = ["true", "cat > a <<'EOF'\n\té: \"1\"  \nEOF"]
    write_replay(trace(*commands), tmp_path / "new" / "a.yaml")
    assert yaml.safe_load((tmp_path / "new" / "a.yaml").read_bytes()) == {"replay": commands}


def test_the_copy_of_a_task_means_the_same_from_another_folder(project):
    project.write("tasks/check.sh", "test -f done\n")
    project.write("tasks/people.csv", "a\n")
    success = {"file": "check.sh", "wait_http": {"json": {"id": 42, "v": "3.10", "no": None}}}
    more = {"files": {"p.csv": "people.csv"}, "env": {"V": "3.10"}, "network": {"only": []}}
    task = load_task(project.task(success=success, replay={"from": "docs"}, **more))
    write_replay(trace(("a", {"duration": 200})), project.root / "a/b/saved.yaml", task)
    saved = load_task(project.root / "a/b/saved.yaml")
    assert (saved.name, saved.replay, saved.docs.route) == ("task-replay", ["a"], task.docs.route)
    assert saved.budgets.max_command_seconds == 400
    for field in ("goal", "success", "files", "env", "network"):
        assert getattr(saved, field) == getattr(task, field)


def test_the_task_is_never_overwritten(project):
    ran = project.run("--agent", "claude", "--save-replay", project.task())
    assert ran.status == 3
    assert "overwrite" in ran.output


GET = "python3 -c \"import urllib.request as u; u.urlretrieve('http://localhost:8123/x', '{}')\""
SERVE = "python3 -m http.server 8123"

# Each ends with /workspace/done only if the terminal's state was kept.
SESSIONS = {
    "state": [
        "mkdir -p a/b",
        "cd a",
        "export ONE=do; TWO=ne",
        "echo 'up() { touch ../../$1; }' > lib.sh && source lib.sh",
        "cd b",
        "up $ONE$TWO",
    ],
    "random": ["ID=$RANDOM$RANDOM", "cd $(mktemp -d) && touch $ID", "mv $ID /workspace/done"],
    "failures": [
        "mkdir app && cd app && nosuchcmd",
        "python3 -c \"open('half', 'w'); raise SystemExit(1)\" # stops early",
        "nosuchcmd\ngrep x half\ncat > more <<EOF\nx\nEOF",
        "if then",
        "cat half more > ../done",
    ],
    "exits": [
        "mkdir app; cd app; exit 3",
        "test -f no || exit 0\ntouch wrong",
        "set -e\ntouch one\nfalse\ntouch wrong",
        "exec touch two",
        "exit",
        "test ! -f wrong && cat one two > ../done",
    ],
    "timeout": ["mkdir app && cd app && (touch x; sleep 500)", "cp x ../done"],
    "foreground": [f"mkdir www && cd www && touch x && {SERVE}", GET.format("../done")],
    "background": [
        f"touch x; {SERVE} > log 2>&1 &",
        "sleep 2",
        GET.format("got"),
        "kill $! && mv got done",
    ],
}


@pytest.fixture(scope="module")
def replayed(module_project):
    project = module_project
    tasks = {
        name: load_task(project.task(name, goal=f"<{name}>", budgets={"max_command_seconds": 5}))
        for name in SESSIONS
    }
    scripts = {f"<{name}>": [*map(bash, typed), Say("Done.")] for name, typed in SESSIONS.items()}
    with ModelServer(scripts) as server:
        first = project.run("--agent", "claude", env=server.env)
    for run in load_results(first.out).runs:
        assert run.passed, first.output
        path = project.root / "saved" / f"{run.task}.yaml"
        write_replay(events_of(first.out, run, 1), path, tasks[run.task])
    return project.run("saved", "--workers", 4)


@pytest.mark.parametrize("name", SESSIONS)
def test_a_saved_list_passes(replayed, name):
    assert replayed[f"{name}-replay"]["passed"], replayed[f"{name}-replay"]["failure"]


def test_save_replay_writes_a_task_that_passes(project):
    project.task(success={"expect_output": {"contains": "hello"}})
    with ModelServer([bash("nosuchcmd"), bash("W=hello"), bash("echo $W"), Say("Done.")]) as server:
        project.run("--agent", "claude", "--save-replay", "saved.yaml", env=server.env)
    ran = project.run("saved.yaml")
    assert ran.status == 0, ran.output
    assert [step["command"].strip() for step in ran.runs[0]["steps"]] == ["W=hello\necho $W"]
