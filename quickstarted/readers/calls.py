"""The two tools as a model sees them: their descriptions, their arguments and their answers."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from quickstarted.events import ToolRejected, ToolResult
from quickstarted.readers.reader import Tools

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: object  # an object or its JSON text, unchecked


@dataclass(frozen=True)
class Answer:
    call: Call
    text: str
    error: bool = False


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class _Bash(Arguments):
    command: Annotated[str, Field(min_length=1, description="What to type; may be several lines.")]


class _ReadDocs(Arguments):
    url: Annotated[str, Field(min_length=1, description="The page's address.")]
    part: Annotated[int, Field(ge=1, description="Which part of a long page, from 1.")] = 1


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments] = Arguments

    @property
    def schema(self) -> Json:
        """Only the keywords of JSON Schema that every API takes."""
        full = self.arguments.model_json_schema()
        properties = {
            name: {"type": field["type"], "description": field["description"]}
            for name, field in full["properties"].items()
        }
        return {"type": "object", "properties": properties, "required": full.get("required", [])}


TOOLS = (
    Tool(
        "bash",
        "Run a command in your terminal, and get its exit status and output. The directory, "
        "variables, functions and an activated virtualenv carry over to the next call. Stdin is "
        "closed, so nothing can prompt you. A server that opens a port is left running.",
        _Bash,
    ),
    Tool(
        "read_docs",
        "Read a page of the documentation as Markdown. A long page comes in parts.",
        _ReadDocs,
    ),
)


def _checked(call: Call) -> Arguments:
    """Raises ValueError with a sentence for the model."""
    tool = next((tool for tool in TOOLS if tool.name == call.name), None)
    if tool is None:
        names = " and ".join(tool.name for tool in TOOLS)
        raise ValueError(f"There is no tool named {call.name!r}. Use {names}.")
    text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
    try:
        arguments = tool.arguments.model_validate_json(text)
    except ValidationError as error:
        faults = "; ".join(": ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors()[:5])
        raise ValueError(
            f"Wrong arguments ({faults}). {tool.name} takes {json.dumps(tool.schema)}"
        ) from None
    if any("\0" in str(value) for _, value in arguments):
        raise ValueError("An argument cannot hold a NUL character.")
    return arguments


def _describe(result: ToolResult) -> str:
    if result.server:
        status = "The command opened a port, and was left running in the background."
    elif result.timed_out:
        status = f"The command timed out after {result.duration:.0f} s, and was stopped."
    else:
        status = f"Exit status {result.exit_code}."
    if result.limit:
        status += f" It hit the sandbox's limit on {result.limit}."
    return f"{status}\n{result.output}" if result.output else status


def answer(tools: Tools, call: Call) -> Answer:
    """Run a call. One that is malformed runs nothing, and gets an error that says why."""
    try:
        arguments = _checked(call)
    except ValueError as error:
        tools.emit(ToolRejected(tool=call.name, detail=str(error)))
        return Answer(call, str(error), error=True)
    if isinstance(arguments, _ReadDocs):
        return Answer(call, tools.read_docs(arguments.url, arguments.part))
    assert isinstance(arguments, _Bash)
    return Answer(call, _describe(tools.bash(arguments.command)))
