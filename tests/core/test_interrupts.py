import signal
import threading
import time
from types import SimpleNamespace

from quickstarted.run.suite import run_suite


def test_an_interrupt_that_lands_on_a_workers_thread_stops_the_suite():
    aborted = threading.Event()
    suite = SimpleNamespace(stopping=threading.Event(), backend=SimpleNamespace(abort=aborted.set))
    was_aborted = []

    def attempt(_):
        time.sleep(0.2)  # until the main thread waits
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        was_aborted.append(aborted.wait(20))
        return SimpleNamespace(stop_reason="completed")

    assert run_suite(suite, [1], 1, attempt, lambda _: None)
    assert was_aborted == [True]
