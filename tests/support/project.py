"""A user's project folder, and `qs` run in it as a user would."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

QS = str(Path(sys.executable).with_name("qs"))


@dataclass
class Ran:
    status: int
    output: str
    out: Path

    @property
    def results(self):
        assert (self.out / "results.json").exists(), self.output
        return json.loads((self.out / "results.json").read_text(encoding="utf-8"))

    @property
    def runs(self):
        return [run for task in self.results["tasks"] for run in task["runs"]]

    def __getitem__(self, name):
        """The first attempt of a task."""
        return next(run for run in self.runs if run["task"] == name)

    def trace(self, name, kind=None):
        lines = (self.out / self[name]["trace"]).read_text(encoding="utf-8").splitlines()
        return [event for event in map(json.loads, lines) if kind in (None, event["type"])]


class Project:
    def __init__(self, folder):
        self.root = folder / "project"
        self.out = self.root / "out"
        (self.root / ".git").mkdir(parents=True)
        self.env = {k: v for k, v in os.environ.items() if not k.endswith("_API_KEY")}
        self.env["XDG_CACHE_HOME"] = str(folder / "cache")
        self.write("README.md", "# Start\n\nMake a file:\n\n```sh\ntouch done\n```\n")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def task(self, name="task", check="test -f done", **fields):
        """Write tasks/NAME.yaml. Paths in it are relative to tasks/."""
        task = {
            "name": name,
            "goal": "Make the file done.",
            "docs": {"entrypoint": "../README.md"},
            "success": {"script": check},
        }
        return self.write(f"tasks/{name}.yaml", yaml.safe_dump(task | fields, sort_keys=False))

    def start(self, *arguments, env=None, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.Popen(
            [QS, *map(str, arguments)],
            cwd=self.root,
            env=self.env | (env or {}),
            **{"stdin": subprocess.PIPE} | streams | options,
        )

    def qs(self, *arguments, env=None, stdin=None):
        with self.start(*arguments, env=env) as process:
            try:
                output, _ = process.communicate(stdin, timeout=600)
            finally:
                process.kill()
        assert "quickstarted/cli/main.py" not in output, f"qs crashed:\n{output}"
        return Ran(process.returncode, output, self.out)

    def run(self, *arguments, env=None):
        return self.qs("run", "--out", self.out, *arguments, env=env)
