"""`qs init`: a first task for a page."""

from __future__ import annotations

import os
import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from quickstarted.cli import options
from quickstarted.errors import UsageError
from quickstarted.text import escaped

if TYPE_CHECKING:
    from quickstarted.docs.options import DocsOptions
    from quickstarted.targets import Draft

_SHARED_HOSTS = ("github", "gitlab", "codeberg", "githubusercontent")
_SITE_WORDS = ("www", "docs", "doc", "developer", "developers", "learn", "raw")


def init(
    targets: Annotated[
        list[str], typer.Argument(metavar="PAGE...", help="Files, URLs, globs or docs folders.")
    ],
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
    """Write a task for each page, to keep its settings or to give a model a goal and a check."""
    from quickstarted.targets import PageArgument, split_arguments, unique_name

    others, pages = split_arguments(targets)
    pages += [PageArgument(each, is_named=True) for each in others]
    is_one = len(pages) == 1 and pages[0].is_named
    if not is_one and (name or (out and not out.is_dir())):
        raise UsageError("With several pages, --name does not apply, and --out names a folder.")
    docs = options.docs_options(cache_dir, refresh, offline, rate_limit, ignore_robots, docs_from)
    taken: set[str] = set()
    texts = {}
    for page in pages:
        own = name or (_name_for(page.address) if is_one else unique_name(page.address, taken))
        file = out / f"{own}.yaml" if out and out.is_dir() else out or Path("tasks", f"{own}.yaml")
        if os.path.lexists(file) and not force:
            raise UsageError(
                escaped(f"{file} exists. Pass --force to replace it, or --name or --out.")
            )
        made = _draft(page.address, own, file, docs)
        if made.problem:
            print(escaped(f"{made.problem} The task is written without it."), file=sys.stderr)
        elif not made.runs:
            print(escaped(f"{page.address} has nothing to run. `qs plan` says why."))
        if made.runs or page.is_named:
            texts[file] = made.text
    for file, text in texts.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        print(escaped(f"Wrote {file}."))
    if is_one:
        print("To see what it will do, and to run it:")
        for command in ("plan", "run"):
            print(escaped(f"  qs {command} {shlex.quote(str(file))}"))


def _draft(address: str, name: str, file: Path, docs: DocsOptions) -> Draft:
    """The name and the address are the caller's; all else in a draft is valid as written."""
    from quickstarted.targets import draft
    from quickstarted.task.config import load_config
    from quickstarted.task.loading import TaskError

    try:
        return draft(address, name, file, load_config(), docs)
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
