"""Timing whole processes."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

QS = str(Path(sys.executable).with_name("qs"))


def timed(command, folder, **options):
    """Seconds of wall clock. A run that fails has measured nothing."""
    started = time.perf_counter()
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
        **options,
    )
    if done.returncode:
        sys.exit(
            f"{' '.join(map(str, command))} exited {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    return time.perf_counter() - started


def spread(seconds):
    return f"{statistics.median(seconds):.2f} s ({min(seconds):.2f}-{max(seconds):.2f})"
