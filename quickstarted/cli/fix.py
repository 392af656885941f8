"""`qs fix`, and `qs run --patch`."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from quickstarted.cli import flags, options
from quickstarted.errors import UsageError
from quickstarted.sandbox.options import SandboxOptions

if TYPE_CHECKING:
    from quickstarted.api import Finished, RunOptions, Watcher
    from quickstarted.results import Friction, Results
    from quickstarted.task.model import Task

Write = Annotated[bool, typer.Option("--write", help="Apply the patch to the files.")]
Agent = Annotated[
    Literal["claude", "openai", "gemini"] | None,
    typer.Option(help="Ask this model for an edit where no built-in rule finds one."),
]
From = Annotated[
    Path | None,
    typer.Option(
        "--from",
        metavar="RUN",
        help="Try the workarounds that a model found in this run. Default: the latest run.",
    ),
]


def fix(
    tasks: options.TaskArguments = None,
    write: Write = False,
    earlier: From = None,
    agent: Agent = None,
    model: flags.Model = None,
    prices: flags.Prices = None,
    max_spend: flags.MaxSpend = None,
    image: flags.Image = None,
    matrix: flags.Matrix = None,
    secret: flags.Secrets = None,
    allow: flags.Allow = None,
    allow_docker: flags.AllowDocker = False,
    no_limits: flags.NoLimits = False,
    runtime: flags.Runtime = None,
    memory: flags.Memory = SandboxOptions.memory,
    cpus: flags.Cpus = SandboxOptions.cpus,
    docs_from: options.DocsFrom = None,
    cache_dir: options.CacheDir = None,
    refresh: options.Refresh = False,
    offline: options.Offline = False,
    rate_limit: options.RateLimit = None,
    ignore_robots: options.IgnoreRobots = False,
) -> None:
    """Print a patch with which a fresh rerun of the docs passes.

    Exit status: 0 nothing is left to fix; 1 something is; 3 bad usage; 130 interrupted.
    """
    flags.interrupt_on_termination()
    from quickstarted.fix.describe import describe
    from quickstarted.fix.repair import Repair
    from quickstarted.options import RunOptions
    from quickstarted.readers.models import make_model_reader
    from quickstarted.readers.prices import Billing
    from quickstarted.targets import load_targets
    from quickstarted.task.config import load_config

    if model and not agent:
        raise UsageError("--model needs --agent, such as --agent claude.")
    reader = make_model_reader(agent, model, Billing(prices, False, max_spend)) if agent else None
    docs = options.docs_options(cache_dir, refresh, offline, rate_limit, ignore_robots, docs_from)
    sandbox = SandboxOptions(
        image=image,
        runtime=runtime,
        memory=memory,
        cpus=cpus,
        limits=not no_limits,
        allow_docker=allow_docker,
    )
    settings = RunOptions(
        secrets=flags.granted_secrets(secret),
        allow=allow or (),
        matrix=flags.parse_matrix(matrix),
        docs=docs,
        sandbox=sandbox,
    )
    config = load_config()
    repair = Repair(
        config, settings, _watcher(), _earlier_workarounds(earlier, config.run.out), reader
    )
    repair.run(load_targets(tasks or [], [], config, docs, say=_say))
    for outcome in repair.outcomes:
        _say("\n".join(describe(outcome)))
    if files := [each.name for each in repair.patch.files.values()]:
        _print_diff(repair.patch.diff())
        if write:
            repair.patch.write()
        _say(f"Changed {', '.join(files)}." if write else "To apply the patch, add --write.")
    is_done = all(each.is_clean for each in repair.outcomes) and (write or not files)
    raise typer.Exit(0 if is_done else 1)


def add_patch(
    tasks: Sequence[Task], settings: RunOptions, finished: Finished, github_summary: bool
) -> None:
    """Look for a patch for what a run found, and put it with the results."""
    from quickstarted.fix.describe import patch_file
    from quickstarted.fix.repair import Repair
    from quickstarted.report import files, github, html, markdown
    from quickstarted.report.reading import StoredRun
    from quickstarted.task.config import load_config

    results, folder = finished.results, finished.directory
    if results.interrupted:
        return
    repair = Repair(load_config(), settings, _watcher(), _workarounds(results))
    try:
        repair.follow(tasks, finished)
    except Exception as error:  # the run's verdict stands, whatever happens here
        _say(f"The search for a patch failed: {type(error).__name__}: {error}")
    if not repair.patch.files:
        if repair.outcomes:
            _say("No patch was found.")
        return
    text = patch_file(repair)
    files.replace_file(folder / files.PATCH, [text.encode(errors="replace")])
    page = html.render([StoredRun(results, folder / files.RESULTS)])
    files.replace_file(folder / files.REPORT_HTML, [page.encode(errors="replace")])
    _say(f"{text}Patch: {os.path.relpath(folder / files.PATCH)}")
    if github_summary:
        github.add_to_summary(markdown.patch_markdown(text))


def _say(text: str) -> None:
    """Only the diff goes to stdout."""
    from quickstarted.report.text import printable

    print(printable(text), file=sys.stderr)


def _watcher() -> Watcher:
    from quickstarted.api import Watcher

    class Progress(Watcher):
        def progress(self, text: str) -> None:
            _say(text)

    return Progress()


def _print_diff(diff: str) -> None:
    """Exact for `git apply`, but a terminal or a CI log must not obey text from the page."""
    from quickstarted.report.text import printable

    is_file = sys.stdout.seekable() and not sys.stdout.isatty()
    if sys.stdout.isatty() or (os.environ.get("CI") and not is_file):
        print(printable(diff).rstrip("\n"))
    else:
        sys.stdout.buffer.write(diff.encode())
        sys.stdout.flush()


def _workarounds(results: Results) -> list[Friction]:
    return [friction for run in results.runs for friction in run.friction if friction.way_round]


def _earlier_workarounds(named: Path | None, configured: Path | None) -> list[Friction]:
    from quickstarted.report import history
    from quickstarted.report.reading import load_results

    if named:
        return _workarounds(load_results(named))
    with contextlib.suppress(UsageError):  # there need not be an earlier run
        return _workarounds(load_results(configured or history.latest()))
    return []
