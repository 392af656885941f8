import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.cli.init import _name_for
from quickstarted.errors import UsageError
from quickstarted.plan.scaffold import scaffold
from quickstarted.proxy import registries
from quickstarted.targets import split_arguments
from quickstarted.task.config import Config
from quickstarted.task.loading import load_draft, load_task
from quickstarted.task.replay import PageReplay
from tests.plan.conftest import plan_of, sh


def _init(project, text):
    project.write("my docs/start #1.md", text)
    assert project.qs("init", "my docs/start #1.md")[0] == 0
    task = load_task("tasks/project-quickstart.yaml")
    assert isinstance(task.replay, PageReplay)
    assert task.docs.route == [(project.root / "my docs/start #1.md").as_uri()]
    return task


def _text(project):
    return (project.root / "tasks/project-quickstart.yaml").read_text(encoding="utf-8")


def test_a_node_page_with_a_server_gets_its_tools_and_a_proposed_wait(project):
    task = _init(project, "```sh\npnpm create acme\n```\n\nOpen http://127.0.0.1:5173/app.\n")
    assert (task.tools, task.success.from_docs) == (["pnpm"], True)
    assert '# wait_http: {url: "http://localhost:5173/app"}' in _text(project)
    assert "warning" not in project.qs("validate")[1]


@pytest.mark.parametrize(
    "text",
    [
        "```console\n$ pip install acme\nInstalled it\n$ acme\ntook 3 ms\nHello: you\n```",
        "```sh\nacme\n```\n\nIt prints:\n\n```\nHello: you\n```",
        "```pycon\n>>> ready()\nTrue\n>>> greet()\n'Hello: you'\n```",
    ],
)
def test_distinctive_output_becomes_the_proposed_check(project, text):
    assert _init(project, text).success.from_docs
    assert '# expect_output: {contains: "Hello: you"}' in _text(project)


@pytest.mark.parametrize("text", ["```pycon\n>>> ready()\nTrue\n```", "No code at all."])
def test_with_nothing_distinctive_no_check_is_proposed(project, text):
    assert _init(project, text).success.from_docs
    assert "expect_output" not in _text(project)


def test_a_folder_gets_a_task_for_each_page_with_something_to_run(project):
    for name, text in {"a.md": "```sh\nacme\n```", "b/a.rst": ">>> 1", "c.md": "Words."}.items():
        project.write(f"docs/{name}", text)
    assert project.qs("init", "docs")[0] == 0
    names = sorted(path.name for path in (project.root / "tasks").iterdir())
    assert names == ["docs-a.yaml", "docs-b-a.yaml"]
    assert project.qs("plan", "docs/**/*.rst")[1].count("Page ") == 1


def test_a_page_that_redirects_to_another_host_gets_that_host_allowed(project):
    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response({"/old": 301, "/new.md": 200}.get(self.path, 404))
            self.send_header("Location", f"http://localhost:{self.server.server_port}/new.md")
            self.end_headers()
            self.wfile.write(b"```sh\nacme go\n```\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/old"
        assert project.qs("init", url, "--cache-dir", "c")[0] == 0
        status, text = project.qs("plan", "--cache-dir", "c")
        server.shutdown()
    assert (status, "$ acme go" in text) == (0, True), text


def test_a_page_that_cannot_be_read_still_gets_a_task(project):
    status, text = project.qs("init", "https://docs.acme.test/a", "--offline", "--cache-dir", "c")
    assert status == 0
    assert "Cannot read" in text
    assert load_task("tasks/acme-quickstart.yaml").success.from_docs


def test_a_page_in_another_markup_is_refused_by_name():
    with pytest.raises(UsageError, match="qs reads Markdown"):
        split_arguments(["start.adoc"])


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
    block = sh(f"$ acme\nIt says {output}", headings=(heading,))
    text = scaffold("acme", f"https://docs.acme.test/{quote(path)}", plan_of(block))
    assert load_draft(text, tmp_path_factory.getbasetemp() / "a.yaml", Config()).success.from_docs
