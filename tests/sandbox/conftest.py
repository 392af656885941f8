import contextlib

import pytest

from quickstarted.sandbox.base import SandboxSpec
from quickstarted.sandbox.docker.backend import DockerBackend
from quickstarted.sandbox.options import SandboxOptions
from tests.sandbox.helpers import make_task


@pytest.fixture(scope="package")
def docker():
    with DockerBackend(SandboxOptions(), print) as backend:
        yield backend


@pytest.fixture
def open_sandbox(backend):
    """Opens a sandbox for a task with these keys. Its events are in `open_sandbox.events`."""
    with contextlib.ExitStack() as stack:

        def open_one(**fields):
            spec = SandboxSpec(task=make_task(**fields))
            return stack.enter_context(backend.open(spec, open_one.events.append))

        open_one.events = []
        yield open_one
