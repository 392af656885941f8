"""The task file's format."""

from __future__ import annotations

from pathlib import Path

from pydantic import BaseModel, ConfigDict, JsonValue, PrivateAttr


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Docs(Section):
    entrypoint: str | None = None
    path: list[str] = []
    allow: list[str] = []
    source: Path | None = None

    @property
    def route(self) -> list[str]:
        """The pages in order. Once loaded, a local page is an absolute `file://` URL."""
        return [self.entrypoint] if self.entrypoint else self.path


class Network(Section):
    allow: list[str] = []
    only: list[str] | None = None
    ignore: list[str] = []
    passthrough: list[str] = []


class Secret(Section):
    hosts: list[str]


class Service(Section):
    image: str
    env: dict[str, str] = {}
    command: str | list[str] | None = None
    ready: str | None = None


class PageReplay(Section):
    sections: list[str] = []
    tabs: list[str] = []
    skip: list[str] = []
    save: dict[str, str] = {}
    replace: dict[str, str] = {}


class ExpectOutput(Section):
    contains: list[str] = []
    matches: str | None = None


class WaitHttp(ExpectOutput):
    path: str = "/"
    url: str | None = None
    status: int = 200
    json_values: dict[str, JsonValue] = {}
    timeout: float = 40


class Success(Section):
    script: str | None = None
    file: Path | None = None
    serve: str | None = None
    wait_http: WaitHttp | None = None
    expect_output: ExpectOutput | None = None


class Budgets(Section):
    max_turns: int = 20
    max_seconds: float = 480
    max_command_seconds: float = 300
    max_output_chars: int = 20000
    max_tokens: int = 0


class Task(Section):
    name: str
    goal: str
    image: str | None = None
    docs: Docs
    network: Network = Network()
    env: dict[str, str] = {}
    files: dict[str, Path] = {}
    packages: list[Path] = []
    secrets: dict[str, Secret] = {}
    services: dict[str, Service] = {}
    setup: list[str] = []
    replay: list[str] | PageReplay | None = None
    success: Success
    budgets: Budgets = Budgets()

    _file: Path = PrivateAttr(default=Path("task.yaml"))
    _root: Path = PrivateAttr(default=Path())

    @property
    def file(self) -> Path:
        """The task file."""
        return self._file

    @property
    def root(self) -> Path:
        """The project: no path of the task leads outside it."""
        return self._root
