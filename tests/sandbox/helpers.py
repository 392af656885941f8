import time

from quickstarted.sandbox.base import PageCommand
from quickstarted.task.model import Task

SECONDS = 60  # for any command that is expected to end, however busy the machine is


def make_task(**fields):
    task = {"name": "t", "goal": "Test.", "docs": {"entrypoint": "https://docs.test/"}}
    return Task.model_validate(task | {"success": {"script": "test -f done"}} | fields)


def replay(sandbox, text, **hints):
    return sandbox.terminal().replay(PageCommand(text=text, **hints), seconds=SECONDS)


def eventually(look):
    deadline = time.monotonic() + SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found
