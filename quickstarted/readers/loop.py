"""The one tool-use loop, for every vendor."""

from __future__ import annotations

from dataclasses import dataclass

from quickstarted.events import AgentFinal, Mode, Stop
from quickstarted.readers.apis.base import Ending, Reply
from quickstarted.readers.calls import TOOLS, Answer, Call, Json, answer
from quickstarted.readers.client import Client, Stopped, out_of_time
from quickstarted.readers.meter import UNUSABLE_IN_A_ROW, Meter, unusable
from quickstarted.readers.prices import Spend
from quickstarted.readers.prompt import build_prompt
from quickstarted.readers.reader import Tools
from quickstarted.task.model import Task

_CUT_OFF = (
    "Your reply was cut off at its length limit, and no tool call in it was run. "
    "Go on in smaller steps."
)
_UNUSABLE = (
    "Your reply was empty or malformed, and no tool call in it was run. "
    "Call a tool to go on, or say that you have finished."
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
            while not conversation.take_turn():
                pass
            return AgentFinal(stop_reason=Stop.COMPLETED, text=conversation.meter.claim)
        except Stopped as end:
            return AgentFinal(stop_reason=end.stop, text=conversation.meter.claim, detail=str(end))


class _Conversation:
    def __init__(self, reader: ModelReader, tools: Tools) -> None:
        prompt = build_prompt(tools.task, tools.docs.display)
        tools.emit(prompt)
        self.meter = Meter(tools, reader.spend)
        self._reader = reader
        self._tools = tools
        self._messages: list[Json] = [{"role": "user", "content": prompt.text}]
        self._unusable = 0

    def take_turn(self) -> bool:
        """Ask once and run what the reply calls for. True once the model has finished."""
        self.meter.check()
        reply = self._reader.client.ask(self._tools, self._messages)
        request = [self._messages, [(tool.description, tool.schema) for tool in TOOLS]]
        self.meter.record(request, reply)
        whole = reply.ending is Ending.WHOLE and bool(reply.calls or reply.text.strip())
        if not whole and reply.ending is not Ending.PAUSED:
            self._discard(reply)
            return False
        self._unusable = 0
        self._messages += reply.echo
        if reply.calls:
            self._messages += self._reader.client.answers([self._run(c) for c in reply.calls])
        return whole and not reply.calls

    def _discard(self, reply: Reply) -> None:
        """Keep the reply's text only: half a tool call must be neither run nor sent back."""
        cut_off = reply.ending is Ending.CUT_OFF
        self._unusable += 1
        if self._unusable == UNUSABLE_IN_A_ROW:
            raise unusable(reply, self._unusable)
        self._messages += [
            {"role": "assistant", "content": reply.text.strip() or "(no reply)"} | reply.reasoning,
            {"role": "user", "content": _CUT_OFF if cut_off else _UNUSABLE},
        ]

    def _run(self, call: Call) -> Answer:
        answered = answer(self._tools, call)
        if self._tools.remaining() <= 0:
            raise out_of_time(self._tools)
        return answered
