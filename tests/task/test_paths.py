import pytest

from quickstarted.errors import UsageError
from quickstarted.project import project_root
from quickstarted.task.config import Config, load_config
from quickstarted.task.fields import _checked_entry
from quickstarted.task.loading import TaskError, load_task, load_tasks

USES = [
    ("docs", "{entrypoint: '%s'}"),
    ("docs", "{path: ['https://a.test/', '%s']}"),
    ("docs", "{entrypoint: 'https://a.test/', source: '%s'}"),
    ("files", "{a: '%s'}"),
    ("packages", "['%s']"),
    ("success", "{file: '%s'}"),
]


@pytest.mark.parametrize(("key", "form"), USES)
def test_no_path_leads_outside_the_project(project, key, form):
    outside = project.root.parent / "outside.md"
    project.write("tasks/keep")
    (project.root / "tasks/link.md").symlink_to(outside)
    (project.root / "tasks/up").symlink_to(outside.parent)
    for path in ("../../outside.md", outside, "link.md", "up/outside.md"):
        assert "outside the project" in project.error(**{key: form % path})


def test_a_file_url_is_a_path_like_any_other(project):
    url = (project.root.parent / "outside.md").as_uri()
    assert "outside the project" in project.error(docs=f"{{entrypoint: '{url}'}}")


def test_a_glob_cannot_match_a_link_that_leads_out(project):
    project.write("dist/ok.whl")
    (project.root / "dist/bad.whl").symlink_to(project.root.parent / "outside.md")
    assert "outside the project" in project.error(packages="[../dist/*.whl]")


def test_a_glob_that_matches_nothing_says_to_build(project):
    assert "Build it first" in project.error(packages="[../dist/*.whl]")


def test_git_s_own_folder_is_closed(project):
    project.write(".git/config", "token")
    assert "into .git" in project.error(files="{a: ../.git/config}")


def test_odd_paths_are_errors_and_no_crash(project):
    project.write("tasks/keep")
    (project.root / "tasks/loop").symlink_to("loop")
    for path in ("loop", "x" * 5000, "keep/below"):
        assert "does not exist" in project.error(files=f"{{a: {path}}}")


def test_the_caller_s_environment_is_never_expanded(project, monkeypatch):
    monkeypatch.setenv("TOKEN", "private")
    assert project.load(env="{A: '${TOKEN}'}").env == {"A": "${TOKEN}"}
    for path in ("~/x", "$HOME/x"):
        assert "not expanded" in project.error(files=f"{{a: '{path}'}}")


@pytest.mark.parametrize("name", ["../a", "/etc/a", "a/../../b", "''", "~/a"])
def test_a_files_key_stays_in_the_workspace(project, name):
    project.write("tasks/data")
    assert "not inside the workspace" in project.error(files=f"{{{name}: data}}")


@pytest.mark.parametrize("source", ["acme.yaml", "check.sh", "alias.sh"])
def test_the_reader_is_never_handed_the_check(project, source):
    project.write("tasks/check.sh", "test -f a")
    (project.root / "tasks/alias.sh").symlink_to("check.sh")
    error = project.error(files=f"{{a: {source}}}", success="{file: check.sh}")
    assert "show the reader the check" in error


def test_a_link_local_host_cannot_be_named():
    with pytest.raises(ValueError, match="link-local"):
        _checked_entry("169.254.0.9")


@pytest.mark.parametrize("name", ["task.yaml", "quickstarted.yaml"])
def test_a_link_to_a_file_elsewhere_is_not_read(project, name):
    (project.root / name).symlink_to(project.root.parent / "outside.md")
    with pytest.raises(TaskError, match="is a link") as caught:
        load_task("task.yaml", load_config())
    assert "private" not in str(caught.value)


def test_the_project_is_the_first_root_that_holds_the_task(tmp_path, monkeypatch):
    top = tmp_path.resolve()
    file = top / "a/b/c/d/task.yaml"
    file.parent.mkdir(parents=True)
    (top / "other").mkdir()
    monkeypatch.chdir(top / "other")
    assert project_root(file, top / "other/quickstarted.yaml") == file.parent
    monkeypatch.chdir(top / "a/b/c")
    assert project_root(file) == top / "a/b/c"
    assert project_root(file, top / "a/b/quickstarted.yaml") == top / "a/b"
    (top / "a/.git").touch()
    assert project_root(file, top / "a/b/quickstarted.yaml") == top / "a"


def _names(*arguments, examples=()):
    return [task.name for task in load_tasks(list(arguments), list(examples), Config())]


def test_tasks_are_found_by_file_folder_and_glob(project):
    project.task("here.yaml", name="here")
    project.write("quickstarted.yaml")
    assert _names() == ["here"]
    project.task("tasks/b.yml", name="b")
    project.task("tasks/a.yaml", name="a")
    project.task("tasks/deep/[c].yaml", name="c")
    assert _names() == ["a", "b"]
    assert _names("tasks/b.yml", "tasks") == ["b", "a"]
    assert _names("tasks/**/*.yaml") == ["a", "c"]
    assert _names("tasks/deep/[c].yaml") == ["c"]
    with pytest.raises(UsageError, match="matches no file"):
        _names("nothing/*.yaml")


def test_names_are_unique_whatever_their_case(project):
    project.task("tasks/a.yaml", name="Acme")
    project.task("tasks/b.yaml", name="acme")
    with pytest.raises(TaskError, match=r"tasks/b\.yaml:1: name: tasks/a\.yaml has this name"):
        _names()


def test_an_example_is_untouched_by_the_user_s_config(project):
    project.write("quickstarted.yaml", "tasks: {env: {MINE: x}}")
    [task] = load_tasks([], ["hello"], load_config())
    assert "MINE" not in task.env
    assert task.root == task.file.parent
    with pytest.raises(UsageError, match=r"There are: .*hello"):
        _names(examples=["../hello"])
