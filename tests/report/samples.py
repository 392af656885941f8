"""Builders of attempts, traces and sweeps."""

from pathlib import Path

from quickstarted import events as e
from quickstarted.report.store import RunStore
from quickstarted.results import Blame, Classification, Failure, Friction, Results, Run
from quickstarted.verdict.summary import summarize, totals

LETTERS = {
    "p": "passed",
    "g": "docs_gap",
    "b": "budget_exhausted",
    "i": "infra_error",
    "h": "harness_error",
    "r": "agent_refusal",
    "s": "skipped",
}
INSTALL = Blame(
    url="https://docs.acme.test/start#install",
    heading="Install",
    block="cd app\npip install acme-cli\nacme --version",
    block_line=2,
    file="docs/start.md",
    line=12,
    before="Install **the** [`acme`](https://acme.test) command:",
    after="It prints its version.",
)
NO_PACKAGE = Failure(
    phase="step", number=2, command="pip install acme-cli", exit_code=1, output="No acme-cli\n"
)
FRICTION = Friction(
    blame=INSTALL, command=NO_PACKAGE.command, output="No acme-cli", way_round=["pip install acme"]
)


def run(letter="p", task="a", attempt=1, **fields):
    verdict = Classification(LETTERS[letter])
    usual = {"agent": "replay", "reason": f"It ended as {verdict}."}
    if letter == "g":
        usual |= {"blame": INSTALL, "failure": NO_PACKAGE, "suspect_page": INSTALL.url}
    return Run(
        task=task,
        attempt=attempt,
        classification=verdict,
        passed=letter == "p",
        evidential=verdict.evidential,
        **usual | fields,
    )


def runs(letters, task="a", first=1, **fields):
    """One attempt for each letter of LETTERS."""
    return [run(letter, task, n, **fields) for n, letter in enumerate(letters, first)]


def results(attempts, **fields):
    names = dict.fromkeys(attempt.task for attempt in attempts)
    tasks = [t for name in names for t in summarize(a for a in attempts if a.task == name)]
    return Results(tasks=tasks, totals=totals(tasks), **fields)


def usual_events(attempt):
    return [
        e.RunStart(task=attempt.task, agent=attempt.agent, attempt=attempt.attempt),
        e.DocsRead(url=INSTALL.url),
        e.ToolCall(tool="bash", command="echo first"),
        e.EgressBlocked(host="telemetry.test", reason="not_allowlisted"),
        e.EgressBlocked(host="telemetry.test", reason="not_allowlisted"),
        e.ToolResult(exit_code=0, output="quiet success\n"),
        e.ToolCall(tool="bash", command=NO_PACKAGE.command),
        e.ToolResult(exit_code=int(not attempt.passed), output=NO_PACKAGE.output),
        e.RunEnd(classification=attempt.classification, reason=attempt.reason),
    ]


def write_trace(path, events):
    trace = e.Trace(path)
    for event in events:
        trace.emit(event)
    trace.close()
    return path


def sweep(out, attempts, *, events=usual_events, stop_after=None, **options):
    """Run the pending ones of these attempts through a store, and return its folder."""
    known = {(attempt.task, attempt.attempt): attempt for attempt in attempts}
    usual = {
        "tasks": {attempt.task: "fingerprint" for attempt in attempts},
        "repeat": max(attempt.attempt for attempt in attempts),
    }
    with RunStore.open(out and Path(out), **usual | options) as store:
        for key in store.pending[:stop_after]:
            write_trace(store.attempt_dir(*key) / "trace.jsonl", events(known[key]))
            store.add(known[key])
        store.finish(interrupted=stop_after is not None)
    return store.directory
