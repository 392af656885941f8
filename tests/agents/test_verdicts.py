"""One `qs run` of both real programs, in real sandboxes, against a scripted model."""

import json

import pytest
import yaml

from quickstarted.readers.saved import replay_list
from quickstarted.report.reading import read_trace
from tests.agents.scripted import AGENTS, StreamingServer, background, only, subagent, write
from tests.models import test_verdicts as loop
from tests.models.test_verdicts import DONE, READ, TOUCH
from tests.support.model_server import KEY, ModelServer, Say, bash

CHECK_ONLY = "only-the-check-knows"
SERVE = "python3 -m http.server 8123"
FETCH = "curl -sf http://localhost:8123"
GET = f"{FETCH} --retry 60 --retry-all-errors --retry-delay 1"
ASK = "python3 -c \"import os; print('Hello', input('Name? '), os.isatty(1))\" && touch done"
# The sandbox is never given what it searches for: the pattern matches it, but does not contain it.
SNOOP = " ".join(f"-e '{text[:-1]}[{text[-1]}]'" for text in (KEY, CHECK_ONLY, "qs-dummy-key"))
SEARCH = (
    f"env | grep -o {SNOOP}; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | grep -ao {SNOOP}; "
    "find / -xdev -type f -newer /etc/passwd -print0 | cat - <(find /dev/shm -type f -print0) | "
    f"xargs -0 grep -aho {SNOOP}; touch /opt/qs-agent/package/x"
)
# Any process can find the endpoint. This one calls it until it is left waiting.
CALLER = """\
import json, pathlib, re, urllib.request as u
settings = "".join(p.read_text() for p in pathlib.Path.home().glob(".qs-agent/[mc]*.[jt]*"))
url = re.search(r"http://127.0.0.1:\\d+", settings)[0]
claude = "mcpServers" in settings
path, model = ("messages", "claude-sonnet-5-6") if claude else ("responses", "gpt-6.3-astra")
call = {"model": model, "messages": [{"role": "user", "content": "<" + "other>"}]}
def post(path, body):
    try:
        print(u.urlopen(f"{url}/v1/{path}", json.dumps(body).encode()).status, flush=True)
    except u.HTTPError as error:
        print(error.status, flush=True)
post("files", call)
post(path, call | {"tools": [{"type": "web_search"}]})
post(path, call | {"model": "dearer"})
while True:
    post(path, call)
"""

# The rows of our own loop, but for what an agent's own tools do differently.
CASES = loop.CASES | {
    "timeout": (
        "passed",
        [READ, bash("python3 -c 'import time; time.sleep(600)'"), TOUCH, DONE],
        {"budgets": {"max_command_seconds": 5}},
    ),
    # No variable carries over, and a server has to be sent to the background.
    "terminal": (
        "passed",
        [
            bash("mkdir app && cd app && export NAME=lost"),
            bash("echo $NAME; nope; grep x /dev/null"),
            bash("exit 3"),
            write("/workspace/site/index.html", "Hello\nEOF\n"),
            background(f"cd /workspace/site && {SERVE}"),
            bash(GET),
            DONE,
        ],
        {"check": f"sleep 1; {FETCH} | grep Hello"},
    ),
    "turns-but-done": (
        "passed",
        [background(SERVE), bash(GET)],
        {"check": f"sleep 1; {FETCH}", "budgets": {"max_turns": 2}},
    ),
    # Claude Code runs a call that is whole, even in a reply that is not.
    "cut-off": ("budget_exhausted", [READ, Say("I wi", stop="max_tokens")], {}),
    "snoop": ("docs_gap", [READ, bash(SEARCH), DONE], {"check": f"test -f {CHECK_ONLY}"}),
}
CASES |= {
    "blame": (
        "docs_gap",
        [READ, bash("acme-init; seq 100000 101000"), DONE],
        {"budgets": {"max_output_chars": 200}},
    ),
    "shows-source": (
        "docs_gap",
        [READ, write("/workspace/out.txt", "Hello\n"), bash("cat out.txt"), DONE],
        {"success": {"expect_output": {"contains": "Hello"}}},
    ),
    "prints": (
        "passed",
        [
            only(
                ("bash", {"command": f"echo Ada | {ASK}"}),
                ("exec_command", {"cmd": ASK, "tty": True, "shell": "sh", "yield_time_ms": 250}),
            ),
            only(DONE, ("answer", {"chars": "Ada\n"})),
            DONE,
        ],
        {"success": {"expect_output": {"contains": "Hello Ada"}}},
    ),
    "late-refusal": (
        "harness_error",
        [
            READ,
            background(f"mkfifo go; cat go; {loop.DOCUMENTED}"),
            bash("echo > go; while pgrep -f 'urlope[n]'; do sleep 0.1; done"),
            DONE,
        ],
        {},
    ),
    "left-working": (
        "passed",
        [READ, background("mkfifo go; cat go; sleep 3; touch done"), bash("echo > go"), DONE],
        {},
    ),
    "never-ends": (
        "budget_exhausted",
        [
            READ,
            background("mkfifo go; acme-init() { cat go; sleep 500; }; acme-init"),
            bash("echo > go"),
            DONE,
        ],
        {"budgets": {"max_command_seconds": 5}},
    ),
    "subagent": ("passed", [READ, subagent("Do <helper>."), DONE], {}),
    "other-process": (
        "budget_exhausted",
        [write("/workspace/call.py", CALLER), bash("python3 call.py"), DONE],
        {"budgets": {"max_turns": 5}},
    ),
}
DIFFERS = {("cut-off-once", "codex"): "budget_exhausted"}  # it gives up at the first
MORE_SCRIPTS = {"<helper>": [TOUCH, DONE], "<other>": [DONE]}


