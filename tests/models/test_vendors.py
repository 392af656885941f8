"""What particular vendors need beyond the common formats."""

import pytest

from quickstarted.events import Stop
from quickstarted.readers.models import FORMAT_VARIABLE
from tests.support.model_server import Raw, Say, bash, error


def test_a_key_that_spans_workspaces_stops_the_suite_and_names_the_variable(converse, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", " ")
    final, _, server = converse("claude", error(400, "anthropic-workspace-id is required"))
    assert final.stop_reason == Stop.API_REJECTED
    assert "Set ANTHROPIC_WORKSPACE_ID" in final.detail
    assert "anthropic-workspace-id" not in server.headers


def test_the_workspace_is_sent(converse, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1\n")
    assert converse("claude", Say("Done."))[2].headers["anthropic-workspace-id"] == "wrkspc_1"


def test_a_blank_between_thinking_blocks_is_filled_if_it_may_not_be_dropped(converse):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    blank = {"type": "text", "text": ""}
    call = {"type": "tool_use", "id": "c", "name": "bash", "input": {"command": "ls"}}
    first = Raw(200, {"content": [thought, blank, thought, blank, call], "stop_reason": "tool_use"})
    refusal = error(400, "`thinking` blocks in the latest assistant message cannot be modified.")
    final, _, server = converse("claude", first, [refusal, Say("Done.")])
    assert final.stop_reason == Stop.COMPLETED
    assert [request["messages"][1]["content"] for request in server.requests[1:]] == [
        [thought, thought, call],
        [thought, {"type": "text", "text": "..."}, thought, call],
    ]


@pytest.mark.parametrize("finish", ["tool_calls", "length"])
def test_empty_reasoning_content_is_sent_back(converse, finish):
    call = {"id": "c", "type": "function", "function": {"name": "bash", "arguments": "{}"}}
    message = {"content": "", "reasoning_content": "", "tool_calls": [call]}
    first = Raw(200, {"choices": [{"message": message, "finish_reason": finish}]})
    _, _, server = converse("openai", first, Say("Done."))
    assert server.requests[1]["messages"][1]["reasoning_content"] == ""


def test_encrypted_reasoning_is_asked_for_unless_the_model_has_none(converse, monkeypatch):
    monkeypatch.setenv(FORMAT_VARIABLE, "responses")
    _, _, server = converse("openai", bash("ls"), Say("Done."))
    assert [r["include"] for r in server.requests] == [["reasoning.encrypted_content"]] * 2
    final, _, server = converse("openai", [error(400, param="include"), bash("ls")], Say("Done."))
    assert final.stop_reason == Stop.COMPLETED
    assert ["include" in request for request in server.requests] == [True, False, False]
