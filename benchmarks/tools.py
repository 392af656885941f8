"""Times a warm one-step task with and without `tools`, in turns."""

import statistics
import tempfile
import time
from pathlib import Path

from tests.support.project import Project

RUNS = 15
CASES = {"none": [], "python": ["python@3.11"], "java": ["java"], "go": ["go"]}


def main():
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        seconds = {name: [] for name in CASES}
        for name, tools in CASES.items():
            project.task(name, tools=tools, replay=["touch done"])
        for _ in range(RUNS + 1):
            for name in CASES:
                started = time.monotonic()
                ran = project.run(f"tasks/{name}.yaml")
                assert ran.status == 0, ran.output
                seconds[name].append(time.monotonic() - started)
    for name, (_first, *warm) in seconds.items():
        print(f"tools: {name:8}median {statistics.median(warm):.2f} s, best {min(warm):.2f} s")


if __name__ == "__main__":
    main()
