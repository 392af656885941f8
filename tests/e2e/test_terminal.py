"""A model's terminal, driven as models drive it."""

import pytest

from tests.support.model_server import ModelServer, Say, bash, read

README = "# Start\n\n```sh\nacme-init\n```\n\n```sh\nmkdir out\n```\n"
NEEDLE = {"success": {"expect_output": {"contains": "needle"}}}
WRITE_APP = "cat >app.py <<'E'\nprint('needle' + 1)\nE"
QUICK = {"budgets": {"max_command_seconds": 2}}

# name: verdict, commands, more fields of the task
CASES = {
    "chained": ("docs_gap", ["cd . && acme-init && mkdir out"], {}),
    "status-echoed": ("docs_gap", ['acme-init; echo "exit=$?"'], {}),
    "in-a-loop": ("docs_gap", ["for n in 1; do acme-init; true; done"], {}),
    "crash-behind-pipe": ("docs_gap", ["sh -c 'echo needle; exit 1' 2>&1 | tail"], NEEDLE),
    "crash-then-output": ("passed", ["ls nothing; echo needle; false; true"], NEEDLE),
    "source-shown": ("docs_gap", [WRITE_APP, "cat app.py", "head app.py; grep -rn nee ."], NEEDLE),
    "typed-file-shown": ("docs_gap", ["echo needle | tee out", "cat out"], NEEDLE),
    "source-in-traceback": ("docs_gap", [WRITE_APP, "python3 app.py || true"], NEEDLE),
    "source-traced": ("docs_gap", ["set -x", "test -n needle"], NEEDLE),
    "output-then-failure": ("passed", ["python3 -c 'print(\"needle\")' && false"], NEEDLE),
    "output-in-a-file": ("passed", ["python3 -c 'print(\"needle\")' >out; cat out"], NEEDLE),
    "output-of-a-server": (
        "passed",
        ["python3 -m http.server", "curl localhost:8000/needle >/dev/null"],
        NEEDLE,
    ),
    "own-ifs": ("passed", ["IFS=,", "touch done"], QUICK),
    "left-open": ("passed", ["echo 'a", "cat <<E\na", "if true; then", "touch done"], {}),
    "exec-server": (
        "passed",
        ["exec python3 -m http.server 8000", "curl -f localhost:8000 && touch done"],
        {"budgets": {"max_command_seconds": 20}},
    ),
    "timeout-kills-its-own": (
        "passed",
        [
            "sleep 97 &",
            "setsid sleep 96 & sleep 95",
            "pgrep -f 'sleep 97' && ! pgrep -f 'sleep 9[56]' && touch done",
        ],
        QUICK,
    ),
}


@pytest.fixture(scope="module")
def ran(module_project):
    module_project.write("README.md", README)
    scripts = {}
    for name, (_, commands, fields) in CASES.items():
        module_project.task(name, goal=f"Do <{name}>.", **fields)
        scripts[f"<{name}>"] = [read("README.md"), *map(bash, commands), Say("Done.")]
    with ModelServer(scripts) as server:
        return module_project.run("--agent", "claude", env=server.env)


@pytest.mark.parametrize("name", CASES)
def test_verdict(ran, name):
    assert ran[name]["classification"] == CASES[name][0], ran[name]["reason"]


@pytest.mark.parametrize("name", ["chained", "status-echoed"])
def test_the_part_of_a_line_that_failed_is_blamed(ran, name):
    assert ran[name]["blame"]["block"] == "acme-init"


def test_a_failure_inside_a_loop_is_noted_but_keeps_the_shells_status(ran):
    (result,) = ran.trace("in-a-loop", "tool_result")
    assert (result["exit_code"], result["line"]) == (0, 1)


def test_a_scripts_own_ifs_does_not_hide_the_end_of_a_command(ran):
    assert [each["exit_code"] for each in ran.trace("own-ifs", "tool_result")] == [0, 0]
