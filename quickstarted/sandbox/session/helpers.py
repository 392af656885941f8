"""The host's half of the qs_* helpers."""

from __future__ import annotations

import argparse
import re
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn
from urllib.parse import urljoin

from pydantic import ValidationError

from quickstarted.errors import HarnessError
from quickstarted.sandbox.base import HttpAnswer
from quickstarted.sandbox.session.assertions import answer_problem, excerpt, text_problem
from quickstarted.sandbox.session.job import Job
from quickstarted.sandbox.session.output import Printed
from quickstarted.sandbox.session.shells import Shells
from quickstarted.sandbox.session.supervisor import script, write_file
from quickstarted.task.model import Task
from quickstarted.task.success import ExpectOutput, WaitHttp

PORT = 28417  # below the ephemeral ports, and none that a quickstart is known to use
_LOCAL_PORT = re.compile(r"https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]):(\d+)")
_POLL = 0.1
_MAX_REDIRECTS = 5
_SERVER_START_SECONDS = 15


@dataclass(frozen=True)
class CheckContext:
    """What a check runs in, and what it can look at."""

    task: Task
    shells: Shells
    printed: Printed | None
    http_get: Callable[[str, float], HttpAnswer]


class _Arguments(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise HarnessError(f"The check calls {self.prog} wrongly: {message}.")


def parse_call(name: str, arguments: list[str]) -> ExpectOutput:
    """A helper's arguments as the section of the same name."""
    http = name == "qs_wait_http"
    parser = _Arguments(prog=name, add_help=False, argument_default=argparse.SUPPRESS)
    options = ["--contains", "--matches", *(["--status", "--timeout", "--json"] if http else [])]
    for option in options:
        parser.add_argument(
            option, action="store" if option in ("--status", "--timeout") else "append"
        )
    if http:
        parser.add_argument("target")
    words = iter(arguments)  # joined, so that a value may start with a dash
    joined = [f"{word}={next(words, '')}" if word in options else word for word in words]
    fields = vars(parser.parse_args(joined))
    if http:
        target = fields.pop("target")
        fields |= {"url": target} if "://" in target else {"path": f"/{target.lstrip('/')}"}
        if not all("=" in pair for pair in fields.get("json", ())):
            parser.error("--json takes KEY=VALUE")
        fields["json"] = dict(pair.split("=", 1) for pair in fields.get("json", ()))
    elif not fields:
        parser.error("it needs --contains or --matches")
    try:
        return (WaitHttp if http else ExpectOutput).model_validate(fields)
    except ValidationError as error:
        parser.error("; ".join(each["msg"] for each in error.errors()))


def _url(expected: WaitHttp) -> str:
    url = expected.url or urljoin(f"http://localhost:{PORT}/", expected.path)
    return url.replace("${QS_PORT}", str(PORT)).replace("$QS_PORT", str(PORT))


class Helpers:
    """Answers the helpers of one check, or of one `qs shell`."""

    def __init__(self, context: CheckContext, deadline: float) -> None:
        self.failed_section: str | None = None
        self._context = context
        self._shells = context.shells
        self._deadline = deadline
        self._ports_before: set[int] = set()
        self._answered = False  # whether the last GET got any answer

    def prelude(self) -> str:
        """Shell text that defines the helpers."""
        supervisor = self._shells.supervisor
        supervisor.send(write_file(f"{supervisor.folder}/helpers", script("helpers.sh")))
        return f"QS_PORT={PORT} __qs_dir={supervisor.folder}; . {supervisor.folder}/helpers"

    def sections(self) -> list[str]:
        """The check's other keys, as commands to run before its script."""
        success = self._context.task.success
        commands = ["__qs_ask expect_output || exit"] if success.expect_output else []
        if success.serve:
            self._free_port(success.wait_http)
            self._ports_before = set(self._shells.processes.listening().values())
            commands.append(f"qs_serve {shlex.quote(success.serve)}")
        if success.wait_http:
            commands.append("__qs_ask wait_http || exit")
        elif success.serve and "qs_wait_http" not in (success.script or ""):
            commands.append("__qs_ask serve || exit")
        return commands

    def _free_port(self, expected: WaitHttp | None) -> None:
        """A server that the reader left, perhaps of older code, must not answer for `serve`."""
        processes = self._shells.processes
        local = _LOCAL_PORT.match(_url(expected) if expected else "")
        port = int(local[1]) if local else PORT
        if port in processes.listening().values():
            processes.kill(lambda table: [p for p in table if port in processes.ports_of([p])])

    def on_mark(self, job: Job, kind: str, payload: str) -> None:
        if kind == "ask":
            reply, name, *arguments = payload.split("\035")[:-1]
            problem = self._answer(job, name, arguments)
            if problem and not name.startswith("qs_"):
                self.failed_section = name
            if time.monotonic() < self._deadline:
                self.reply(reply, problem and f"{name}: {problem}")

    def reply(self, fifo: str, problem: str | None) -> None:
        answer = f"1\n{problem}\n" if problem else "0\n"
        self._shells.supervisor.send(f"{write_file(shlex.quote(fifo), answer)} &")

    def _answer(self, job: Job, name: str, arguments: list[str]) -> str | None:
        if name == "serve":
            return self._wait(job, _SERVER_START_SECONDS, self._no_port_yet, optional=True)
        declared = not name.startswith("qs_")
        success = self._context.task.success
        expected = getattr(success, name) if declared else parse_call(name, arguments)
        if isinstance(expected, WaitHttp):
            problem = self._wait(job, expected.timeout, lambda left: self._get(expected, left))
            if problem and not self._answered:
                ports = sorted(self._shells.processes.own_ports()) or "none"
                problem += f" Ports open in the sandbox: {ports}."
            return problem
        printed = self._context.printed
        if printed is None:
            raise HarnessError(
                "The check looks at what the reader printed, which a folder does not hold. "
                "Give --sandbox the id of a kept sandbox."
            )
        if problem := text_problem(printed.pieces, expected):
            tail = ""
            for piece in printed.pieces():
                tail = excerpt(tail + piece) if piece.strip() else tail
            return f"What the successful commands printed {problem}. They printed:\n{excerpt(tail)}"
        return None

    def _wait(
        self, job: Job, seconds: float, look: Callable[[float], str | None], optional: bool = False
    ) -> str | None:
        """Poll until `look` finds no problem, the time is up, or the check's server has failed."""
        deadline = min(time.monotonic() + seconds, self._deadline)
        while True:
            crashed = job.served  # read first: the answer that counts is one from after the crash
            problem = look(max(deadline - time.monotonic(), _POLL))
            if problem is None:
                return None
            if crashed:
                return f"The server exited {crashed}. {problem}"
            if time.monotonic() + _POLL >= deadline or (optional and crashed == 0):
                time.sleep(max(0, deadline - time.monotonic()) if crashed is None else 0)
                return None if optional else f"Gave up after {seconds:g} s. {problem}"
            time.sleep(_POLL)

    def _no_port_yet(self, _seconds: float) -> str | None:
        opened = set(self._shells.processes.listening().values()) - self._ports_before
        return None if opened else "It opened no port."

    def _get(self, expected: WaitHttp, seconds: float) -> str | None:
        url = _url(expected)
        for _ in range(_MAX_REDIRECTS):
            answer = self._context.http_get(url, seconds)
            self._answered = answer.status is not None
            if not self._answered:
                return f"No answer from {url}: {answer.error}."
            if answer.status == expected.status or not answer.location:
                break
            url = urljoin(url, answer.location)
        problem = answer_problem(answer.status or 0, answer.body.decode(errors="replace"), expected)
        return problem and f"GET {url}. {problem}"
