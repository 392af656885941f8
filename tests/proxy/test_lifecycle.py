"""Starting, dying, changing attempts, and the caller's own network."""

import base64
import threading

import pytest

from quickstarted.errors import HarnessError
from quickstarted.events import EgressAllowed, EgressError, Fault
from quickstarted.sandbox.docker.engine import ROLE, SESSION, Container, Engine
from quickstarted.sandbox.docker.images import GATEWAY
from quickstarted.sandbox.egress.gateway import Gateway
from quickstarted.sandbox.egress.relay import Relay
from tests.proxy.conftest import eventually, make_task
from tests.support.mock_hosts import MockHost, tunnel_to

API = {"allow": ["api.test"]}


def gateways(engine):
    labels = [f"{ROLE}=gateway", f"{SESSION}={engine.session}"]
    return {found["Id"] for found in engine.api.containers(all=True, filters={"label": labels})}


def test_an_attempt_without_network_starts_no_gateway(new_bench, engine):
    before = gateways(engine)
    new_bench().begin().output("getent hosts sandbox; getent hosts db || true")
    assert gateways(engine) <= before


def test_a_dead_gateway_stops_traffic_and_fails_the_attempt_but_not_the_next(
    new_bench, engine, mock
):
    before = gateways(engine)
    bench = new_bench(trust=mock.certificate).begin(network={"allow": [mock.entry]})
    curl = f"curl -sS {mock.url()}"
    assert bench.output(curl) == "hello\n"
    [started] = gateways(engine) - before
    Container(engine, started, "gateway").remove()
    assert bench.box.run(curl)[0] != 0
    with pytest.raises(HarnessError, match="gateway"):
        bench.channel.sync()
    assert bench.begin(network={"allow": [mock.entry]}).output(curl) == "hello\n"


def test_a_gateway_that_cannot_start_fails_the_attempt(new_bench):
    bench = new_bench(image=lambda: "sha256:" + "0" * 64).begin()
    with pytest.raises(HarnessError, match="did not start"):
        bench.run("curl -s https://other.test")


@pytest.mark.parametrize(
    "script", ["curl -sm 1.5 https://other.test", "timeout 1.5 getent ahosts other.test"]
)
def test_a_client_that_gives_up_on_a_starting_gateway_is_our_fault(new_bench, images, script):
    go = threading.Event()
    bench = new_bench(image=lambda: go.wait() and images.resolve(GATEWAY).id).begin()
    bench.box.run(script)
    go.set()
    bench.channel.sync()
    assert "while the gateway was starting" in bench.of(Fault, "detail")[0][0]


def test_both_containers_exit_when_they_are_closed(images):
    with Engine() as engine:
        image = images.resolve(GATEWAY).id
        with Gateway(engine, lambda: image, cold=True) as gateway:
            relay = Relay(engine, image)
            relay.start()
            gateway.wait_ready()
            relay.close()
        mine = {"label": f"{SESSION}={engine.session}"}
        eventually(lambda: not engine.api.containers(all=True, filters=mine))


def test_attempts_side_by_side_have_their_own_policy_and_events(bench, new_bench, mock):
    other = new_bench(bench.gateway).begin()
    assert bench.begin(network=API).output("curl -sS https://api.test/") == "hello\n"
    assert other.run("curl -sS https://api.test/")[0] != 0
    assert (len(bench.events), bench.blocked) == (1, [])
    assert (len(other.events), len(other.blocked)) == (1, 1)


def test_nothing_of_an_attempt_is_left_for_the_next(bench, mock):
    mock.routes["/wait"] = mock.silence
    bench.begin(network=API).output(
        "env -i curl -s http://api.test/; echo '127.0.0.7 left.test' >> /etc/hosts\n"
        "(curl -s https://api.test/wait || touch /tmp/dropped) >&- 2>&- &"
    )
    eventually(lambda: mock.seen("/wait"))
    bench.begin().output(
        "timeout 30 sh -c 'until test -f /tmp/dropped; do sleep 0.1; done'\n"
        "if grep left.test /etc/hosts; then exit 1; fi\n"
        "python -c \"import socket; socket.socket().bind(('0.0.0.0', 80))\""
    )
    assert bench.events == []


