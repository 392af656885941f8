"""Which model calls are forwarded, and how streamed replies are counted."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.events import Tokens
from quickstarted.readers.agents.formats import MESSAGES, RESPONSES, events_of, refusal
from tests.agents.scripted import message_events, response_events, stream
from tests.support.model_server import Say

QUICK = settings(max_examples=100, derandomize=True, deadline=None)
REMOTE = [
    {"tools": [{"type": "web_search_20260209", "name": "web_search"}]},
    {"tools": [{"type": "a_tool_of_next_year"}]},
    {"tools": [{"type": "code_interpreter"}]},
    {"type": "web_fetch_20250910"},
    {"type": "mcp", "server_url": "https://tools.test"},
    {"type": "document", "source": {"type": "url", "url": "https://docs.test"}},
    {"type": "input_file", "file_url": "https://docs.test"},
    {"type": "input_image", "image_url": "https://docs.test/a.png"},
]


@QUICK
@given(
    st.sampled_from(REMOTE), st.lists(st.sampled_from(["input", "content", "tools"]), max_size=4)
)
def test_what_works_at_the_vendor_is_refused_at_any_depth(part, path):
    for name in path:
        part = {name: ["text", part]}
    assert "vendor's servers" in refusal(part | {"model": "m"}, "m")


@pytest.mark.parametrize("field", ["mcp_servers", "container", "prompt", "background"])
def test_fields_that_bring_remote_tools_are_refused(field):
    assert field in refusal({"model": "m", field: True}, "m")


def test_the_agents_own_tools_and_their_arguments_pass():
    schema = {"type": "object", "properties": {"file_url": {"type": "url"}}}
    call = {"type": "tool_use", "input": {"type": "web_search", "image_url": "https://a.test"}}
    picture = {"type": "input_image", "image_url": "data:image/png;base64,AA=="}
    tools = [{"name": "Bash", "input_schema": schema}, {"type": "function", "parameters": schema}]
    request = {"model": "m", "tools": tools, "messages": [{"content": [call, picture]}]}
    assert refusal(request, "m") is None


@QUICK
@given(
    st.sampled_from([(MESSAGES, message_events), (RESPONSES, response_events)]),
    st.text(min_size=1).filter(lambda text: text == text.strip()),
    st.tuples(*[st.integers(1, 10**6)] * 4),
    st.sampled_from(["\n", "\r\n"]),
    st.floats(0, 1),
)
def test_a_stream_adds_up_to_its_reply_unless_it_breaks_off(api, text, usage, newline, share):
    wire, events = api
    sent = stream(events(Say(text, usage=usage), "id", "m")).body.replace("\n", newline)
    reply = wire.parse(wire.fold(events_of(sent)))
    counts = dict(zip(("input", "output", "cache_write", "cache_read"), usage, strict=True))
    assert (reply.text, reply.tokens, reply.model) == (text, Tokens(**counts), "m")
    assert wire.fold(events_of(sent[: int(share * (len(sent.rstrip()) - 1))])) is None
