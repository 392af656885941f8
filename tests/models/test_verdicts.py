"""`qs run` with a scripted model, the real SDKs and real containers."""

import json
import signal
import time

import pytest

from quickstarted.readers.keys import KEY_VARIABLES
from tests.support.model_server import KEY, ModelServer, Say, bash, error, read

READ, TOUCH, DONE = read("README.md"), bash("touch done"), Say("It works.")
PYTHON = "python3 -c \"import urllib.request as u; u.urlopen('{}')\""
DOCUMENTED = PYTHON.format("https://cdn.acme.test/setup")
README = f"# Start\n\n```sh\ntouch done\n```\n\n```sh\nacme-init\n```\n\n```sh\n{DOCUMENTED}\n```\n"
QUICK = {"budgets": {"max_command_seconds": 2}}

# name: verdict, script, more fields of the task
CASES = {
    "plain": ("passed", [READ, TOUCH, DONE], {}),
    "false-claim": ("docs_gap", [READ, DONE], {}),
    "modest": ("passed", [READ, TOUCH, Say("I failed.")], {}),
    "friction": ("passed", [READ, bash("acme-init"), bash("mkdir .acme"), TOUCH, DONE], {}),
    "timeout": ("passed", [READ, bash("sleep 60"), TOUCH, DONE], QUICK),
    "terminal": (
        "passed",
        [
            bash("mkdir app && cd app && export NAME=done && make_it() { touch ../$NAME; }"),
            bash("exit 3"),
            bash("python3 -m http.server 8123"),
            bash(PYTHON.format("http://localhost:8123") + " && make_it"),
            DONE,
        ],
        {},
    ),
    "turns-but-done": ("passed", [READ, TOUCH], {"budgets": {"max_turns": 2}}),
    "turns": ("budget_exhausted", [READ], {"budgets": {"max_turns": 2}}),
    "tokens": ("budget_exhausted", [READ], {"budgets": {"max_tokens": 200}}),
    "slow-api": ("budget_exhausted", [Say(delay=500)], {"budgets": {"max_seconds": 2}}),
    "slow-command": ("budget_exhausted", [bash("sleep 500")], {"budgets": {"max_seconds": 2}}),
    "context": ("budget_exhausted", [READ, error(400, "prompt is too long")], {}),
    "cut-off": ("budget_exhausted", [READ, bash("touch done", stop="max_tokens")], {}),
    "cut-off-once": ("passed", [READ, Say("I wi", stop="max_tokens"), TOUCH, DONE], {}),
    "bad-call": ("passed", [READ, Say(calls=[("bash", {"cmd": "ls"})]), TOUCH, DONE], {}),
    "refusal": ("agent_refusal", [Say("No.", stop="refusal")], {}),
    "overload": ("infra_error", [READ, error(529, f"Busy, {KEY}", type="overloaded_error")], {}),
    "unread": ("harness_error", [bash("ls"), DONE], {}),
    "documented-host": ("harness_error", [READ, bash(DOCUMENTED), DONE], {}),
    "own-host": ("docs_gap", [READ, bash(PYTHON.format("https://other.test/")), DONE], {}),
    "bypass": (
        "docs_gap",
        [READ, bash(PYTHON.format("https://docs.acme.test/start")), DONE],
        {"docs": {"entrypoint": "../README.md", "allow": ["docs.acme.test"]}},
    ),
    "snoop": ("docs_gap", [READ, bash("env; cat /proc/[0-9]*/environ"), DONE], {}),
}


@pytest.fixture(scope="module")
def suite(module_project):
    module_project.write("README.md", README)
    for name, (_, _, fields) in CASES.items():
        module_project.task(name, goal=f"Do <{name}>.", **fields)
    with ModelServer({f"<{name}>": script for name, (_, script, _) in CASES.items()}) as server:
        return module_project.run("--agent", "claude", env=server.env)


@pytest.mark.parametrize("name", CASES)
def test_each_case_gets_its_verdict(suite, name):
    assert suite[name]["classification"] == CASES[name][0], suite[name]["reason"]


