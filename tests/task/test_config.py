import pytest

from quickstarted.task.config import load_config
from quickstarted.task.loading import TaskError


def test_without_a_config_nothing_is_set(project):
    config = load_config()
    assert (config.file, config.run.out, config.run.workers) == (None, None, None)


def test_the_config_is_found_above_and_its_paths_are_its_own(project):
    file = project.write("quickstarted.yaml", b"\xef\xbb\xbfrun:\r\n  out: res\r\n  workers: 3\r\n")
    config = load_config(project.write("a/b/c").parent)
    assert (config.file, config.run.out, config.run.workers) == (file, project.root / "res", 3)


@pytest.mark.parametrize("key", ["out", "junit", "cache_dir", "prices"])
@pytest.mark.parametrize("path", ["../x", "/x", "up/x", ".git/hooks/x", "~/x"])
def test_a_config_cannot_point_outside_the_project(project, key, path):
    (project.root / "up").symlink_to(project.root.parent)
    project.write("quickstarted.yaml", f"run:\n  {key}: {path}\n")
    with pytest.raises(TaskError, match=rf"quickstarted\.yaml:2: run\.{key}"):
        load_config()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("run: {worker: 2}", "Did you mean `workers`"),
        ("run: {backend: local}", "'auto' or 'docker'"),
        ("tasks: {budget: {}}", "Did you mean `budgets`"),
        ("tasks: [a.yaml]", "key: value"),
    ],
)
def test_a_config_s_mistakes_get_their_mend(project, text, said):
    project.write("quickstarted.yaml", text)
    with pytest.raises(TaskError, match=said):
        load_config()


def test_defaults_merge_by_key_and_the_task_wins(project):
    project.write("data.csv")
    project.write(
        "quickstarted.yaml",
        """\
tasks:
  image: node:22
  setup: [a, b]
  env: {A: config, B: config, C: config}
  files: {data.csv: data.csv}
  docs: {path: ['https://other.test/'], allow: [more.test]}
  budgets: {max_turns: 3, max_seconds: 9}
  success: {wait_http: {timeout: 90}}
""",
    )
    task = project.load(setup="[c]", env="{A: own, C: }", budgets="{max_turns: 7}", image="null")
    assert (task.image, task.setup) == ("node:22", ["c"])
    assert task.env == {"A": "own", "B": "config", "C": ""}
    assert task.files == {"data.csv": project.root / "data.csv"}
    assert task.docs_hosts == ["docs.acme.test", "more.test"]
    assert (task.budgets.max_turns, task.budgets.max_seconds) == (7, 9)
    assert task.success.wait_http is None


def test_a_bad_default_is_reported_at_the_config_s_line(project):
    project.write("quickstarted.yaml", "tasks:\n  budgets:\n    max_seconds: -1\n")
    assert project.error(budgets="{max_turns: 2}").startswith("quickstarted.yaml:3: ")
