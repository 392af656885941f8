"""Each kind of terminal case, from the page to the verdict."""

import pytest

from tests.terminal.cases import CASES, is_right, write_task


@pytest.fixture(scope="module")
def ran(module_project):
    for name, case in CASES.items():
        write_task(module_project, name, case)
    return module_project.run("--workers", "6")


@pytest.mark.parametrize("name", CASES)
def test_verdict_and_blamed_line(ran, name):
    run = ran[name]
    assert is_right(CASES[name], run), (run["classification"], run["reason"], run["blame"])