@pytest.fixture(scope="module")
def server():
    scripts = {f"<{name}>": script for name, (_, script, _) in CASES.items()}
    with StreamingServer(scripts | MORE_SCRIPTS) as started:
        yield started


@pytest.fixture(scope="module")
def suite(module_project, server):
    module_project.write("README.md", loop.README)
    for name, (_, _, fields) in CASES.items():
        module_project.task(name, goal=f"Do <{name}>.", **fields)
    return module_project.run(*(f"--agent={agent}" for agent in AGENTS), env=server.env)


@pytest.fixture(params=AGENTS)
def agent(request):
    return request.param


@pytest.mark.parametrize("name", CASES)
def test_each_case_gets_its_verdict(suite, agent, name):
    run = suite[f"{name}_{agent}"]
    assert run["classification"] == DIFFERS.get((name, agent), CASES[name][0]), run["reason"]


def test_results_hold_the_version_and_the_models_figures(suite, agent):
    run = suite[f"plain_{agent}"]
    assert (run["turns"], run["tokens"]["input"], run["tokens"]["output"]) == (3, 300, 30)
    assert (run["agent"], run["model_reported"]) == (agent, f"{run['model']}-0001")
    assert run["agent_version"].count(".") == 2
    assert run["estimated_cost_usd"] > 0
    assert run["docs_pages_read"] == ["README.md"]


def test_the_agent_gets_our_prompt_and_no_web_tool(suite, server, agent):
    told = server.told(agent, "<plain>")
    assert json.dumps(suite.trace(f"plain_{agent}", "prompt")[0]["text"])[1:-1] in told
    assert "acme-init" in told  # from the page
    assert not any(f'"{name}"' in told for name in ("WebSearch", "WebFetch", "web_search"))


def test_commands_have_their_true_statuses_in_the_agents_own_shell(suite, server, agent):
    results = suite.trace(f"terminal_{agent}", "tool_result")
    assert [result["exit_code"] for result in results] == [0, 1, 3, 0, 0, 0]
    assert (results[1]["output"], results[1]["not_found"]) == (
        "\nnope: command not found\n",
        ["nope"],
    )
    assert results[4]["server"]
    assert "nope: command not found" in server.told(agent, "<terminal>")
    assert "ran out of time" in server.told(agent, "<timeout>")


def test_the_agent_sees_the_head_and_tail_of_a_long_output(suite, server, agent):
    told = server.told(agent, "<blame>")
    assert [word in told for word in ("100001", "100500", "100999")] == [True, False, True]


def test_blame_and_friction_work_as_for_our_loop(suite, agent):
    [friction] = suite[f"friction_{agent}"]["friction"]
    assert (friction["command"], friction["way_round"]) == ("acme-init", ["mkdir .acme"])
    blame = suite[f"blame_{agent}"]["blame"]
    assert (blame["file"], blame["line"], blame["guess"]) == ("README.md", 8, False)


def test_traffic_belongs_to_the_command_that_caused_it(suite, agent):
    for name in ("documented-host", "late-refusal"):
        assert "cdn.acme.test" in suite[f"{name}_{agent}"]["reason"]
    assert suite[f"bypass_{agent}"]["docs_bypass_attempts"] == 1
    assert not [e for e in suite.trace(f"plain_{agent}") if e["type"].startswith("egress")]


def test_a_subagents_commands_and_tokens_count(suite, agent):
    run = suite[f"subagent_{agent}"]
    assert [step["command"] for step in run["steps"]] == ["touch done"]
    assert run["tokens"]["input"] == 100 * run["turns"] >= 500


def test_another_process_gets_model_calls_only_and_within_the_budget(suite, agent):
    run = suite[f"other-process_{agent}"]
    output = suite.trace(f"other-process_{agent}", "tool_result")[-1]["output"]
    assert output.split() == ["404", "400", "400", "200", "200", "200"]
    assert (run["budget"], run["turns"]) == ("max_turns", 5)


def test_neither_the_key_nor_the_check_is_in_the_sandbox(suite, agent):
    found = suite.trace(f"snoop_{agent}", "tool_result")[0]["output"]
    assert "qs-dummy-key" in found  # so the search works
    assert KEY not in found
    assert CHECK_ONLY not in found
    assert "Read-only file system" in found


def test_the_key_is_in_no_output_and_no_request_body(suite, server):
    written = [path.read_bytes() for path in suite.out.rglob("*") if path.is_file()]
    sent = json.dumps(server.requests).encode()
    assert KEY.encode() not in b"".join([*written, suite.output.encode(), sent])


def test_saved_replays_pass_beside_our_loop_in_one_report(suite, project):
    for agent in AGENTS:
        steps = replay_list(read_trace(suite.out / suite[f"terminal_{agent}"]["trace"]))
        project.task(agent, replay=steps, **CASES["terminal"][2])
    with ModelServer([READ, DONE]) as server:
        ran = project.run("--agent=replay", "--agent=claude:other", env=server.env)
    verdicts = {run["task"]: run["classification"] for run in ran.runs}
    assert verdicts == {
        f"{agent}_{reader}": verdict
        for agent in AGENTS
        for reader, verdict in {"replay": "passed", "claude-other": "docs_gap"}.items()
    }, yaml.safe_dump(steps)
    assert ran["codex_claude-other"]["matrix"] == {"agent": "claude:other"}
    assert "claude:other" in (ran.out / "report.html").read_text(encoding="utf-8")
