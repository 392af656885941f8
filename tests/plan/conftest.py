import os
import subprocess
import sys
from pathlib import Path

import pytest

from quickstarted.events import Block
from quickstarted.markup.page import Page
from quickstarted.plan.planner import make_plan
from quickstarted.task.replay import PageReplay
from tests.task.conftest import project  # noqa: F401


def sh(text, **fields):
    return Block(text=text, **{"language": "sh", **fields})


def page(*blocks, url="start.md"):
    return Page(url=url, markdown="", blocks=blocks)


def plan_of(*blocks, **selectors):
    return make_plan([page(*blocks)], PageReplay(**selectors), prepared=True)


def commands(*blocks, **selectors):
    return [step.command for step in plan_of(*blocks, **selectors).steps]


@pytest.fixture
def replay(tmp_path):
    """Run a plan in one real bash. Gives its output, and the origin of the step that failed."""

    def run(plan):
        script = "".join(
            f"{step.command}\n[ $? = 0 ] || exit {number}\n"
            for number, step in enumerate(plan.steps, 1)
        )
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        shell = subprocess.run(
            ["bash", "-c", script],
            cwd=tmp_path,
            env={"PATH": path, "HOME": str(tmp_path), "TMPDIR": str(tmp_path)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        failed = plan.steps[shell.returncode - 1].origin if shell.returncode else None
        return shell.stdout, failed and (failed.block, failed.line)

    return run
