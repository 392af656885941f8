"""Timing whole processes."""

import contextlib
import statistics
import subprocess
import sys
import time
from pathlib import Path

import docker

QS = str(Path(sys.executable).with_name("qs"))
_SETTLE_SECONDS = 15


@contextlib.contextmanager
def then_a_quiet_engine(api):
    """Afterwards, wait until the new containers are deleted, which would slow the next timing."""

    def containers():
        return {row["Id"] for row in api.containers(all=True)}

    with contextlib.closing(api):
        before = containers()
        yield
        new, deadline = containers() - before, time.monotonic() + _SETTLE_SECONDS
        while new & containers():
            if time.monotonic() > deadline:
                print("The engine did not come to rest: is it in other use?", file=sys.stderr)
                return
            time.sleep(0.02)


def timed(command, folder, **options):
    """Seconds of wall clock. A run that fails has measured nothing."""
    with then_a_quiet_engine(docker.from_env(environment=options.get("env")).api):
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
        seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(
            f"{' '.join(map(str, command))} exited {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    return seconds


def spread(seconds):
    return f"{statistics.median(seconds):.2f} s ({min(seconds):.2f}-{max(seconds):.2f})"
