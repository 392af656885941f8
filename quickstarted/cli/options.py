"""Arguments and options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from quickstarted.docs.options import DocsOptions

TaskArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="TASK", show_default=False, help="A task file, or a docs page as a file or a URL."
    ),
]
TaskArguments = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TASK]...",
        show_default=False,
        help="Task files, docs pages (files or URLs), or folders or globs of either. "
        "Default: tasks/, else the current folder.",
    ),
]
Examples = Annotated[
    list[str] | None,
    typer.Option("--example", metavar="NAME", help="A task that ships with qs; see `qs examples`."),
]
CacheDir = Annotated[
    Path | None, typer.Option("--cache-dir", metavar="DIR", help="Keep docs pages in this folder.")
]
Refresh = Annotated[bool, typer.Option("--refresh", help="Fetch cached docs pages again.")]
Offline = Annotated[bool, typer.Option("--offline", help="Take docs pages from the cache only.")]
RateLimit = Annotated[
    float | None,
    typer.Option(
        "--rate-limit",
        metavar="SECONDS",
        min=0,
        help="Time between requests to one docs host. Default: 1, but 0 for loopback.",
    ),
]
IgnoreRobots = Annotated[
    bool, typer.Option("--ignore-robots", help="Read docs pages that robots.txt forbids.")
]
DocsFrom = Annotated[
    list[str] | None,
    typer.Option(
        "--docs-from",
        metavar="URL=DIR|URL",
        help="Answer pages under URL from a local build or a preview.",
    ),
]


def docs_options(
    cache_dir: Path | None,
    refresh: bool,
    offline: bool,
    rate_limit: float | None,
    ignore_robots: bool,
    docs_from: list[str] | None,
    affordances: Literal["all", "none"] = "all",
) -> DocsOptions:
    from quickstarted.docs.options import DocsOptions

    return DocsOptions(
        cache_dir=cache_dir,
        refresh=refresh,
        offline=offline,
        rate_limit=rate_limit,
        ignore_robots=ignore_robots,
        affordances=affordances,
        docs_from=tuple(docs_from or ()),
    )
