"""Which of a failed command's network events may have caused the failure.

A doubt counts for the docs: an event is a possible cause unless there is evidence against it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from quickstarted.events import Egress, EgressAllowed, EgressBlocked, EgressError, EgressIncomplete
from quickstarted.proxy import registries
from quickstarted.proxy.policy import is_refused_address, parse_address
from quickstarted.proxy.telemetry import may_be_telemetry
from quickstarted.verdict.timeline import Command

Problem = EgressBlocked | EgressError

_LAST_LINES = 3
# Mistakes in a command or a program, which a download from another source does not explain.
_OWN_MISTAKE = re.compile(
    r"(?i)unrecognized (argument|option)|no such (option|command)|unknown (option|flag|command)"
    r"|unexpected (keyword )?argument|invalid choice|cannot import name|IndentationError"
    r"|module '[\w.]+' has no attribute"
)
_CANNOT_CONNECT = re.compile(r"(?i)refused|(not|n't|failed to|unable to) connect")
_NO_ROUTE = re.compile(r"(?i)network (is )?unreachable|ENETUNREACH")
_BAD_CERTIFICATE = re.compile(r"(?i)certificate|\bCERT_|self.signed|UnknownIssuer|UNABLE_TO_VERIFY")


def problems(command: Command) -> list[Problem]:
    """The refusals and errors that stand, with those that the command's error names first."""
    found: list[Problem] = []
    answered: set[tuple[str, int, str]] = set()
    following: list[EgressAllowed] = []  # the later successes, the nearest one last
    for event in reversed(command.traffic):
        if isinstance(event, EgressAllowed):
            answered.add((event.host, event.port, event.path))
            following += [event] if (event.status or 0) < 400 else []
        elif isinstance(event, Problem) and not event.ignored:
            key = (event.host, event.port, event.path)
            retried = isinstance(event, EgressError) and key in answered
            fell_back = following and _fell_back(command, event, following[-1])
            if not (retried or fell_back or _is_telemetry(command, event)):
                found.append(event)
    found.reverse()
    return sorted(found, key=lambda event: not _error_names(command, event.host))


def _last_lines(command: Command) -> str:
    return "\n".join(command.outcome.output.strip().splitlines()[-_LAST_LINES:])


def _error_names(command: Command, host: str) -> bool:
    return host in _last_lines(command)


def _is_telemetry(command: Command, event: Egress) -> bool:
    """Node prints a failed look-up's host well above its last line, after `[cause]`."""
    if not may_be_telemetry(event.host) or event.host in command.text:
        return False
    uncaught = re.search(rf"\[cause\].*{re.escape(event.host)}", command.outcome.output)
    return not uncaught and not _error_names(command, event.host)


def _fell_back(command: Command, problem: Problem, success: EgressAllowed) -> bool:
    """Whether the client's next successful request got, from elsewhere, what it had wanted."""
    if success.host == problem.host:
        return False
    name = problem.path.rpartition("/")[2]
    same_file = bool(name) and name == success.path.rpartition("/")[2]
    if problem.host in command.text:  # the page asks for this host, so it must offer the other
        return same_file and "||" in command.text
    if registries.FALLBACKS.get(problem.host) == success.host:
        return success.status is not None and "/releases/download/" in success.path
    if _error_names(command, problem.host):
        return False
    return same_file or bool(_OWN_MISTAKE.search(_last_lines(command)))


def incomplete_connections(command: Command) -> Iterator[EgressIncomplete]:
    """Those that the command complains about. Working programs leave such events too."""
    for event in command.traffic:
        if isinstance(event, EgressIncomplete) and _complains(command, event):
            yield event


def _complains(command: Command, event: EgressIncomplete) -> bool:
    output = command.outcome.output
    if event.kind == "tls_dropped":
        return bool(_BAD_CERTIFICATE.search(output))
    if event.kind == "closed_port":
        return bool(_CANNOT_CONNECT.search(output)) or event.host in command.text
    names_address = _CANNOT_CONNECT.search(output) and outside_address(_last_lines(command))
    return bool(_NO_ROUTE.search(output) or names_address or outside_address(command.text))


def outside_address(text: str) -> str | None:
    """The first IPv4 address in `text` that is not the sandbox's own."""
    found = re.findall(r"(?<![\w.=-])\d{1,3}(?:\.\d{1,3}){3}(?![\w.])", text)
    return next((ip for ip in found if parse_address(ip) and not is_refused_address(ip)), None)


def port_of(command: Command, host: str) -> str | None:
    """The port of a direct connection to `host`, if the command or its output gives it."""
    # Clients also print the address that the relay gave the name, which is in 127.128.0.0/10.
    name = rf"(?:{re.escape(host)}|127\.1[2-9]\d\.\d+\.\d+)"
    pattern = rf"""{name}["')]*(?::|/|,? port[ =]|, ?| )(\d{{2,5}})\b"""
    match = re.search(pattern, f"{command.text}\n{command.outcome.output}")
    return match[1] if match else None
