"""`qs run`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from quickstarted.cli import flags, options
from quickstarted.cli.reports import export
from quickstarted.errors import UsageError
from quickstarted.sandbox.options import SandboxOptions

if TYPE_CHECKING:
    from quickstarted.api import Finished
    from quickstarted.task.model import Task


def run(
    tasks: options.TaskArguments = None,
    example: options.Examples = None,
    agent: flags.Agent = None,
    agent_version: flags.AgentVersion = None,
    model: flags.Model = None,
    repeat: flags.Repeat = 1,
    workers: flags.Workers = None,
    image: flags.Image = None,
    matrix: flags.Matrix = None,
    changed: flags.Changed = None,
    keep_sandbox: flags.KeepSandbox = False,
    out: flags.Out = None,
    junit: flags.Junit = None,
    github_summary: flags.GithubSummary = False,
    patch: flags.Patch = False,
    verbose: flags.Verbose = False,
    quiet: flags.Quiet = False,
    strict_inconclusive: flags.StrictInconclusive = False,
    docs_from: options.DocsFrom = None,
    cache_dir: options.CacheDir = None,
    refresh: options.Refresh = False,
    offline: options.Offline = False,
    rate_limit: options.RateLimit = None,
    ignore_robots: options.IgnoreRobots = False,
    affordances: flags.Affordances = "all",
    probe_affordances: flags.ProbeAffordances = False,
    prices: flags.Prices = None,
    refresh_prices: flags.RefreshPrices = False,
    max_spend: flags.MaxSpend = None,
    save_replay: flags.SaveReplay = None,
    secret: flags.Secrets = None,
    allow: flags.Allow = None,
    cold: flags.Cold = False,
    resume: flags.Resume = False,
    shard: flags.Shard = None,
    allow_docker: flags.AllowDocker = False,
    no_limits: flags.NoLimits = False,
    runtime: flags.Runtime = None,
    memory: flags.Memory = SandboxOptions.memory,
    cpus: flags.Cpus = SandboxOptions.cpus,
    backend: flags.Backend = "auto",
) -> None:
    """Run tasks or docs pages, and say whether their quickstarts work.

    Exit status: 0 passed; 1 a docs gap; 2 no evidence; 3 bad usage; 130 interrupted.
    """
    flags.interrupt_on_termination()
    from quickstarted import api
    from quickstarted.cli.console import Console
    from quickstarted.report.files import refuse_links
    from quickstarted.selection import will_run
    from quickstarted.targets import load_targets
    from quickstarted.task.config import load_config
    from quickstarted.verdict.summary import exit_status

    if junit:
        refuse_links(junit)  # now, and not when the attempts have been paid for
    docs = options.docs_options(
        cache_dir, refresh, offline, rate_limit, ignore_robots, docs_from, affordances
    )
    loaded = load_targets(
        tasks or [], example or [], load_config(), docs, will_run=will_run(changed, docs)
    )
    agent = agent or ["replay"]
    one_model = len(agent) == 1 and agent != ["replay"]
    if save_replay and (not one_model or len(loaded) > 1 or matrix or loaded[0].matrix):
        raise UsageError(
            "--save-replay takes one task, with no matrix, and one model, such as --agent claude."
        )
    if save_replay and save_replay.resolve() == loaded[0].file:
        raise UsageError(
            f"--save-replay would overwrite the task {save_replay}. Name another file."
        )
    settings = api.RunOptions(
        agent=agent,
        agent_version=agent_version,
        model=model,
        repeat=repeat,
        workers=workers,
        out=out,
        shard=flags.parse_shard(shard),
        resume=resume,
        secrets=flags.granted_secrets(secret),
        allow=allow or (),
        matrix=flags.parse_matrix(matrix),
        changed=changed,
        prices=prices,
        refresh_prices=refresh_prices,
        max_spend=max_spend,
        probe_affordances=probe_affordances,
        docs=docs,
        sandbox=SandboxOptions(
            image=image,
            keep=keep_sandbox,
            cold=cold,
            runtime=runtime,
            memory=memory,
            cpus=cpus,
            limits=not no_limits,
            allow_docker=allow_docker,
        ),
    )
    with Console(verbose=verbose, quiet=quiet, repeat=repeat) as console:
        finished = api.run(loaded, settings, console)
    console.conclude(finished)
    export(finished.results, junit, github_summary)
    if save_replay:
        _save_replay(finished, loaded[0], save_replay)
    if patch:
        from quickstarted.cli.fix import add_patch

        add_patch(loaded, settings, finished, github_summary)
    raise typer.Exit(exit_status(finished.results, strict_inconclusive))


def _save_replay(finished: Finished, task: Task, path: Path) -> None:
    from quickstarted.readers.saved import write_replay
    from quickstarted.report.reading import events_of

    passes = [run for run in finished.results.runs if run.passed]
    if not passes:
        print(f"No attempt passed, so {path} was not written.")
        return
    shortest = min(passes, key=lambda run: len(run.steps))
    write_replay(events_of(finished.directory, shortest, finished.results.repeat), path, task)
    print(f"Saved attempt {shortest.attempt} as a replay list: {path}")
