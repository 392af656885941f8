"""An attempt's events as the moments that a person wants to see, for `qs show` and the HTML."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from quickstarted import events as e
from quickstarted.report import wording
from quickstarted.report.text import printable, quoted

Tone = Literal["", "good", "warn", "bad"]

_FINDINGS: dict[str, tuple[str, Tone]] = {
    "broken": ("broken", "bad"),
    "unproven": ("unclear", "warn"),
    "fragment": ("untested", ""),
    "friction": ("friction", "warn"),
}
_REFUSALS = {
    "docs_host_requires_read_docs": "a docs host, which the shell may not reach",
    "not_allowlisted": "not an allowed host",
    "download_only": "a registry, open for downloads only",
    "address_refused": "a loopback or link-local address",
    "host_mismatch": "the request named another host",
}


@dataclass(slots=True)
class Moment:
    kind: str
    text: str
    status: str = ""
    tone: Tone = ""
    output: str = ""
    at: float = 0.0  # seconds into the attempt
    times: int = 1
    number: int = 0  # of a step or a setup step, from 1

    @property
    def label(self) -> str:
        return f"{self.kind} {self.number}" if self.number else self.kind

    @property
    def is_command(self) -> bool:
        return self.kind in ("setup", "step", "check")


def _dialogue(result: e.ToolResult) -> list[str]:
    """What a step asked its reader, and whether it failed only after later steps had started."""
    facts = [f'answered "{asked}" with {answer or "Enter"}' for asked, answer in result.answered]
    if result.question:
        facts.append(f'stopped at the question "{result.question}"')
    return facts + ["an earlier step that failed in the background"] * result.late


def _ended(moment: Moment, outcome: e.Outcome) -> Moment:
    facts = ["timed out" if outcome.timed_out else f"exit {outcome.exit_code}"]
    if outcome.line and not outcome.ok and (moment.kind == "check" or "\n" in moment.text.strip()):
        facts.append(f"line {outcome.line}")
    if outcome.limit:
        facts.append(f"{outcome.limit} limit")
    if isinstance(outcome, e.ToolResult) and outcome.server:
        facts = ["server, left running"]
    if isinstance(outcome, e.ToolResult):
        facts += _dialogue(outcome)
    reused = isinstance(outcome, e.Setup) and outcome.reused
    moment.status = ", ".join([*facts, "reused" if reused else wording.seconds(outcome.duration)])
    moment.tone = "good" if outcome.ok else "bad"
    moment.output = outcome.output
    return moment


def _outside(event: e.Event) -> Moment | None:
    """Docs pages and network traffic."""
    match event:
        case e.DocsRead():
            facts = [f"part {event.part}" * (event.part > 1), "from the cache" * event.from_cache]
            return Moment("page", event.url, ", ".join(filter(None, facts)))
        case e.DocsReadError():
            return Moment("page", event.url, event.detail or event.kind, "bad")
        case e.DocsReadBlocked():
            return Moment("page", event.url, event.detail or "not allowed", "warn")
        case e.AffordanceWithheld():
            return Moment("page", event.url, "withheld", "warn")
        case e.DocsChanged():
            return Moment("page", event.url, "changed since it was cached")
        case e.EgressBlocked():
            why = _REFUSALS.get(event.reason, event.reason) + ", ignored" * event.ignored
            return Moment("refused", f"{event.host}:{event.port}", why, "warn")
        case e.EgressError():
            why = f"HTTP {event.status}" if event.status else event.detail or event.kind
            return Moment("network", f"{event.host}:{event.port}", why, "warn")
    return None


def _moment(event: e.Event) -> Moment | None:
    match event:
        case e.ToolCall(command=str(command)):
            return Moment("step", command, "did not end", "warn")
        case e.Setup():
            return _ended(Moment("setup", event.command), event)
        case e.SuccessCheck():
            return _ended(Moment("check", event.line_text), event)
        case e.AgentTurn() if event.text.strip():
            return Moment("model", event.text.strip())
        case e.AgentFinal():
            return Moment("stop", event.stop_reason.replace("_", " "), event.detail)
        case e.ToolRejected():
            return Moment("rejected", event.tool, event.detail, "warn")
        case e.ApiRetry():
            return Moment("retry", event.error, f"waits {wording.seconds(event.wait)}", "warn")
        case e.Fault():
            return Moment("error", event.detail, tone="bad")
        case e.ToolResult():  # with no call before it
            return _ended(Moment("step", event.line_text), event)
        case e.Finding() if event.kind in _FINDINGS and event.reason:
            label, tone = _FINDINGS[event.kind]
            return Moment(label, event.reason, tone=tone)
        case e.Note():
            return Moment("note", event.text)
    return _outside(event)


def timeline(events: Sequence[e.Event]) -> list[Moment]:
    """A command is joined with its result, and a client's retries during it count as one."""
    moments: list[Moment] = []
    running: Moment | None = None
    traffic: dict[tuple[str, str], Moment] = {}
    numbers: Counter[str] = Counter()
    for event in events:
        if isinstance(event, e.ToolResult) and running:
            _ended(running, event)
            running = None
        elif moment := _moment(event):
            moment.at = max(0.0, event.ts - events[0].ts)
            if isinstance(event, e.Egress):
                first = traffic.setdefault((moment.text, moment.status), moment)
                if first is not moment:
                    first.times += 1
                    continue
            else:
                traffic.clear()
            if moment.kind in ("setup", "step"):
                numbers[moment.kind] += 1
                moment.number = numbers[moment.kind]
            running = moment if isinstance(event, e.ToolCall) else running
            moments.append(moment)
    return moments


def _lines(moment: Moment, verbose: bool) -> list[str]:
    first, *rest = wording.plain(moment.text).strip().split("\n")
    status = wording.one_line(moment.status) + f", {moment.times} times" * (moment.times > 1)
    shown = [f"{'$ ' * moment.is_command}{first}" if first else "", f"({status})" if status else ""]
    lines = [f"{moment.at:6.1f}s  {moment.label:8} {'  '.join(filter(None, shown))}"]
    lines += quoted("\n".join(rest), ">", 18)
    if verbose or moment.tone == "bad":
        output = moment.output.rstrip() if verbose else wording.excerpt(moment.output, 30, 4000)
        lines += quoted(output, "|", 18)
    return lines


def transcript(events: Sequence[e.Event], verbose: bool = False) -> str:
    head, end = [], "The trace ends here, before a verdict: the attempt was cut off or still runs."
    for event in events:
        if isinstance(event, e.RunStart):
            facts = [f"attempt {event.attempt}", event.model or event.agent, event.image]
            head = [f"[{event.task}] {', '.join(filter(None, facts))}"]
            head += [f"Goal: {event.goal}"] if event.goal else []
        elif isinstance(event, e.RunEnd):
            end = f"Verdict: {event.classification}. {event.reason}"
    body = [line for moment in timeline(events) for line in _lines(moment, verbose)]
    return printable(
        "\n".join([*map(wording.one_line, head), "", *body, "", wording.one_line(end)])
    )
