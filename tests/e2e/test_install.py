"""The built wheel works away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


@pytest.fixture(scope="module")
def wheel(module_project):
    dist = module_project.root / "dist"
    subprocess.run([UV, "build", "-q", "--out-dir", dist, ROOT], check=True)  # by way of an sdist
    return next(dist.glob("quickstarted_runner-*.whl"))


def test_the_installed_wheel_runs_an_example(wheel, project):
    tools = {
        "UV_TOOL_DIR": str(project.root / "tools"),
        "UV_TOOL_BIN_DIR": str(project.root / "bin"),
    }
    options = {"cwd": project.root, "env": project.env | tools}
    subprocess.run(
        [UV, "tool", "install", "-q", "--python", sys.executable, wheel], check=True, **options
    )
    subprocess.run([project.root / "bin/qs", "run", "--example", "hello"], check=True, **options)
    version = subprocess.check_output([project.root / "bin/quickstarted", "--version"], text=True)
    assert version.split()[-1] in wheel.name


@pytest.mark.usefixtures("wheel")
def test_our_own_quickstart_passes(module_project):
    shutil.copy(ROOT / "README.md", module_project.root)
    shutil.copytree(ROOT / "tasks", module_project.root / "tasks")
    ran = module_project.run("tasks/self")
    assert ran.status == 0, ran.output
    assert any(each["given"] for each in ran["own-quickstart"]["downloads"])
