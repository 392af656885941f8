import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from genai_prices import Usage, calc_price, data_snapshot

from quickstarted.errors import HarnessError, UsageError
from quickstarted.events import AgentTurn, Stop, Tokens
from quickstarted.readers.prices import Spend, load_book, refresh_published
from tests.models.conftest import FakeTools, make_reader, make_task
from tests.support.model_server import Say, bash

BOOK = '{\n"scripted": {"input": 1, "output": 20, "cache_write": 300, "cache_read": 4000}\n}\n'
MILLIONS = (10**6,) * 4


@pytest.fixture
def book(tmp_path):
    path = tmp_path / "prices.json"
    path.write_text(BOOK, encoding="utf-8")
    return path


def test_each_counter_is_charged_at_its_own_price(converse, book):
    _, tools, _ = converse("openai", Say("Done.", usage=MILLIONS), prices=book)
    assert tools.of(AgentTurn)[0].cost_usd == 4321


def test_the_default_model_has_a_published_price(converse):
    _, tools, server = converse("claude", Say("Done.", usage=(1, 20, 300, 4000)), name=None)
    usage = Usage(
        input_tokens=4301, output_tokens=20, cache_write_tokens=300, cache_read_tokens=4000
    )
    expected = calc_price(usage, server.requests[0]["model"]).total_price
    assert tools.of(AgentTurn)[0].cost_usd == pytest.approx(float(expected))


def test_a_model_without_a_price_has_no_cost(converse):
    assert converse("openai", Say("Done."))[1].of(AgentTurn)[0].cost_usd is None


def test_the_book_beats_the_published_price_and_the_cache_defaults_to_input(book):
    book.write_text('{"Claude-Sonnet-5-6": {"input": 7, "output": 0}}', encoding="utf-8")
    spend = Spend("claude-sonnet-5-6", "anthropic", "", load_book(book))
    assert spend.cost(Tokens(cache_read=10**6, cache_write=10**6)) == 14


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_book_saved_on_windows_reads_the_same(book, encoding):
    clean = load_book(book)
    book.write_text(BOOK, encoding=encoding, newline="\r\n")
    assert load_book(book) == clean


def test_a_price_may_be_quoted_and_a_cache_price_null(book):
    book.write_text('{"m": {"input": "0.5", "output": 2, "cache_read": null}}', encoding="utf-8")
    assert load_book(book)["m"].of(Tokens(input=10**6, cache_read=10**6)) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1"),
        ('{"m": {"input": 1, "output": 2,}}', "line 1"),
        ("[]", "not a JSON object"),
        pytest.param("[" * 100_000, "not a JSON price book", id="deep"),
        pytest.param(" " * 5_000_001 + "{}", "over 5 MB", id="large"),
        ('{"m": 3}', "'m' has no prices"),
        ('{"m": {"input": 1}}', "'output': Field required"),
        ('{"m": {"input": 1, "output": 2, "cached": 1}}', "'cached'"),
        ('{"m": {"input": -1, "output": 2}}', "'input'"),
        ('{"m": {"input": NaN, "output": 2}}', "'input'"),
        ('{"m": {"input": true, "output": 2}}', "'input'"),
        ('{"m": {"input": "1,5", "output": 2}}', "'input'"),
        ('{"m": {"input": 1, "output": 2}, "M": {"input": 0, "output": 0}}', "twice"),
    ],
)
def test_a_bad_book_names_the_file_and_the_cause(book, text, cause):
    book.write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match=f"prices.json.*{cause}"):
        load_book(book)


def test_max_spend_refuses_a_model_without_a_price(model):
    model(Say("Done."))
    with pytest.raises(UsageError, match="scripted has no known price"):
        make_reader("openai", "scripted", max_spend=1)


@pytest.mark.parametrize("limit", [0, -1, float("nan")])
def test_max_spend_must_be_dollars(model, limit):
    model(Say("Done."))
    with pytest.raises(UsageError, match="above 0"):
        make_reader("claude", None, max_spend=limit)


def test_attempts_share_one_bill(model, book):
    server = model(bash("a", usage=(10**6, 0, 0, 0)), Say("Done.", usage=(10**6, 0, 0, 0)))
    reader = make_reader("claude", "scripted", prices=book, max_spend=3)
    stops = [reader.read(FakeTools(make_task())).stop_reason for _ in range(3)]
    assert stops == [Stop.COMPLETED, Stop.MAX_SPEND, Stop.MAX_SPEND]
    assert len(server.requests) == 3


def test_max_spend_holds_against_a_server_that_reports_no_usage(converse, book):
    final, _, _ = converse("openai", bash("a", usage=None), prices=book, max_spend=0.003)
    assert final.stop_reason is Stop.MAX_SPEND


@pytest.fixture
def publisher():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/prices"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
    data_snapshot.set_custom_snapshot(None)


def test_refreshed_prices_are_used(publisher):
    new = {"id": "new", "match": {"equals": "new"}, "prices": {"input_mtok": 9}}
    provider = {"id": "openai", "name": "OpenAI", "api_pattern": "none", "models": [new]}
    publisher.status, publisher.body = 200, json.dumps([provider])
    refresh_published(publisher.url)
    assert Spend("new", "openai", "", {}).cost(Tokens(input=10**6)) == 9


@pytest.mark.parametrize(("status", "body"), [(503, ""), (200, "<html>"), (200, "[3]")])
def test_a_failed_refresh_says_what_to_do(publisher, status, body):
    publisher.status, publisher.body = status, body
    with pytest.raises(HarnessError, match=r"Cannot refresh prices.*Leave out --refresh-prices"):
        refresh_published(publisher.url)
