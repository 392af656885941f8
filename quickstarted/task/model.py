"""The task file's format."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from quickstarted.task import fields
from quickstarted.task.fields import (
    AllPassable,
    FaultBelow,
    Filled,
    Hosts,
    Passable,
    Seconds,
    Section,
)
from quickstarted.task.matrix import Matrix
from quickstarted.task.replay import PageReplay
from quickstarted.task.shapes import BY_SHAPE, LIST, ONE
from quickstarted.task.success import Success

_Command = Annotated[
    Annotated[fields.Line, ONE] | Annotated[list[Passable], AllPassable, LIST], BY_SHAPE
]


class Docs(Section):
    """Where the docs are."""

    entrypoint: fields.PageAddress | None = Field(
        None, description="The one page to start from: a URL or a local file."
    )
    path: Annotated[list[fields.PageAddress], fields.OneOrMore] = Field(
        [], description="Several pages in reading order, instead of `entrypoint`."
    )
    allow: Hosts = Field([], description="More docs hosts, beside those of the listed pages.")
    source: fields.ExistingPath | None = Field(
        None, description="The docs' sources, to turn a blamed block into file:line."
    )

    @model_validator(mode="after")
    def _has_one_route(self) -> Self:
        if self.entrypoint and self.path:
            raise FaultBelow("give `entrypoint` or `path`, not both", "path")
        if not self.route:
            raise ValueError("names no page. Add `entrypoint: URL` or `path: [URL, URL]`")
        return self

    @property
    def route(self) -> list[str]:
        """The pages in order. Once loaded, a local page is an absolute `file://` URL."""
        return [self.entrypoint] if self.entrypoint else self.path


class Network(Section):
    """What the sandbox may reach."""

    allow: Hosts = Field([], description="Hosts added to the default registries.")
    only: Hosts | None = Field(None, description="Hosts that replace the default registries.")
    ignore: Hosts = Field([], description="Blocked hosts that are never the cause of a failure.")
    passthrough: Hosts = Field([], description="Hosts that are allowed and not decrypted.")


class Secret(Section):
    """A value of the caller's, which the sandbox can use but never holds."""

    hosts: Hosts = Field(description="The only hosts that get the real value.")

    @field_validator("hosts")
    @classmethod
    def _has_hosts(cls, hosts: list[str]) -> list[str]:
        if not hosts:
            raise ValueError("is empty. Name the host that gets the secret")
        return hosts


class Service(Section):
    """A container on the sandbox's localhost."""

    image: fields.Image = Field(description="The service's image.")
    env: Annotated[dict[fields.ServiceVariable, Passable], AllPassable] = Field(
        {}, description="The service's variables."
    )
    command: _Command | None = Field(
        None, description="Replaces the image's command: a string or a list of words."
    )
    ready: fields.Line | None = Field(
        None, description="A shell line, polled inside the service until it succeeds."
    )


class Budgets(Section):
    """Limits. An attempt that runs out is left out of the pass rate."""

    max_turns: int = Field(20, ge=1, description="A model's rounds of tool use.")
    max_seconds: Seconds = Field(480, description="Wall clock of the reader's phase.")
    max_command_seconds: Seconds = Field(300, description="One command, setup step or the check.")
    max_output_chars: int = Field(20000, ge=1, description="What is shown of one command's output.")
    max_tokens: int = Field(0, ge=0, description="All of a model's tokens; 0 is no limit.")


class Task(Section):
    """A goal to reach with the docs alone, and the check that says whether it was reached."""

    name: fields.Name = Field(description="The name of the task and of its results folder.")
    goal: Filled = Field(description="The one instruction that a model gets.")
    image: fields.TaskImage | None = Field(None, description="The sandbox's image; beats --image.")
    tools: fields.Tools = Field(
        [], description="Toolchains to add to the image, such as `python@3.11`, `node` or `go`."
    )
    matrix: Matrix = Field(
        {},
        description="Lists of images, tabs or tool versions. Each combination is its own task.",
    )
    docker: bool = Field(
        False, description="Gives the sandbox its own Docker engine. It needs --allow-docker."
    )
    docs: Docs = Field(description="Where the docs are.")
    network: Network = Field(default_factory=Network, description="What the sandbox may reach.")
    env: Annotated[dict[fields.Variable, Passable], AllPassable] = Field(
        {}, description="Variables in the sandbox."
    )
    files: dict[fields.WorkspacePath, fields.ExistingPath] = Field(
        {}, description="Workspace path to the file or folder that is copied there."
    )
    packages: fields.Packages = Field(
        [], description="Wheels, sdists and npm tarballs to serve under their names; globs work."
    )
    secrets: dict[fields.Variable, Secret] = Field(
        {}, description="Variables that the caller grants with --secret."
    )
    services: dict[fields.Name, Service] = Field(
        {}, description="Containers on the sandbox's localhost."
    )
    setup: list[str] = Field([], description="Commands that run before the reader starts.")
    replay: Annotated[Annotated[list[str], LIST] | Annotated[PageReplay, ONE], BY_SHAPE] | None = (
        Field(None, description="A list of commands, or `from: docs` to run the pages' blocks.")
    )
    success: Success = Field(description="The check that decides the verdict.")
    budgets: Budgets = Field(default_factory=Budgets, description="Limits on an attempt.")

    _file: Path = PrivateAttr(default=Path("task.yaml"))
    _root: Path = PrivateAttr(default=Path())

    @field_validator("replay")
    @classmethod
    def _no_steps_is_no_replay(cls, replay: Any) -> Any:
        return replay or None

    @model_validator(mode="after")
    def _secrets_are_not_variables(self) -> Self:
        for name in self.env.keys() & self.secrets.keys():
            raise FaultBelow("is under `secrets` too. Remove it here", "env", name)
        return self

    def located(self, file: Path, root: Path) -> Self:
        """Record where the task lives, which a dump leaves out."""
        self._file, self._root = file, root
        return self

    @property
    def file(self) -> Path:
        """The task file."""
        return self._file

    @property
    def root(self) -> Path:
        """The project: no path of the task leads outside it."""
        return self._root

    @property
    def docs_hosts(self) -> list[str]:
        """The policy's entries for the docs: the listed pages' hosts, then `docs.allow`."""
        remote = (url for url in self.docs.route if not url.startswith("file://"))
        return list(dict.fromkeys([*map(fields.url_entry, remote), *self.docs.allow]))
