"""Docker inside a quickstart: a rootless engine beside the sandbox, under the task's policy."""

import re
from pathlib import Path

import pytest

from quickstarted import api
from quickstarted.sandbox.docker import nested
from tests.support import registry
from tests.support.mock_hosts import MockHost, Reply
from tests.support.watching import Session, eventually, read_until

POSTGRES = """\
chown postgres /data
su postgres -s /bin/sh -c 'initdb -N -A trust -D /data'
echo 'host all all all trust' >>/data/pg_hba.conf
exec su postgres -s /bin/sh -c 'exec postgres -D /data -h 0.0.0.0 -k /tmp'
"""
WEB = """\
mkdir -p /www/cgi-bin
printf '#!/bin/sh\\necho; psql -h db -U postgres -Atc "select 6 * 7"' >/www/cgi-bin/answer
chmod +x /www/cgi-bin/answer
exec httpd -f -h /www
"""
PAGE = """\
# Start

Save this as `compose.yaml`:

```yaml
services:
  db:
    image: REGISTRY/db
    volumes: ["./data:/data"]
    healthcheck: {test: [CMD, pg_isready, -h, localhost], interval: 0.3s, retries: 300}
  web:
    image: REGISTRY/web
    ports: ["8080:80"]
    depends_on: {db: {condition: service_healthy}}
```

```sh
mkdir data
docker compose up -d
curl -fsS -o answer http://localhost:8080/cgi-bin/answer
docker compose exec -T db psql -h localhost -U postgres -c 'select 1'
```
"""
ON_A_TERMINAL = """\
```sh
docker run -it --rm -p 3000:80 REGISTRY/box sh -c 'httpd -f -h /etc' -d
```
In another terminal:
```sh
curl -fsS -o answer http://localhost:3000/group
```
"""
NEXT_TERMINAL = "```\n\nIn another terminal:\n\n```sh\n"


@pytest.fixture(scope="module")
def host(module_project):
    with MockHost() as mock:
        small, path = [registry.layer("small")], [registry.PATH]
        both = [*small, registry.layer("pg")]
        mock.routes |= registry.image_routes("box", small, Env=path)
        mock.routes |= registry.image_routes("db", both, Env=path, Cmd=["sh", "-ec", POSTGRES])
        mock.routes |= registry.image_routes("web", both, Env=path, Cmd=["sh", "-ec", WEB])
        mock.routes["/hello"] = Reply(b"hello\n")
        bundle = mock.write_bundle(module_project.root / "ca.pem")
        module_project.env["SSL_CERT_FILE"] = str(bundle)
        yield mock


def docker_task(project, host, name, env=None, **fields):
    env = {"R": host.entry, "URL": host.url("/hello")} | (env or {})
    project.task(name, docker=True, network={"allow": [host.entry]}, env=env, **fields)
    return f"tasks/{name}.yaml"


def page_task(project, host, name, page, **fields):
    project.write(f"{name}.md", page.replace("REGISTRY", host.entry))
    docs = {"entrypoint": f"../{name}.md"}
    fields = {"docs": docs, "replay": {"from": "docs"}, "check": "grep 42 answer"} | fields
    return docker_task(project, host, name, **fields)


@pytest.fixture(scope="module")
def ran(module_project, host):
    page_task(module_project, host, "compose", PAGE)
    page_task(module_project, host, "broken", PAGE.replace("-T db psql", "-T postgres psql"))
    page_task(module_project, host, "foreground", PAGE.replace("up -d\n", "up\n" + NEXT_TERMINAL))
    page_task(module_project, host, "terminal", ON_A_TERMINAL, check="test -f answer")
    lists = {
        "unlisted-pull": ["docker pull images.other.test/box"],
        "unlisted-request": ["docker run --rm $R/box wget http://other.test/"],
        "unshared": [
            "mkdir /srv/site; touch /srv/site/a",
            "docker run -v /srv/site:/s $R/box ls /s/a",
        ],
        "everyday": [
            "mkdir www; echo hi >www/index.html",
            "docker run -d -p 80:80 -v $PWD/www:/w $R/box sh -c '>/w/made; sleep 2; httpd -fh /w'",
            "curl -fsS localhost | grep hi; test -f www/made",
            "python -m http.server -b 127.0.0.1 81 &",
            "curl --retry 9 --retry-all-errors localhost:81",
            "(docker run -d -p 81:80 $R/box sleep 9 2>&1 || :) | grep 'address already in use'",
            "printf 'FROM %s/web\\nRUN curl -fsS %s >/got' $R $URL | docker build -t mine -",
            "docker run --rm mine cat /got | grep hello",
            "docker run -d --network host $R/box httpd -f -p 9000 -h /etc",
            "curl -f localhost:9000/group",
            "docker run --rm -v ~/.acme:/state $R/box touch /state/a; test -f ~/.acme/a",
            "touch done",
        ],
    }
    for name, steps in lists.items():
        docker_task(module_project, host, name, replay=steps)
    return module_project.run("--allow-docker", "--workers", "2")


