"""Run by scripts/live-models.sh, which starts the server. Not part of the suite."""

import os

import pytest

from quickstarted.readers.models import FORMAT_VARIABLE

SERVER = os.environ["LLAMA_SERVER"]


@pytest.fixture(params=["claude messages", "openai chat", "openai responses"])
def run(request, project):
    agent, wire = request.param.split()
    env = {"ANTHROPIC_BASE_URL": SERVER, "OPENAI_BASE_URL": f"{SERVER}/v1", FORMAT_VARIABLE: wire}
    env |= {"ANTHROPIC_API_KEY": "none", "OPENAI_API_KEY": "none"}

    def go(**fields):
        project.task(**fields)
        ran = project.run("--agent", agent, "--model", "small", env=env)
        print(ran.output)
        return ran["task"]

    return go


def test_the_server_takes_our_tools_and_their_answers(run):
    result = run(budgets={"max_turns": 3})
    assert result["stop_reason"] in ("completed", "max_turns")
    assert result["docs_pages_read"] == ["README.md"]
    assert result["turns"] >= 2
    assert all(result["tokens"][counter] for counter in ("input", "output", "cache_read"))


def test_a_full_context_is_a_budget(run):
    result = run(goal="word " * 5000)
    assert (result["classification"], result["stop_reason"]) == ("budget_exhausted", "context_full")
