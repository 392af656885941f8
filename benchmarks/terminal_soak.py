"""Shows that the terminal's results do not depend on load.

Plays the stories of `tests/sandbox/stories.py` again and again on several workers, while one busy
loop for each core competes with them:

    python -m benchmarks.terminal_soak [--rounds 20] [--workers 8] [--busy-loops N] [STORY...]
"""

import argparse
import contextlib
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from quickstarted.errors import HarnessError
from quickstarted.sandbox.docker.backend import DockerBackend
from quickstarted.sandbox.options import SandboxOptions
from tests.sandbox.stories import STORIES, play


@contextlib.contextmanager
def busy_loops(count):
    loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--workers", type=int, default=8)
    parser.add_argument("--busy-loops", type=int, default=os.cpu_count())
    parser.add_argument("stories", nargs="*", metavar="STORY")
    options = parser.parse_args()
    if unknown := set(options.stories) - set(STORIES):
        parser.error(f"no such story: {', '.join(unknown)}. There are: {', '.join(STORIES)}")
    names = (options.stories or list(STORIES)) * options.rounds
    started = time.monotonic()

    def is_wrong(name):
        try:
            play(backend, STORIES[name])
        except (AssertionError, HarnessError) as error:
            print(f"{name}: {error}", flush=True)
            return True
        return False

    with (
        busy_loops(options.busy_loops),
        DockerBackend(SandboxOptions(), print) as backend,
        ThreadPoolExecutor(options.workers) as pool,
    ):
        results = zip(names, pool.map(is_wrong, names), strict=True)
        wrong = Counter(name for name, failed in results if failed)
    seconds = time.monotonic() - started
    print(f"{len(names) - wrong.total()} of {len(names)} stories were right, in {seconds:.0f} s.")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
