"""The plan of a task, with what its setup and its project add to the pages."""

from __future__ import annotations

from quickstarted.markup.page import Page
from quickstarted.plan.own_package import own_packages
from quickstarted.plan.planner import make_plan
from quickstarted.plan.steps import ReplayPlan
from quickstarted.task.model import Task
from quickstarted.task.replay import PageReplay


def plan_for(task: Task, pages: list[Page]) -> ReplayPlan:
    assert isinstance(task.replay, PageReplay)
    prepared = bool(task.setup or task.files)
    is_check = task.success.source is not None
    own = own_packages(pages, task.root)
    return make_plan(pages, task.replay, prepared=prepared, is_check=is_check, own=own)
