"""Reasons for a failed command that are not the docs' fault: the network and the machine."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from quickstarted.events import EgressBlocked, EgressError, EgressIncomplete
from quickstarted.proxy.policy import CALLER, WEB_PORTS, Entry
from quickstarted.results import Classification
from quickstarted.verdict import network_causes
from quickstarted.verdict.timeline import Command

_LIMITS = {
    "memory": ("ran out of memory", "Raise the limit with `--memory`."),
    "processes": ("reached the limit on processes", "Make it start fewer processes or threads."),
    "output": ("printed more than the limit", "Send its output to a file or to /dev/null."),
}
_WHY_REFUSED = {
    "not_allowlisted": "which the task does not allow",
    "docs_host_requires_read_docs": "which is a docs host and closed to the shell",
    "download_only": "which is open for downloads only",
    "address_refused": "which is a loopback or link-local address",
    "host_mismatch": "because the request also named a different host",
}
_SSH_PORT = 22
_SSH_ADVICE = (
    "The sandbox has no SSH key, and neither may a newcomer. For git, give the HTTPS address in "
    "the docs."
)
_GIT_LACKS_SSH = re.compile(r"cannot run ssh: No such file|\bssh: (command )?not found")
_UNKNOWN_HOST = "unknown.invalid"
_MAX_HOSTS = 5  # in one piece of advice


@dataclass(frozen=True)
class Verdict:
    classification: Classification
    reason: str
    advice: str | None = None
    command: Command | None = None
    budget: str | None = None
    page: str | None = None  # a page that is at fault as a whole


def entry(event: EgressBlocked | EgressError | EgressIncomplete) -> str:
    """The event's host as a task would list it under `network`."""
    is_implied = event.port in WEB_PORTS and event.host != CALLER
    return str(Entry(event.host, None if is_implied else event.port))


def _yaml(key: str, *entries: str) -> str:
    """A line for a task file, in backticks."""
    items = (each if re.fullmatch(r"\w[\w.:-]*", each) else json.dumps(each) for each in entries)
    return f"`network: {{{key}: [{', '.join(items)}]}}`"


def _allow_advice(entries: Sequence[str]) -> str:
    flags = " ".join(f"--allow {shlex.quote(each)}" for each in entries)
    return f"{_yaml('allow', *entries)} to the task, or run with `{flags}`"


def _can_be_allowed(event: EgressBlocked) -> bool:
    is_policy = event.reason not in ("address_refused", "host_mismatch")
    return is_policy and not event.not_http and event.port != _SSH_PORT


def _refusal_advice(refusals: Sequence[EgressBlocked]) -> str:
    event = refusals[0]
    if event.reason == "address_refused":
        return (
            f"Reach a server on your machine as {CALLER}:PORT, or start it under `services` in "
            "the task."
        )
    if event.reason == "host_mismatch":
        return "Make the client use the same host in its URL, TLS handshake and Host header."
    if event.not_http:
        line = _yaml("passthrough", entry(event))
        return f"The client does not speak HTTP there. Add {line} to the task."
    entries = list(dict.fromkeys(map(entry, filter(_can_be_allowed, refusals))))[:_MAX_HOSTS]
    if event.registry:
        return f"It is a registry: take it out of `docs.allow`. Or add {_allow_advice(entries)}."
    return (
        f"Add {_allow_advice(entries)}. If the command works without it, add "
        f"{_yaml('ignore', *entries)} instead."
    )


def _refusal(command: Command, refusals: Sequence[EgressBlocked]) -> Verdict:
    event = refusals[0]
    why = _WHY_REFUSED[event.reason]
    reason = f"{command.name} failed after the gateway refused {entry(event)}, {why}."
    # A look-up does not say which port it is for, but ssh's own message shows it.
    is_ssh = f"ssh: Could not resolve hostname {event.host}" in command.outcome.output
    advice = _SSH_ADVICE if is_ssh or event.port == _SSH_PORT else _refusal_advice(refusals)
    return Verdict(Classification.HARNESS_ERROR, reason, advice, command)


