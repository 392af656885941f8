import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.cli.init import _name_for
from quickstarted.plan.scaffold import scaffold
from quickstarted.proxy import registries
from quickstarted.task.config import Config
from quickstarted.task.loading import load_draft, load_task
from quickstarted.task.replay import PageReplay
from tests.plan.conftest import page, sh


def _init(project, text):
    project.write("my docs/start #1.md", text)
    assert project.qs("init", "my docs/start #1.md")[0] == 0
    task = load_task("tasks/project-quickstart.yaml")
    assert isinstance(task.replay, PageReplay)
    assert task.docs.route == [(project.root / "my docs/start #1.md").as_uri()]
    return task


def test_a_node_page_with_a_server_gets_its_image_and_a_wait(project):
    task = _init(project, "```sh\npnpm dev\n```\n\nOpen http://127.0.0.1:5173/app.\n")
    assert task.image == "quickstarted-node"
    assert task.setup == ["npm install -g pnpm"]
    assert task.success.wait_http.url == "http://localhost:5173/app"
    assert "warning" not in project.qs("validate")[1]


@pytest.mark.parametrize(
    "text",
    [
        "```console\n$ pip install acme\nInstalled\n$ acme\ntook 3 ms\nHello: you\n```",
        "```sh\nacme\n```\n\nIt prints:\n\n```\nHello: you\n```",
        "```pycon\n>>> greet()\n'Hello: you'\n```",
    ],
)
def test_steady_sample_output_becomes_the_proposed_check(project, text):
    task = _init(project, text)
    assert (task.image, task.success.expect_output.contains) == (None, ["Hello: you"])


@pytest.mark.parametrize("text", ["```sh\npip install acme\n```", "No code at all."])
def test_with_nothing_to_go_by_the_check_is_the_placeholder(project, text):
    assert _init(project, text).success.is_placeholder


def test_a_page_that_cannot_be_read_still_gets_a_task(project):
    status, text = project.qs("init", "https://docs.acme.test/a", "--offline", "--cache-dir", "c")
    assert status == 0
    assert "Cannot read" in text
    assert load_task("tasks/acme-quickstart.yaml").success.is_placeholder


def test_an_existing_file_is_kept_unless_forced(project):
    project.write("README.md", "Text.")
    mine = project.write("a.yaml", "mine")
    assert project.qs("init", "README.md", "--out", "a.yaml")[0] == 3
    assert mine.read_text(encoding="utf-8") == "mine"
    assert project.qs("init", "README.md", "--out", "a.yaml", "--force", "--name", "3.10")[0] == 0
    assert load_task(mine).name == "3.10"


@pytest.mark.parametrize(
    "arguments",
    [["missing.md"], ["../outside.md"], ["ftp://a.test/"], ["README.md", "--name", "../x"], [""]],
)
def test_nothing_is_written_that_would_not_validate(project, arguments):
    project.write("README.md", "Text.")
    assert project.qs("init", *arguments)[0] == 3
    assert not list(project.root.parent.rglob("*.yaml"))


def test_the_name_comes_from_the_site_or_the_repository():
    assert _name_for("https://www.acme.test/x") == "acme-quickstart"
    assert _name_for(f"https://{registries.GITHUB}/org/Acme.js") == "acme-js-quickstart"


_TEXT = st.text(st.sampled_from([*"ab :#'\"\\\n{}[]!&*%", "\x00", "\x85", "\u2028", "é", "🚀"]))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(_TEXT, _TEXT, _TEXT)
def test_a_scaffold_is_valid_whatever_the_page_holds(tmp_path_factory, heading, output, path):
    after = f"http://localhost:80/{path}" if path else ""
    block = sh(f"$ acme\n{output}", headings=(heading,), after=after)
    made = scaffold("acme", "https://docs.acme.test/", page(block))
    load_draft(made.text, tmp_path_factory.getbasetemp() / "a.yaml", Config())
    assert made.runs == 1
