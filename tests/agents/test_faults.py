"""What keeps an agent from having a fair try is never a docs gap."""

import json
from dataclasses import replace

import pytest

from quickstarted import api
from quickstarted.readers.agents import claude_code, codex
from quickstarted.readers.choices import make_readers, parse_choices
from tests.agents.scripted import AGENTS, StreamingServer, stream
from tests.models.test_verdicts import DONE, READ
from tests.support import images
from tests.support.model_server import bash

BOTH = [f"--agent={agent}" for agent in AGENTS]


def reasons(ran):
    assert {run["classification"] for run in ran.runs} == {"harness_error"}, ran.output
    return [run["reason"] for run in ran.runs]


def test_a_missing_key_and_an_unknown_version_are_named(project):
    project.task()
    flags = ["--agent=claude-code", "--agent=codex@0.0.99999"]
    no_key, no_version = reasons(project.run(*flags, env={"OPENAI_API_KEY": "made-up"}))
    assert "--agent claude-code needs an API key" in no_key
    assert "has no @openai/codex@0.0.99999" in no_version


def test_unfit_images_unknown_streams_and_a_killed_agent(project):
    cases = {
        "no-bash": ("needs bash", [DONE], images.build(images.NO_BASH)),
        "no-library": ("librt.so.1", [DONE], images.build("RUN rm /usr/lib/*/librt.so.1")),
        "stream": ("does not understand", [stream([{"type": "novel"}])], None),
        "killed": ("exited 137", [READ, bash("kill -9 $CLAUDE_PID")], None),
    }
    for name, (_, _, image) in cases.items():
        project.task(name, goal=f"Do <{name}>.", image=image)
    with StreamingServer({f"<{name}>": script for name, (_, script, _) in cases.items()}) as server:
        ran = project.run("--agent=claude-code", env=server.env)
    assert len(reasons(ran)) == len(cases)
    for name, (said, _, _) in cases.items():
        assert said in ran[name]["reason"]


class Changed(codex.Codex):
    """Codex as a later version might behave. The task's goal says in what way."""

    def launch(self, host, model, prompt):
        launch = super().launch(host, model, prompt)
        if "<hookless>" in prompt:
            return replace(launch, files=launch.files | {"hooks.json": "{}"})
        if "<noisy>" in prompt:
            calls_home = 'while curl -s https://home.test; sleep 0.1; do :; done & exec "$@"'
            return replace(launch, command=["bash", "-c", calls_home, "-", *launch.command])
        return replace(launch, command=["echo", "Welcome!"]) if "<chatty>" in prompt else launch

    def run_instead(self, hook, command):
        is_deaf = "deaf" in hook["tool_input"]["command"]
        return {} if is_deaf else super().run_instead(hook, command)


@pytest.fixture(scope="module")
def changed(module_project):
    scripts = {
        "hookless": [DONE],
        "chatty": [DONE],
        "deaf": [READ, bash("touch deaf done"), DONE],
        "noisy": [READ, bash("sleep 1; touch done/"), DONE],
    }
    tasks = [api.load_task(module_project.task(name, goal=f"Do <{name}>.")) for name in scripts]
    with (
        StreamingServer({f"<{name}>": script for name, script in scripts.items()}) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name, value in server.env.items():
            patch.setenv(name, value)
        reader = replace(make_readers(parse_choices("codex"))["codex"], agent=Changed())
        finished = api.run(tasks, api.RunOptions(out=module_project.out), reader=reader)
    return {run.task: run for run in finished.results.runs}


@pytest.mark.parametrize(
    ("name", "said"),
    [("hookless", "did not call the hooks"), ("chatty", "'Welcome!'"), ("deaf", "not observe")],
)
def test_an_agent_that_cannot_be_observed_is_not_judged(changed, name, said):
    assert changed[name].classification == "harness_error"
    assert said in changed[name].reason


def test_the_agents_own_traffic_is_no_commands(changed, module_project):
    assert changed["noisy"].classification == "docs_gap"
    assert "home.test" not in (module_project.out / changed["noisy"].trace).read_text("utf-8")


def test_agents_share_max_spend_and_run_as_an_images_own_user(project):
    project.task(image=images.build(images.NOT_ROOT))
    price = {"input": 10_000, "output": 0}  # a dollar a turn
    book = dict.fromkeys((claude_code.AGENT.model, codex.AGENT.model), price)
    flags = ["--workers=1", "--max-spend=3", "--prices", project.write("p.json", json.dumps(book))]
    with StreamingServer({"": [bash("id -un; touch done"), DONE]}) as server:
        ran = project.run(*BOTH, *flags, env=server.env)
    assert [(run["stop_reason"], run["passed"]) for run in ran.runs] == [
        ("completed", True),
        ("max_spend", True),
    ]
    assert (ran.status, len(server.requests)) == (130, 3)
    assert {ran.trace(run["task"], "tool_result")[0]["output"] for run in ran.runs} == {"dev\n"}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--agent=claude,codex"], "give --agent once for each"),
        (["--agent=codex", "--agent-version=latest"], "must be exact, such as"),
        (["--agent=codex@../1.0.0"], "must be exact, such as"),
        (["--agent=claude", "--agent-version=1.0.0"], "--agent-version is for one of"),
        ([*BOTH, "--agent-version=1.0.0"], "--agent NAME@VERSION"),
        (["--agent=replay:m"], "replay uses no model"),
        ([*BOTH, "--save-replay=r.yaml"], "one model"),
    ],
)
def test_bad_flags_stop_the_run_before_it_starts(project, flags, said):
    project.task()
    ran = project.run(*flags)
    assert (ran.status, project.out.exists()) == (3, False)
    assert said in ran.output
