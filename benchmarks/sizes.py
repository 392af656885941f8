"""Times each feature at a usual size and at ten times that, through the CLI and the Python API.

python -m benchmarks.sizes [--rounds N] [--only cli|api] [--small] [WORK...]
"""

import argparse
import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.timing import QS, spread
from tests.support.project import Project, Ran

API = """
import json, pathlib, sys
from quickstarted import api
options = api.RunOptions(out=pathlib.Path("out"), **json.loads(sys.argv[2]))
api.run(api.load_pages([sys.argv[1]], changed=options.changed), options)
"""


@dataclass
class Work:
    """What to run, as flags and as `RunOptions`, and the verdicts that it must give."""

    target: str
    verdicts: dict[str, int]
    flags: list[str] = field(default_factory=list)
    options: dict[str, object] = field(default_factory=dict)


def fence(language, code):
    return f"Then:\n\n```{language}\n{code}\n```\n\n"


def page(project, blocks, verdict="passed"):
    project.write("README.md", "# Start\n\n" + "".join(blocks))
    return Work("README.md", {verdict: 1})


def python_examples(project, size):
    linked = (f"x{n} = x{n - 1} + 1\nprint(x{n})\n#> {n}" for n in range(1, size))
    return page(project, [fence("python", code) for code in ["x0 = 0", *linked]])


def javascript_examples(project, size):
    linked = (f"const x{n} = x{n - 1} + 1\nconsole.log(x{n}) //=> {n}" for n in range(1, size))
    return page(project, [fence("js", code) for code in ["const x0 = 0", *linked]])


def commands(project, size):
    return page(project, [fence("console", f"$ expr {n} + 1\n{n + 1}") for n in range(size)])


def broken_commands(project, size):
    broken = (fence("sh", f"ls --flag-{n}") for n in range(1, size))
    return page(project, [fence("console", "$ expr 1 + 1\n2"), *broken], "docs_gap")


def matrix(project, size):
    labels = [f"way{n}" for n in range(size)]
    tabs = (f'=== "{label}"\n\n    ```sh\n    touch {label}\n    ```\n\n' for label in labels)
    page(project, tabs)
    flags = ["--matrix", f"tabs={','.join(labels)}"]
    return Work("README.md", {"passed": size}, flags, {"matrix": {"tabs": labels}})


def write_folder(project, size):
    for number in range(size):
        blocks = (fence("console", f"$ expr {number} + {n}\n{number + n}") for n in range(1, 6))
        project.write(f"docs/page-{number}.md", f"# Page {number}\n\n" + "".join(blocks))


def folder(project, size):
    write_folder(project, size)
    return Work("docs", {"passed": size})


def folder_shard(project, size):
    """Every page is read and planned, and two of them run."""
    write_folder(project, size)
    count = size // 2
    return Work("docs", {"passed": 2}, ["--shard", f"1/{count}"], {"shard": (1, count)})


def folder_changed(project, size):
    write_folder(project, size)
    git = ["git", "-c", "user.name=qs", "-c", "user.email=qs@example.test"]
    for arguments in (["init", "-q"], ["add", "docs"], ["commit", "-qm", "Add the docs"]):
        subprocess.run([*git, *arguments], cwd=project.root, check=True)
    project.write("docs/page-0.md", (project.root / "docs/page-0.md").read_text() + "Done.\n")
    return Work("docs", {"passed": 1}, ["--changed", "HEAD"], {"changed": "HEAD"})


def page_alone(project, size):
    write_folder(project, size)
    return Work("docs/page-0.md", {"passed": 1})


WORKS: dict[str, tuple[str, int, Callable[[Project, int], Work]]] = {
    "python": ("A page of {} linked Python examples", 50, python_examples),
    "javascript": ("A page of {} linked JavaScript examples", 50, javascript_examples),
    "commands": ("A page of {} commands with shown output", 50, commands),
    "broken": ("A page of {} commands that fail", 50, broken_commands),
    "matrix": ("A matrix of {} tabs", 10, matrix),
    "folder": ("A whole folder of {} pages", 20, folder),
    "shard": ("Two pages as a shard of a folder of {}", 200, folder_shard),
    "changed": ("`--changed` with one changed page of {}", 200, folder_changed),
    "alone": ("That page of {} alone", 200, page_alone),
}


def own_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(project, work, way):
    """The wall clock of the whole process, and its CPU time, which leaves out its containers."""
    command = [sys.executable, "-c", API, work.target, json.dumps(work.options)]
    if way == "cli":
        command = [QS, "run", work.target, *work.flags, "--out", "out"]
    shutil.rmtree(project.out, ignore_errors=True)
    before, started = own_cpu(), time.perf_counter()
    done = subprocess.run(
        command, cwd=project.root, env=project.env, capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - started
    ran = Ran(done.returncode, done.stdout + done.stderr, project.out)
    if Counter(run["classification"] for run in ran.runs) != work.verdicts:
        sys.exit(f"Expected {work.verdicts}, but got:\n{ran.output[-2000:]}")
    return seconds, own_cpu() - before


def cell(project, work, way, rounds):
    wall, cpu = zip(*(measure(project, work, way) for _ in range(rounds)), strict=True)
    seconds = spread(wall) if rounds > 1 else f"{wall[0]:.2f} s"
    return f"{seconds}; CPU {statistics.median(cpu):.2f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--only", choices=["cli", "api"])
    parser.add_argument("--small", action="store_true", help="leave out the larger size")
    parser.add_argument("works", nargs="*", metavar="WORK", help=", ".join(WORKS))
    options = parser.parse_args()
    if unknown := set(options.works) - set(WORKS):
        parser.error(f"no such work: {', '.join(unknown)}")
    ways = [options.only] if options.only else ["cli", "api"]
    print(f"| Work | {' | '.join(map(str.upper, ways))} |\n|---|{'---|' * len(ways)}")
    for title, usual, prepare in map(WORKS.get, options.works or WORKS):
        for size in [usual] if options.small else [usual, usual * 10]:
            with tempfile.TemporaryDirectory() as root:
                project = Project(Path(root))
                work = prepare(project, size)
                cells = [cell(project, work, way, options.rounds) for way in ways]
            print(f"| {title.format(f'{size:,}')} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
