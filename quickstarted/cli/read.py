"""`qs read`: a page as a model gets it."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from quickstarted.cli import options

# Control characters in a page must not drive the terminal.
_VISIBLE = {c: f"\\x{c:02x}" for c in (*range(32), *range(127, 160)) if chr(c) not in "\n\t"}


def read(
    target: Annotated[str, typer.Argument(metavar="URL|FILE", help="The page.")],
    base: Annotated[
        str | None, typer.Option(metavar="URL", help="Resolve a file's links against this address.")
    ] = None,
    docs_from: options.DocsFrom = None,
    cache_dir: options.CacheDir = None,
    refresh: options.Refresh = False,
    offline: options.Offline = False,
    rate_limit: options.RateLimit = None,
    ignore_robots: options.IgnoreRobots = False,
) -> None:
    """Print what read_docs hands a model, whole."""
    from quickstarted.docs.service import read_one

    docs = options.docs_options(cache_dir, refresh, offline, rate_limit, ignore_robots, docs_from)
    text = read_one(target, docs, base).markdown
    if sys.stdout.isatty():
        sys.stdout.write(text.translate(_VISIBLE))
    else:
        sys.stdout.buffer.write(text.encode(errors="replace"))
