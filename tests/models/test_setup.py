import sys

import pytest

from quickstarted.errors import UsageError
from quickstarted.events import Stop
from quickstarted.readers.keys import KEY_VARIABLES
from quickstarted.readers.models import FORMAT_VARIABLE, adapter_for
from quickstarted.readers.prompt import build_prompt
from tests.models.conftest import FakeTools, make_reader, make_task
from tests.support.model_server import KEY, Say


@pytest.mark.parametrize("name", KEY_VARIABLES)
def test_a_missing_or_blank_key_names_the_variables(monkeypatch, name):
    monkeypatch.setenv(KEY_VARIABLES[name][0], " ")
    with pytest.raises(UsageError, match=" or ".join(KEY_VARIABLES[name])):
        make_reader(name, "scripted")


def test_our_own_variable_wins_and_may_end_in_a_line_break(model, monkeypatch):
    model(Say("Done."))
    monkeypatch.setenv("QUICKSTARTED_ANTHROPIC_API_KEY", f"{KEY}\r\n")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "other")
    assert make_reader("claude", None).read(FakeTools(make_task())).stop_reason is Stop.COMPLETED


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("QUICKSTARTED_OPENAI_API_KEY", f"“{KEY}”"),
        ("QUICKSTARTED_OPENAI_API_KEY", f"{KEY}\nmore"),
        ("OPENAI_BASE_URL", "localhost:8080"),
        ("OPENAI_BASE_URL", "http://localhost:port"),
        (FORMAT_VARIABLE, "completions"),
    ],
)
def test_a_bad_variable_is_named(model, monkeypatch, variable, value):
    model(Say("Done."))
    monkeypatch.setenv(variable, value)
    with pytest.raises(UsageError, match=variable) as caught:
        make_reader("openai", "scripted")
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "told"), [("openai", "--model"), ("gemini", "--model"), ("gpt", "claude, openai")]
)
def test_an_agent_or_model_that_is_missing_is_refused(model, name, told):
    model(Say("Done."))
    with pytest.raises(UsageError, match=told):
        make_reader(name, None)


def test_a_missing_extra_says_how_to_install_it(model, monkeypatch):
    model(Say("Done."))
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(UsageError, match=r"pip install .*\[openai\]"):
        make_reader("gemini", "scripted")


def test_gemini_gets_no_header_that_is_meant_for_openai(converse, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: private\nX-Proxy-Key: private")
    monkeypatch.setenv("OPENAI_ORG_ID", "private")
    final, _, server = converse("gemini", Say("Done."))
    assert final.stop_reason is Stop.COMPLETED
    assert "private" not in str(server.headers)
    assert "private" in str(converse("openai", Say("Done."))[2].headers)


def test_only_openais_own_api_is_asked_through_responses():
    assert adapter_for("openai", "https://api.openai.com/v1") == ("openai", "Responses")
    assert adapter_for("openai", "http://localhost:8080/v1") == ("openai", "Chat")


def test_the_prompt_tells_what_is_there_and_nothing_that_is_judged():
    task = make_task(
        docs={"path": ["https://acme.test/one", "https://acme.test/two"]},
        env={"ACME_MODE": "hidden-value"},
        secrets={"ACME_KEY": {"hosts": ["api.acme.test"]}},
        files={"people.csv": "hidden/source.csv"},
        services={"db": {"image": "postgres:16", "env": {"PASSWORD": "hidden-password"}}},
        setup=["python3 -m venv .venv"],
        replay=["hidden-replay"],
        success={"script": "hidden-check", "expect_output": {"contains": ["hidden-text"]}},
    )
    prompt = build_prompt(task, str.upper)
    told = ["Greet.", "1. HTTPS://ACME.TEST/ONE\n2. HTTPS://ACME.TEST/TWO", "ACME_MODE", "ACME_KEY"]
    told += ["people.csv", "db (postgres:16) is running on localhost", "python3 -m venv .venv"]
    assert [text for text in told if text not in prompt.text] == []
    assert "hidden" not in prompt.text
    assert prompt.hash == build_prompt(task, str.upper).hash != build_prompt(task, str).hash