def test_a_relay_can_join_a_namespace_that_has_one(new_bench, engine, images, bench, mock):
    owner = new_bench(bench.gateway).begin(network=API)
    owner.output("echo '127.0.0.7 kept.test' >> /etc/hosts")
    guest = Relay(engine, images.resolve(GATEWAY).id, join=owner.relay.container.id)
    guest.start()
    guest.begin(bench.gateway.open(make_task(network=API), [].append, {}))
    script = "for n in 1 2 3 4 5 6; do env -i curl -sS http://api.test/; done"
    assert owner.output(f"grep -q kept.test /etc/hosts; {script}") == "hello\n" * 6
    guest.container.remove()


SERVERS = """
import http.server as h, socket, threading, time
class Page(h.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302 if self.path == "/old" else 200)
        self.send_header("Location", "/new")
        self.end_headers()
        self.wfile.write(self.path.encode())
        while self.path == "/endless":
            time.sleep(0.05)
            self.wfile.write(b".")
class Six(h.ThreadingHTTPServer):
    address_family = socket.AF_INET6
threading.Thread(target=Six(("::1", 8006), Page).serve_forever).start()
h.ThreadingHTTPServer(("127.0.0.1", 8004), Page).serve_forever()
"""


def test_http_get_reaches_the_sandboxs_servers_and_allowed_hosts(bench, mock):
    bench.begin(network=API).write("/tmp/servers.py", SERVERS)
    get = bench.relay.http_get
    assert get("http://localhost:8004/", 5) == (None, b"", "Connection refused", None)
    bench.output("python /tmp/servers.py >/dev/null 2>&1 &")
    eventually(lambda: get("http://localhost:8004/", 5).status == 200)
    assert get("http://localhost:8006/é x?a=1", 5).body == b"/%C3%A9%20x?a=1"
    assert get("http://127.0.0.1:8004/old", 5) == (302, b"/old", "", "/new")
    assert get("http://localhost:8004/endless", 1).body.startswith(b"/endless.")
    assert get("https://api.test/", 5).body == b"hello\n"
    assert "network.allow" in get("https://other.test/", 5).error


def test_the_callers_proxy_is_used_with_its_login_except_under_no_proxy(
    new_bench, mock, monkeypatch, tmp_path
):
    with MockHost() as proxy:
        proxy.routes = {"far.test:443": tunnel_to(mock), "http://far.test/": mock.routes["/"]}
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://me:p%40ss@{proxy.address}:{proxy.port}")
        monkeypatch.setenv("no_proxy", f"localhost, {mock.address}/32")
        monkeypatch.setenv("SSL_CERT_FILE", str(mock.write_bundle(tmp_path / "roots.pem")))
        direct = f"{mock.address}:{mock.port}"
        bench = new_bench().begin(network={"allow": ["far.test", direct]})
        output = bench.output(f"curl -sS https://far.test/ http://far.test/ http://{direct}/")
        assert output == "hello\n" * 3
        assert [request.target for request in proxy.requests] == list(proxy.routes)
        login = "Basic " + base64.b64encode(b"me:p@ss").decode()
        assert {request.headers["Proxy-Authorization"] for request in proxy.requests} == {login}
        assert not any("Proxy-Authorization" in request.headers for request in mock.requests)

        assert bench.run("curl -s https://www.far.test/")[0] != 0
        assert "answered 404" in bench.of(EgressError, "detail")[0][0]


def test_a_server_that_the_caller_does_not_trust_is_not_spoken_to(online, mock):
    online.begin(network={"allow": [mock.entry]}).run(f"curl -s {mock.url()}")
    assert online.of(EgressError, "kind") == [("upstream_certificate",)]
    assert online.of(EgressAllowed) == mock.requests == []
