"""action.yml and the examples, held to the command line."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
import yaml

from quickstarted.cli.app import build_app
from tests.report.samples import runs, sweep

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())
STEP = next(step for step in ACTION["runs"]["steps"] if step.get("id") == "qs")
USES = [
    step["with"]
    for path in sorted((ROOT / "docs/examples").glob("github-*.yml"))
    for job in yaml.safe_load(path.read_bytes())["jobs"].values()
    for step in job["steps"]
    if step["uses"].startswith("OWNER/")
]


def run_step(inputs, program='printf "%s\\0" "$@"'):
    """Run the action's script as a runner does, with `program` in the place of qs."""
    temp = Path("runner temp").absolute()
    qs = temp / "quickstarted-venv/bin/qs"
    qs.parent.mkdir(parents=True)
    qs.write_text(f"#!/bin/sh\n{program}\n", encoding="utf-8")
    qs.chmod(0o755)
    assert inputs.keys() <= ACTION["inputs"].keys()
    values = {name: each.get("default", "") for name, each in ACTION["inputs"].items()} | inputs
    values["github.action_repository"] = "owner/qs"
    env = {key: str(values[v.split()[1].removeprefix("inputs.")]) for key, v in STEP["env"].items()}
    env["GITHUB_SERVER_URL"] = "https://forge.test"
    env |= {"PATH": os.environ["PATH"], "RUNNER_TEMP": str(temp), "GITHUB_OUTPUT": "outputs"}
    shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEP["run"]]
    return subprocess.run(shell, env=env, capture_output=True, encoding="utf-8", check=False)


def parse(words):
    name, *arguments = words
    command = typer.main.get_command(build_app(name)).commands[name]
    return command.make_context(name, arguments).params


def test_no_expression_is_pasted_into_a_script():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_inputs_reach_qs_as_words_and_are_never_run():
    Path("a.yaml").touch()
    tasks = "*.yaml 'my tasks/b.yaml'\n--example '$(touch ran)'"
    done = run_step({"tasks": tasks, "model": "a b; `touch ran`", "args": "--image '$HOME'"})
    words = done.stdout.split("\0")[:-1]
    assert words[:5] == ["run", "--model=a b; `touch ran`", "--patch", "--image", "$HOME"]
    assert words[-5:] == ["--", "*.yaml", "my tasks/b.yaml", "--example", "$(touch ran)"]
    assert not Path("ran").exists()


def test_the_action_names_its_repository_as_the_contact():
    assert run_step({}, 'printf %s "$QUICKSTARTED_CONTACT"').stdout == "https://forge.test/owner/qs"


def test_no_workflow_uses_an_action_that_needs_node_20():
    first_on_node_24 = {"upload-artifact": 6, "download-artifact": 7, "checkout": 5}
    for path in [ROOT / "action.yml", *ROOT.glob("docs/examples/github-*.yml")]:
        for name, major in re.findall(r"uses: actions/([\w-]+)@v(\d+)", path.read_text("utf-8")):
            assert int(major) >= first_on_node_24[name], path


def test_the_action_installs_a_working_qs_with_uv(tmp_path):
    step = next(step for step in ACTION["runs"]["steps"] if step.get("id") == "install")
    Path("uv.toml").write_text("not for the action", encoding="utf-8")
    tools = Path(sys.executable).parent
    env = {"QS_UV": tools / "uv", "GITHUB_ACTION_PATH": ROOT, "RUNNER_TEMP": tmp_path}
    env["PATH"] = f"{tools}:{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", step["run"]], env=os.environ | env, check=True)
    subprocess.run(
        [tmp_path / "quickstarted-venv/bin/qs", "validate", "--example=hello"], check=True
    )


@pytest.mark.parametrize(("given", "allowed"), [("true", True), ("false", False), ("", False)])
def test_docker_is_allowed_only_on_request(given, allowed):
    assert (
        parse(run_step({"allow-docker": given}).stdout.split("\0")[:-1])["allow_docker"] == allowed
    )


def test_an_unclosed_quote_fails_the_step():
    done = run_step({"tasks": "a.yaml 'b.yaml"})
    assert (done.returncode, done.stdout, "quote" in done.stderr) == (1, "", True)


@pytest.mark.parametrize("inputs", USES)
def test_the_examples_give_qs_only_flags_that_it_has(inputs):
    inputs = inputs | ({"shard": "1/4"} if "shard" in inputs else {})
    assert parse(run_step(inputs).stdout.split("\0")[:-1])["github_summary"]


def test_the_gitlab_example_gives_qs_only_flags_that_it_has():
    job = yaml.safe_load((ROOT / "docs/examples/gitlab-ci.yml").read_bytes())["quickstart"]
    flags = parse(shlex.split(job["script"][-1])[1:])
    assert str(flags["junit"]) == job["artifacts"]["reports"]["junit"]


def test_the_action_merges_shards_and_fails_with_the_verdict():
    for index in (1, 2):
        sweep(f"shards/{index}", runs("pg"), shard=(index, 2))
    qs = shlex.quote(str(Path(sys.executable).with_name("qs")))
    done = run_step({"merge": "shards"}, f'exec {qs} "$@"')
    lines = Path("outputs").read_text(encoding="utf-8").splitlines()
    outputs = dict(line.split("=", 1) for line in lines)
    assert (done.returncode, outputs["exit-status"]) == (1, "1")
    left = {path.name for path in Path(outputs["results"]).iterdir()}
    assert left == {"results.json", "report.html", "junit.xml", "a"}
