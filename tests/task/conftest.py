import pytest

from quickstarted.cli.main import _dispatch
from quickstarted.task.config import load_config
from quickstarted.task.loading import TaskError, load_task

SMALLEST = {
    "name": "acme",
    "goal": "Print the greeting.",
    "docs": "{entrypoint: 'https://docs.acme.test/start'}",
    "replay": "[acme]",
    "success": "{expect_output: {contains: hello}}",
}


class Project:
    """A git project that is the working directory, beside a file that is not its own."""

    def __init__(self, root, capsys):
        self.root = root
        self._capsys = capsys

    def write(self, name, text=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def task(self, file="tasks/acme.yaml", **keys):
        """A key's value is YAML text; None leaves the key out."""
        lines = (f"{k}: {v}\n" for k, v in {**SMALLEST, **keys}.items() if v is not None)
        return self.write(file, "".join(lines))

    def load(self, **keys):
        return load_task(self.task(**keys), load_config())

    def error(self, **keys):
        with pytest.raises(TaskError) as caught:
            self.load(**keys)
        return str(caught.value)

    def qs(self, *arguments):
        status = _dispatch(list(arguments))
        return status, "".join(self._capsys.readouterr())


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    root = tmp_path.resolve() / "project"
    (root / ".git").mkdir(parents=True)
    (tmp_path / "outside.md").write_text("private: words\n", encoding="utf-8")
    monkeypatch.chdir(root)
    return Project(root, capsys)
