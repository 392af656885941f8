import json
import threading

import pytest

from quickstarted.events import AgentTurn, Note, Prompt, Stop, Tokens, ToolRejected
from quickstarted.readers.models import FORMAT_VARIABLE
from tests.models.conftest import PAGE, FakeTools, make_reader, make_task
from tests.support.model_server import Raw, Say, bash, read

DONE = Say("Done.")


def test_calls_are_run_in_order_and_answered(converse, agent):
    both = Say(calls=[("bash", {"command": "a"}), ("read_docs", {"url": PAGE, "part": 2})])
    final, tools, server = converse(agent, read(PAGE), both, DONE)
    assert (final.stop_reason, final.text) == (Stop.COMPLETED, "Done.")
    assert tools.used == [(PAGE, 1), "a", (PAGE, 2)]
    assert server.answers == ["# Start", "Exit status 0.\nran a", "# Start"]
    assert [(t.turn, t.model) for t in tools.of(AgentTurn)] == [
        (turn, "scripted-0001") for turn in (1, 2, 3)
    ]


def test_the_logged_prompt_is_the_one_that_was_sent(converse, agent):
    _, tools, server = converse(agent, DONE)
    [request] = server.requests
    [message] = request.get("messages") or request["input"]
    assert [message["content"]] == [prompt.text for prompt in tools.of(Prompt)]


def test_the_token_counters_do_not_overlap(converse, agent):
    _, tools, _ = converse(agent, Say("Done.", usage=(1, 20, 300, 4000)))
    assert tools.of(AgentTurn)[0].tokens == Tokens(
        input=1, output=20, cache_write=300, cache_read=4000
    )


def test_signed_reasoning_goes_back_unchanged(converse, agent):
    _, _, server = converse(agent, bash("a", signature="c2lnbmVk=="), DONE)
    assert '"c2lnbmVk=="' in json.dumps(server.requests[1])


def test_claude_is_asked_to_cache_the_prompt(converse):
    _, _, server = converse("claude", DONE, name=None)
    assert server.requests[0]["cache_control"] == {"type": "ephemeral"}
    assert "sonnet" in server.requests[0]["model"]


def test_responses_are_not_stored_by_the_vendor(converse, monkeypatch):
    monkeypatch.setenv(FORMAT_VARIABLE, "responses")
    assert converse("openai", DONE)[2].requests[0]["store"] is False


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        ("python", {"code": "1"}, "no tool named 'python'"),
        ("bash", {"cmd": "ls"}, "command: Field required"),
        ("bash", {"command": "ls", "cwd": "/app"}, "cwd"),
        ("bash", {"command": ["ls"]}, "valid string"),
        ("bash", {"command": ""}, "at least 1"),
        ("bash", {"command": "a\0b"}, "NUL"),
        ("bash", '{"command": "l', "Invalid JSON"),
        ("bash", None, "object"),
        ("read_docs", {"url": PAGE, "part": 0}, "part"),
    ],
)
def test_a_bad_call_gets_an_error_and_the_model_goes_on(converse, agent, name, arguments, told):
    final, tools, server = converse(agent, Say(calls=[(name, arguments)]), bash("a"), DONE)
    assert (final.stop_reason, tools.used) == (Stop.COMPLETED, ["a"])
    assert told in server.answers[0]
    assert [event.tool for event in tools.of(ToolRejected)] == [name]


def test_half_a_surrogate_pair_in_a_reply_does_not_end_the_attempt(converse, agent):
    final, tools, _ = converse(agent, bash("echo \ud83d", text="\ud83d"), bash("a"), DONE)
    assert (final.stop_reason, tools.used[-1]) == (Stop.COMPLETED, "a")
    assert tools.of(AgentTurn)[0].text.encode()


@pytest.mark.parametrize(
    "unusable",
    [
        bash("rm -r /worksp", stop="max_tokens"),
        Say("First I wi", stop="max_tokens"),
        bash("wrong", stop="schema_enforcement_failed"),
        Say("Hm.", stop="MALFORMED_FUNCTION_CALL"),
        Say(" \n"),
    ],
)
def test_an_unusable_reply_is_neither_run_nor_taken_as_the_end(converse, agent, unusable):
    final, tools, server = converse(agent, unusable, unusable, bash("a"), unusable, DONE)
    assert (final.stop_reason, tools.used) == (Stop.COMPLETED, ["a"])
    assert "no tool call in it was run" in json.dumps(server.requests[1])


