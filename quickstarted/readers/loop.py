"""The one tool-use loop, for every vendor."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass

from quickstarted.events import AgentFinal, AgentTurn, Mode, Note, Stop, Tokens
from quickstarted.readers import failures
from quickstarted.readers.apis.base import Ending, Reply
from quickstarted.readers.calls import TOOLS, Answer, Call, Json, answer
from quickstarted.readers.client import Client, Stopped, out_of_time
from quickstarted.readers.prices import Spend
from quickstarted.readers.prompt import build_prompt
from quickstarted.readers.reader import Tools
from quickstarted.task.model import Task

_UNUSABLE_IN_A_ROW = 3
_CHARACTERS_A_TOKEN = 3  # on the low side, so that a limit is reached early and not late
_NO_USAGE = (
    "The server reported no token usage. Tokens and cost are estimated from the length of the "
    "text, and the limits apply to that estimate."
)
_CUT_OFF = (
    "Your reply was cut off at its length limit, and no tool call in it was run. "
    "Go on in smaller steps."
)
_UNUSABLE = (
    "Your reply was empty or malformed, and no tool call in it was run. "
    "Call a tool to go on, or say that you have finished."
)


def out_of_turns(tools: Tools) -> Stopped:
    turns = tools.task.budgets.max_turns
    return Stopped(
        Stop.MAX_TURNS, f"The model used all {turns} turns. Raise `max_turns` under `budgets`."
    )


@dataclass
class ModelReader:
    name: str
    model: str | None
    client: Client
    spend: Spend

    def mode(self, task: Task) -> Mode:
        return Mode.MODEL

    def read(self, tools: Tools) -> AgentFinal:
        conversation = _Conversation(self, tools)
        try:
            for turn in range(1, tools.task.budgets.max_turns + 1):
                if conversation.take_turn(turn):
                    return AgentFinal(stop_reason=Stop.COMPLETED, text=conversation.claim)
            raise out_of_turns(tools)
        except Stopped as end:
            return AgentFinal(stop_reason=end.stop, text=conversation.claim, detail=str(end))


class _Conversation:
    def __init__(self, reader: ModelReader, tools: Tools) -> None:
        prompt = build_prompt(tools.task, tools.docs.display)
        tools.emit(prompt)
        self.claim = ""
        self._reader = reader
        self._tools = tools
        self._messages: list[Json] = [{"role": "user", "content": prompt.text}]
        self._tokens = 0
        self._unusable = 0
        self._estimating = False

    def take_turn(self, turn: int) -> bool:
        """Ask once and run what the reply calls for. True once the model has finished."""
        self._check_budgets()
        reply = self._reader.client.ask(self._tools, self._messages)
        self._record(turn, reply)
        if reply.ending is Ending.REFUSED:
            raise Stopped(Stop.REFUSAL, f"The model declined the task. {failures.REFUSED}")
        if reply.ending is Ending.CONTEXT_FULL:
            raise Stopped(Stop.CONTEXT_FULL, f"The context is full. {failures.CONTEXT_FULL}")
        whole = reply.ending is Ending.WHOLE and bool(reply.calls or reply.text.strip())
        if not whole and reply.ending is not Ending.PAUSED:
            self._discard(reply)
            return False
        self._unusable = 0
        self._messages += reply.echo
        if reply.calls:
            self._messages += self._reader.client.answers([self._run(c) for c in reply.calls])
        return whole and not reply.calls

    def _check_budgets(self) -> None:
        if self._tools.remaining() <= 0:
            raise out_of_time(self._tools)
        if 0 < (limit := self._tools.task.budgets.max_tokens) <= self._tokens:
            raise Stopped(
                Stop.MAX_TOKENS,
                f"The model used {self._tokens} tokens of {limit}. "
                "Raise `max_tokens` under `budgets`.",
            )
        if (spend := self._reader.spend).exhausted:
            raise Stopped(
                Stop.MAX_SPEND,
                f"The suite has spent ${spend.total:.2f} of ${spend.limit:g}. Raise --max-spend.",
            )

    def _record(self, turn: int, reply: Reply) -> None:
        tokens = reply.tokens if reply.tokens.total else self._estimate(reply)
        self._tokens += tokens.total
        self.claim = reply.text or self.claim
        self._tools.emit(
            AgentTurn(
                turn=turn,
                model=reply.model,
                stop_reason=reply.stop_reason,
                text=reply.text,
                tokens=tokens,
                cost_usd=self._reader.spend.charge(tokens, reply.model),
            )
        )

    def _estimate(self, reply: Reply) -> Tokens:
        if not self._estimating:
            self._estimating = True
            self._tools.emit(Note(text=_NO_USAGE))
        request = [self._messages, [(tool.description, tool.schema) for tool in TOOLS]]
        sent, received = (
            math.ceil(len(json.dumps(part)) / _CHARACTERS_A_TOKEN) for part in (request, reply.echo)
        )
        return Tokens(input=sent, output=received)

    def _discard(self, reply: Reply) -> None:
        """Keep the reply's text only: half a tool call must be neither run nor sent back."""
        cut_off = reply.ending is Ending.CUT_OFF
        self._unusable += 1
        if self._unusable == _UNUSABLE_IN_A_ROW:
            what = "cut off at their length limit" if cut_off else "empty or malformed"
            raise Stopped(
                Stop.MAX_TOKENS if cut_off else Stop.API_ERROR,
                f"{self._unusable} replies in a row were {what} (stop reason "
                f"{reply.stop_reason!r}). Use another model, or check the server's settings.",
            )
        self._messages += [
            {"role": "assistant", "content": reply.text.strip() or "(no reply)"} | reply.reasoning,
            {"role": "user", "content": _CUT_OFF if cut_off else _UNUSABLE},
        ]

    def _run(self, call: Call) -> Answer:
        answered = answer(self._tools, call)
        if self._tools.remaining() <= 0:
            raise out_of_time(self._tools)
        return answered
