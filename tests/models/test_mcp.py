"""`qs mcp`, driven by the SDK's own client."""

import asyncio
import json
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from quickstarted.background import in_background
from quickstarted.events import AgentTurn, Prompt
from quickstarted.readers import mcp
from quickstarted.readers.calls import Call
from tests.models.conftest import FakeTools, make_task
from tests.support.project import QS, Ran

READ, DONE = ("read_docs", {"url": "README.md"}), ("done", {})


def bash(command):
    return "bash", {"command": command}


def drive(project, *calls, mode="auto", env=None, idle=0):
    """The handshake's instructions, each call's result, and what was written."""
    server = StdioServerParameters(
        command=QS,
        args=["mcp", "tasks/task.yaml", "--out", str(project.out)],
        cwd=project.root,
        env=project.env | (env or {}),
    )

    async def talk():
        async with Client(server, mode=mode) as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["start", "bash", "read_docs", "wait", "done"]
            await asyncio.sleep(idle)
            return client.instructions, [await client.call_tool(*call) for call in calls]

    instructions, results = asyncio.run(talk())
    told = [("ERROR " if r.is_error else "") + r.content[0].text for r in results]
    return instructions, told, Ran(0, "", project.out)


def call_once(process, name, arguments):
    """Make one call by hand, and close the server's input as a client that leaves does."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}},
    ]
    for message in messages:
        print(json.dumps({"jsonrpc": "2.0"} | message), file=process.stdin, flush=True)
        if "id" in message:
            assert "result" in json.loads(process.stdout.readline())
    process.stdin.close()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_follows_the_docs_and_passes(project, mode):
    project.task()
    calls = [("start", {}), READ, bash("NAME=done"), ("bash", {}), bash("touch $NAME"), DONE]
    instructions, told, ran = drive(project, *calls, mode=mode)
    assert instructions == told[0] == ran.trace("task", "prompt")[0]["text"]
    assert "touch done" in told[1]
    assert told[3].startswith("ERROR Wrong arguments")
    assert told[-1] == "The attempt is over. Verdict: passed."
    run = ran["task"]
    assert (run["agent"], run["turns"], run["classification"]) == ("mcp", 4, "passed")
    assert any("could not be seen" in note for note in run["notes"])


def test_a_failure_shows_nothing_of_the_check_and_is_final(project):
    project.task(check="test -f hidden-name")
    instructions, told, ran = drive(project, READ, DONE, bash("touch late"))
    assert told[1:] == [f"{e}The attempt is over. Verdict: docs_gap." for e in ("", "ERROR ")]
    assert "hidden-name" not in instructions
    assert ran["task"]["steps"] == []


def test_each_call_is_a_turn(project):
    project.task(budgets={"max_turns": 2})
    _, told, ran = drive(project, READ, bash("ls"), bash("touch done"))
    assert "max_turns" in told[-1]
    assert ran["task"]["classification"] == "budget_exhausted"


def test_the_clock_starts_with_the_first_call_and_runs_in_a_command(project):
    project.task(budgets={"max_seconds": 3})
    _, told, ran = drive(project, READ, bash("sleep 500"), DONE, idle=5)
    assert "touch done" in told[0]
    assert "timed out" in told[1]
    assert (ran["task"]["classification"], ran["task"]["budget"]) == (
        "budget_exhausted",
        "max_seconds",
    )


def test_the_handshake_needs_no_engine_and_a_call_says_what_is_wrong(project):
    project.task()
    instructions, told, _ = drive(project, READ, env={"DOCKER_HOST": f"unix://{project.root}/no"})
    assert "Make the file done." in instructions
    assert told[0].startswith("ERROR The attempt is over.")
    assert "env_vars" in told[0]


def test_a_client_that_only_lists_the_tools_starts_nothing(project):
    project.task()
    drive(project)
    assert not project.out.exists()


def test_a_client_that_leaves_before_any_command_is_no_docs_gap(project):
    project.task()
    with project.start("mcp", "--out", project.out, stderr=subprocess.DEVNULL) as process:
        call_once(process, *READ)
        assert process.wait() == 2
    assert "before it ran a command" in Ran(0, "", project.out)["task"]["reason"]


def test_a_slow_start_or_command_is_answered_in_time_and_collected_with_wait(monkeypatch):
    monkeypatch.setattr(mcp, "ANSWER_WITHIN_SECONDS", 0.01)
    reader, tools = mcp.McpReader(Prompt(text="Go.", hash="")), FakeTools(make_task())

    def call(name, arguments=None):
        return asyncio.run(reader.call(Call("", name, arguments or {}))).text

    assert "the sandbox is starting" in call(*bash("ls"))
    assert "still in progress" in call("wait")
    reading = in_background(lambda: reader.read(tools))
    monkeypatch.setattr(mcp, "ANSWER_WITHIN_SECONDS", 60)
    assert call("wait") == "Exit status 0.\nran ls"
    assert call("wait") == "No call is in progress."
    reader.disconnect()
    reading.result()
    assert (tools.used, len(tools.of(AgentTurn))) == (["ls"], 1)


def test_a_client_that_leaves_and_sends_sigterm_is_still_judged(project):
    project.task(check="sleep 1; test -f done")
    with project.start("mcp", "--out", project.out, stderr=subprocess.DEVNULL) as process:
        call_once(process, *bash("touch done"))
        process.terminate()
        assert (process.stdout.read(), process.wait()) == ("", 0)
    run = Ran(0, "", project.out)["task"]
    assert run["classification"] == "passed"
    assert any("disconnected" in note for note in run["notes"])
