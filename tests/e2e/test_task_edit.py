"""The YAML that an inconclusive attempt offers can be pasted, and loses nothing of the task."""

import yaml

from quickstarted import api
from quickstarted.events import Correction
from quickstarted.run.task_edit import task_edit
from tests.report.samples import run


def paste(path, text):
    """Replace the file's top-level keys, as the instruction says."""
    kept = yaml.safe_load(path.read_bytes())
    kept = {key: value for key, value in kept.items() if key not in yaml.safe_load(text)}
    path.write_text(f"{yaml.safe_dump(kept)}{text}\n", encoding="utf-8")
    return api.load_task(path)


def test_a_budget_and_a_refused_host_come_with_the_file_the_value_and_yaml(project):
    budgets = {"max_command_seconds": 1, "max_turns": 7}
    slow = project.task("slow", replay=["sleep 500"], budgets=budgets)
    network = {"allow": ["a.test"], "ignore": ["c.test"]}
    closed = project.task("closed", replay=["curl -f https://b.test/"], network=network)
    ran = project.run("--allow", "flag.test")
    edit = ran["slow"]["task_edit"]
    assert edit["file"] == "tasks/slow.yaml"
    assert edit["now"] == "`max_command_seconds` under `budgets` is now 1."
    assert f"\n{edit['yaml']}\n" in ran.output
    budgets = paste(slow, edit["yaml"]).budgets
    assert (budgets.max_command_seconds, budgets.max_turns) == (300, 7)
    network = paste(closed, ran["closed"]["task_edit"]["yaml"]).network
    assert (network.allow, network.ignore) == (["a.test", "b.test"], ["c.test"])


def test_corrections_join_the_settings_that_the_task_has(project):
    path = project.task(replay={"from": "docs", "skip": "brew"}, tools=["uv"])
    corrections = [Correction(yaml='skip: ["no"]'), Correction(yaml="tools: [go]")]
    edit = task_edit(run("h", corrections=corrections), api.load_task(path))
    task = paste(path, edit.yaml)
    assert (task.replay.skip, task.tools) == (["brew", "no"], ["uv", "go"])


def test_a_limit_that_the_task_does_not_set_gets_no_yaml(project):
    task = api.load_task(project.task())
    for budget in ("memory", "max_tokens"):
        assert (
            task_edit(run("b", budget=budget, advice="Raise `--memory` for `2027-13-45`."), task)
            is None
        )
