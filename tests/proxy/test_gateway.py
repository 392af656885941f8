"""What a sandbox can reach, and what the trace says about it."""

import os
import subprocess
import time

import pytest

from quickstarted.events import EgressAllowed, EgressBlocked, EgressError, Fault, Note
from quickstarted.proxy import registries
from quickstarted.proxy.log import LIMIT
from quickstarted.proxy.wire import PROXY
from tests.proxy.conftest import BUNDLE
from tests.support.mock_hosts import Reply

API = {"allow": ["api.test"]}
CLIENTS = {
    "curl": "curl -sS {}",
    "wget": f"wget -nv -O- --ca-certificate {BUNDLE} {{}}",
    "python": "python -c \"import urllib.request as r; print(r.urlopen('{}').read())\"",
    "node": "node -e \"fetch('{}').then(r => r.text()).then(console.log)\"",
    "curl without variables": f"env -i curl -sS --cacert {BUNDLE} {{}}",
}
clients = pytest.mark.parametrize("client", CLIENTS)
schemes = pytest.mark.parametrize("scheme", ["http", "https"])


@clients
@schemes
def test_an_allowed_host_and_its_subdomains_answer(bench, mock, client, scheme):
    command = CLIENTS[client].format(f"{scheme}://cdn.api.test/?key=1")
    assert "hello" in bench.begin(network=API).output(command)
    assert bench.of(EgressAllowed, "host", "method", "path", "status") == [
        ("cdn.api.test", "GET", "/", 200)
    ]
    assert len(bench.events) == 1


@clients
@schemes
def test_a_refused_host_fails_the_command_and_is_logged(bench, mock, client, scheme):
    status, _ = bench.begin(network=API).run(CLIENTS[client].format(f"{scheme}://other.test/"))
    assert status != 0
    assert set(bench.of(EgressBlocked, "host", "reason")) == {("other.test", "not_allowlisted")}
    assert mock.requests == []


@pytest.mark.parametrize("client", ["curl", "wget", "python"])
def test_a_refusal_says_what_to_do(bench, mock, client):
    bench.begin(network=API)
    assert "read_docs" in bench.run(CLIENTS[client].format("https://docs.api.test/start"))[1]
    assert "network.allow" in bench.run(CLIENTS[client].format("https://other.test/"))[1]
    assert ("docs.api.test", 443, "docs_host_requires_read_docs") in bench.blocked
    assert mock.requests == []


def test_refusals_say_whether_the_host_is_ignored_or_a_registry(bench, mock):
    docs = {"entrypoint": f"https://{registries.PYPI}/project/x"}
    bench.begin(docs=docs, network={"ignore": ["other.test"]})
    bench.run(f"curl -s https://other.test https://{registries.PYPI}")
    assert bench.of(EgressBlocked, "ignored", "registry") == [(True, False), (False, True)]


def test_a_port_is_open_only_where_it_is_listed(bench, mock):
    assert bench.begin(network=API).run("curl -sS https://api.test:8443/")[0] != 0
    assert bench.blocked == [("api.test", 8443, "not_allowlisted")]
    bench.begin(network={"allow": ["api.test:8443", mock.entry]})
    assert bench.output(f"curl -sS https://api.test:8443/ {mock.url()}") == "hello\n" * 2


def test_an_ssh_connection_to_an_allowed_host_is_logged_as_refused(bench, mock):
    bench.begin(network=API).run("bash -c 'cat < /dev/tcp/api.test/22'")
    assert bench.blocked == [("api.test", 22, "not_allowlisted")]


def test_local_names_are_not_logged(bench, mock):
    bench.begin().run("for n in db printer.local 127.0.0.9; do getent hosts $n; done")
    assert bench.events == []
    assert "127.0.0.1" in bench.output("getent ahosts app.localhost")


