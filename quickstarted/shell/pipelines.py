"""The pipelines of a script at every depth, and the operators that join them."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(eq=False)
class Pipeline:
    """One command, or several joined by `|`. Positions are offsets into the script."""

    start: int
    depth: int  # how many compound commands and substitutions it stands in
    in_subshell: bool
    previous: Pipeline | None  # the one before it in the same body
    end: int = 0
    commands: list[tuple[int, int]] = field(default_factory=list)  # without a leading `!`
    joint: str = ""  # what follows it: `;`, a line break, `&`, `&&`, `||`, or nothing
    joint_at: int = 0
    next: Pipeline | None = None

    @property
    def starts_list(self) -> bool:
        return self.previous is None or self.previous.joint not in ("&&", "||")

    def rest_of_list(self) -> list[Pipeline]:
        """This pipeline and those that `&&` and `||` chain after it."""
        chain = [self]
        while chain[-1].joint in ("&&", "||") and (following := chain[-1].next):
            chain.append(following)
        return chain


@dataclass
class _Body:
    """The commands of a script, a branch, a loop or a substitution, while they are read."""

    last: Pipeline | None = None
    is_open: bool = False
    command_start: int | None = None


class Pipelines:
    """Collects pipelines from the tokens that `Cuts` reads."""

    def __init__(self) -> None:
        self.found: list[Pipeline] = []
        self._bodies: dict[int, _Body] = {}

    def word(self, depth: int, at: int, *, in_subshell: bool, is_prefix: bool) -> None:
        """A token that belongs to a command. `is_prefix` is for `!` and `time`."""
        body = self._bodies.setdefault(depth, _Body())
        if not body.is_open:
            self.found.append(pipeline := Pipeline(at, depth, in_subshell, body.last))
            if body.last:
                body.last.next = pipeline
            body.last, body.is_open = pipeline, True
        if body.command_start is None and not is_prefix:
            body.command_start = at

    def end_command(self, depth: int, end: int) -> None:
        body = self._bodies.get(depth)
        if body and body.last and body.command_start is not None:
            body.last.commands.append((body.command_start, end))
            body.command_start = None

    def end_pipeline(self, depth: int, end: int, joint: str = "", at: int = 0) -> None:
        self.end_command(depth, end)
        body = self._bodies.get(depth)
        if body and body.last and body.is_open:
            body.last.end, body.last.joint, body.last.joint_at = end, joint, at
            body.is_open = False

    def end_body(self, depth: int, end: int) -> None:
        self.end_pipeline(depth, end)
        self._bodies.pop(depth, None)
