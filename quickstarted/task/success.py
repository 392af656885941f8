"""The check that decides the verdict."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    JsonValue,
    ValidationInfo,
    model_validator,
)

from quickstarted.task import fields
from quickstarted.task.document import read_bytes
from quickstarted.task.fields import FaultBelow, Filled, Seconds, Section, Texts
from quickstarted.task.shapes import BY_SHAPE, LIST, ONE

_PLACEHOLDER = re.compile(r"""^qs_fail ["']?TODO\b""", re.MULTILINE)
_SCRIPT_FILLER = re.compile(r"\s*(#.*|set( +[-+]\w+| +pipefail)+\s*)?")


class ExpectOutput(Section):
    """What the reader's successful commands must have printed."""

    contains: Texts = Field([], description="Text that must be there; a string or a list.")
    matches: (
        Annotated[Annotated[fields.Pattern, ONE] | Annotated[list[fields.Pattern], LIST], BY_SHAPE]
        | None
    ) = Field(None, description="An extended regular expression that a line must match, or a list.")

    @property
    def patterns(self) -> list[str]:
        """`matches` as a list; each must match some line."""
        return [self.matches] if isinstance(self.matches, str) else self.matches or []


class WaitHttp(ExpectOutput):
    """An answer that a server must give."""

    path: str = Field("/", description="The path to ask for, on localhost at $QS_PORT.")
    url: fields.HttpUrl | None = Field(None, description="A whole URL, which beats `path`.")
    status: int = Field(200, ge=100, le=599, description="The expected status.")
    json_values: dict[str, JsonValue] = Field(
        {}, alias="json", description="Values in the JSON body; a dotted key goes deeper."
    )
    timeout: Seconds = Field(40, description="Seconds to keep asking.")

    @model_validator(mode="after")
    def _path_starts_with_a_slash(self) -> Self:
        if self.path.startswith(("http://", "https://")):
            return self.model_copy(update={"path": "/", "url": self.url or self.path})
        return self if self.path[:1] == "/" else self.model_copy(update={"path": f"/{self.path}"})


class Success(Section):
    """The check that decides the verdict. All of its parts must pass."""

    source: Literal["docs"] | None = Field(
        None,
        alias="from",
        description="`docs`: the page's own promises are the check. For page replay only.",
    )
    script: str | None = Field(None, description="Bash; it stops at the first line that fails.")
    file: fields.ExistingPath | None = Field(
        None, description="A file that holds the script, instead of `script`."
    )
    serve: Filled | None = Field(
        None, description="A shell line that starts a server for the check."
    )
    wait_http: WaitHttp | None = Field(None, description="An answer that a server must give.")
    expect_output: ExpectOutput | None = Field(
        None, description="What the reader's successful commands must have printed."
    )

    @model_validator(mode="after")
    def _asserts_something(self, info: ValidationInfo) -> Self:
        if info.context and self.file:
            if self.script is not None:
                raise FaultBelow("give `script` or `file`, not both", "file")
            self = self.model_copy(update={"script": _read_script(self.file)})  # noqa: PLW0642
        output = self.expect_output
        if output and not (output.contains or output.patterns):
            raise FaultBelow("asserts nothing. Add `contains` or `matches`", "expect_output")
        if not (self.source or self.is_explicit):
            raise ValueError(
                "asserts nothing. Add `from: docs`, `wait_http`, `expect_output` or a `script` "
                "that can fail"
            )
        return self

    @property
    def is_explicit(self) -> bool:
        """Whether it has a part that runs in the sandbox after the reader."""
        lines = (self.script or "").split("\n")
        scripted = not all(map(_SCRIPT_FILLER.fullmatch, lines))
        return bool(self.expect_output or self.wait_http or scripted)

    @property
    def from_docs(self) -> bool:
        """Whether the page's own promises are the whole check, which only replay can use."""
        return self.source is not None and not self.is_explicit

    @property
    def is_placeholder(self) -> bool:
        """Whether this is still the check that `qs init` wrote, which says nothing of the docs."""
        return bool(_PLACEHOLDER.search(self.script or ""))


def _read_script(file: Path) -> str:
    try:
        text = read_bytes(file).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FaultBelow(f"{file.name} is not UTF-8. Save it as UTF-8", "file") from None
    except ValueError as error:
        raise FaultBelow(f"{file.name} {error}", "file") from None
    if "\0" in text:
        raise FaultBelow(f"{file.name} holds NUL bytes. Save it as UTF-8", "file")
    return re.sub(r"\r+\n?", "\n", text)
