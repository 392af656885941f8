"""The tutorial's commands run, and print what it shows."""

import re
import subprocess
from pathlib import Path

import yaml

from quickstarted.docs.options import DocsOptions
from quickstarted.docs.service import read_one
from tests.report.test_ci_files import parse, run_step
from tests.support.project import QS

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


def test_the_tutorial_leads_from_a_broken_readme_to_a_job_that_passes(project, monkeypatch):
    install, *blocks = read_one(str(TUTORIAL), DocsOptions()).blocks
    assert "pip install <source>" in install.text  # as in the README, which has its own test
    env = project.env | {"PATH": f"{Path(QS).parent}:{project.env['PATH']}"}
    folder, statuses, output = project.root, [], ""
    for block in blocks:
        if block.language == "sh":
            script = f"exec 2>&1\n{block.text}"
            done = subprocess.run(
                ["bash", "-ec", script], cwd=folder, env=env, stdout=subprocess.PIPE, check=False
            )
            folder, output = project.root / "tables", done.stdout.decode()
            statuses.append(done.returncode)
        elif block.language == "text":
            for line in set(block.text.split("\n")) - {"...", "  ..."}:
                assert re.sub(r"[\d.]+ s\)", "", line) in re.sub(r"[\d.]+ s\)", "", output)
    assert statuses == [0, 1, 1, 0, 0, 0, 0]
    monkeypatch.chdir(folder)
    workflow = yaml.safe_load(Path(".github/workflows/quickstart.yml").read_bytes())
    inputs = workflow["jobs"]["replay"]["steps"][-1]["with"]
    flags = parse(run_step(inputs).stdout.split("\0")[:-1])
    assert (list(flags["tasks"]), flags["patch"]) == (["README.md"], True)
