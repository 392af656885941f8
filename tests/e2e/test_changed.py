"""`qs run --changed`, in a real git repository."""

import subprocess

import pytest

from quickstarted import api
from quickstarted.run.changes import change_finder

WEB = {"entrypoint": "https://docs.acme.test/start"}


def git(project, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@acme.test"]
    subprocess.run(["git", *identity, *arguments], cwd=project.root, check=True)


@pytest.fixture
def repository(project, monkeypatch):
    monkeypatch.chdir(project.root)
    for name in ("check.sh", "data/a b.txt", "src/app.py", "site/start.md", "docs/other.md"):
        project.write(name, "test -f done\n")
    project.write("docs/guide.md", '# Guide\n\n--8<-- "part.md"\n')
    project.write("docs/part.md", '```python\n--8<-- "../src/app.py"\n```\n')
    project.write(".gitignore", "dist\nout\n*.pyc\n")
    project.task("readme", replay=["touch done"])
    project.task("guide", docs={"entrypoint": "../docs/guide.md"})
    project.task("web", docs=WEB, files={"data": "../data"}, success={"file": "../check.sh"})
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(project, *command)
    return project


def changed(project, *docs_from, follows_links=False):
    tasks = list(map(api.load_task, sorted(project.root.glob("tasks/*"))))
    why = change_finder("HEAD", docs_from, follows_links=follows_links)
    return [task.name for task in tasks if why(task)]


@pytest.mark.parametrize(
    ("name", "tasks"),
    [
        ("README.md", ["readme"]),
        ("src/app.py", ["guide"]),
        ("check.sh", ["web"]),
        ("data/new é.txt", ["web"]),
        ("data/cache.pyc", []),
        ("docs/other.md", []),
        ("quickstarted.yaml", ["guide", "readme", "web"]),
    ],
)
def test_an_edit_selects_the_tasks_that_depend_on_it(repository, name, tasks):
    repository.write(name, "false\n")
    assert changed(repository) == tasks


def test_deleted_ignored_and_new_files_count(repository):
    (repository.root / "docs/part.md").unlink()
    (repository.root / "data/a b.txt").rename(repository.root / "moved.txt")
    repository.write("data/kept.pyc", "")
    repository.task("new")
    assert changed(repository) == ["guide", "new", "web"]
    repository.write("dist/acme-1-py3-none-any.whl", "")
    repository.task("readme", packages=["../dist/*.whl"])
    git(repository, "add", ".")
    git(repository, "commit", "-qm", "Test the wheel")
    assert changed(repository) == ["readme", "web"]


def test_pages_from_a_folder_a_preview_or_a_link_count(repository):
    assert changed(repository, "https://docs.acme.test/=site") == []
    assert changed(repository, "https://docs.acme.test/=https://preview.acme.test/") == ["web"]
    repository.write("site/start.md", "New.\n")
    assert changed(repository, "https://docs.acme.test/=site") == ["web"]
    assert changed(repository, follows_links=True) == ["guide", "readme"]


def test_a_run_says_what_it_left_out_and_passes_if_nothing_changed(repository):
    nothing = repository.run("--changed", "HEAD", "--junit", "out/junit.xml")
    assert (nothing.status, nothing.runs) == (0, [])
    repository.write("README.md", "# Start\n\n```sh\ntouch done\n```\n")
    git(repository, "commit", "-qam", "Shorten")
    ran = repository.run("--changed", "HEAD~1")
    assert (ran.status, [run["task"] for run in ran.runs]) == (0, ["readme"])
    assert "Running readme: README.md differs from HEAD~1." in ran.output
    assert "none of their files differs from HEAD~1: guide." in ran.output
    assert ran.results["sweep"]["left_out"] == ["guide", "web"]


@pytest.mark.parametrize("ref", ["no-such-branch", "--output=x", ""])
def test_an_unknown_revision_is_bad_usage(repository, ref):
    ran = repository.run(f"--changed={ref}")
    assert (ran.status, "fetch-depth" in ran.output) == (3, True)


def test_unchanged_pages_of_a_folder_are_not_even_read(repository):
    (repository.root / "docs/other.md").write_bytes(b"\xff is not UTF-8, so reading it would fail")
    git(repository, "commit", "-qam", "Damage a page")
    repository.write("docs/new.md", "# New\n\n```console\n$ expr 1 + 1\n2\n```\n")
    repository.write("docs/prose.md", "# Nothing to run\n")
    ran = repository.run("docs", "--changed", "HEAD")
    assert (ran.status, [run["task"] for run in ran.runs]) == (0, ["docs-new"]), ran.output


def test_the_api_loads_only_the_pages_that_changed(repository):
    assert api.load_pages(["README.md", "docs"], changed="HEAD") == []
    repository.write("docs/other.md", "```js\nconsole.log(1)\n```\n")
    (task,) = api.load_pages(["README.md", "docs"], changed="HEAD")
    assert task == api.load_pages(["docs/other.md"])[0]
