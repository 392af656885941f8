"""A replayed page, with what came of each of its code blocks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from quickstarted.events import Block, DocsRead, Event, PlanEntry
from quickstarted.results import Classification, Run, TaskResult

_MARKS = {
    "passed": ("passed", "good"),
    "failed": ("failed", "bad"),
    "assumed": ("assumed", "warn"),
    "not_tested": ("not tested", "none"),
}


@dataclass(frozen=True)
class MarkedBlock:
    entry: PlanEntry
    block: Block  # just its first line, if the trace is missing

    @property
    def label(self) -> str:
        return mark(self.entry)[0]

    @property
    def why(self) -> str:
        return why(self.entry)

    @property
    def tone(self) -> str:
        return mark(self.entry)[1]


def mark(entry: PlanEntry) -> tuple[str, str]:
    """A block's label and colour. Older results have no status, only the plan's action."""
    if entry.is_output and entry.status in ("", "not_tested"):
        return "sample output", "none"
    unknown = _MARKS["not_tested"] if entry.action == "skip" else ("planned", "none")
    return _MARKS.get(entry.status, unknown)


def why(entry: PlanEntry) -> str:
    """The plan's reason for a saved block starts with "as FILE"."""
    return (
        f"saved {entry.reason}"
        if entry.reason.startswith("as ") and entry.action == "save"
        else entry.reason
    )


def shown_attempt(task: TaskResult) -> Run | None:
    """The replay to show for a task: its first failure, else its first pass, else its first."""
    order = {Classification.DOCS_GAP: 0, Classification.PASSED: 1}
    replays = (run for run in task.runs if run.plan)
    return min(replays, key=lambda run: order.get(run.classification, 2), default=None)


def marked_pages(run: Run, events: Sequence[Event]) -> dict[str, list[MarkedBlock]]:
    blocks = {e.url: e.blocks for e in events if isinstance(e, DocsRead) and e.blocks}
    pages: dict[str, list[MarkedBlock]] = {}
    for entry in run.plan:
        known = blocks.get(entry.url, ())[entry.block : entry.block + 1]
        block = known[0] if known else Block(text=entry.first_line, headings=(entry.heading,))
        pages.setdefault(entry.url, []).append(MarkedBlock(entry, block))
    return pages
