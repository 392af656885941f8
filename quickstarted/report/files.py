"""Which files make up a run, and how they are written without harm to any other file."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from quickstarted.errors import UsageError

RESULTS, REPORT_HTML = "results.json", "report.html"
JOURNAL = "results.pending"  # finished attempts that are not in results.json yet
PATCH = "fix.patch"
TRACE, REPORT_MD = "trace.jsonl", "report.md"
ATTEMPT_FILES = (TRACE, REPORT_MD)
WORKSPACE = "workspace"  # the copy of a kept sandbox's
_RESERVED = (".", "..", RESULTS, JOURNAL, REPORT_HTML, PATCH)
_TASK_NAME = re.compile(r"[\w.-]+")


def attempt_path(task: str, attempt: int, repeat: int) -> Path:
    """An attempt's folder, relative to that of its run."""
    if not _TASK_NAME.fullmatch(task) or task.lower() in _RESERVED:
        raise UsageError(f"A task cannot be named {task!r}: its name is that of its folder.")
    return Path(task, f"attempt-{attempt}") if repeat > 1 else Path(task)


def link_below(root: Path, relative: Path) -> Path | None:
    """The first symbolic link on the way from `root` down to `root / relative`."""
    for part in relative.parts:
        root = root / part
        if root.is_symlink():
            return root
    return None


def refuse_links(path: Path, root: Path | None = None) -> None:
    """Links below `root`, or the working folder, may have come with a stranger's checkout."""
    root = root or Path.cwd()
    target = path.absolute()
    if target.is_relative_to(root) and (link := link_below(root, target.relative_to(root))):
        raise UsageError(
            f"{link} is a symbolic link, and results are never written through one. "
            "Remove it, or name the real folder."
        )


def write_text(path: Path, text: str) -> None:
    """Write a file that the caller named."""
    refuse_links(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace", newline="\n")
    except (FileExistsError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error


def replace_file(path: Path, chunks: Iterable[bytes]) -> None:
    """Readers see the old file or the new one, and a full disk leaves the old one."""
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            file.writelines(chunks)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def append_line(path: Path, line: bytes) -> None:
    """The line break comes first, so that a line which was cut off does not spoil the next."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    with os.fdopen(descriptor, "ab") as file:
        file.write(b"\n" + line)


@contextlib.contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Hold a folder against other processes. The lock ends with this one, however it dies."""
    import fcntl

    descriptor = os.open(directory, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(
                f"Another qs is writing to {directory}. Wait for it, or choose another --out."
            ) from None
        yield
    finally:
        os.close(descriptor)
