"""What an image loses of a container's files: sockets, and fractions of a second in their times."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict

from quickstarted.sandbox.base import WORKSPACE

SCRIPT = "/.qs-times"  # in a snapshot: sets the times back
_MAX_TIMES = 1000  # each is a process
_MAX_BYTES = 100 << 20  # setting a file's time copies it out of the image
_MOUNTED = re.compile(r"/(proc|sys|dev|etc/(hosts|hostname|resolv\.conf))")
# Nothing compares the times inside these, and they hold most of what a setup writes.
_INSTALLED = re.compile(
    r"^/var/(lib/(apt|dpkg)|cache)/"
    r"|/(site-packages|dist-packages|node_modules|__pycache__|\.cache|\.npm|\.git/objects|go/pkg)/"
)


def listing_script(since: str) -> str:
    """Lists the workspace, and all that changed after the file `since`. It needs GNU find."""
    return f"find / -xdev '(' -cnewer {since} -o -path '{WORKSPACE}*' ')' -printf '%y %s %T@ %p\\0'"


def restoring_script(listing: str) -> str | None:
    """Shell text that restores the listed times, or None if an image cannot stand for the files."""
    by_time, total = defaultdict(list), 0
    for entry in listing.split("\0")[:-1]:
        kind, size, time, path = entry.split(" ", 3)
        if kind == "s":
            return None
        if time.partition(".")[2].strip("0") and not (
            _INSTALLED.search(path) or _MOUNTED.fullmatch(path)
        ):
            if "\ufffd" in path:  # its name is not UTF-8
                return None
            by_time[time].append(path)
            total += int(size)
    if len(by_time) > _MAX_TIMES or total > _MAX_BYTES:
        return None
    return "".join(
        f"touch -chm -d @{time} {shlex.join(paths[start : start + 200])}\n"
        for time, paths in by_time.items()
        for start in range(0, len(paths), 200)
    )
