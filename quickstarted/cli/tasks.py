"""`qs validate`, `qs schema` and `qs examples`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Annotated

import typer

from quickstarted.cli import flags, options
from quickstarted.errors import HarnessError
from quickstarted.text import escaped

if TYPE_CHECKING:
    from collections.abc import Callable

    from quickstarted.docs.options import DocsOptions
    from quickstarted.docs.service import DocsService
    from quickstarted.task.config import Config
    from quickstarted.task.document import Problem
    from quickstarted.task.loading import Loaded
    from quickstarted.task.model import Task

    _Prover = Callable[[Task], list[str]]

INVALID = 1


def validate(
    tasks: options.TaskArguments = None,
    example: options.Examples = None,
    check_urls: Annotated[
        bool, typer.Option("--check-urls", help="Also read each route, and plan its page replay.")
    ] = False,
    prove: Annotated[
        bool,
        typer.Option(
            "--prove", help="Also run each check: it must fail before replay and pass after it."
        ),
    ] = False,
    secret: flags.Secrets = None,
    docs_from: options.DocsFrom = None,
    cache_dir: options.CacheDir = None,
    refresh: options.Refresh = False,
    offline: options.Offline = False,
    rate_limit: options.RateLimit = None,
    ignore_robots: options.IgnoreRobots = False,
) -> None:
    """Check task files, and warn of tasks that would measure luck. Exits 1 on an error."""
    from quickstarted.task.config import load_config
    from quickstarted.task.loading import TaskError, load_each

    try:
        config = load_config()
    except TaskError as error:
        _say("INVALID", *error.problems)
        raise typer.Exit(INVALID) from None
    docs = options.docs_options(cache_dir, refresh, offline, rate_limit, ignore_robots, docs_from)
    service = None
    if check_urls:
        from quickstarted.docs.service import DocsService

        service = DocsService(docs)
    prover = _prover(config, docs, secret) if prove else None
    valid = []
    for result in load_each(tasks or [], example or [], config):
        if isinstance(result, TaskError):
            _say("INVALID", *result.problems)
        valid.append(
            not isinstance(result, TaskError) and _examine(result, config, service, prover)
        )
    if len(valid) > 1:
        print(f"{sum(valid)} of {len(valid)} tasks are valid.")
    if not all(valid):
        raise typer.Exit(INVALID)


def _prover(config: Config, docs: DocsOptions, secrets: list[str] | None) -> _Prover:
    from quickstarted import api
    from quickstarted.sandbox.options import SandboxOptions

    flags.interrupt_on_termination()
    settings = api.RunOptions(
        docs=docs,
        secrets=flags.granted_secrets(secrets),
        sandbox=SandboxOptions(image=config.run.image),
    )
    return lambda task: api.prove(task, settings)


def _examine(
    loaded: Loaded, config: Config, service: DocsService | None, prove: _Prover | None
) -> bool:
    from quickstarted.task.document import shown
    from quickstarted.task.lint import lint
    from quickstarted.task.lint_paths import local_docs_text

    task = loaded.task
    text, planned, errors = _read(loaded, service) if service else (local_docs_text(task), [], [])
    if prove and not errors:
        errors = [loaded.problem(["success"], problem) for problem in prove(task)]
    if errors:
        _say("INVALID", *errors)
    else:
        _say("ok", f"{shown(task.file)} ({task.name}, {_mode(task)}{', proven' if prove else ''})")
    _say("warning", *lint(loaded, default_image=config.run.image, docs_text=text, planned=planned))
    return not errors


def _read(loaded: Loaded, service: DocsService) -> tuple[str | None, list[str], list[Problem]]:
    """The pages' text, the commands that page replay would run, and what went wrong."""
    from quickstarted.cli.plan import route_pages
    from quickstarted.plan.for_task import plan_for
    from quickstarted.plan.steps import PlanError
    from quickstarted.task.replay import PageReplay

    replay = loaded.task.replay
    try:
        pages = route_pages(loaded.task, service)
        steps = plan_for(loaded.task, pages).steps if isinstance(replay, PageReplay) else ()
    except HarnessError as error:
        where = ["replay" if isinstance(error, PlanError) else "docs"]
        lines = (line.removeprefix("replay.") for line in str(error).split("\n"))
        return None, [], [loaded.problem(where, line) for line in lines]
    return "\n".join(page.markdown for page in pages), [step.command for step in steps], []


def _mode(task: Task) -> str:
    if task.replay is None:
        return "models only"
    return "replay list" if isinstance(task.replay, list) else "page replay"


def _say(label: str, *lines: object) -> None:
    for line in lines:
        print(escaped(f"{label:<8} {line}"))


def schema() -> None:
    """Print the task file's JSON Schema, for an editor."""
    from quickstarted.task.schema import task_schema

    print(json.dumps(task_schema(), indent=2))


def examples() -> None:
    """List the tasks that ship with qs."""
    from quickstarted.task.config import Config
    from quickstarted.task.loading import example_files, load_tasks

    names = list(example_files())
    for name, task in zip(names, load_tasks([], names, Config()), strict=True):
        first = task.docs.route[0]
        where = "its page ships with it" if first.startswith("file://") else first
        print(f"{name:<14}{_mode(task):<14}{where}")
    print("\nRun one with: qs run --example hello")
