"""The table of commands."""

from __future__ import annotations

import importlib
from typing import Annotated

import typer

from quickstarted import __version__
from quickstarted.cli.command import Command

# Each command is the function of its name in this module of `quickstarted.cli`.
COMMANDS = {
    "run": "run",
    "fix": "fix",
    "init": "init",
    "validate": "tasks",
    "plan": "plan",
    "read": "read",
    "ps": "kept",
    "shell": "kept",
    "check": "kept",
    "clean": "kept",
    "show": "reports",
    "report": "reports",
    "diff": "reports",
    "merge": "reports",
    "mcp": "mcp",
    "doctor": "doctor",
    "schema": "tasks",
    "examples": "tasks",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"quickstarted {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Test whether a newcomer, human or AI, can get through a quickstart with the docs alone."""


def build_app(only: str | None = None) -> typer.Typer:
    """The program with all its commands, or just the one about to run, which starts faster."""
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for name in [only] if only in COMMANDS else COMMANDS:
        module = importlib.import_module(f"quickstarted.cli.{COMMANDS[name]}")
        app.command(name, cls=Command)(getattr(module, name))
    return app
