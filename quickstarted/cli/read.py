"""`qs read`: a page as a model gets it."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

# Control characters in a page must not drive the terminal.
_VISIBLE = {c: f"\\x{c:02x}" for c in (*range(32), *range(127, 160)) if chr(c) not in "\n\t"}


def read(
    target: Annotated[str, typer.Argument(metavar="URL|FILE", help="The page.")],
    base: Annotated[
        str | None, typer.Option(metavar="URL", help="Resolve a file's links against this address.")
    ] = None,
    docs_from: Annotated[
        list[str] | None,
        typer.Option(metavar="URL=DIR|URL", help="Answer this prefix from a folder or a preview."),
    ] = None,
    cache_dir: Annotated[Path | None, typer.Option(help="Reuse and keep pages here.")] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Replace the cached page.")] = False,
    offline: Annotated[bool, typer.Option("--offline", help="Read the cache only.")] = False,
    rate_limit: Annotated[
        float | None, typer.Option(help="Seconds between requests to one host.")
    ] = None,
    ignore_robots: Annotated[
        bool, typer.Option("--ignore-robots", help="Read what robots.txt forbids.")
    ] = False,
) -> None:
    """Print what read_docs hands a model, whole."""
    from quickstarted.docs.options import DocsOptions
    from quickstarted.docs.service import read_one

    options = DocsOptions(
        cache_dir=cache_dir,
        refresh=refresh,
        offline=offline,
        rate_limit=rate_limit,
        ignore_robots=ignore_robots,
        docs_from=tuple(docs_from or ()),
    )
    text = read_one(target, options, base).markdown
    if sys.stdout.isatty():
        sys.stdout.write(text.translate(_VISIBLE))
    else:
        sys.stdout.buffer.write(text.encode(errors="replace"))
