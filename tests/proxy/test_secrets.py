import base64
import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.errors import HarnessError
from quickstarted.events import EgressError, Fault, Note
from quickstarted.proxy.vault import Scrubber, Secret, Vault
from tests.support.mock_hosts import Reply

VALUE = "sk/real-0123456789"


@pytest.fixture
def placeholder(bench):
    secrets = {"KEY": {"hosts": ["api.test"]}}
    bench.begin({"KEY": VALUE + "\n"}, secrets=secrets, network={"allow": ["other.test"]})
    yield bench.channel.placeholders["KEY"]
    assert VALUE not in repr(bench.events)


def test_the_named_host_alone_gets_the_value_and_over_tls_alone(bench, mock, placeholder):
    urls = "https://api.test/ https://other.test/ http://api.test/"
    bench.output(f"curl -sS -H 'X-Key: Bearer {placeholder}' {urls}")
    assert [request.headers["X-Key"] for request in mock.requests] == [
        f"Bearer {key}" for key in (VALUE, placeholder, placeholder)
    ]
    assert "https requests only" in bench.of(Note, "text")[0][0]


def test_basic_auth_gets_the_value_and_its_echo_is_scrubbed(bench, mock, placeholder):
    mock.routes["/"] = lambda request: Reply(request.headers["Authorization"].encode())
    echo = bench.output(f"curl -sS -u me:{placeholder} https://api.test/")
    sent = mock.requests[0].headers["Authorization"]
    assert base64.b64decode(sent.split()[1]).decode() == f"me:{VALUE}"
    assert base64.b64decode(echo.split()[1]).decode() == f"me:{placeholder}"


def in_pieces(request):
    request.connection.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
    for letter in VALUE:
        request.connection.sendall(f"1\r\n{letter}\r\n".encode())
    request.connection.sendall(b"0\r\n\r\n")


ECHOES = {
    "body": Reply(VALUE.encode()),
    "header": Reply(headers={"X-Echo": VALUE}),
    "error": Reply(VALUE.encode(), 500),
    "json": Reply(json.dumps(VALUE).replace("/", "\\/").encode()),
    "gzip": Reply(gzip.compress(VALUE.encode()), headers={"Content-Encoding": "gzip"}),
    "pieces": in_pieces,
    "http 1.0": lambda request: request.connection.sendall(
        f"HTTP/1.0 200 OK\r\nContent-Length: {len(VALUE)}\r\n\r\n{VALUE}".encode()
    ),
}


@pytest.mark.parametrize("echo", ECHOES)
def test_an_echo_comes_back_as_the_placeholder(bench, mock, placeholder, echo):
    mock.routes["/"] = ECHOES[echo]
    output = bench.output("curl -sSi --compressed https://api.test/")
    assert placeholder in output
    assert "real-0123" not in output


@pytest.mark.parametrize(
    "answer", [f"{VALUE}\r\n\r\n", f"HTTP/1.1 200 OK\r\nContent-Length: {VALUE}\r\n\r\n"]
)
def test_an_answer_that_is_not_http_is_not_quoted(bench, mock, placeholder, answer):
    mock.routes["/"] = lambda request: request.connection.sendall(answer.encode())
    assert bench.run("curl -si --suppress-connect-headers https://api.test/")[1] == ""
    assert bench.of(EgressError, "kind") == [("no_answer",)]


@pytest.mark.parametrize("encoding", ["br", "gzip"])
def test_an_answer_that_cannot_be_searched_is_withheld(bench, mock, placeholder, encoding):
    mock.routes["/"] = Reply(VALUE.encode(), headers={"Content-Encoding": encoding})
    status, output = bench.run("curl -s https://api.test/")
    assert status != 0
    assert output == ""
    assert len(bench.of(Fault)) == 1


def test_a_secret_that_is_not_granted_opens_no_host(bench, mock):
    bench.begin(secrets={"KEY": {"hosts": ["api.test"]}}).run("curl -s https://api.test/")
    assert bench.channel.placeholders == {}
    assert bench.blocked == [("api.test", 443, "not_allowlisted")]


def test_a_value_of_several_lines_is_refused(bench):
    with pytest.raises(HarnessError, match="KEY must be one line"):
        bench.begin({"KEY": "a\r\nb: c"}, secrets={"KEY": {"hosts": ["api.test"]}})


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("ab-", min_size=1, max_size=6), max_size=12))
def test_scrubbing_does_not_depend_on_where_a_body_is_cut(pieces):
    vault = Vault([Secret("A", "<A>", "abab", []), Secret("B", "<B>", "abab-a", [])])
    scrubber = Scrubber(vault, "")
    result = b"".join(scrubber.feed(piece.encode()) for piece in [*pieces, ""])
    assert result == vault.scrub("".join(pieces).encode())
    assert b"abab" not in result
