"""A coding agent as a `Reader`."""

from __future__ import annotations

import importlib
import re
from dataclasses import dataclass
from typing import NoReturn

import httpx2

from quickstarted.errors import HarnessError, UsageError
from quickstarted.events import AgentFinal, Mode
from quickstarted.readers.agents import MODULES
from quickstarted.readers.agents.agent import Agent
from quickstarted.readers.agents.attempt import AgentAttempt
from quickstarted.readers.agents.model_calls import ModelCalls
from quickstarted.readers.client import Stopped
from quickstarted.readers.keys import MissingKey
from quickstarted.readers.models import Account, open_account
from quickstarted.readers.prices import Billing
from quickstarted.readers.prompt import build_prompt
from quickstarted.readers.reader import Reader, Tools
from quickstarted.sandbox.base import AgentPackage
from quickstarted.task.model import Task

_VERSION = re.compile(r"\d+\.\d+\.\d+(-[0-9A-Za-z.-]{1,40})?", re.ASCII)
_TIMEOUT = httpx2.Timeout(600, connect=10)


@dataclass
class _Named:
    name: str
    model: str | None
    agent_version: str

    def mode(self, task: Task) -> Mode:
        return Mode.MODEL


@dataclass
class AgentReader(_Named):
    agent: Agent
    account: Account
    http: httpx2.Client

    def package(self) -> AgentPackage:
        return AgentPackage(self.name, self.agent_version, self.agent.npm(self.agent_version))

    def read(self, tools: Tools) -> AgentFinal:
        prompt = build_prompt(tools.task, tools.docs.display)
        tools.emit(prompt)
        calls = ModelCalls(tools, self.http, self.account, self.agent.format)
        attempt = AgentAttempt(self.agent, f"{self.name} {self.agent_version}", tools, calls)
        try:
            attempt.run(self.agent.launch(attempt.host, self.account.model, prompt.text))
        except Stopped as end:
            return AgentFinal(stop_reason=end.stop, text=calls.meter.claim, detail=str(end))


@dataclass
class _KeylessReader(_Named):
    """Its attempts end before they have a sandbox, and those of other agents go on."""

    problem: str

    def package(self) -> NoReturn:
        raise HarnessError(self.problem)

    def read(self, tools: Tools) -> NoReturn:
        raise HarnessError(self.problem)


def make_agent_reader(
    name: str, model: str | None, version: str | None, billing: Billing
) -> Reader:
    agent: Agent = importlib.import_module(f"{__package__}.{MODULES[name]}").AGENT
    version = (version or agent.version).strip().removeprefix("v")
    if not _VERSION.fullmatch(version):
        raise UsageError(
            f"The version of {name} must be exact, such as {agent.version}, not {version[:60]!r}."
        )
    model = (model or "").strip() or agent.model
    try:
        account = open_account(agent.format.vendor, model, billing, agent=name)
    except MissingKey as error:
        return _KeylessReader(name, model, version, str(error))
    return AgentReader(name, model, version, agent, account, httpx2.Client(timeout=_TIMEOUT))
