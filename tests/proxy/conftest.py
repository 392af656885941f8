"""A real gateway, relay and sandbox, and one mock that answers for many names."""

import contextlib
import io
import secrets
import tarfile
import time

import pytest

from quickstarted import events
from quickstarted.proxy import registries
from quickstarted.sandbox.docker.engine import Engine
from quickstarted.sandbox.docker.images import GATEWAY, NODE, Images
from quickstarted.sandbox.egress import relay as relays
from quickstarted.sandbox.egress.gateway import Gateway
from quickstarted.task.model import Task
from tests.support.mock_hosts import MockHost, Reply

NAMES = [
    "api.test",
    "cdn.api.test",
    "docs.api.test",
    "other.test",
    registries.PYPI,
    registries.PYPI_FILES,
    registries.NPM,
    registries.GITHUB,
]
BUNDLE = "/tmp/bundle.pem"

# Puts the mock on ports 80 and 443 of a container's address.
FORWARDER = """
import asyncio, os, sys, threading
async def copy(reader, writer):
    try:
        while data := await reader.read(1 << 18):
            writer.write(data)
            await writer.drain()
    finally:
        writer.close()
async def serve(reader, writer):
    far = await asyncio.open_connection(sys.argv[1], int(sys.argv[2]))
    await asyncio.gather(copy(reader, far[1]), copy(far[0], writer), return_exceptions=True)
async def main():
    servers = [await asyncio.start_server(serve, "0.0.0.0", port) for port in (80, 443, 8443)]
    print(flush=True)
    await asyncio.to_thread(sys.stdin.read)
    os._exit(0)
asyncio.run(main())
"""


def make_task(**fields):
    fields.setdefault("docs", {"entrypoint": "https://docs.api.test/start"})
    return Task(name="network", goal="Use the network.", success={"script": "true"}, **fields)


class Bench:
    """A sandbox in a relay's namespace. Each `begin` is a new attempt."""

    def __init__(self, engine, images, gateway, stack):
        self.engine, self.gateway = engine, gateway
        self.relay = relays.Relay(engine, images.resolve(GATEWAY).id)
        stack.callback(self.relay.container.remove)
        self.relay.start()
        self.box = engine.create(
            images.resolve(NODE).id,
            "sandbox",
            command=["cat"],
            environment=relays.environment(BUNDLE, BUNDLE),
            host={
                "network_mode": f"container:{self.relay.container.id}",
                "cap_add": ["CHOWN", "SETUID", "SETGID", "DAC_OVERRIDE", "FOWNER"],
            },
        )
        stack.callback(self.box.remove)
        self._stdin = self.box.attach()
        self.box.start()
        self.write(BUNDLE, gateway.certificate)
        self.channel = None

    def write(self, path, text):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w") as tar:
            member = tarfile.TarInfo(path.lstrip("/"))
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
        self.box.put("/", buffer.getvalue())

    def begin(self, granted=None, **fields):
        if self.channel:
            self.channel.close()
        self.events = []
        self.channel = self.gateway.open(make_task(**fields), self.events.append, granted or {})
        self.relay.begin(self.channel)
        return self

    def run(self, script):
        """Run a script in a new folder; return its status and output."""
        result = self.box.run(f'cd "$(mktemp -d)" || exit\n{script}')
        self.channel.sync()
        self.relay.flush()
        return result

    def output(self, script):
        status, output = self.run("set -e\n" + script)
        assert status == 0, (output, self.events)
        return output

    def of(self, kind, *names):
        """The named fields of each event of a kind."""
        found = [event for event in self.events if isinstance(event, kind)]
        return [tuple(getattr(event, name) for name in names) for event in found]

    @property
    def blocked(self):
        return sorted(set(self.of(events.EgressBlocked, "host", "port", "reason")))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="package")
def engine():
    with Engine() as engine:
        yield engine


@pytest.fixture(scope="package")
def images(engine):
    return Images(engine, print)


@pytest.fixture(scope="package")
def server():
    with MockHost([*NAMES, "far.test"]) as server:
        yield server


@pytest.fixture
def mock(server):
    server.routes = {"/": Reply(b"hello\n")}
    server.fallback = Reply(b"no such page\n", 404)
    server.requests.clear()
    return server


@pytest.fixture(scope="package")
def hosts(engine, images, server):
    command = ["python", "-c", FORWARDER, server.address, str(server.port)]
    sysctls = {"net.ipv4.ip_unprivileged_port_start": "0"}
    image = images.resolve(GATEWAY).id
    forwarder = engine.create(image, "mock", command=command, host={"sysctls": sysctls})
    stream = forwarder.attach()
    forwarder.start()
    next(stream.frames())
    address = forwarder.inspect()["NetworkSettings"]["Networks"]["bridge"]["IPAddress"]
    # The random name keeps these gateways' cached files apart from those of earlier runs.
    names = [*NAMES, "misnamed.test", f"{secrets.token_hex(6)}.test"]
    yield {**dict.fromkeys(names, address), "loop.test": "127.0.0.1"}
    stream.close()


@contextlib.contextmanager
def _benches(engine, images):
    def make(gateway=None, cold=False, image=lambda: images.resolve(GATEWAY).id, **options):
        gateway = gateway or stack.enter_context(Gateway(engine, image, cold=cold, **options))
        return Bench(engine, images, gateway, stack)

    with contextlib.ExitStack() as stack:
        yield make


@pytest.fixture
def new_bench(engine, images):
    with _benches(engine, images) as make:
        yield make


@pytest.fixture(scope="package")
def bench(engine, images, hosts, server):
    """Every name leads to the mock."""
    with _benches(engine, images) as make:
        bench = make(hosts=hosts, trust=server.certificate)
        bench.gateway.wait_ready()
        yield bench


@pytest.fixture(scope="package")
def online(engine, images):
    """The default registries are the real ones."""
    with _benches(engine, images) as make:
        yield make()
