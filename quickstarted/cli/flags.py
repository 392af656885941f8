"""The flags of the commands that start sandboxes."""

from __future__ import annotations

import os
import re
import signal
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from quickstarted.errors import UsageError


def _only_docker(backend: str) -> str:
    if backend not in ("auto", "docker"):
        raise UsageError(f"--backend {backend} is not supported: every task runs in a container.")
    return backend


Agent = Annotated[
    list[str] | None,
    Option(
        metavar="NAME[:MODEL]",
        help="Who follows the docs: replay (the default), claude, openai, gemini, claude-code or "
        "codex. Give it several times to compare them.",
    ),
]
AgentVersion = Annotated[
    str | None, Option(metavar="X.Y.Z", help="The version of claude-code or codex.")
]
Model = Annotated[str | None, Option(metavar="NAME", help="The model; openai and gemini need one.")]
Repeat = Annotated[int, Option(min=1, max=100_000, metavar="N", help="Attempts for each task.")]
Workers = Annotated[
    int | None,
    Option(
        min=1, max=256, metavar="N", help="Attempts at once. Default: one a core; 4 for a model."
    ),
]
Image = Annotated[str | None, Option(metavar="NAME", help="The image of tasks that name none.")]
KeepSandbox = Annotated[
    bool, Option("--keep-sandbox", help="Keep each container, and copy its workspace to disk.")
]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where results go. Default: a new folder in .quickstarted/runs."),
]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML too.")]
GithubSummary = Annotated[
    bool, Option("--github-summary", help="Write a GitHub job summary and annotations.")
]
Patch = Annotated[
    bool, Option("--patch", help="Look for a patch as `qs fix` does, and save it with the results.")
]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show what each command printed.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show verdicts only.")]
Affordances = Annotated[
    Literal["all", "none"],
    Option(help="With none, a model cannot read llms.txt or pages' .md versions."),
]
ProbeAffordances = Annotated[
    bool,
    Option("--probe-affordances", help="Record whether the docs offer llms.txt and .md versions."),
]
Prices = Annotated[Path | None, Option(metavar="FILE", help="A JSON file of model prices.")]
RefreshPrices = Annotated[bool, Option("--refresh-prices", help="Fetch current model prices.")]
MaxSpend = Annotated[
    float | None, Option(min=0, metavar="DOLLARS", help="Stop when the models have cost this much.")
]
SaveReplay = Annotated[
    Path | None, Option(metavar="FILE", help="Write a passing model run as a replay list.")
]
StrictInconclusive = Annotated[
    bool, Option("--strict-inconclusive", help="Exit 1, not 2, when a task gave no evidence.")
]
Backend = Annotated[
    str,
    Option(metavar="auto|docker", callback=_only_docker, help="Both mean Docker."),
]
Secrets = Annotated[
    list[str] | None,
    Option("--secret", metavar="NAME", help="Let tasks use this environment variable as a secret."),
]
Allow = Annotated[
    list[str] | None,
    Option("--allow", metavar="HOST", help="Add this host to every task's network.allow."),
]
Matrix = Annotated[
    list[str] | None,
    Option(
        "--matrix",
        metavar="KEY=A,B",
        help="Run each task once for each value. KEY is image, tabs or a tool, such as python.",
    ),
]
Changed = Annotated[
    str | None,
    Option(metavar="REF", help="Run only the tasks whose files differ from this git revision."),
]
AllowDocker = Annotated[
    bool,
    Option(
        "--allow-docker",
        help="Let tasks with `docker: true` start a rootless Docker engine. See SECURITY.md.",
    ),
]
NoLimits = Annotated[
    bool,
    Option(
        "--no-limits",
        help="Run without memory, CPU and process limits, for an engine that cannot enforce them.",
    ),
]
Cold = Annotated[bool, Option("--cold", help="Reuse no downloaded package and no finished setup.")]
Resume = Annotated[bool, Option("--resume", help="Finish the interrupted run in --out.")]
Shard = Annotated[str | None, Option(metavar="I/N", help="Run part I of N, for `qs merge`.")]
Runtime = Annotated[str | None, Option(metavar="NAME", help="The engine's runtime, such as runsc.")]
Memory = Annotated[str, Option(metavar="SIZE", help="Memory for each sandbox and service.")]
Cpus = Annotated[float, Option(metavar="N", help="CPUs for each sandbox and service.")]


def parse_shard(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}.")
    return int(found[1]), int(found[2])


def parse_matrix(arguments: list[str] | None) -> dict[str, list[str]]:
    """A key that is given twice gets the values of both."""
    matrix: dict[str, list[str]] = {}
    for argument in arguments or ():
        key, _, listed = argument.partition("=")
        values = [value.strip() for value in listed.split(",") if value.strip()]
        if not key.strip() or not values:
            raise UsageError(f"--matrix takes KEY=A,B, such as python=3.12,3.13, not {argument!r}.")
        matrix.setdefault(key.strip(), []).extend(values)
    return matrix


def granted_secrets(names: list[str] | None) -> dict[str, str]:
    for name in names or ():
        if "=" in name:
            raise UsageError("--secret takes the name of a variable, never its value.")
        if not os.environ.get(name, "").strip():
            raise UsageError(f"--secret {name}: that variable is not set, or is empty.")
    return {name: os.environ[name].strip() for name in names or ()}


def interrupt_on_termination() -> None:
    """A cancelled CI job or a closed terminal is cleaned up as Ctrl-C is."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
