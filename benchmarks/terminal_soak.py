"""Shows that verdicts which turn on the terminal do not depend on load.

Runs the test suite's cases as whole attempts, again and again on several workers, while one busy
loop for each core competes with them. Every attempt must be right, and have the same class and
blamed line as the other attempts of its case.

    python -m benchmarks.terminal_soak [--rounds 20] [--workers 8] [--busy-loops N] [CASE...]
"""

import argparse
import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from tests.e2e import test_commands, test_terminal
from tests.support.model_server import ModelServer, Say, bash, read
from tests.support.project import Project, Ran
from tests.terminal import cases

LISTS = [
    "fails-before-pipe",
    "source-in-a-traceback-is-no-output",
    "job-fails-late",
    "server-then-client",
    "setup-job-fails",
    "check-job-fails",
    "check-own-server",
]
NAMES = [*cases.CASES, *LISTS, *test_terminal.CASES]


@contextlib.contextmanager
def busy_loops(count):
    loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def write_task(project, task, name):
    if name in cases.CASES:
        cases.write_task(project, task, cases.CASES[name])
    elif name in LISTS:
        project.task(task, **test_commands.CASES[name][0])
    else:
        project.task(task, goal=f"Do <{name}>.", **test_terminal.CASES[name][2])


def is_right(name, run):
    if name in cases.CASES:
        return cases.is_right(cases.CASES[name], run)
    if name in LISTS:
        _, wanted, words = test_commands.CASES[name]
        said = f"{run['reason']}\n{(run['success_check'] or {}).get('output')}"
        return run["classification"] == wanted and words in said
    return run["classification"] == test_terminal.CASES[name][0]


def verdict(run):
    """The class, the blamed line of the page, and the step and line that failed."""
    blame, failure = run["blame"] or {}, run["failure"] or {}
    return run["classification"], blame.get("line"), *map(failure.get, ("phase", "number", "line"))


def attempts(folder, names, agent, options):
    """Each round has its own tasks, so that attempts of different kinds run side by side."""
    project = Project(folder / agent)
    project.write("README.md", test_terminal.README)
    for number in range(options.rounds):
        for name in names:
            write_task(project, f"{number:03}_{name}", name)
    scripts = {
        f"<{name}>": [read("README.md"), *map(bash, commands), Say("Done.")]
        for name, (_, commands, _) in test_terminal.CASES.items()
    }
    flags = ["--agent", agent, "--workers", options.workers, "--quiet", "--out", project.out]
    with ModelServer(scripts) as server, project.start("run", *flags, env=server.env) as qs:
        output, _ = qs.communicate()
    return Ran(qs.returncode, output, project.out).runs


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--workers", type=int, default=8)
    parser.add_argument("--busy-loops", type=int, default=os.cpu_count())
    parser.add_argument("cases", nargs="*", metavar="CASE")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(NAMES):
        parser.error(f"no such case: {', '.join(unknown)}. There are: {', '.join(NAMES)}")
    return options


def main():
    options, started = parse_options(), time.monotonic()
    names, folder = options.cases or NAMES, Path(tempfile.mkdtemp(prefix="soak-"))
    by_agent = defaultdict(list)
    for name in names:
        by_agent["claude" if name in test_terminal.CASES else "replay"].append(name)
    with busy_loops(options.busy_loops):
        runs = [run for x, own in by_agent.items() for run in attempts(folder, own, x, options)]
    right, seen = 0, defaultdict(Counter)
    for run in runs:
        name = run["task"].partition("_")[2]
        seen[name][verdict(run)] += 1
        right += is_right(name, run)
        if not is_right(name, run):
            print(f"{run['task']} is wrong: {run['classification']}: {run['reason']}")
    varied = [name for name, verdicts in seen.items() if len(verdicts) > 1]
    for name in varied:
        print(f"{name} varies: {dict(seen[name])}")
    # Equal digests show that two soaks saw the same verdicts.
    digest = hashlib.sha256(repr(sorted((x, list(seen[x])) for x in seen)).encode()).hexdigest()
    total, seconds = len(names) * options.rounds, time.monotonic() - started
    print(f"{right} of {total} attempts were right, in {seconds:.0f} s.")
    print(f"{len(varied)} of {len(names)} cases varied. The verdicts' digest is {digest[:8]}.")
    if varied or right < total:
        sys.exit(f"The runs are in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
