"""One `qs run` of 1,000 mixed attempts: every verdict must be right, and memory must stay flat.

python -m benchmarks.long_sweep [--copies 10] [--workers 8]
"""

import argparse
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import docker

from quickstarted.sandbox.docker.engine import ROLE, SESSION
from tests.support.mock_hosts import MockHost, Reply
from tests.support.model_server import ModelServer, Say, bash, read
from tests.support.project import Project, Ran

REPEAT, AGENTS = 5, ("replay", "claude")
MOST_GROWTH = 1.15  # from the first fifth of the attempts to the last
PASSED, GAP, UNTESTED = "passed", "docs_gap", "harness_error"
SERVE, FETCH = "python3 -m http.server 7200", "curl -fso done http://localhost:7200/"


def kinds(url):
    """name: whether the page is replayed or a list, the commands, and the right class."""
    return {
        "list": (False, ["mkdir out", "touch done"], PASSED),
        "list-fails": (False, ["ls --colr | sort"], GAP),
        "list-unchecked": (False, ["touch other"], GAP),
        "list-download": (False, [f"curl -fso done {url}"], PASSED),
        "list-refused": (False, ["curl -fso done http://refused.test/"], UNTESTED),
        "list-server": (False, [f"{SERVE} &", f"{FETCH} --retry 99 --retry-connrefused"], PASSED),
        "page": (True, ["mkdir out && cd out", "touch ../done"], PASSED),
        "page-fails": (True, ["mkdir out", "mkdir --parent-of a && touch done"], GAP),
        "page-refused": (True, ["curl -fso done https://refused.test/"], UNTESTED),
        "page-server": (True, [SERVE, FETCH], PASSED),
    }


def write_tasks(project, host, copies):
    """Return the model's scripts. It reads the page, and runs the same commands as the replay."""
    scripts = {}
    for name, (is_page, commands, _) in kinds(host.url("/file", "http")).items():
        project.write(f"{name}.md", "# Start\n\n```sh\n" + "\n".join(commands) + "\n```\n")
        scripts[f"<{name}>"] = [read(f"{name}.md"), *map(bash, commands), Say("Done.")]
        for copy in range(copies):
            project.task(
                f"{copy:03}_{name}",
                goal=f"Do <{name}>.",
                docs={"entrypoint": f"../{name}.md"},
                replay={"from": "docs"} if is_page else commands,
                network={"allow": [host.entry]},
            )
    return scripts


def megabytes(pid, field="VmRSS"):
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8")
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def sample(api, project, qs):
    """The resident size of qs, of its gateway, and of its largest relay."""
    (lock,) = Path(project.env["XDG_CACHE_HOME"]).glob("quickstarted/sessions/*.lock")
    sizes = {"qs": megabytes(qs.pid)}
    for role in ("gateway", "relay"):
        found = api.containers(filters={"label": [f"{SESSION}={lock.stem}", f"{ROLE}={role}"]})
        sizes[role] = max(megabytes(api.inspect_container(x)["State"]["Pid"]) for x in found)
    return sizes


def watch(project, qs, total):
    """The largest sizes that were seen in each fifth of the attempts, and the peak of qs."""
    api, fifths, peak = docker.from_env().api, [Counter() for _ in range(5)], 0
    while qs.poll() is None:
        done = len(list(project.out.glob("*/*/report.md")))
        try:
            peak = megabytes(qs.pid, "VmHWM")
            if done < total:
                fifths[done * 5 // total] |= Counter(sample(api, project, qs))
        except (OSError, ValueError, TypeError, docker.errors.NotFound):  # not there yet, or gone
            pass
        time.sleep(2 if done < total - 20 else 0.1)
    return fifths, peak


def wrong_runs(runs):
    for run in runs:
        _, commands, wanted = kinds("")[(name := run["task"].split("_")[1])]
        blamed = not name.endswith("-fails") or (run["blame"] or {}).get("line") == 3 + len(
            commands
        )
        if run["classification"] != wanted or not blamed:
            yield run


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--copies", type=int, default=10, help="each makes 100 attempts")
    parser.add_argument("--workers", type=int, default=8)
    options, started = parser.parse_args(), time.monotonic()
    total = options.copies * len(kinds("")) * len(AGENTS) * REPEAT
    flags = [*(f"--agent={x}" for x in AGENTS), f"--repeat={REPEAT}", "--workers", options.workers]
    with tempfile.TemporaryDirectory() as folder, MockHost() as host:
        host.routes["/file"] = Reply(bytes(1 << 20))
        project, log = Project(Path(folder)), Path(folder, "log")
        with (
            ModelServer(write_tasks(project, host, options.copies)) as server,
            log.open("w") as output,
            project.start("run", *flags, "--out", "out", env=server.env, stdout=output) as qs,
        ):
            fifths, peak = watch(project, qs, total)
        runs = Ran(qs.returncode, log.read_text()[-2000:], project.out).runs
    wrong = list(wrong_runs(runs))
    for run in wrong:
        print(f"{run['task']} is wrong: {run['classification']}: {run['reason']}")
    print("| Attempts | qs | Gateway | Largest relay |\n|---|---|---|---|")
    for number, sizes in enumerate(fifths, 1):
        cells = " | ".join(f"{sizes[name]:.1f} MB" for name in ("qs", "gateway", "relay"))
        print(f"| Up to {total * number // 5:,} | {cells} |")
    classes = dict(Counter(run["classification"] for run in runs))
    seconds = time.monotonic() - started
    print(f"{len(runs) - len(wrong):,} of {total:,} were right, in {seconds:.0f} s: {classes}.")
    print(f"With the final report, qs peaked at {peak:.0f} MB.")
    grew = [name for name, size in fifths[-1].items() if size > fifths[0][name] * MOST_GROWTH]
    if grew:
        print(f"Memory grew in: {', '.join(grew)}.")
    sys.exit(bool(wrong or grew or len(runs) != total or not fifths[-1]))


if __name__ == "__main__":
    main()