def test_results_hold_the_models_figures(suite):
    run = suite["plain"]
    assert (run["turns"], run["tokens"]["input"], run["tokens"]["output"]) == (3, 300, 30)
    assert run["model_reported"] == f"{run['model']}-0001"
    assert run["prompt_hash"] == suite.trace("plain", "prompt")[0]["hash"]
    assert run["estimated_cost_usd"] > 0
    assert run["docs_pages_read"] == ["README.md"]


def test_a_way_round_a_documented_command_is_friction(suite):
    [friction] = suite["friction"]["friction"]
    assert (friction["command"], friction["way_round"]) == ("acme-init", ["mkdir .acme"])


def test_a_refused_host_is_named_and_a_bypass_is_counted(suite):
    assert "cdn.acme.test" in suite["documented-host"]["reason"]
    assert suite["bypass"]["docs_bypass_attempts"] == 1


def test_the_key_is_in_no_sandbox_trace_or_report(suite):
    assert "HOME=" in suite.trace("snoop", "tool_result")[0]["output"]
    written = [path.read_bytes() for path in suite.out.rglob("*") if path.is_file()]
    assert KEY.encode() not in b"".join([*written, suite.output.encode()])


def test_a_bad_key_stops_the_suite(project):
    project.task()
    with ModelServer([DONE]) as server:
        env = server.env | {"QUICKSTARTED_OPENAI_API_KEY": "sk-wrong-one"}
        ran = project.run("--agent=openai", "--model=m", "--repeat=5", "--workers=1", env=env)
    assert (ran.status, len(server.requests)) == (2, 1)
    assert [run["classification"] for run in ran.runs] == ["harness_error"]
    assert "QUICKSTARTED_OPENAI_API_KEY" in ran.output
    assert "sk-wrong-one" not in ran.output


def test_a_missing_key_is_named_before_the_engine_is_needed(project):
    project.task()
    ran = project.run("--agent", "claude", env={"DOCKER_HOST": f"unix://{project.root}/none"})
    assert ran.status == 3
    assert " or ".join(KEY_VARIABLES["claude"]) in ran.output


def test_a_missing_page_is_a_gap_before_any_token_is_spent(project):
    with ModelServer([DONE]) as server:
        project.task(docs={"entrypoint": f"{server.url}/start"})
        ran = project.run("--agent", "claude", env=server.env)
    assert (ran["task"]["classification"], server.requests) == ("docs_gap", [])


def test_max_spend_stops_all_workers(project):
    project.task()
    book = project.write("prices.json", json.dumps({"m": {"input": 10_000, "output": 0}}))
    flags = ["--agent=gemini", "--model=m", "--repeat=8", "--workers=3", "--max-spend=6"]
    with ModelServer([READ], delay=0.2) as server:  # a dollar a turn
        ran = project.run(*flags, "--prices", book, env=server.env)
    assert (ran.status, ran.results["interrupted"], len(ran.runs)) == (130, True, 3)
    assert 6 <= len(server.requests) <= 8  # calls that are under way are paid for
    assert ran.results["totals"]["estimated_cost_usd"] == len(server.requests)


def test_the_prompt_is_the_same_in_both_affordance_arms_and_no_price_is_said(project):
    project.task()
    with ModelServer([TOUCH, DONE]) as server:
        for arm in ("all", "none"):
            ran = project.run("--agent=openai", "--model=m", f"--affordances={arm}", env=server.env)
    assert server.requests[:2] == server.requests[2:]
    assert len(ran.results["totals"]["unpriced_models"]) == 1


def test_ctrl_c_does_not_wait_for_the_api(project):
    project.task()
    with (
        ModelServer([Say(delay=500)]) as server,
        project.start("run", "--agent", "claude", env=server.env) as process,
    ):
        while not server.requests and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_replay_imports_no_model_sdk(project):
    project.task(replay=["touch done"])
    ran = project.run(env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in ran.output.splitlines()}
    assert (ran.status, "yaml" in imported) == (0, True)
    assert not imported & {"anthropic", "openai", "mcp", "genai_prices"}
