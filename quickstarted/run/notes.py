"""What a report should say about a task's own settings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from quickstarted.events import Download, Event
from quickstarted.proxy.policy import WEB_PORTS, Policy, parse_entry
from quickstarted.task.model import Task

if TYPE_CHECKING:
    from quickstarted.proxy.packages import Archive


def attribution_notes(task: Task) -> Iterator[str]:
    policy = Policy(docs=task.docs_hosts, **task.network.model_dump())
    for entry in map(parse_entry, task.docs_hosts):
        if not policy.request(entry.host, entry.port or WEB_PORTS[-1], "GET", "/").refusal:
            yield (
                f"The shell can reach the docs host {entry} too, so reads from it are not fully "
                "attributable."
            )


def package_notes(given: Mapping[Path, Archive], events: Sequence[Event]) -> Iterator[str]:
    asked = {(e.ecosystem, e.name) for e in events if isinstance(e, Download) and e.given}
    for path, package in given.items():
        if (package.ecosystem, package.name) not in asked:
            yield f"Nothing asked for the given package {path.name}."
