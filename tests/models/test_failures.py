import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.events import ApiRetry, Stop
from quickstarted.readers import client
from quickstarted.readers.failures import read_failure
from tests.models.conftest import FakeTools, make_reader, make_task
from tests.support.model_server import KEY, Raw, Say, bash, error


def gemini(status, message, *details):
    return Raw(status, [{"error": {"code": status, "message": message, "details": details}}])


FINAL = {
    Stop.API_REJECTED: [
        error(401),
        error(403),
        error(404, type="not_found_error"),
        error(400, code="model_not_found"),
        error(402, type="billing_error"),
        error(429, type="insufficient_quota"),
        error(429, code="project_spend_limit_exceeded"),
        error(429, type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}),
        error(400, "Your credit balance is too low."),
        gemini(400, "No.", {"reason": "API_KEY_INVALID"}),
        error(400, "You have reached your specified workspace API usage limits."),
    ],
    Stop.CONTEXT_FULL: [
        error(400, code="context_length_exceeded"),
        error(400, code=400, type="exceed_context_size_error"),
        error(500, code=500, type="exceed_context_size_error"),
        error(400, "prompt is too long: 200001 tokens > 200000 maximum"),
        gemini(400, "The input token count exceeds the maximum number of tokens allowed."),
        Raw(413, "<html>Too large</html>"),
    ],
    Stop.REFUSAL: [error(400, code="content_filter"), error(403, code="cyber_policy")],
    Stop.API_ERROR: [
        error(400, "tools: not supported"),
        error(422),
        Raw(200, "<html>Sign in</html>"),
        Raw(200, {"choices": []}),
        Raw(200, []),
    ],
}


@pytest.mark.parametrize(
    ("stop", "response"), [(stop, r) for stop, responses in FINAL.items() for r in responses]
)
@pytest.mark.parametrize("sdk", ["claude", "openai"])
def test_an_error_that_waiting_cannot_cure_is_not_retried(converse, sdk, stop, response):
    final, _, server = converse(sdk, response)
    assert (final.stop_reason, len(server.requests)) == (stop, 1)
    assert f"HTTP {response.status}" in final.detail


@pytest.mark.parametrize(
    "response",
    [
        error(429, type="rate_limit_error"),
        error(529, type="overloaded_error"),
        error(200, type="overloaded_error"),
        error(200, code=502),
        error(408),
        Raw(502, "<html>Bad gateway</html>"),
    ],
)
def test_an_outage_is_retried_and_then_given_up(converse, agent, response):
    final, tools, server = converse(agent, response)
    assert (final.stop_reason, len(server.requests)) == (Stop.API_UNAVAILABLE, 6)
    assert [retry.attempt for retry in tools.of(ApiRetry)] == [1, 2, 3, 4, 5]


UNTIL_CLOSED = {"Content-Length": None, "Connection": "close"}


@pytest.mark.parametrize(
    ("sdk", "response"),
    [
        ("claude", Raw(200, '{"content": [{"type": "te', UNTIL_CLOSED)),
        ("claude", Raw(200, '{"content": [', {"Content-Length": "99", "Connection": "close"})),
        ("claude", Raw(200, "{}", {"Content-Encoding": "gzip"})),
        ("claude", Raw(200, {"content": [{"type": "text", "text": "I"}], "stop_reason": None})),
        ("claude", Raw(200, "event: message_start\ndata: {", UNTIL_CLOSED)),
        ("openai", Raw(200, "\n\n", UNTIL_CLOSED)),
        (
            "openai",
            Raw(200, {"choices": [{"message": {"content": "I"}, "finish_reason": "error"}]}),
        ),
    ],
)
def test_a_reply_that_breaks_off_is_an_outage(converse, monkeypatch, sdk, response):
    monkeypatch.setattr(client, "_WAITS", (0, 0))
    final, _, server = converse(sdk, response)
    assert (final.stop_reason, len(server.requests)) == (Stop.API_UNAVAILABLE, 3)


@pytest.mark.parametrize("sdk", ["claude", "openai"])
def test_a_short_outage_costs_no_turn(converse, sdk):
    outage = [Raw(0), error(503), Say("Done.")]
    final, tools, _ = converse(sdk, outage, budgets={"max_turns": 1})
    assert (final.stop_reason, len(tools.of(ApiRetry))) == (Stop.COMPLETED, 2)


@pytest.mark.parametrize(
    "response",
    [
        Raw(429, "", {"Retry-After": "86400"}),
        Raw(429, gemini(429, "Slow down.", {"retryDelay": "86400s"}).body, {}),
    ],
)
def test_a_wait_beyond_the_budget_is_not_begun(converse, response):
    final, tools, _ = converse("gemini", response)
    assert (final.stop_reason, tools.of(ApiRetry)) == (Stop.API_UNAVAILABLE, [])


@pytest.mark.parametrize(
    "response",
    [
        error(401, f"Incorrect key: {KEY}."),
        error(401, f"Incorrect key: {KEY[:11]}********{KEY[-4:]}."),
        error(500, "x" * 375 + KEY),
        bash(f"echo {KEY}", text=KEY),
    ],
)
def test_an_echoed_key_is_not_recorded(converse, agent, response):
    final, tools, _ = converse(agent, response, Say("Done."))
    recorded = repr([final, tools.events, tools.used])
    assert "[key]" in recorded
    assert KEY[:11] not in recorded


def test_a_refused_key_names_the_variable_that_held_it(model, monkeypatch):
    model(Say("Done."))
    monkeypatch.delenv("QUICKSTARTED_ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-short")
    final = make_reader("claude", None).read(FakeTools(make_task()))
    assert "the key in ANTHROPIC_API_KEY" in final.detail
    assert "sk-short" not in final.detail


fields = st.sampled_from(["error", "code", "type", "message", "details", "reason", "retryDelay"])
bodies = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(fields, inner, max_size=4),
)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([200, 400, 429, 500]), bodies)
def test_no_error_body_is_taken_for_a_finished_reader(status, body):
    assert read_failure(status, {}, json.dumps(body)).stop is not Stop.COMPLETED
