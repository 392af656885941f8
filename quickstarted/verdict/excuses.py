"""Causes of a failed command that are not the docs': the network's, and the machine's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from quickstarted.events import EgressAllowed, EgressBlocked, EgressError
from quickstarted.results import Classification
from quickstarted.verdict.timeline import Command

_LIMITS = {
    "memory": ("ran out of memory", "Raise --memory."),
    "processes": ("reached the limit on processes", "Have it start fewer processes or threads."),
    "output": ("printed more than the limit", "Send its output to a file or to /dev/null."),
}


@dataclass(frozen=True)
class Verdict:
    classification: Classification
    reason: str
    advice: str | None = None
    command: Command | None = None
    budget: str | None = None
    page: str | None = None  # a page that is at fault as a whole


def entry(event: EgressBlocked | EgressError) -> str:
    return event.host if event.port in (80, 443) else f"{event.host}:{event.port}"


def _mend(event: EgressBlocked) -> str:
    line = f"`network: {{allow: [{entry(event)}]}}`"
    if event.reason == "address_refused":
        return "Name a server on this machine as host.docker.internal:PORT, or use `services`."
    if event.reason == "host_mismatch":
        return "Have the client name the same host in its URL, its TLS hello and its Host header."
    if event.registry:
        return f"It is a registry: take it out of `docs.allow`, or add {line} to the task."
    return (
        f"Add {line} to the task or, if the command does not need that host, list it under "
        "`network.ignore`."
    )


def _refusal(command: Command, event: EgressBlocked) -> Verdict:
    why = {
        "docs_host_requires_read_docs": ", which is a docs host",
        "download_only": ", which is for download only",
        "address_refused": ", which is a loopback or link-local address",
    }.get(event.reason, "")
    reason = f"{command.name} failed after it was refused {entry(event)}{why}."
    return Verdict(Classification.HARNESS_ERROR, reason, _mend(event), command)


def _outage(command: Command, event: EgressError) -> Verdict:
    host = entry(event)
    if event.kind == "client_certificate":
        reason = f"{command.name} failed: its client does not trust the gateway for {host}."
        advice = f"Add `network: {{passthrough: [{host}]}}` to the task."
        return Verdict(Classification.HARNESS_ERROR, reason, advice, command)
    if event.kind == "upstream_certificate":
        reason = f"{command.name} failed: the gateway does not trust the certificate of {host}."
        advice = "If your network has a private CA, point SSL_CERT_FILE at a bundle that holds it."
        return Verdict(Classification.HARNESS_ERROR, reason, advice, command)
    what = f"answered {event.status}" if event.kind == "status" else "gave no answer"
    reason = f"{command.name} failed while {host} {what}."
    return Verdict(Classification.INFRA_ERROR, reason, "Run it again later.", command)


def _standing_errors(command: Command) -> list[EgressError]:
    """Those that a retry did not get past."""
    standing: dict[tuple[str, int, str], EgressError] = {}
    for event in command.traffic:
        if isinstance(event, EgressError) and not event.ignored:
            standing[event.host, event.port, event.path] = event
        elif isinstance(event, EgressAllowed):
            standing.pop((event.host, event.port, event.path), None)
    return list(standing.values())


def excuse(
    command: Command, counts: Callable[[EgressBlocked], bool] = lambda _: True
) -> Verdict | None:
    """Why a command's failure says nothing about the docs, if so. `counts` picks the refusals."""
    limit = command.outcome.limit
    if limit == "disk":
        reason = f"{command.name} failed while the Docker engine's disk was full, or nearly."
        advice = "Free some space; `qs clean` removes what qs has stored."
        return Verdict(Classification.HARNESS_ERROR, reason, advice, command)
    if limit:
        what, advice = _LIMITS[limit]
        reason = f"{command.name} {what}."
        return Verdict(Classification.BUDGET_EXHAUSTED, reason, advice, command, limit)
    for event in command.traffic:
        if isinstance(event, EgressBlocked) and not event.ignored and counts(event):
            return _refusal(command, event)
    errors = _standing_errors(command)
    return _outage(command, errors[0]) if errors else None