@pytest.mark.parametrize(
    "arguments",
    [
        "-H 'Host: docs.api.test' https://api.test/",
        "-H 'Host: docs.api.test' http://api.test/",
        "-H 'Host: api.test' --connect-to docs.api.test:443:api.test:443 https://docs.api.test/",
    ],
)
def test_the_tunnel_the_tls_name_and_the_host_header_must_agree(bench, mock, arguments):
    assert bench.begin(network=API).run(f"curl -sS {arguments}")[0] != 0
    assert bench.of(EgressBlocked, "reason") == [("host_mismatch",)]
    assert mock.requests == []


@pytest.mark.parametrize("kind", ["allow", "passthrough"])
def test_a_name_that_resolves_to_loopback_is_refused(bench, kind):
    assert bench.begin(network={kind: ["loop.test"]}).run("curl -sS https://loop.test/")[0] != 0
    assert bench.blocked == [("loop.test", 443, "address_refused")]


def test_only_passthrough_carries_other_protocols(bench, mock):
    speak = "bash -c 'exec 3<>/dev/tcp/api.test/8443; printf \"ping 1 2\\r\\n\\r\\n\" >&3; cat <&3'"
    assert bench.begin(network={"allow": ["api.test:8443"]}).run(speak)[1] == ""
    assert bench.blocked == [("api.test", 8443, "not_allowlisted")]
    assert "network.passthrough" in bench.of(Note, "text")[0][0]
    assert "Bad request" in bench.begin(network={"passthrough": ["api.test:8443"]}).output(speak)


def test_passthrough_shows_the_hosts_own_certificate_for_that_host_alone(bench, mock):
    bench.begin(network={"passthrough": ["other.test"]}).write("/tmp/pin.pem", mock.certificate)
    curl = "curl -sS --cacert /tmp/pin.pem"
    assert bench.output(f"{curl} https://other.test/") == "hello\n"
    assert bench.of(EgressAllowed, "host", "status") == [("other.test", None)]
    assert bench.run(f"{curl} --connect-to ::other.test: https://docs.api.test/")[0] != 0
    assert bench.blocked == [("other.test", 443, "host_mismatch")]


def test_a_registry_takes_uploads_only_when_the_task_lists_it(bench, mock):
    publish = f"curl -sS -X PUT -d data https://{registries.NPM}/"
    assert bench.begin().run(publish)[0] != 0
    assert bench.blocked == [(registries.NPM, 443, "download_only")]
    assert mock.requests == []
    bench.begin(network={"allow": [registries.NPM]}).output(publish)
    assert mock.requests[0].body == b"data"


def test_git_clones_but_neither_pushes_nor_reads_web_pages(bench, mock, tmp_path):
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@a.test", "-C", tmp_path]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "first words"], check=True)

    def upload_pack(request):
        first = request.method == "GET"
        command = [*git, "upload-pack", "--stateless-rpc", *["--advertise-refs"] * first, "."]
        env = os.environ | {"GIT_PROTOCOL": "version=2"}
        body = subprocess.check_output(command, input=request.body, env=env)
        kind = "advertisement" if first else "result"
        return Reply(body, headers={"Content-Type": f"application/x-git-upload-pack-{kind}"})

    mock.fallback = upload_pack
    url = f"https://{registries.GITHUB}/acme/demo"
    assert "first words" in bench.begin().output(f"git clone -q {url} /tmp/c; git -C /tmp/c log")
    assert "downloads only" in bench.run("git -C /tmp/c push")[1]
    assert "network.allow" in bench.run(f"curl -s {url}/blob/main/README.md")[1]


def test_a_404_is_an_answer_and_a_503_or_429_is_an_error(bench, mock):
    mock.routes |= {"/503": Reply(status=503), "/429": Reply(status=429)}
    bench.begin(network=API).run("curl -s 'https://api.test/{404,503,429}'")
    assert bench.of(EgressAllowed, "path", "status") == [("/404", 404)]
    assert bench.of(EgressError, "path", "kind", "status") == [
        ("/503", "status", 503),
        ("/429", "status", 429),
    ]


