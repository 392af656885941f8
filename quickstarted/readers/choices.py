"""From one or more `--agent` to readers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from quickstarted.errors import UsageError
from quickstarted.readers.agents import MODULES
from quickstarted.readers.keys import KEY_VARIABLES
from quickstarted.readers.reader import Reader
from quickstarted.readers.replay import REPLAY
from quickstarted.readers.task_replay import TaskReplay

NAMES = (REPLAY, *KEY_VARIABLES, *MODULES)

_FORM = re.compile(r"([^@:]*)(?:@([^:]+))?(?::(.+))?")


@dataclass(frozen=True)
class Choice:
    """One `--agent NAME[@VERSION][:MODEL]`."""

    label: str  # as it was typed
    name: str
    version: str | None
    model: str | None


def _parse(text: str) -> Choice:
    found = _FORM.fullmatch(text := text.strip())
    if not found or found[1] not in NAMES:
        many = " To compare several, give --agent once for each." if "," in text else ""
        raise UsageError(f"Unknown agent {text[:60]!r}. Choose from {', '.join(NAMES)}.{many}")
    choice = Choice(text, *found.groups())
    if choice.version and choice.name not in MODULES:
        raise UsageError(f"--agent {text}: only {' and '.join(MODULES)} have versions.")
    if choice.model and choice.name == REPLAY:
        raise UsageError(f"--agent {text}: replay uses no model.")
    return choice


def parse_choices(
    agents: str | Sequence[str], model: str | None = None, version: str | None = None
) -> list[Choice]:
    """`model` and `version` go to the agents that take one and name none of their own."""
    texts = [agents] if isinstance(agents, str) else agents or [REPLAY]
    choices = list(dict.fromkeys(map(_parse, texts)))
    unversioned = [each for each in choices if each.name in MODULES and not each.version]
    if version is not None and len({each.name for each in unversioned}) != 1:
        raise UsageError(
            f"--agent-version is for one of {' and '.join(MODULES)}. With several, write each "
            "as --agent NAME@VERSION."
        )
    return [
        replace(each, version=each.version or version, model=each.model or model)
        for each in choices
    ]


def make_readers(
    choices: Sequence[Choice],
    *,
    prices: Path | None = None,
    refresh_prices: bool = False,
    max_spend: float | None = None,
) -> dict[str, Reader]:
    """A reader for each label. They share one bill, and so one `max_spend`."""
    readers: dict[str, Reader] = {each.label: TaskReplay() for each in choices}
    if not (paid := [each for each in choices if each.name != REPLAY]):
        return readers
    from quickstarted.readers.models import make_model_reader
    from quickstarted.readers.prices import Billing

    billing = Billing(prices, refresh_prices, max_spend)
    for each in paid:
        if each.name in MODULES:
            from quickstarted.readers.agents.reader import make_agent_reader

            readers[each.label] = make_agent_reader(each.name, each.model, each.version, billing)
        else:
            readers[each.label] = make_model_reader(each.name, each.model, billing)
    return readers
