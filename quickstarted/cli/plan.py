"""`qs plan`: what replay would do, without a sandbox."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from quickstarted.cli import options
from quickstarted.errors import HarnessError, UsageError
from quickstarted.text import escaped

if TYPE_CHECKING:
    from quickstarted.docs.service import DocsService
    from quickstarted.events import Event, PlanEntry
    from quickstarted.markup.page import Page
    from quickstarted.plan import PlanStep
    from quickstarted.task.model import Task


def plan(
    task: options.TaskArgument = None,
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
    from quickstarted.plan import PlanError, make_plan
    from quickstarted.task.config import load_config
    from quickstarted.task.loading import load_one

    config = load_config()
    loaded = load_one(task, example or [], config)
    if loaded.replay is None:
        raise UsageError(f"{loaded.name} has no replay. Add `replay: {{from: docs}}`.")
    if isinstance(loaded.replay, list):
        _print_list(loaded.name, loaded.replay, as_json)
        return
    docs = options.docs_options(
        cache_dir or config.run.cache_dir, refresh, offline, rate_limit, ignore_robots, docs_from
    )
    try:
        made = make_plan(route_pages(loaded, DocsService(docs)), loaded.replay)
    except PlanError as error:
        if not as_json:
            _print_blocks(error.entries, ())
        raise
    if as_json:
        steps = [{"command": s.command, "origin": asdict(s.origin)} for s in made.steps]
        blocks = [asdict(entry) for entry in made.entries]
        print(json.dumps({"task": loaded.name, "blocks": blocks, "steps": steps}, indent=2))
    else:
        _print_blocks(made.entries, made.steps)


def route_pages(task: Task, service: DocsService) -> list[Page]:
    """The route as a run would get it; raises HarnessError with each page that fails."""
    from quickstarted.events import DocsReadBlocked, DocsReadError

    events: list[Event] = []
    session = service.session(task, events.append)
    pages = [session.load(url) for url in task.docs.route]
    if not all(pages):
        failures = (e for e in events if isinstance(e, DocsReadError | DocsReadBlocked))
        raise HarnessError("\n".join(escaped(f"Cannot read {e.url}: {e.detail}") for e in failures))
    return [page for page in pages if page]


def _print_list(name: str, commands: list[str], as_json: bool) -> None:
    if as_json:
        steps = [{"command": command, "origin": None} for command in commands]
        print(json.dumps({"task": name, "blocks": [], "steps": steps}, indent=2))
        return
    print("A replay list: each step starts in a fresh shell, and no block of the docs is run.")
    for command in commands:
        _say(f"  run   $ {_short(command)}")


def _print_blocks(entries: tuple[PlanEntry, ...], steps: tuple[PlanStep, ...]) -> None:
    commands = defaultdict(list)
    for step in steps:
        if step.typed:
            commands[step.origin.url, step.origin.block].append(step.typed)
    url = heading = ""
    for entry in entries:
        if entry.url != url:
            _say(f"Page {entry.url}")
        if (entry.url, entry.heading) != (url, heading) and entry.heading:
            _say(f"  # {entry.heading}")
        url, heading = entry.url, entry.heading
        _say(f"    {entry.action:<4}  {entry.first_line[:44]:<44}  {entry.reason}")
        for command in commands[entry.url, entry.block]:
            _say(f"            {_short(command)}")
    actions = [str(entry.action) for entry in entries]
    ran, saved, skipped = map(actions.count, ("run", "save", "skip"))
    print(f"Blocks: {ran} run, {saved} saved, {skipped} skipped.")
    if any(entry.reason.endswith("no file name") for entry in entries):
        print("A skipped block is not tested. To run one, label it `sh`; to make it a file, add")
        print('`save: {"text in the block": app.py}` under `replay`.')


def _say(line: str) -> None:
    print(escaped(line))


def _short(command: str) -> str:
    first, *rest = command.strip().split("\n")
    return f"{first}  (+{len(rest)} lines)" if rest else first