@pytest.mark.parametrize(
    ("reply", "stop", "requests"),
    [
        (Say("I wi", stop="max_tokens"), Stop.MAX_TOKENS, 3),
        (Say(), Stop.API_ERROR, 3),
        (bash("a", stop="refusal"), Stop.REFUSAL, 1),
    ],
)
def test_a_model_that_never_gives_a_usable_reply_stops(converse, agent, reply, stop, requests):
    final, tools, server = converse(agent, reply)
    assert (final.stop_reason, tools.used, len(server.requests)) == (stop, [], requests)


@pytest.mark.parametrize(
    ("reason", "stop", "requests"),
    [
        ("stop_sequence", Stop.COMPLETED, 1),
        ("pause_turn", Stop.COMPLETED, 2),
        ("model_context_window_exceeded", Stop.CONTEXT_FULL, 1),
    ],
)
def test_claudes_other_stop_reasons(converse, reason, stop, requests):
    final, _, server = converse("claude", Say("So far.", stop=reason), DONE)
    assert (final.stop_reason, len(server.requests)) == (stop, requests)
    assert len(server.requests[-1]["messages"]) == requests


def test_a_loose_chat_server_is_understood(converse):
    call = {"id": "", "type": "function"} | {
        "function": {"name": "bash", "arguments": {"command": "a"}}
    }
    choice = {"message": {"tool_calls": [call]}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 50}
    final, tools, _ = converse("gemini", Raw(200, {"choices": [choice], "usage": usage}), DONE)
    assert (final.stop_reason, tools.used) == (Stop.COMPLETED, ["a"])
    assert tools.of(AgentTurn)[0].tokens == Tokens(input=5, output=45)


def test_a_refusal_in_the_message_is_a_refusal(converse):
    choice = {"message": {"content": None, "refusal": "I won't."}, "finish_reason": "stop"}
    final, _, _ = converse("openai", Raw(200, {"choices": [choice]}))
    assert (final.stop_reason, final.text) == (Stop.REFUSAL, "I won't.")


def test_the_model_is_told_of_a_timeout(converse):
    assert "timed out" in converse("claude", bash("hang"), DONE)[2].answers[0]


def test_turns_run_out(converse, agent):
    final, tools, _ = converse(agent, bash("a"), budgets={"max_turns": 3})
    assert (final.stop_reason, len(tools.used)) == (Stop.MAX_TURNS, 3)


def test_all_four_counters_count_against_max_tokens(converse, agent):
    final, _, server = converse(agent, bash("a", usage=(1, 1, 1, 1)), budgets={"max_tokens": 8})
    assert (final.stop_reason, len(server.requests)) == (Stop.MAX_TOKENS, 2)


def test_max_tokens_holds_against_a_server_that_reports_no_usage(converse, agent):
    final, tools, _ = converse(agent, bash("a", usage=None), budgets={"max_tokens": 2000})
    assert final.stop_reason is Stop.MAX_TOKENS
    assert ["no token usage" in note.text for note in tools.of(Note)] == [True]


def test_no_call_runs_after_the_time_is_up(converse):
    calls = [("bash", {"command": command}) for command in ("interrupt", "b")]
    final, tools, _ = converse("claude", Say(calls=calls), budgets={"max_turns": 1})
    assert (final.stop_reason, tools.used) == (Stop.MAX_SECONDS, ["interrupt"])


@pytest.mark.parametrize("slow", [Say("Done.", delay=400), Raw(429, "", {"Retry-After": "400"})])
def test_a_slow_call_or_a_retry_wait_ends_with_the_time(model, slow):
    server = model(slow)
    tools = FakeTools(make_task())
    finals = []
    reader = make_reader("claude", None)
    thread = threading.Thread(target=lambda: finals.append(reader.read(tools)), daemon=True)
    thread.start()
    while not server.requests:
        thread.join(0.05)
    thread.join(0.2)
    tools.interrupt()
    thread.join(30)
    assert [final.stop_reason for final in finals] == [Stop.MAX_SECONDS]
    assert len(server.requests) == 1
