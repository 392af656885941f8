"""Clients that ignore the proxy or reject its certificate, and the walls that they meet."""

import asyncio
import socket

import pytest

from quickstarted import events as ev
from quickstarted.proxy.upstream import RefusedAddress, Upstream
from quickstarted.verdict.excuses import excuse
from quickstarted.verdict.timeline import Command
from tests.proxy.test_excuses import pasted

API = {"allow": ["api.test"]}


def verdict_of(bench, script):
    """Run a script that fails, with its text hidden as if it were a program in a file."""
    status, output = bench.run(script)
    assert status != 0
    traffic = tuple(event for event in bench.events if isinstance(event, ev.Egress))
    outcome = ev.ToolResult(exit_code=status, output=output)
    return excuse(Command("step", 1, "./example", outcome, traffic))


def connect(host, port):
    return f"python -c \"import socket; socket.create_connection(('{host}', {port}))\""


def test_a_sandbox_has_only_loopback_and_a_direct_connection_leaves_an_event(bench, mock):
    interfaces = bench.begin(network=API).output("ls /sys/class/net; tail -n +2 /proc/net/route")
    assert not [name for name in interfaces.split() if name.startswith(("eth", "en", "tap"))]
    verdict = verdict_of(bench, connect(mock.address, mock.port))
    assert bench.of(ev.EgressIncomplete, "kind") == [("no_route",)]
    assert "connected directly" in verdict.reason
    assert mock.requests == []


def test_no_dns_query_leaves_the_sandbox(bench, mock):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind((mock.address, 0))
        server.setblocking(False)
        send = f"import socket; socket.socket(type=2).sendto(b'x', {server.getsockname()})"
        assert verdict_of(bench.begin(network=API), f'python -c "{send}"')
        with pytest.raises(BlockingIOError):
            server.recv(1)
    # The gateway has an address for both names, and the sandbox learns neither.
    assert bench.output("getent hosts api.test").startswith("127.")
    assert bench.run("getent hosts other.test") == (2, "")


def test_a_raw_socket_to_a_refused_name_is_logged(bench):
    verdict = verdict_of(bench.begin(), connect("other.test", 5432))
    assert pasted(verdict.advice) == {"allow": ["other.test"]}


def test_a_port_that_is_not_listed_is_named_in_the_advice(bench):
    script = "node -e \"require('net').connect(5432, 'api.test')\""
    verdict = verdict_of(bench.begin(network=API), script)
    assert pasted(verdict.advice) == {"passthrough": ["api.test:5432"]}


def test_a_closed_port_of_the_sandbox_itself_is_no_excuse(bench, mock):
    script = "node -e \"fetch('https://api.test')\"; curl -sS localhost:5432"
    assert verdict_of(bench.begin(network=API), script) is None


@pytest.mark.parametrize(
    "script",
    [
        "env -u NODE_EXTRA_CA_CERTS -u SSL_CERT_FILE node -e \"fetch('https://api.test')\"",
        "env -i python3 -c \"import urllib.request as r; r.urlopen('https://api.test')\"",
        "env -u GIT_SSL_CAINFO -u SSL_CERT_FILE -u CURL_CA_BUNDLE git clone https://api.test/a",
        "env -i wget https://api.test/",
    ],
    ids=["node", "python", "git", "wget"],
)
def test_a_client_that_rejects_the_certificate_gets_advice_that_works(bench, mock, script):
    verdict = verdict_of(bench.begin(network=API), script)
    assert pasted(verdict.advice) == {"passthrough": ["api.test"]}


def test_a_sandbox_cannot_see_the_cache_and_its_relay_cannot_write_it(bench):
    assert bench.box.inspect()["Mounts"] == []
    assert bench.relay.container.run("touch /cache/files/planted")[1].endswith("file system\n")


@pytest.mark.parametrize("address", ["169.254.7.7", "fe80::7", "::ffff:169.254.7.7"])
def test_a_name_with_a_link_local_address_is_refused_before_any_connection(monkeypatch, address):
    rows = [(0, 0, 0, "", (each, 0)) for each in ("192.0.2.7", address)]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: rows)
    monkeypatch.setattr(asyncio, "open_connection", lambda *_, **__: pytest.fail("connected"))
    with pytest.raises(RefusedAddress):
        asyncio.run(Upstream({}, "", []).connect("https", "inner.test", 443))
