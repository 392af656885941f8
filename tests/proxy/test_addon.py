"""The addons under stock mitmdump, and what they may import."""

import ast
import json
from pathlib import Path

import pytest

from quickstarted import proxy
from quickstarted.events import Fault
from quickstarted.proxy import registries, wire
from quickstarted.sandbox.docker.images import GATEWAY
from tests.proxy.archives import wheel
from tests.support.mock_hosts import Reply

ATTEMPT = {
    "policy": {"allow": ["api.test"], "docs": ["docs.api.test"], "passthrough": ["other.test"]},
    "secrets": [["KEY", "stand-in", "real-value", ["api.test"]]],
}
# The gateway's own script, with one more addon whose hooks raise on request.
BROKEN = """
from proxy.addon import addons
class Broken:
    def request(self, flow):
        assert flow.request.path != "/request"
    def responseheaders(self, flow):
        assert flow.request.path != "/responseheaders"
    def http_connect(self, flow):
        assert flow.request.host != "cdn.api.test"
addons = [*addons[:2], Broken(), *addons[2:]]
"""
CLIENT = """
import json, os, socket, ssl, subprocess, sys, time, urllib.error, urllib.request
settings = json.loads(sys.argv[1])
for name, text in settings["files"].items():
    open(name, "w").write(text)
options = "confdir=.", "quickstarted=attempt.json", "ssl_verify_upstream_trusted_ca=mock.pem"
command = ["mitmdump", "-q", "-p", "8080", "-s", settings["script"]]
dump = subprocess.Popen(command + [f"--set={each}" for each in options], stdout=subprocess.PIPE)
while dump.poll() is None and socket.socket().connect_ex(("127.0.0.1", 8080)):
    time.sleep(0.05)
os.environ["http_proxy"] = os.environ["https_proxy"] = "http://127.0.0.1:8080"
context = ssl.create_default_context(cafile="mitmproxy-ca-cert.pem")
context.load_verify_locations("mock.pem")
answers = []
for url in settings["urls"]:
    request = urllib.request.Request(url, headers={"X-Key": "stand-in"})
    try:
        answers.append(urllib.request.urlopen(request, context=context).read().decode())
    except OSError as error:
        answers.append(f"failed: {error}")
dump.terminate()
lines = dump.stdout.read().splitlines()
print(json.dumps([answers, [json.loads(line) for line in lines if line.startswith(b"{")]]))
"""


@pytest.fixture
def mitmdump(engine, images, hosts, mock):
    """Request some URLs through mitmdump. Returns the answers and the events."""
    image = images.resolve(GATEWAY).id
    box = engine.create(image, "mock", command=["cat"], host={"extra_hosts": hosts})
    stdin = box.attach()
    box.start()

    def run(script, *urls):
        files = {"attempt.json": json.dumps(ATTEMPT), "mock.pem": mock.certificate, "b.py": BROKEN}
        settings = json.dumps({"script": script, "urls": urls, "files": files})
        process = engine.api.exec_create(box.id, ["python", "-c", CLIENT, settings], workdir="/tmp")
        output = engine.api.exec_start(process, demux=True)
        assert output[0], output
        answers, events = json.loads(output[0])
        return answers, [(each["event"], each["fields"].get("host")) for each in events]

    yield run
    stdin.close()


def test_stock_mitmdump_allows_refuses_and_logs(mitmdump, mock):
    mock.routes["/echo"] = lambda request: Reply(request.headers["X-Key"].encode())
    answers, events = mitmdump(
        "/app/proxy/addon.py",
        "https://api.test/echo",
        "https://other.test/",
        "https://docs.api.test/",
        "http://misnamed.test/",
    )
    assert answers[:2] == ["stand-in", "hello\n"]
    assert "read_docs" in answers[2]
    assert "network.allow" in answers[3]
    assert [request.headers["X-Key"] for request in mock.requests] == ["real-value", "stand-in"]
    assert events == [
        ("egress_allowed", "api.test"),
        ("egress_blocked", "docs.api.test"),
        ("egress_blocked", "misnamed.test"),
    ]


def test_stock_mitmdump_refuses_when_a_hook_raises(mitmdump, mock):
    mock.fallback = Reply(b"real-value")
    answers, events = mitmdump(
        "b.py",
        "https://api.test/",
        "https://api.test/request",
        "https://api.test/responseheaders",
        "https://cdn.api.test/",
    )
    assert [answer.partition(":")[0] for answer in answers] == ["hello\n", *["failed"] * 3]
    assert [request.target for request in mock.requests] == ["/", "/responseheaders"]
    assert ("fault", None) in events


def test_our_own_host_refuses_when_a_hook_raises(bench, mock, tmp_path):
    """The packages addon fails to open a file that was removed behind its back."""
    bench.begin(packages=[wheel(tmp_path, "acme", "1.0")]).run("curl -s https://other.test")
    (archive,) = bench.channel.packages.values()
    bench.gateway._launch().result().container.run(f"rm {wire.PACKAGES}/{archive.sha256}")
    url = f"https://{registries.PYPI}/quickstarted-packages/{archive.sha256}/{archive.filename}"
    assert bench.run(f"curl -s {url}")[0] != 0
    assert "closed the connection" in bench.of(Fault, "detail")[0][0]
    assert mock.requests == []


def test_only_the_host_imports_mitmproxys_internals():
    public = {"mitmproxy", "mitmproxy.flow"}
    public |= {f"mitmproxy.{name}" for name in ("connection", "ctx", "exceptions", "http", "tls")}
    root, imported = Path(proxy.__file__).parent, set()
    for path in set(root.rglob("*.py")) - set(root.glob("host/*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module != "mitmproxy":
                imported.add(node.module or "")
            elif isinstance(node, ast.ImportFrom | ast.Import):
                prefix = "mitmproxy." * isinstance(node, ast.ImportFrom)
                imported |= {prefix + alias.name for alias in node.names}
    assert {"mitmproxy.http"} <= {name for name in imported if "mitmproxy" in name} <= public