@pytest.mark.parametrize("name", ["compose", "foreground"])
def test_a_compose_quickstart_with_a_web_service_and_postgresql_passes(ran, name):
    assert ran[name]["classification"] == "passed", ran.output


def test_a_silent_server_that_holds_the_terminal_is_left_running(ran):
    assert ran["terminal"]["classification"] == "passed", ran.output


def test_a_broken_one_fails_at_its_line(ran):
    assert ran["broken"]["classification"] == "docs_gap", ran.output
    assert "compose exec" in PAGE.splitlines()[ran["broken"]["blame"]["line"] - 1]


def test_ports_mounts_builds_and_tls_work_as_on_a_developers_machine(ran):
    assert ran["everyday"]["classification"] == "passed", ran.output


@pytest.mark.parametrize("name", ["unlisted-pull", "unlisted-request"])
def test_the_engine_and_its_containers_are_refused_an_unlisted_host(ran, name):
    assert ran[name]["classification"] == "harness_error"
    assert "other.test" in ran[name]["reason"]


def test_a_mount_that_the_engine_cannot_share_is_no_gap(ran):
    assert ran["unshared"]["classification"] == "harness_error"
    assert "mounted /srv/site" in ran["unshared"]["reason"]


def test_only_the_operator_can_allow_it(project):
    project.task(docker=True, replay=["touch done"])
    run = project.run()["task"]
    assert run["classification"] == "harness_error"
    assert "--allow-docker" in run["reason"]
    project.write("quickstarted.yaml", "run: {allow_docker: true}")
    assert "unknown key `allow_docker`" in project.run().output


def test_nothing_is_privileged_and_nothing_is_left_after_sigkill(module_project, host):
    session = Session()
    page = PAGE + "\n```sh\nsleep 600\n```\n"
    task = page_task(module_project, host, "killed", page, env=session.env)
    with module_project.start("run", task, "--allow-docker") as qs:
        read_until(qs, "$ sleep 600")
        session.find()
        (engine,) = session.containers("engine")
        about = session.api.inspect_container(engine["Id"])
        processes = session.api.top(engine["Id"], ps_args="-eo pid,uid,comm")["Processes"]
        first = Path(f"/proc/{about['State']['Pid']}/status").read_text(encoding="utf-8")
        qs.kill()
    assert not about["HostConfig"]["Privileged"]
    assert {mount["Type"] for mount in about["Mounts"]} == {"volume"}
    assert "postgres" in [name for _, _, name in processes]
    assert "0" not in [user for _, user, _ in processes]
    assert re.search(r"CapPrm:\s+0+\n", first)
    eventually(lambda: not session.containers())
    assert not [pid for pid, _, _ in processes if Path(f"/proc/{pid}").exists()]
    volumes = {mount["Name"] for mount in about["Mounts"]}
    eventually(
        lambda: volumes.isdisjoint(v["Name"] for v in session.api.volumes()["Volumes"] or ())
    )


def test_a_kept_sandbox_keeps_its_containers_and_can_pull_again(module_project, host):
    steps = ["docker run -d --restart always -p 8000:80 $R/box httpd -f -h /etc", "touch done"]
    task = docker_task(module_project, host, "kept", image="quickstarted-stock", replay=steps)
    out = module_project.root / "kept-out"
    module_project.qs("run", task, "--allow-docker", "--keep-sandbox", "--out", out)
    kept = api.load_results(out / "results.json").runs[0].sandbox

    def shell(line):
        ran = module_project.qs("shell", kept, "--allow-docker", "--", line)
        assert ran.status == 0, ran.output

    try:
        assert "--allow-docker" in module_project.qs("shell", kept, "--", "true").output
        shell("curl -fsS localhost:8000/group && docker pull $R/box")
        Session().api.kill(kept)
        shell("docker pull $R/box && curl -fsS localhost:8000/group")
    finally:
        module_project.qs("clean", kept)


def test_doctor_tries_it(project):
    ran = project.qs("doctor", "--allow-docker")
    assert ran.status == 0, ran.output
    assert "ok   its containers reach an allowed host" in ran.output


def test_a_host_that_forbids_user_namespaces_is_named_as_the_cause(monkeypatch, project):
    monkeypatch.setattr(nested, "_CALLS", ["setns"])  # the kernel then refuses `unshare`
    monkeypatch.chdir(project.root)
    task = api.load_task(project.task(docker=True, replay=["touch done"]))
    options = api.RunOptions(out=project.out, sandbox=api.SandboxOptions(allow_docker=True))
    (run,) = api.run([task], options).results.runs
    assert run.classification == "harness_error"
    assert "create user namespaces" in run.reason
    assert "Operation not permitted" in run.reason
