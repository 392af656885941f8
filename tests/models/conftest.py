import contextlib
import time
from types import SimpleNamespace

import pytest

from quickstarted.events import ToolResult
from quickstarted.readers.choices import make_readers, parse_choices
from quickstarted.readers.keys import KEY_VARIABLES
from quickstarted.readers.models import FORMAT_VARIABLE
from quickstarted.task.model import Task
from tests.support.model_server import ModelServer

PAGE = "https://docs.acme.test/start"


def make_task(**fields):
    base = {"name": "acme", "goal": "Greet.", "docs": {"entrypoint": PAGE}}
    return Task.model_validate(base | {"success": {"script": "test -f done"}} | fields)


def make_reader(agent, model, **billing):
    return make_readers(parse_choices(agent, model), **billing)[agent]


class FakeTools:
    """Runs nothing. The command `interrupt` acts like Ctrl-C, and `hang` times out."""

    def __init__(self, task):
        self.task = task
        self.events = []
        self.emit = self.events.append
        self.docs = SimpleNamespace(display=str)
        self.used = []
        self.deadline = time.monotonic() + task.budgets.max_seconds

    def remaining(self):
        return max(self.deadline - time.monotonic(), 0)

    def interrupt(self):
        self.deadline = 0

    def bash(self, command):
        self.used.append(command)
        if command == "interrupt":
            self.interrupt()
        return ToolResult(exit_code=0, output=f"ran {command}", timed_out=command == "hang")

    def read_docs(self, url, part=1):
        self.used.append((url, part))
        return "# Start"

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


@pytest.fixture(autouse=True)
def no_real_api(monkeypatch):
    for name in (FORMAT_VARIABLE, *(n for names in KEY_VARIABLES.values() for n in names)):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def model(monkeypatch):
    """Start a scripted server, and point every agent at it."""
    with contextlib.ExitStack() as stack:

        def start(*script, **options):
            server = stack.enter_context(ModelServer(script, **options))
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            return server

        yield start


@pytest.fixture(params=["claude", "openai", "responses", "gemini"])
def agent(request, monkeypatch):
    if request.param == "responses":
        monkeypatch.setenv(FORMAT_VARIABLE, "responses")
        return "openai"
    return request.param


@pytest.fixture
def converse(model):
    def run(agent, *script, budgets=None, name="scripted", **options):
        server = model(*script)
        tools = FakeTools(make_task(budgets=budgets or {}))
        final = make_reader(agent, name, **options).read(tools)
        return final, tools, server

    return run
