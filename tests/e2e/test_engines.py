"""Engines and machines that differ from ours: credential helpers, proxies, missing cgroups."""

import json
import secrets

import pytest

from quickstarted import api
from quickstarted.errors import HarnessError
from quickstarted.sandbox.docker import backend, building, hardening
from quickstarted.sandbox.docker.engine import Engine
from quickstarted.sandbox.docker.images import PYTHON, Images
from quickstarted.sandbox.docker.recipes import Recipe
from tests.support import images, registry
from tests.support.mock_hosts import MockHost, Reply

ROOTLESS = {"CgroupDriver": "none", "NCPU": 8, "MemoryLimit": False}


def build(instruction):
    """Build a throwaway image the way that ours are built, and return what it says of itself."""
    engine = Engine()
    dockerfile = f"ARG BASE\nFROM ${{BASE}}\nENV RUN={secrets.token_hex(8)}\n{instruction}"
    recipe = Recipe("quickstarted-test", {"Dockerfile": dockerfile.encode()}, {})
    building.build(engine, recipe, {"BASE": Images(engine, print).resolve(PYTHON).id}, print)
    made = [engine.api.inspect_image(recipe.tag), engine.api.history(recipe.tag)]
    engine.api.remove_image(recipe.tag)
    return str(made)


@pytest.fixture(params=["missing", "failing"])
def broken_helper(request, monkeypatch, tmp_path):
    helper = tmp_path / "docker-credential-failing"
    helper.write_text("#!/bin/sh\necho locked keychain; exit 1\n")
    helper.chmod(0o755)
    config = {"credsStore": request.param, "credHelpers": {"other.test": request.param}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")


@pytest.fixture
def local_registry():
    with registry.on_loopback() as server:
        server.routes = registry.image_routes("public", [registry.tiny_layer()])
        yield server.address


@pytest.mark.filterwarnings("ignore:docker-credential-missing")
def test_a_broken_credential_helper_stops_no_build_and_no_public_pull(
    broken_helper, local_registry
):
    build("RUN true")
    engine = Engine()
    engine.api.remove_image(Images(engine, print).resolve(f"{local_registry}/public").id)
    with pytest.raises(HarnessError, match="No credentials were sent"):
        Images(engine, print).resolve(f"{local_registry}/private")


def test_a_build_reaches_a_company_proxy_on_localhost_and_keeps_no_trace_of_it(monkeypatch):
    with MockHost() as proxy:
        proxy.routes["http://packages.test/a"] = Reply(b"ok")
        monkeypatch.setenv("HTTP_PROXY", f"me:pw@localhost:{proxy.port}")
        about = build("RUN curl -fsS http://packages.test/a")
    assert "me:pw" not in about
    assert proxy.requests[0].headers["Proxy-Authorization"] == "Basic bWU6cHc="


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("http://127.0.0.1:3128/", "http://host.docker.internal:3128/"),
        ("https://[::1]", "https://host.docker.internal"),
        ("http://localhost:pw@proxy.test:80", "http://localhost:pw@proxy.test:80"),
        ("http://localhost.test:80", "http://localhost.test:80"),
    ],
)
def test_only_a_proxys_own_host_is_rewritten(given, passed):
    assert building.build_proxies({"https_proxy": given})["HTTPS_PROXY"] == passed


def test_limits_that_the_engine_drops_are_refused_with_a_way_to_go_on(project, monkeypatch):
    def without_limits(options, *arguments):
        return hardening.host_config(api.SandboxOptions(limits=False), *arguments)

    monkeypatch.setattr(backend, "host_config", without_limits)  # as such an engine does
    monkeypatch.setattr(Engine, "info", lambda _: ROOTLESS)
    monkeypatch.chdir(project.root)
    task = api.load_task(project.task(replay=["touch done"]))

    def run(**sandbox):
        options = api.RunOptions(out=project.out, sandbox=api.SandboxOptions(**sandbox))
        return api.run([task], options).results.runs[0]

    refused = run(memory="128m")
    assert refused.classification == "harness_error"
    assert "memory (--memory 128m)" in refused.reason
    assert "--no-limits" in refused.reason
    assert run(limits=False).passed


@pytest.mark.parametrize(
    ("rows", "engine", "named"),
    [
        (["memory 4294967296", "cpu 400000 100000", "pids 2048"], ROOTLESS, None),
        (["memory 4294967296", "cpu max 100000", "pids 2048"], {"NCPU": 8}, "CPUs (--cpus 4)."),
        (["memory 4294967296", "cpu -1", "pids 2048"], {"NCPU": 4}, None),
        (["memory 9223372036854771712", "pids max"], {"NCPU": 2}, "4g) or processes."),
        ([], {"MemoryLimit": True, "PidsLimit": True, "CpuCfsQuota": True}, None),
    ],
)
def test_a_limit_holds_if_the_kernel_or_the_engine_says_so(rows, engine, named):
    options = api.SandboxOptions()
    problem = hardening.limits_problem(options, hardening.unconfirmed_limits(options, rows), engine)
    assert named in problem if named else problem is None


def test_a_sandbox_and_a_service_have_the_limits_and_restrictions_that_were_asked_for(project):
    files = "{memory,cpu,pids}.max memory/memory.limit_in_bytes cpu/cpu.cfs_quota_us pids/pids.max"
    expected = [
        *(f"grep -qw {value} /tmp/limits" for value in (300 << 20, 50_000, 2048)),
        "grep -E 'NoNewPrivs:.1' /proc/self/status",
        "grep -E 'Seccomp:.2' /proc/self/status",
    ]
    script = "\n".join([f"cat {files} >/tmp/limits || true", *expected])
    script = f"set -e; cd /sys/fs/cgroup\n{script}\ngrep -E 'CapBnd:.0+%s$' /proc/self/status"
    command = ["bash", "-c", script % "800405eb" + "; touch /ready; sleep 99"]
    service = {"image": PYTHON, "command": command, "ready": "test -f /ready"}
    project.task(services={"db": service}, replay=["true"], check=script % "5eb")
    ran = project.run("--memory", "300m", "--cpus", "0.5")
    assert ran.status == 0, ran.output


def test_a_service_may_drop_its_capabilities_or_be_marked_with_one(project):
    """The first is what Redis 8's entrypoint does, and the second is how Caddy's image is made."""
    net_bind_service = "struct.pack('<5I', 0x2000001, 1 << 10, 0, 0, 0)"
    mark = f"os.setxattr('/marked', 'security.capability', {net_bind_service})"
    image = images.build(f'RUN cp /usr/bin/sleep /marked && python -c "import os, struct; {mark}"')
    drop = "setpriv --reuid nobody --nnp --inh-caps=-all --bounding-set=-all sleep 99"
    services = {
        "drops": {"image": image, "command": drop, "ready": "pgrep -x sleep"},
        "marked": {"image": image, "command": "/marked 99", "ready": "pgrep -x marked"},
    }
    project.task(services=services, replay=["touch done"])
    ran = project.run()
    assert ran.status == 0, ran.output
