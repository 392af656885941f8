"""What runs in a sandbox: which processes are a command's, their ports, and what ran out."""

from __future__ import annotations

import re
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from quickstarted.events import Limit
from quickstarted.sandbox.session.supervisor import Supervisor

_STAT = re.compile(r"(\d+) \((.*)\) ([^ZX]) (.*)", re.DOTALL)
_LISTENING = "0A"
# Installers clear up after themselves, so a disk may be full only between two of our looks.
_FULL_DISK_KB = 500_000
COUNTERS: dict[Limit, tuple[str, str]] = {
    "memory": ("oom_kill", "memory.events memory/memory.oom_control"),
    "processes": ("max", "pids.events pids/pids.events"),
}


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    group: int
    session: int
    name: str
    ticks: int  # CPU time with that of its ended children, in hundredths of a second


def parse_pids(paths: str) -> set[int]:
    return set(map(int, re.findall(r"\d+", paths)))


def parse_table(rows: Iterable[str]) -> list[Process]:
    """The living processes among rows of /proc/PID/stat."""
    table = []
    for found in filter(None, map(_STAT.match, rows)):
        rest = found[4].split()
        parent, group, session = map(int, rest[:3])
        ticks = sum(map(int, rest[10:14]))
        table.append(Process(int(found[1]), parent, group, session, found[2], ticks))
    return table


def family(table: Iterable[Process], heads: Iterable[Process]) -> list[Process]:
    """The heads and all their descendants."""
    children = defaultdict(list)
    for process in table:
        children[process.parent].append(process)
    found = list(heads)
    for process in found:
        found.extend(children.pop(process.pid, ()))
    return list(dict.fromkeys(found))


def started_since(
    table: list[Process], before: Collection[int], shells: Collection[int]
) -> list[Process]:
    """The processes of one command, daemons too, but not those of earlier background ones."""
    return family(table, (p for p in table if p.pid not in before and p.parent in shells))


class Processes:
    def __init__(self, supervisor: Supervisor, as_root: Callable[[str], object]) -> None:
        self._supervisor = supervisor
        self._as_root = as_root
        self._counts: dict[Limit, int] = dict.fromkeys(COUNTERS, 0)

    def table(self) -> list[Process]:
        return parse_table(self._supervisor.ask("__qs_processes"))

    def pids(self) -> set[int]:
        """Much cheaper than the table."""
        return parse_pids(self._supervisor.ask("__qs_pids")[0])

    def folder_of(self, pid: int) -> str:
        return "".join(self._supervisor.ask(f'(cd -P /proc/{pid}/cwd && __qs_row "$PWD")'))

    def signal(self, name: str, processes: Iterable[Process]) -> None:
        kill = f"kill -{name} {' '.join(str(process.pid) for process in processes)}"
        if self._supervisor.ask(f"{kill} 2>&1 | grep permitted | __qs_rows"):
            self._as_root(kill)

    def kill(self, select: Callable[[list[Process]], list[Process]]) -> None:
        """Kill what `select` picks, again and again, since it may be forking."""
        for turn in range(50):
            pids = " ".join(str(process.pid) for process in select(self.table()))
            if not pids:
                return
            if turn == 5:  # started through sudo, and so out of the supervisor's reach
                self._as_root(f"kill -9 {pids}")
            self._supervisor.ask(f"kill -STOP {pids}; kill -9 {pids}")
            time.sleep(0.002 * turn)

    def listening(self) -> dict[str, int]:
        """The namespace's listening TCP ports, by their sockets' inodes."""
        rows = self._supervisor.ask(f"grep -h ' {_LISTENING} ' /proc/net/tcp* | __qs_rows")
        fields = (row.split() for row in rows)
        return {each[9]: int(each[1].rpartition(":")[2], 16) for each in fields}

    def ports_of(self, processes: Iterable[Process]) -> set[int]:
        return self._ports_in(" ".join(f"/proc/{process.pid}/fd" for process in processes))

    def own_ports(self) -> set[int]:
        """The ports of the sandbox's processes, without the relay's and the services'."""
        return self._ports_in("/proc/[0-9]*/fd")

    def _ports_in(self, folders: str) -> set[int]:
        held, unix = self._supervisor.ask(
            f'__qs_row "$(ls -l {folders} | grep -F socket:)"; __qs_row "$(cat /proc/net/unix)"'
        )
        inodes = set(re.findall(r"socket:\[(\d+)\]", held))
        inodes -= {inode for row in unix.split("\n") for inode in row.split()[6:7]}
        if not inodes:  # the kernel takes long to list TCP sockets, however few there are
            return set()
        return {port for inode, port in self.listening().items() if inode in inodes}

    def exhausted(self) -> Limit | None:
        """What the kernel refused since the last call, or a disk that is full now."""
        for limit, (name, files) in COUNTERS.items():
            rows = self._supervisor.ask(
                f"for __qs_path in {files}; do __qs_rows </sys/fs/cgroup/$__qs_path; done"
            )
            count = sum(int(row.split()[1]) for row in rows if row.startswith(f"{name} "))
            if count > self._counts[limit]:
                self._counts[limit] = count
                return limit
        rows = self._supervisor.ask("df -Pk /workspace | __qs_rows")
        free = re.search(r"\s[1-9]\d*\s+\d+\s+(\d+)\s+\d+%", "\n".join(rows))
        return "disk" if free and int(free[1]) < _FULL_DISK_KB else None