def cut_off(request):
    request.connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nhalf")


@pytest.mark.parametrize("route", [lambda _: None, cut_off], ids=["hang-up", "cut-off"])
def test_a_broken_answer_fails_the_command_and_is_an_error(bench, mock, route):
    mock.routes["/file"] = route
    assert bench.begin(network=API).run("curl -sO https://api.test/file")[0] != 0
    assert bench.of(EgressError, "path", "kind") == [("/file", "no_answer")]
    assert bench.of(EgressAllowed) == []


def test_a_closed_port_is_an_error(bench):
    assert bench.begin(network={"allow": ["api.test:81"]}).run("curl -s http://api.test:81")[0] != 0
    assert bench.of(EgressError, "port", "kind") == [(81, "no_answer")]


@pytest.mark.parametrize(
    "script", ["curl -sm 2 https://api.test/", "curl -s https://api.test/ >&- 2>&- & sleep 5"]
)
def test_a_silent_server_is_an_error(bench, mock, script):
    mock.routes["/"] = mock.silence
    bench.begin(network=API).run(script)
    assert bench.of(EgressError, "path", "kind") == [("/", "no_answer")]


def test_a_request_that_is_dropped_because_of_another_answer_is_no_error(bench, mock):
    mock.routes["/slow"] = mock.silence
    mock.routes["/gone"] = lambda _: time.sleep(1.2) or Reply(status=404)
    bench.begin(network=API).run(
        "curl -s https://api.test/slow & curl -s https://api.test/gone; kill $!; wait"
    )
    assert mock.seen("/slow")
    assert bench.of(EgressError) == []


def test_a_client_that_stops_reading_is_no_error(bench, mock):
    mock.routes["/"] = Reply(b"x" * 30_000_000)
    bench.begin(network=API).output("curl -s https://api.test/ | (sleep 1.5; head -c 1)")
    assert bench.of(EgressError) == []


def test_a_server_with_another_names_certificate_is_not_spoken_to(bench, mock):
    bench.begin(network={"allow": ["misnamed.test"]}).run("curl -s https://misnamed.test/")
    assert bench.of(EgressError, "kind") == [("upstream_certificate",)]
    assert mock.requests == []


def test_a_client_that_does_not_trust_the_gateway_is_named(bench, mock):
    bench.begin(network=API).run("env -i curl -s https://api.test/")
    assert bench.of(EgressError, "kind") == [("client_certificate",)]


def test_an_upload_past_the_limit_is_a_fault_and_is_not_sent(bench, mock):
    upload = "head -c {}M /dev/zero > f; curl -sS -T f https://api.test/f"
    bench.begin(network=API).output(upload.format(40))
    assert bench.run(upload.format(70))[0] != 0
    assert "64 MB" in bench.of(Fault, "detail")[0][0]
    assert [len(request.body) for request in mock.requests] == [40 << 20]


def test_a_flood_of_requests_does_not_hide_what_a_verdict_needs(bench, mock):
    mock.routes["/down"] = Reply(status=503)
    bench.begin(network=API).run(
        "curl -s 'https://api.test/[1-600]' https://api.test/down https://other.test"
    )
    assert len(bench.events) <= LIMIT + 2
    assert bench.of(EgressError, "path") == [("/down",)]
    assert bench.blocked == [("other.test", 443, "not_allowlisted")]


def test_connections_past_the_limit_are_a_fault(bench):
    bench.begin().output(
        'python -c "import select, socket\n'
        f"held = [socket.create_connection({PROXY}) for _ in range(520)]\n"
        'select.select(held, [], [], 30)"'
    )
    assert "512 connections" in bench.of(Fault, "detail")[0][0]


def test_an_answer_that_ends_with_its_connection_is_whole(bench, mock):
    mock.routes["/"] = lambda request: request.connection.sendall(b"HTTP/1.0 200 OK\r\n\r\nall")
    assert bench.begin(network=API).output("curl -sS https://api.test/") == "all"
