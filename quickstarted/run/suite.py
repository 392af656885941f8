"""Many attempts on a few workers."""

from __future__ import annotations

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeVar

from quickstarted.events import Stop
from quickstarted.results import Run
from quickstarted.run.suite_context import SuiteContext

Work = TypeVar("Work")

_ENDS_THE_SUITE = (Stop.API_REJECTED, Stop.MAX_SPEND)
_GRACE_SECONDS = 10
_SIGNAL_SECONDS = 0.2


def run_suite(
    suite: SuiteContext,
    pending: Iterable[Work],
    workers: int,
    attempt: Callable[[Work], Run],
    finished: Callable[[Run], None],
) -> bool:
    """Return whether it was cut short, by an interrupt or at --max-spend."""
    queue = deque(pending)
    stops: set[str] = set()
    crashes: list[Exception] = []

    def work(done: threading.Event) -> None:
        try:
            while not suite.stopping.is_set() and stops.isdisjoint(_ENDS_THE_SUITE):
                try:
                    item = queue.popleft()
                except IndexError:
                    return
                run = attempt(item)
                if not suite.stopping.is_set():
                    stops.add(run.stop_reason)
                    finished(run)
        except Exception as error:  # results cannot be written, so going on would lose them
            crashes.append(error)
            queue.clear()
        finally:
            done.set()

    # Daemons, because a worker may be inside a call that nothing can interrupt.
    ends = [threading.Event() for _ in range(min(workers, len(queue)))]
    try:
        for done in ends:
            threading.Thread(target=work, args=(done,), daemon=True).start()
        for done in ends:
            # A signal that lands on another thread does not end a wait that has no timeout.
            while not done.wait(_SIGNAL_SECONDS):
                pass
    except KeyboardInterrupt:
        _stop(suite, ends)
        return True
    if crashes:
        raise crashes[0]
    return Stop.MAX_SPEND in stops


def _stop(suite: SuiteContext, ends: list[threading.Event]) -> None:
    suite.stopping.set()
    with contextlib.suppress(KeyboardInterrupt):
        suite.backend.abort()
        deadline = time.monotonic() + _GRACE_SECONDS
        for done in ends:
            done.wait(max(0, deadline - time.monotonic()))
