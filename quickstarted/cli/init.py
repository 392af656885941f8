"""`qs init`: a first task for a page."""

from __future__ import annotations

import os
import re
import shlex
import sys
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from quickstarted.cli import options
from quickstarted.errors import HarnessError, UsageError
from quickstarted.text import escaped

_SHARED_HOSTS = ("github", "gitlab", "codeberg", "githubusercontent")
_SITE_WORDS = ("www", "docs", "doc", "developer", "developers", "learn", "raw")


def init(
    target: Annotated[str, typer.Argument(metavar="URL|FILE", help="The quickstart's page.")],
    name: Annotated[
        str | None, typer.Option(help="The task's name. Default: from the site or the project.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write. Default: tasks/NAME.yaml.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that exists.")] = False,
    docs_from: options.DocsFrom = None,
    cache_dir: options.CacheDir = None,
    refresh: options.Refresh = False,
    offline: options.Offline = False,
    rate_limit: options.RateLimit = None,
    ignore_robots: options.IgnoreRobots = False,
) -> None:
    """Write a task that replays a page, with a check for you to confirm."""
    from quickstarted.docs.service import read_one
    from quickstarted.plan.scaffold import scaffold

    remote = "://" in target
    name = name or _name_for(target)
    file = out / f"{name}.yaml" if out and out.is_dir() else out or Path("tasks", f"{name}.yaml")
    entrypoint = target if remote else os.path.relpath(target or ".", os.path.realpath(file.parent))
    if os.path.lexists(file) and not force:
        raise UsageError(escaped(f"{file} exists. Pass --force to replace it, or --name or --out."))
    _refuse_invalid(scaffold(name, entrypoint, None).text, file)
    docs = options.docs_options(cache_dir, refresh, offline, rate_limit, ignore_robots, docs_from)
    try:
        page = read_one(target, docs)
    except HarnessError as error:
        page = None
        print(escaped(f"{error} The task is written without looking at it."), file=sys.stderr)
    made = scaffold(name, entrypoint, page)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(made.text, encoding="utf-8")
    print(escaped(f"Wrote {file}."))
    if page and not made.runs:
        print("No code block of the page holds commands. If another page has them, add it under")
        print("`docs.path`; if they stand in prose, put them in a block or write a replay list.")
    check = "confirm the proposed check" if made.has_check else "replace the placeholder check"
    print(f"Next, write its goal and {check}. Then:")
    for command in ("plan", "run"):
        print(escaped(f"  qs {command} {shlex.quote(str(file))}"))


def _refuse_invalid(text: str, file: Path) -> None:
    """The name and the address are the caller's; all else in a scaffold is valid as written."""
    from quickstarted.task.config import load_config
    from quickstarted.task.loading import TaskError, check_draft

    try:
        check_draft(text, file, load_config())
    except TaskError as error:
        lines = (escaped(problem.message) for problem in error.problems)
        raise UsageError("\n".join(["No task was written.", *lines])) from None


def _name_for(target: str) -> str:
    if "://" in target:
        try:
            parts = urlsplit(target)
        except ValueError:
            return "quickstart"
        labels = [x for x in (parts.hostname or "").split(".") if x not in _SITE_WORDS] or [""]
        path = parts.path.split("/")
        word = path[2] if labels[0] in _SHARED_HOSTS and len(path) > 2 else labels[0]
        word = "local" if word.isdigit() else word
    else:
        word = Path.cwd().name
    slug = re.sub(r"[^a-z0-9]+", "-", word.lower())[:60].strip("-")
    return f"{slug}-quickstart".lstrip("-")
