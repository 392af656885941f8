"""`qs plan`: what replay would do, without a sandbox."""

from __future__ import annotations

import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from quickstarted.cli import options
from quickstarted.errors import HarnessError, UsageError
from quickstarted.text import escaped

if TYPE_CHECKING:
    from quickstarted.docs.service import DocsService
    from quickstarted.events import Event
    from quickstarted.markup.page import Page
    from quickstarted.plan.steps import ReplayPlan, Step
    from quickstarted.task.model import Task


def plan(
    tasks: options.TaskArguments = None,
    example: options.Examples = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the plan as JSON.")] = False,
    docs_from: options.DocsFrom = None,
    cache_dir: options.CacheDir = None,
    refresh: options.Refresh = False,
    offline: options.Offline = False,
    rate_limit: options.RateLimit = None,
    ignore_robots: options.IgnoreRobots = False,
) -> None:
    """Show what replay would do with each code block: run it, save it or skip it."""
    from quickstarted.docs.service import DocsService
    from quickstarted.targets import load_targets
    from quickstarted.task.config import load_config

    docs = options.docs_options(cache_dir, refresh, offline, rate_limit, ignore_robots, docs_from)
    say = partial(print, file=sys.stderr)
    loaded = load_targets(tasks or [], example or [], load_config(), docs, say)
    service = DocsService(docs)
    plans = [_plan(task, service, as_json) for task in loaded]
    if as_json:
        print(json.dumps(plans if plans[1:] else plans[0], indent=2))


def _plan(task: Task, service: DocsService, as_json: bool) -> dict[str, object]:
    """Print the plan, or with `as_json` only return it."""
    from quickstarted.plan.for_task import plan_for
    from quickstarted.plan.steps import PlanError, ReplayPlan

    if task.replay is None:
        raise UsageError(f"{task.name} has no replay. Add `replay: {{from: docs}}`.")
    if isinstance(task.replay, list):
        if not as_json:
            _print_list(task.replay)
        steps = [{"command": command, "origin": None} for command in task.replay]
        return {"task": task.name, "blocks": [], "steps": steps}
    try:
        made = plan_for(task, route_pages(task, service))
    except PlanError as error:
        if not as_json:
            _print_blocks(ReplayPlan(error.entries, ()), ())
        raise
    if not as_json:
        _print_blocks(made, task.tools)
        return {}
    return {
        "task": task.name,
        "blocks": list(map(asdict, made.entries)),
        "steps": list(map(_described, made.steps)),
        "assumptions": made.assumptions,
    }


def _described(step: Step) -> dict[str, object]:
    origin = {key: getattr(step.origin, key) for key in ("url", "block", "line")}
    command = step.command if step.kind in ("command", "save") else step.typed
    return {"command": command, "origin": origin, "kind": step.kind}


def route_pages(task: Task, service: DocsService) -> list[Page]:
    """The task's pages as a run would get them; raises HarnessError with each page that fails."""
    from quickstarted.events import DocsReadBlocked, DocsReadError

    events: list[Event] = []
    session = service.session(task, events.append)
    pages = [session.load(url) for url in task.docs.route]
    if not all(pages):
        failures = (e for e in events if isinstance(e, DocsReadError | DocsReadBlocked))
        raise HarnessError("\n".join(escaped(f"Cannot read {e.url}: {e.detail}") for e in failures))
    return [page for page in pages if page]


def _print_list(commands: list[str]) -> None:
    print("A replay list: each step starts in a fresh shell, and no block of the docs is run.")
    for command in commands:
        print(escaped(f"  run   $ {_short(command)}"))


def _print_blocks(plan: ReplayPlan, tools: Sequence[str]) -> None:
    print("\n".join(map(escaped, _block_lines(plan, tools))))


def _block_lines(plan: ReplayPlan, tools: Sequence[str]) -> Iterator[str]:
    own, before = (defaultdict[tuple[str, int], list["Step"]](list) for _ in range(2))
    for step in plan.steps:
        (before if step.origin.passage else own)[step.origin.url, step.origin.block].append(step)
    url = heading = ""
    for entry in plan.entries:
        if entry.url != url:
            yield f"Page {entry.url}"
        yield from _text_steps(before.pop((entry.url, entry.block), []))
        if (entry.url, entry.heading) != (url, heading) and entry.heading:
            yield f"  # {entry.heading}"
        url, heading = entry.url, entry.heading
        yield f"    {entry.action:<4}  {entry.first_line[:44]:<44}  {entry.reason}"
        for step in own[entry.url, entry.block]:
            if step.kind == "command":
                yield f"            $ {_short(step.typed)}"
    yield from _text_steps([step for steps in before.values() for step in steps])
    for assumption in plan.assumptions:
        yield f"Assumption: {assumption}"
    if tools:
        yield f"Tools: {', '.join(tools)}"
    actions = [str(entry.action) for entry in plan.entries]
    ran, saved, skipped = map(actions.count, ("run", "save", "skip"))
    yield f"Blocks: {ran} run, {saved} saved, {skipped} skipped."
    if any(entry.reason.endswith("no file name") for entry in plan.entries):
        yield "A skipped block is not tested. To save one as a file, put `<!-- qs: save NAME -->`"
        yield "above it, or name it under `replay.save` in the task."


def _text_steps(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        yield f"    run   {_short(step.typed)[:44]:<44}  not in a block"


def _short(command: str) -> str:
    first, *rest = command.strip().split("\n")
    return f"{first}  (+{len(rest)} lines)" if rest else first
