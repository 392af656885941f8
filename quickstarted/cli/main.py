"""The `qs` program: its start, and its exit statuses for errors."""

from __future__ import annotations

import contextlib
import gc
import io
import itertools
import os
import sys

from quickstarted.errors import QuickstartedError, UsageError
from quickstarted.text import without_ci_commands

NO_EVIDENCE, BAD_USAGE, INTERRUPTED = 2, 3, 130
_NEW_OBJECTS = 200_000  # between collections; at Python's 700, imports alone cause hundreds
_SWITCH_SECONDS = 0.0005  # at Python's 5 ms, imports hold up each call to the engine many times
_NOT_ON_WINDOWS = (
    "qs does not run on Windows itself: install and run it inside WSL 2 (`wsl --install`), "
    "with Docker Desktop's WSL integration turned on."
)


def _likely_workers(arguments: list[str]) -> int:
    """One or two. A wrong guess costs only time, and more relays would hold up the imports."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    values = dict(itertools.pairwise(words))
    return 1 if "1" in (values.get("--repeat", "1"), values.get("--workers")) else 2


def _head_start(arguments: list[str]) -> contextlib.AbstractContextManager[None]:
    """`qs run` starts its first containers before it even imports the parser of its flags."""
    if arguments[:1] != ["run"] or {"-h", "--help", "--keep-sandbox"} & set(arguments):
        return contextlib.nullcontext()
    from quickstarted.sandbox.docker.head_start import head_start

    return head_start(_likely_workers(arguments))


def _run_command(arguments: list[str]) -> int:
    import typer

    from quickstarted.cli.app import build_app

    command = typer.main.get_command(build_app(arguments[0] if arguments else None))
    try:
        status = command.main(arguments, standalone_mode=False)
    except typer.TyperException as error:
        getattr(error, "show")()  # noqa: B009 (typer keeps the class that has it private)
        return BAD_USAGE
    except typer.Abort:
        return INTERRUPTED
    return status if isinstance(status, int) else 0


def _dispatch(arguments: list[str]) -> int:
    try:
        with _head_start(arguments):
            return _run_command(arguments)
    except QuickstartedError as error:
        print(without_ci_commands(str(error)), file=sys.stderr)
        return BAD_USAGE if isinstance(error, UsageError) else NO_EVIDENCE
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        print(f"{error.filename or 'qs'}: {error.strerror or error}", file=sys.stderr)
        return NO_EVIDENCE


def main() -> None:
    if sys.platform == "win32":
        print(_NOT_ON_WINDOWS, file=sys.stderr)
        sys.exit(NO_EVIDENCE)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # the search reads every package's files
    gc.set_threshold(_NEW_OBJECTS, 2, 10)
    sys.setswitchinterval(_SWITCH_SECONDS)
    sys.stdout = sys.stdout or io.StringIO()  # after `qs run >&-`
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace", line_buffering=True)
    try:
        status = _dispatch(sys.argv[1:])
    except Exception:  # 0 and 1 are verdicts, so a crash must not end with either
        import traceback

        traceback.print_exc()
        status = NO_EVIDENCE
    gc.freeze()  # spares the interpreter a last pass over all of its objects
    sys.exit(status)
