"""Time each command as a whole process, and what a reader's command and the gateway cost.

python -m benchmarks.commands
"""

import json
import statistics
import tempfile
import time
from pathlib import Path

import docker

from benchmarks.timing import QS, spread, timed
from quickstarted.sandbox.docker.engine import ROLE
from tests.support.mock_hosts import MockHost
from tests.support.model_server import ModelServer, Say, bash, read
from tests.support.project import Project
from tests.support.watching import peak_megabytes

ROUNDS = 5
MEGABYTE = 1 << 20
SECTION = "## Part {0}\n\nSome *prose* with a [link](other.md).\n\n```sh\necho {0}\n```\n\n"


def row(title, text):
    print(f"| {title} | {text} |", flush=True)


def time_command(project, title, *arguments):
    command = [QS, *arguments]
    row(title, spread([timed(command, project.root, env=project.env) for _ in range(ROUNDS)]))


def without_containers(project):
    for number in range(500):
        project.task(f"t{number}", replay=["touch done"])
    time_command(project, "`qs --help`", "--help")
    time_command(project, "`qs validate`, 1 task", "validate", "tasks/t0.yaml")
    time_command(project, "`qs validate`, 500 tasks", "validate")
    for blocks in (20, 2000):
        project.write("page.md", "".join(map(SECTION.format, range(blocks))))
        time_command(project, f"`qs read`, {blocks} blocks", "read", "page.md")
        time_command(
            project, f"`qs init`, {blocks} blocks", "init", "page.md", "--name", "p", "--force"
        )
        time_command(project, f"`qs plan`, {blocks} blocks", "plan", "tasks/p.yaml")
    time_command(project, "`qs schema`", "schema")


def kept_sandbox(project):
    project.task(replay=["touch done"])
    sandbox = project.run("--keep-sandbox")["task"]["sandbox"]
    time_command(project, "`qs check`", "check", "--sandbox", sandbox)
    time_command(project, "`qs shell`, in and out", "shell", sandbox)
    time_command(project, "`qs ps`", "ps")
    time_command(project, "`qs show`", "show", "out/task/trace.jsonl")
    time_command(project, "`qs doctor`", "doctor")
    project.qs("clean", sandbox)


def each_command(project):
    project.write("README.md", "```sh\n" + ": nothing\n" * 500 + "```\n")
    for name, replay in {"list": [": nothing"] * 500, "terminal": {"from": "docs"}}.items():
        calls = project.run(project.task(name, replay=replay, check="ls")).trace(name, "tool_call")
        row(
            f"One command of 500, {name}",
            f"{(calls[-1]['ts'] - calls[0]['ts']) / 499 * 1000:.1f} ms",
        )


def models(project):
    project.task()
    with ModelServer([read("README.md"), bash("touch done"), Say("Done.")], delay=1) as server:
        for workers in ("1", "8"):
            command = [QS, "run", "--agent", "claude", "--repeat", "16", "--workers", workers]
            seconds = timed(command, project.root, env=project.env | server.env)
            row(f"16 attempts of three 1 s turns, `--workers {workers}`", f"{seconds:.1f} s")


def peaks(project, *arguments, env=None):
    """Run qs, and return the peak memory of its process, of its gateway and of a relay."""
    api, seen = docker.from_env().api, {}
    with project.start("run", "-q", "--out", "out", *arguments, env=env) as qs:
        while qs.poll() is None:
            try:
                seen["qs"] = peak_megabytes(qs.pid)
                for role in ("gateway", "relay"):
                    (found, *_) = api.containers(filters={"label": f"{ROLE}={role}"})
                    seen[role] = peak_megabytes(api.inspect_container(found)["State"]["Pid"])
            except (OSError, ValueError, TypeError):  # not there yet, or gone
                pass
            time.sleep(0.2)
    assert qs.returncode == 0
    return ", ".join(f"{name} {size} MB" for name, size in seen.items())


def gigabyte(request):
    request.connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (1024 * MEGABYTE))
    for _ in range(1024):
        request.connection.sendall(bytes(MEGABYTE))


def gateway(project):
    with MockHost() as host:
        host.routes["/big"] = gigabyte
        download = f"curl -sf -o /dev/null {host.url('/big')}"
        project.task(replay=[download] * 3, network={"allow": [host.entry]}, check="ls")
        memory = peaks(project, env={"SSL_CERT_FILE": str(host.write_bundle(project.root / "ca"))})
    events = map(json.loads, (project.out / "task/trace.jsonl").read_bytes().splitlines())
    speeds = [1024 / event["duration"] for event in events if event["type"] == "tool_result"]
    row("1 GB over TLS through the gateway", f"{statistics.median(speeds):.0f} MB/s; {memory}")
    project.task(replay=["pip install flask", "touch done"])
    row("16 installs on 8 workers", peaks(project, "--repeat", "16", "--workers", "8"))
    project.task(replay=["head -c 500M /dev/zero", "touch done", "curl a.test || sleep 1"])
    row("A command that prints 500 MB", peaks(project))


def main():
    print("| Work | Measured |\n|---|---|")
    for part in (without_containers, kept_sandbox, each_command, models, gateway):
        with tempfile.TemporaryDirectory() as folder:
            part(Project(Path(folder)))


if __name__ == "__main__":
    main()
