"""One attempt's model calls: counted, priced, logged and held to the budgets."""

from __future__ import annotations

import json
import math

from quickstarted.events import AgentTurn, Note, Stop, Tokens
from quickstarted.readers import failures
from quickstarted.readers.apis.base import Ending, Reply
from quickstarted.readers.client import Stopped, out_of_time
from quickstarted.readers.prices import Spend
from quickstarted.readers.reader import Tools

UNUSABLE_IN_A_ROW = 3

_CHARACTERS_A_TOKEN = 3  # on the low side, so that a limit is reached early and not late
_NO_USAGE = (
    "The server reported no token usage. Tokens and cost are estimated from the length of the "
    "text, and the limits apply to that estimate."
)


def out_of_turns(tools: Tools) -> Stopped:
    turns = tools.task.budgets.max_turns
    return Stopped(
        Stop.MAX_TURNS, f"The model used all {turns} turns. Raise `max_turns` under `budgets`."
    )


def unusable(last: Reply, count: int) -> Stopped:
    """The end of an attempt whose last `count` replies could not be used."""
    cut_off = last.ending is Ending.CUT_OFF
    replies = f"{count} replies in a row were" if count > 1 else "The last reply was"
    what = "cut off at the length limit" if cut_off else "empty or malformed"
    return Stopped(
        Stop.MAX_TOKENS if cut_off else Stop.API_ERROR,
        f"{replies} {what} (stop reason {last.stop_reason!r}). Use another model, or check the "
        "server's settings.",
    )


class Meter:
    def __init__(self, tools: Tools, spend: Spend) -> None:
        self.claim = ""  # the last thing that the model said
        self.turns = 0
        self._tools = tools
        self._spend = spend
        self._tokens = 0
        self._estimating = False

    def check(self) -> None:
        """Raise Stopped unless the budgets allow one more call."""
        budgets, spend = self._tools.task.budgets, self._spend
        if self.turns >= budgets.max_turns:
            raise out_of_turns(self._tools)
        if self._tools.remaining() <= 0:
            raise out_of_time(self._tools)
        if 0 < budgets.max_tokens <= self._tokens:
            raise Stopped(
                Stop.MAX_TOKENS,
                f"The model used {self._tokens} tokens of {budgets.max_tokens}. "
                "Raise `max_tokens` under `budgets`.",
            )
        if spend.exhausted:
            raise Stopped(
                Stop.MAX_SPEND,
                f"The suite has spent ${spend.total:.2f} of ${spend.limit:g}. Raise --max-spend.",
            )

    def record(self, request: object, reply: Reply) -> None:
        """Log a reply, and raise Stopped if it ends the attempt. `request` is for an estimate."""
        tokens = reply.tokens if reply.tokens.total else self._estimate(request, reply)
        self.turns += 1
        self._tokens += tokens.total
        self.claim = reply.text or self.claim
        self._tools.emit(
            AgentTurn(
                turn=self.turns,
                model=reply.model,
                stop_reason=reply.stop_reason,
                text=reply.text,
                tokens=tokens,
                cost_usd=self._spend.charge(tokens, reply.model),
            )
        )
        if reply.ending is Ending.REFUSED:
            raise Stopped(Stop.REFUSAL, f"The model declined the task. {failures.REFUSED}")
        if reply.ending is Ending.CONTEXT_FULL:
            raise Stopped(Stop.CONTEXT_FULL, f"The context is full. {failures.CONTEXT_FULL}")

    def _estimate(self, request: object, reply: Reply) -> Tokens:
        if not self._estimating:
            self._estimating = True
            self._tools.emit(Note(text=_NO_USAGE))
        sent, received = (
            math.ceil(len(json.dumps(part)) / _CHARACTERS_A_TOKEN) for part in (request, reply.echo)
        )
        return Tokens(input=sent, output=received)
