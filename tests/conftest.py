import signal

import pytest

from tests.support.project import Project

# A background job starts with SIGINT ignored, and would pass that on to every `qs` that a test
# starts. A handler is not passed on.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def project(tmp_path):
    """An empty project with one docs page, in which `qs` runs as a process."""
    return Project(tmp_path)


@pytest.fixture(scope="module")
def module_project(tmp_path_factory):
    """The same, for tests that look at one run of many tasks."""
    return Project(tmp_path_factory.mktemp("project"))
