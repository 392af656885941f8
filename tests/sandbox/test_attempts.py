"""`Attempt` and both kinds of replay on the fake back end, with no engine."""

import pytest

from quickstarted.docs.options import DocsOptions
from quickstarted.docs.service import DocsService
from quickstarted.events import ToolResult
from quickstarted.readers.task_replay import TaskReplay
from quickstarted.run.attempt import Attempt
from quickstarted.run.suite_context import SuiteContext
from quickstarted.task.loading import load_task
from tests.support.fake_backend import FakeBackend

PAGE = {"replay": {"from": "docs"}}


@pytest.fixture
def attempt(project, tmp_path):
    def run(backend, page="touch done", **fields):
        project.write("README.md", f"# Start\n\n```sh\n{page}\n```\n")
        task = load_task(project.task(**fields))
        docs = DocsService(DocsOptions(cache_dir=tmp_path / "cache"))
        suite = SuiteContext(backend=backend, docs=docs, reader=TaskReplay())
        return Attempt(suite, task, 1, tmp_path, lambda _: None).run()

    return run


def test_a_page_runs_in_one_terminal(attempt):
    run = attempt(FakeBackend(), "mkdir a\ncd a\ntouch ../done", **PAGE)
    assert run.classification == "passed"


def test_a_failed_step_is_blamed_and_nothing_runs_after_it(attempt):
    backend = FakeBackend()
    run = attempt(backend, "mkdir a\ncd b\ntouch done", **PAGE)
    assert (run.classification, run.blame.line) == ("docs_gap", 5)
    assert backend.sandboxes[0].commands.count("cd b") == 1
    assert "touch done" not in backend.sandboxes[0].commands


def test_an_open_question_is_not_the_fault_of_the_docs(attempt):
    backend = FakeBackend({"acme init": ToolResult(exit_code=130, question="Licence key:")})
    run = attempt(backend, "acme init", **PAGE)
    assert run.classification == "harness_error"
    assert "Licence key:" in run.reason


def test_a_failed_setup_leaves_the_list_unrun(attempt):
    backend = FakeBackend()
    run = attempt(backend, setup=["false"], replay=["touch done"])
    assert (run.classification, backend.sandboxes[0].commands) == ("harness_error", ["false"])
