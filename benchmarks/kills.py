"""Kills a four-worker sweep at random moments, and reports what is left of it.

A second run and a kept sandbox are there throughout, and must not be touched.
"""

import json
import random
import secrets
import sys
import tempfile
import time
from pathlib import Path

import docker

from quickstarted.sandbox.docker.engine import ROLE, SESSION
from quickstarted.sandbox.docker.snapshots import REPOSITORY
from tests.support import images
from tests.support.project import Project

KILLS = 30
SETTLE_SECONDS = 60


def left(api, sessions):
    """The containers and the images of these sessions."""
    rows = api.containers(all=True, filters={"label": SESSION})
    tags = [tag for image in api.images(REPOSITORY) for tag in image["RepoTags"] or ()]
    return (
        [row for row in rows if row["Labels"][SESSION] in sessions],
        [tag for tag in tags if tag.rpartition("-")[2] in sessions],
    )


def kill_one(project, api, moment):
    """How many containers ran on, what stayed, and what stayed after the next command."""
    folder = Path(project.env["XDG_CACHE_HOME"], "quickstarted/sessions")
    before = set(folder.glob("*.lock"))
    arguments = ["tasks/setup.yaml", "tasks/service.yaml", "--repeat", "100", "--workers", "4"]
    with project.start("run", *arguments, "--quiet") as qs:
        time.sleep(moment)
        qs.kill()
    sessions = {path.stem for path in set(folder.glob("*.lock")) - before}
    killed = time.monotonic()
    while True:
        time.sleep(0.5)
        rows, tags = left(api, sessions)
        running = [row for row in rows if row["State"] == "running"]
        seconds = time.monotonic() - killed
        if (
            seconds > 1 and all(row["State"] == "created" for row in rows)
        ) or seconds > SETTLE_SECONDS:
            break
    roles = [row["Labels"][ROLE] for row in running]
    print(f"Killed at {moment:.1f} s. After {seconds:.1f} s, running: {roles}", flush=True)
    project.qs("ps")
    return len(running), len(rows) + len(tags), sum(map(len, left(api, sessions)))


def main():
    api, chance = docker.from_env().api, random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        services = {"db": {"image": images.build(images.REDIS)}}
        steps = ["curl -s http://other.test/ || true; sleep 0.6"]
        project.task("setup", setup=steps, replay=["touch done"])
        project.task("service", services=services, replay=["touch done"])
        project.task(name := f"kept-{secrets.token_hex(4)}", services=services, replay=[">done"])
        project.task("live", setup=steps, replay=["sleep 1; touch done"])
        project.run(f"tasks/{name}.yaml", "--keep-sandbox")
        out = project.root / "live"
        beside = ["tasks/live.yaml", "--repeat", "9999", "--workers", "1", "--out", out]
        with project.start("run", *beside, stdout=tempfile.TemporaryFile()) as live:
            time.sleep(5)
            counts = [kill_one(project, api, chance.uniform(0.5, 8)) for _ in range(KILLS)]
            live.terminate()
        kept = project.qs("shell", name, "--", "test -f done && echo >/dev/tcp/127.0.0.1/6379")
        project.qs("clean", name)
        (task,) = json.loads((out / "results.json").read_bytes())["tasks"]
    running, stayed, finally_stayed = map(sum, zip(*counts, strict=True))
    print(f"{KILLS} kills left {running} containers running, and {stayed} containers and images.")
    print(f"After the next command, {finally_stayed} were left.")
    print(f"The run beside them passed {task['passes']} of {len(task['runs'])} attempts.")
    print(f"The kept sandbox and its service {'broke' if kept.status else 'still work'}.")
    sys.exit(bool(running or finally_stayed or kept.status or task["passes"] < len(task["runs"])))


if __name__ == "__main__":
    main()
