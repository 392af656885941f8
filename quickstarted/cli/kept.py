"""`qs ps`, `qs shell`, `qs check` and `qs clean`."""

from __future__ import annotations

import shlex
import shutil
import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from quickstarted.cli import flags, options
from quickstarted.errors import UsageError

if TYPE_CHECKING:
    from quickstarted.sandbox.docker.backend import DockerBackend
    from quickstarted.task.model import Task

SandboxId = Annotated[
    str | None,
    typer.Argument(
        metavar="[ID]", show_default=False, help="A kept sandbox's id, or its task's name."
    ),
]


def _backend(*, allow_docker: bool, no_limits: bool, image: str | None = None) -> DockerBackend:
    from quickstarted.sandbox.docker.backend import DockerBackend
    from quickstarted.sandbox.options import SandboxOptions

    flags.interrupt_on_termination()
    chosen = SandboxOptions(image=image, allow_docker=allow_docker, limits=not no_limits)
    return DockerBackend(chosen, lambda text: print(text, file=sys.stderr))


def ps() -> None:
    """List kept sandboxes, the newest first."""
    from quickstarted.sandbox.docker.cleaning import remove_leftovers
    from quickstarted.sandbox.docker.engine import Engine
    from quickstarted.sandbox.docker.kept import SHORT_ID, kept_sandboxes

    remove_leftovers(engine := Engine())
    every = kept_sandboxes(engine)
    print(f"{'ID':14}{'STATE':9}{'CREATED':18}TASK" if every else "No kept sandboxes.")
    for kept in every:
        created = time.strftime("%Y-%m-%d %H:%M", time.localtime(kept.created))
        state = "running" if kept.running else "stopped"
        print(f"{kept.id[:SHORT_ID]:14}{state:9}{created:18}{kept.task.name}")


def shell(
    sandbox: SandboxId = None,
    command: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[-- COMMAND...]",
            show_default=False,
            help="Run this instead, and exit with its status. A single argument is a shell line.",
        ),
    ] = None,
    secret: flags.Secrets = None,
    allow_docker: flags.AllowDocker = False,
) -> None:
    """Open a shell in a kept sandbox, by default the newest, under its task's network policy."""
    from quickstarted.sandbox.docker.interactive import open_shell

    secrets = flags.granted_secrets(secret)
    after_dashes = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    if len(after_dashes) > len(
        command or ()
    ):  # no ID, so the command's first word was taken for it
        sandbox = None
    elif len(after_dashes) < len(command or ()):
        raise UsageError("Put -- before the command, as in `qs shell ID -- ls -l`.")
    line = after_dashes[0] if len(after_dashes) == 1 else shlex.join(after_dashes) or None
    with _backend(allow_docker=allow_docker, no_limits=True) as backend:  # it keeps its own limits
        raise typer.Exit(open_shell(backend, sandbox, secrets, line))


def check(
    task: options.TaskArgument = None,
    example: options.Examples = None,
    sandbox: Annotated[
        str | None, typer.Option(metavar="ID|PATH", help="A kept sandbox, or a folder to copy in.")
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Print the check, and run nothing.")] = False,
    image: flags.Image = None,
    secret: flags.Secrets = None,
    backend: flags.Backend = "auto",
    allow_docker: flags.AllowDocker = False,
    no_limits: flags.NoLimits = False,
) -> None:
    """Run a task's check again. Exit status: 0 passed; 1 failed; 2 it could not judge."""
    from quickstarted.docs.options import DocsOptions
    from quickstarted.targets import load_target
    from quickstarted.task.config import load_config

    loaded = load_target(task, example or [], load_config(), DocsOptions())
    if loaded.success.from_docs:
        raise UsageError(
            f"{loaded.name} has no check of its own: its page's output is compared while the page "
            "is replayed. Use `qs run` to replay it, or write `success` in a task file."
        )
    if show:
        _show(loaded)
        return
    if sandbox is None:
        raise UsageError("Give --sandbox the id of a kept sandbox (see `qs ps`), or a folder.")
    from quickstarted.report.text import printable, quoted
    from quickstarted.run.recheck import recheck
    from quickstarted.sandbox.base import SandboxSpec

    secrets = flags.granted_secrets(secret)
    with _backend(image=image, allow_docker=allow_docker, no_limits=no_limits) as sandboxes:
        verdict, output = recheck(sandboxes, SandboxSpec(task=loaded, secrets=secrets), sandbox)
    print(*(quoted(output) if output.strip() else ()), printable(verdict.reason), sep="\n")
    if not verdict.classification.evidential:
        print(printable(verdict.advice or ""))
    raise typer.Exit({"passed": 0, "docs_gap": 1}.get(verdict.classification, 2))


def _show(task: Task) -> None:
    from quickstarted.report.text import printable

    success = task.success
    keys = success.model_dump(
        mode="json", by_alias=True, exclude_unset=True, exclude={"script", "file"}
    )
    for key, value in keys.items():
        print(printable(f"# {key}: {value}"))
    print(printable(success.script or "").rstrip())


def clean(
    sandbox: SandboxId = None,
    images: Annotated[
        bool, typer.Option("--images", help="Remove our current images too.")
    ] = False,
) -> None:
    """Remove one kept sandbox or, with no ID, all of them and every cache. Results stay."""
    from quickstarted.docs.cache import default_cache_dir
    from quickstarted.report import template_cache
    from quickstarted.sandbox.docker import cleaning, kept
    from quickstarted.sandbox.docker.engine import Engine

    cleaning.remove_leftovers(engine := Engine())
    if sandbox:
        found = kept.find(engine, sandbox)
        cleaning.remove_kept(engine, found)
        print(f"Removed {found.id[: kept.SHORT_ID]}.")
        return
    removed = cleaning.clean(engine, images=images)
    for folder in (default_cache_dir(), template_cache.folder()):
        shutil.rmtree(folder, ignore_errors=True)
    counts = ", ".join(f"{kind}: {count}" for kind, count in removed.items())
    print(f"Removed {counts}. Emptied the default docs cache.")