def _untrusted_gateway(command: Command, event: EgressError | EgressIncomplete) -> Verdict:
    host = entry(event)
    reason = f"{command.name} failed: its client rejected the gateway's certificate for {host}."
    advice = f"Add {_yaml('passthrough', host)} to the task, so that it gets the host's own."
    return Verdict(Classification.HARNESS_ERROR, reason, advice, command)


def _outage(command: Command, event: EgressError) -> Verdict:
    host = entry(event)
    if event.kind == "client_certificate":
        return _untrusted_gateway(command, event)
    if event.kind == "upstream_certificate":
        reason = f"{command.name} failed: the gateway does not trust the certificate of {host}."
        advice = "If your network has a private CA, point SSL_CERT_FILE at a bundle that holds it."
        return Verdict(Classification.HARNESS_ERROR, reason, advice, command)
    what = f"answered {event.status}" if event.kind == "status" else "gave no answer"
    reason = f"{command.name} failed while {host} {what}."
    return Verdict(Classification.INFRA_ERROR, reason, "Run it again later.", command)


def _incomplete(command: Command, event: EgressIncomplete) -> Verdict:
    if event.kind == "tls_dropped":
        return _untrusted_gateway(command, event)
    if event.kind == "closed_port":
        port = network_causes.port_of(command, event.host)
        what = f"a port of {event.host} that the task does not allow"
        line = _yaml("passthrough", f"{event.host}:{port or 'PORT'}")
        advice = f"Add {line} to the task"
        advice += "." if port else ", with the port that the client uses."
    else:
        address = network_causes.outside_address(f"{command.text}\n{command.outcome.output}")
        what = f"{address or 'an IP address'}, and the sandbox has no route to it"
        advice = (
            "A client that ignores the proxy variables must use a host name. Give it one, and add "
            f"{_yaml('passthrough', 'HOST:PORT')} to the task with that name and port."
        )
    reason = f"{command.name} failed after it connected directly to {what}."
    return Verdict(Classification.HARNESS_ERROR, reason, advice, command)


def _machine_limit(command: Command) -> Verdict | None:
    limit = command.outcome.limit
    if limit == "disk":
        reason = f"{command.name} failed while the Docker engine's disk was full or nearly full."
        advice = "Free some space. `qs clean` removes what qs has stored."
        return Verdict(Classification.HARNESS_ERROR, reason, advice, command)
    if limit:
        what, advice = _LIMITS[limit]
        reason = f"{command.name} {what}."
        return Verdict(Classification.BUDGET_EXHAUSTED, reason, advice, command, limit)
    return None


def excuse(
    command: Command, counts: Callable[[EgressBlocked], bool] = lambda _: True
) -> Verdict | None:
    """Why a command's failure says nothing about the docs, or None if it may.

    A refusal is considered only if `counts` is true for it. A direct connection that failed is
    passed to `counts` as a refusal too.
    """
    if verdict := _machine_limit(command):
        return verdict
    problems = network_causes.problems(command)
    if refusals := [each for each in problems if isinstance(each, EgressBlocked) and counts(each)]:
        return _refusal(command, refusals)
    if errors := [each for each in problems if isinstance(each, EgressError)]:
        return _outage(command, errors[0])
    for event in network_causes.incomplete_connections(command):
        host = event.host or network_causes.outside_address(command.text) or _UNKNOWN_HOST
        if counts(EgressBlocked(host=host, reason="not_allowlisted")):
            return _incomplete(command, event)
    lacks_ssh = _GIT_LACKS_SSH.search(command.outcome.output)
    if lacks_ssh and counts(EgressBlocked(host=_UNKNOWN_HOST, reason="not_allowlisted")):
        reason = f"{command.name} failed because it needs SSH, which the sandbox does not have."
        return Verdict(Classification.HARNESS_ERROR, reason, _SSH_ADVICE, command)
    return None
