"""`qs mcp`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import typer

from quickstarted.cli import flags, options
from quickstarted.errors import UsageError
from quickstarted.sandbox.options import SandboxOptions

if TYPE_CHECKING:
    from quickstarted.readers.reader import Reader
    from quickstarted.results import Run


def mcp(
    task: options.TaskArgument = None,
    example: options.Examples = None,
    image: flags.Image = None,
    matrix: flags.Matrix = None,
    keep_sandbox: flags.KeepSandbox = False,
    out: flags.Out = None,
    docs_from: options.DocsFrom = None,
    cache_dir: options.CacheDir = None,
    refresh: options.Refresh = False,
    offline: options.Offline = False,
    rate_limit: options.RateLimit = None,
    ignore_robots: options.IgnoreRobots = False,
    affordances: flags.Affordances = "all",
    secret: flags.Secrets = None,
    allow: flags.Allow = None,
    allow_docker: flags.AllowDocker = False,
    no_limits: flags.NoLimits = False,
    runtime: flags.Runtime = None,
    memory: flags.Memory = SandboxOptions.memory,
    cpus: flags.Cpus = SandboxOptions.cpus,
) -> None:
    """Offer one attempt's bash and read_docs to an MCP client over stdio, then judge it."""
    from quickstarted import api
    from quickstarted.cli.console import Console
    from quickstarted.readers.models import require_extra
    from quickstarted.selection import require_checks
    from quickstarted.targets import load_target
    from quickstarted.task.config import load_config
    from quickstarted.task.variants import expand
    from quickstarted.verdict.summary import exit_status

    require_extra("mcp", "qs mcp")
    from quickstarted.readers.mcp import VARIABLES_HINT, serve

    docs = options.docs_options(
        cache_dir, refresh, offline, rate_limit, ignore_robots, docs_from, affordances
    )
    loaded = load_target(task, example or [], load_config(), docs)
    require_checks([loaded])
    try:
        secrets = flags.granted_secrets(secret)
    except UsageError as error:
        raise UsageError(f"{error} {VARIABLES_HINT}") from None
    settings = api.RunOptions(
        out=out,
        allow=allow or (),
        matrix=flags.parse_matrix(matrix),
        secrets=secrets,
        docs=docs,
        sandbox=SandboxOptions(
            image=image,
            keep=keep_sandbox,
            runtime=runtime,
            memory=memory,
            cpus=cpus,
            limits=not no_limits,
            allow_docker=allow_docker,
        ),
    )
    if len(variants := expand([loaded], settings.matrix, replay=False)) > 1:
        choice = " ".join(f"--matrix {key}={value}" for key, value in variants[0].values.items())
        raise UsageError(f"qs mcp runs one combination of a matrix. Choose it, as in {choice}.")
    done: list[api.Finished] = []

    def judge(reader: Reader) -> Run:
        # Stdout belongs to the protocol.
        console = Console(verbose=False, quiet=True, repeat=1, file=sys.stderr)
        done.append(api.run([loaded], settings, console, reader))
        console.conclude(done[0])
        if not done[0].results.runs:
            raise KeyboardInterrupt
        return done[0].results.runs[0]

    serve(judge, loaded)
    raise typer.Exit(exit_status(done[0].results) if done else 0)
