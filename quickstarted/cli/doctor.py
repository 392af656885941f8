"""`qs doctor`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import typer

from quickstarted.cli import flags
from quickstarted.errors import QuickstartedError, UsageError
from quickstarted.sandbox.options import SandboxOptions

Row = tuple[bool | None, str]  # None: a fact, neither good nor bad


def doctor(
    prices: flags.Prices = None,
    runtime: flags.Runtime = None,
    memory: flags.Memory = SandboxOptions.memory,
    cpus: flags.Cpus = SandboxOptions.cpus,
    no_limits: flags.NoLimits = False,
    allow_docker: flags.AllowDocker = False,
) -> None:
    """Report what this machine has, and show the isolation on mock hosts. Exit 1 on a problem."""
    from quickstarted.report.text import printable

    flags.interrupt_on_termination()
    sandbox = SandboxOptions(
        runtime=runtime, memory=memory, cpus=cpus, limits=not no_limits, allow_docker=allow_docker
    )
    sections = {
        "Engine and images": _engine(),
        "Keys": _keys(),
        "Config and tasks": _tasks(prices),
        "Default registries, for download only": _registries(),
        "Isolation": _isolation(sandbox),
    }
    healthy = True
    for title, rows in sections.items():
        print(title)
        for good, text in _with_errors(rows):
            healthy = healthy and good is not False
            mark = {True: "ok", False: "FAIL", None: ""}[good]
            print(f"  {mark:5}{printable(text)}".replace("\n", "\n       "))
    raise typer.Exit(0 if healthy else 1)


def _with_errors(rows: Iterator[Row]) -> Iterator[Row]:
    try:
        yield from rows
    except QuickstartedError as error:
        yield False, str(error)


def _engine() -> Iterator[Row]:
    from quickstarted.sandbox.docker.engine import Engine
    from quickstarted.sandbox.docker.images import OURS, Images

    engine = Engine()
    yield True, engine.describe()
    for name in OURS:
        image = Images(engine, print).find(name)
        yield (
            (True, f"{name} {image.id[:19]}")
            if image
            else (None, f"{name} is pulled or built on first use")
        )


def _keys() -> Iterator[Row]:
    from quickstarted.readers.keys import KEY_VARIABLES

    for agent, variables in KEY_VARIABLES.items():
        found = next((name for name in variables if os.environ.get(name, "").strip()), None)
        yield (
            (True, f"{agent}: {found}") if found else (None, f"{agent}: none; set {variables[-1]}")
        )


def _tasks(prices: Path | None) -> Iterator[Row]:
    from quickstarted.readers.prices import load_book
    from quickstarted.task.config import load_config
    from quickstarted.task.loading import Loaded, load_each

    config = load_config()
    yield (True, os.path.relpath(config.file)) if config.file else (None, "no quickstarted.yaml")
    if prices:
        yield True, f"{prices}: prices of {', '.join(load_book(prices))}"
    try:
        for each in load_each([], [], config):
            yield (True, each.task.name) if isinstance(each, Loaded) else (False, str(each))
    except UsageError as no_tasks:
        yield None, str(no_tasks)


def _registries() -> Iterator[Row]:
    from quickstarted.proxy.registries import REGISTRIES

    for name, hosts in REGISTRIES.items():
        yield None, f"{name}: {', '.join(hosts)}"


def _isolation(options: SandboxOptions) -> Iterator[Row]:
    from quickstarted.sandbox.docker.isolation import show_isolation

    for finding in show_isolation(options, print):
        yield finding.holds, finding.claim if finding.holds else f"{finding.claim}\n{finding.seen}"
    if not options.allow_docker:
        yield None, "To try Docker inside a sandbox as well, add --allow-docker."
