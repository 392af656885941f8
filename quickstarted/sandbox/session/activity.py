"""What processes are doing, as far as /proc tells: working, sleeping, listening or reading.

A process that waits for a core counts as working, so none of this changes with the machine's load.
"""

from __future__ import annotations

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from quickstarted.sandbox.session.processes import Process, parse_table

_THREAD = re.compile(r"^/proc/(\d+)/task/(\d+)/(\w+):(.*)", re.MULTILINE)
_DESCRIPTOR = re.compile(r"^/proc/(\d+)/fd:|(\d+) -> (\S+)", re.MULTILINE)
_LISTENING = "0A"
_POLLS = re.compile(r"poll|select|accept|^0$")  # "0" where the kernel does not say
_READS = ("wait_woken", "n_tty_read")
_TIMER_MS = range(1001, 7001)  # shorter ones are a server's own ticks, longer ones its timeouts
_BUSY_SHARE = 0.2


@dataclass(frozen=True)
class Activity:
    """Of a set of processes, at one moment."""

    processes: Sequence[Process]
    ticks: int
    runnable: bool
    ports: frozenset[int]  # TCP ports on which they listen
    accepts: bool  # a process with a port waits for events
    sleeps: bool  # a main thread waits for a timer
    connected: bool  # they have a TCP connection, on which they may be waiting
    watches_files: bool
    readers: Sequence[Process]  # those that are blocked reading a terminal
    polls: bool  # some thread waits for events, which may be keys


@dataclass
class _Thread:
    is_main: bool
    waits_in: str = "0"  # the kernel function
    arguments: Sequence[int] = ()  # of the system call, where we may see them


class Survey:
    """All processes of a sandbox, from the rows of `__qs_survey`."""

    def __init__(self, rows: Sequence[str]) -> None:
        stats, waits, runnable, descriptors, sockets = rows
        self.table = parse_table(stats.split("\n"))
        self._runnable = {int(found[0]) for found in _THREAD.findall(runnable)}
        self._threads: dict[int, dict[str, _Thread]] = defaultdict(dict)
        for pid, tid, kind, value in _THREAD.findall(waits):
            thread = self._threads[int(pid)].setdefault(tid, _Thread(pid == tid))
            if kind == "wchan":
                thread.waits_in = value
            else:
                thread.arguments = [int(word, 16) for word in value.split()[1:]]
        self._open: dict[int, dict[int, str]] = defaultdict(dict)
        owner = 0
        for pid, number, target in _DESCRIPTOR.findall(descriptors):
            owner = int(pid or owner)
            if number:
                self._open[owner][int(number)] = target
        fields = [row.split() for row in sockets.split("\n") if len(row.split()) > 9]
        self._sockets = {
            f"socket:[{each[9]}]": (int(each[1].rpartition(":")[2], 16), each[3] == _LISTENING)
            for each in fields
        }
        self.listening = {port for port, listens in self._sockets.values() if listens}

    def has_open(self, process: Process, path: str) -> bool:
        return path in self._open[process.pid].values()

    def ports_of(self, process: Process) -> set[int]:
        return {port for port, listens in self._sockets_of(process) if listens}

    def _sockets_of(self, process: Process) -> list[tuple[int, bool]]:
        return [self._sockets[t] for t in self._open[process.pid].values() if t in self._sockets]

    def of(self, processes: Sequence[Process]) -> Activity:
        threads = {p: list(self._threads[p.pid].values()) for p in processes}
        polling = [p for p in processes if any(_POLLS.search(t.waits_in) for t in threads[p])]
        return Activity(
            processes=processes,
            ticks=sum(process.ticks for process in processes),
            runnable=any(process.pid in self._runnable for process in processes),
            ports=frozenset(port for process in processes for port in self.ports_of(process)),
            accepts=any(map(self.ports_of, polling)),
            sleeps=any(_sleeps(thread) for each in threads.values() for thread in each),
            connected=any(not listens for p in processes for _, listens in self._sockets_of(p)),
            watches_files=any(self.has_open(p, "anon_inode:inotify") for p in processes),
            readers=[p for p in processes if self._reads_terminal(p, threads[p])],
            polls=bool(polling),
        )

    def _reads_terminal(self, process: Process, threads: Iterable[_Thread]) -> bool:
        opened = self._open[process.pid]
        for thread in threads:
            if thread.waits_in not in _READS:
                continue
            if thread.arguments:
                if opened.get(thread.arguments[0], "").startswith("/dev/"):
                    return True
            # Sockets and inotify wait in the same function.
            elif 0 in opened and all(each.startswith("/dev/") for each in opened.values()):
                return True
        return False


def _sleeps(thread: _Thread) -> bool:
    if "epoll" in thread.waits_in or "ep_poll" in thread.waits_in:
        return thread.is_main and len(thread.arguments) > 3 and thread.arguments[3] in _TIMER_MS
    if "select" in thread.waits_in:  # of no descriptors, which is how older Pythons sleep
        return thread.is_main and thread.arguments[:1] == [0]
    return thread.is_main and "nanosleep" in thread.waits_in


class Idleness:
    """For how long a set of processes has done next to nothing."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.cpu_seconds = 0.0
        self._last: tuple[float, int, frozenset[int]] | None = None

    def update(self, activity: Activity) -> float:
        now = time.monotonic()
        if self._last:
            then, ticks, ports = self._last
            used = max(0, activity.ticks - ticks) / 100
            self.cpu_seconds += used
            if used > max(0.02, _BUSY_SHARE * (now - then)) or activity.ports - ports:
                self.seconds = 0
            elif not activity.runnable:
                self.seconds += min(now - then, 0.5)
        self._last = now, activity.ticks, activity.ports
        return 0 if activity.runnable else self.seconds
