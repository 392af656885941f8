import sys
from types import SimpleNamespace

import pytest

from quickstarted.cli.main import main
from tests.report.browser import browser, visit  # noqa: F401


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    for name in ("CI", "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def qs(capsys, monkeypatch):
    """Run the program in this process."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["qs", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert "Traceback" not in err
        return SimpleNamespace(status=ended.value.code, out=out, err=err)

    return call
