"""The default reader: whichever kind of replay each task has."""

from __future__ import annotations

from quickstarted.events import AgentFinal, Mode
from quickstarted.readers.reader import Reader, Tools
from quickstarted.readers.replay import REPLAY, ListReplay
from quickstarted.task.model import Task
from quickstarted.task.replay import PageReplay


class TaskReplay:
    name = REPLAY
    model: str | None = None

    def mode(self, task: Task) -> Mode:
        return _reader(task).mode(task)

    def read(self, tools: Tools) -> AgentFinal:
        return _reader(tools.task).read(tools)


def _reader(task: Task) -> Reader:
    if isinstance(task.replay, PageReplay):
        from quickstarted.readers.page_replay import PageReplayer  # a list needs no planner

        return PageReplayer()
    return ListReplay()
