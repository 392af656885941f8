"""The `qs` program: its table of commands, and its exit statuses for errors."""

from __future__ import annotations

import gc
import importlib
import io
import sys
import traceback
from typing import Annotated

import typer

from quickstarted import __version__
from quickstarted.cli.command import Command
from quickstarted.errors import QuickstartedError, UsageError
from quickstarted.text import without_ci_commands

NO_EVIDENCE, BAD_USAGE, INTERRUPTED = 2, 3, 130
_NEW_OBJECTS = 50_000  # between collections; at Python's 700, imports alone cause hundreds
_SWITCH_SECONDS = 0.0005  # at Python's 5 ms, imports hold up each call to the engine many times
_NOT_ON_WINDOWS = (
    "qs does not run on Windows itself: install and run it inside WSL 2 (`wsl --install`), "
    "with Docker Desktop's WSL integration turned on."
)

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


def _dispatch(arguments: list[str]) -> int:
    command = typer.main.get_command(build_app(arguments[0] if arguments else None))
    try:
        status = command.main(arguments, standalone_mode=False)
    except typer.TyperException as error:
        getattr(error, "show")()  # noqa: B009 (typer keeps the class that has it private)
        return BAD_USAGE
    except QuickstartedError as error:
        print(without_ci_commands(str(error)), file=sys.stderr)
        return BAD_USAGE if isinstance(error, UsageError) else NO_EVIDENCE
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except OSError as error:
        print(f"{error.filename or 'qs'}: {error.strerror or error}", file=sys.stderr)
        return NO_EVIDENCE
    return status if isinstance(status, int) else 0


def main() -> None:
    if sys.platform == "win32":
        print(_NOT_ON_WINDOWS, file=sys.stderr)
        sys.exit(NO_EVIDENCE)
    gc.set_threshold(_NEW_OBJECTS)
    sys.setswitchinterval(_SWITCH_SECONDS)
    sys.stdout = sys.stdout or io.StringIO()  # after `qs run >&-`
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace", line_buffering=True)
    try:
        status = _dispatch(sys.argv[1:])
    except Exception:  # 0 and 1 are verdicts, so a crash must not end with either
        traceback.print_exc()
        status = NO_EVIDENCE
    gc.freeze()  # spares the interpreter a last pass over all of its objects
    sys.exit(status)
