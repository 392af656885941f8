"""What was seen when a step ran."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from quickstarted.events import ToolResult
from quickstarted.plan.steps import Step


def label_of(step: Step) -> str:
    """What stands for an example in a traceback."""
    block = step.block
    if block.file and block.line:
        return f"<example at {block.file}:{block.line}>"
    return f"<example {step.origin.block + 1}{'s' * bool(step.origin.passage)} of the page>"


@dataclass(frozen=True)
class Record:
    """A line of an example runner's report: a statement's value, or an exception."""

    label: str
    line: int
    printed: str = ""
    forms: Sequence[str] = ()  # the value as the language shows it, then as plain text
    empty: bool = False  # the value is None or undefined
    error: str = ""
    frames: Sequence[tuple[str, int]] = ()  # file and line, outermost first
    expected: bool = False  # the page says that this statement fails
    shown: bool = False  # and it names the exception
    exits: bool = False  # the program chose to end, with a status that is not 0
    latent: bool = False  # it would happen in a function that nothing has called yet
    needs_a_bundler: bool = False  # Node refused an import, which ran as a bundler takes it
    importable: bool = False  # the name that is missing is a module's, or one that a module offers

    @property
    def is_failure(self) -> bool:
        return bool(self.error) and not (self.expected or self.latent)

    def line_in(self, step: Step) -> int:
        label = label_of(step)
        return next((line for file, line in reversed(self.frames) if file == label), self.line)


@dataclass
class Observed:
    step: Step
    number: int
    result: ToolResult
    records: list[Record] = field(default_factory=list)
    headers: str = ""  # of the answer to a request to localhost
    serves: bool = False
    is_late: bool = False  # it had been left running, and has now failed
    folder: str = ""  # in which an example ran
    # A file that the step did not find, and the path to it from the task's folder.
    in_the_project: tuple[str, str] | None = None
    samples: Sequence[str] = ()  # the files that were made up for it
    imports: Sequence[str] = ()  # statements that would give an example the names that it lacked
    proven_unknown: str = ""  # an option or a subcommand of the step, which its program lacks
    found_elsewhere: str = ""  # a path to a file that the step did not find
