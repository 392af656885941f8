"""`--matrix tabs=...` for pages that have no task file, where nobody has listed tabs or tools."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from quickstarted.docs.options import DocsOptions
from quickstarted.docs.service import read_one
from quickstarted.errors import QuickstartedError, UsageError
from quickstarted.markup.page import Page
from quickstarted.plan.machine import machine_for
from quickstarted.plan.planner import make_plan
from quickstarted.plan.steps import PlanError
from quickstarted.plan.tabs import Tabs, labels_of
from quickstarted.task import tools
from quickstarted.task.loading import is_page_only
from quickstarted.task.matrix import TABS
from quickstarted.task.model import Task
from quickstarted.task.replay import PageReplay
from quickstarted.task.variants import Axes, Variant, expand
from quickstarted.text import escaped


def expand_tabs(
    tasks: Sequence[Task], matrix: Axes, docs: DocsOptions, *, strict: bool
) -> list[Variant]:
    """Each page runs with those of the tabs that it has, and with the tools that each tab calls.

    With `strict`, a tab that no page has is refused as a typing error.
    """
    variants: list[Variant] = []
    labels: set[str] = set()
    for task in tasks:
        if page := _page(task, docs):
            labels |= (own := {label for block in page.blocks for label in labels_of(block)})
            axes = {**matrix, TABS: [tab for tab in matrix[TABS] if _has(own, tab)]}
            found = expand([task], {key: values for key, values in axes.items() if values})
            variants += (_equipped(variant, page) for variant in found)
        else:
            variants += expand([task], matrix)
            strict &= not isinstance(task.replay, PageReplay)  # its attempts report a missing tab
    if strict and (missing := [tab for tab in matrix[TABS] if not _has(labels, tab)]):
        known = f" Their tabs are: {', '.join(sorted(labels)[:20])}." if labels else ""
        raise UsageError(escaped(f"--matrix tabs: no replayed page has `{missing[0]}`.{known}"))
    return variants


def _has(labels: set[str], tab: str) -> bool:
    return not Tabs([tab]).unmatched(labels)


def _page(task: Task, docs: DocsOptions) -> Page | None:
    try:
        return read_one(task.docs.route[0], docs) if is_page_only(task) else None
    except QuickstartedError:  # its attempts report that
        return None


def _equipped(variant: Variant, page: Page) -> Variant:
    task = variant.task
    if TABS not in variant.values or not isinstance(task.replay, PageReplay):
        return variant
    try:
        machine = machine_for(make_plan([page], task.replay))
    except PlanError:
        return variant
    needs = {"tools": tools.merged(machine.tools, task.tools), "docker": machine.docker}
    return replace(variant, task=task.model_copy(update=needs))
