"""Builders of attempts, traces and sweeps."""

import itertools
import json
from pathlib import Path

from quickstarted import events as e
from quickstarted.report.store import RunStore
from quickstarted.results import (
    Blame,
    Classification,
    Coverage,
    Failure,
    Friction,
    Gap,
    Results,
    Run,
)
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
PIP_FAILURE = "\n".join(
    [
        "Collecting acme-cli",
        *(f"  Preparing part {n}" for n in range(8)),
        "  error: subprocess-exited-with-error",
        *(f"      copying module {n}" for n in range(30)),
        "      Error: acme-config executable not found.",
        *(f"      Advice on building from source, line {n}." for n in range(25)),
        "error: subprocess-exited-with-error",
        "note: This error originates from a subprocess, and is likely not a problem with pip.\n",
    ]
)
BLOCKS = [
    ("python -m venv .venv", "run", "passed", "It is a command."),
    ("import acme\nacme.greet()", "save", "assumed", "A later command runs hi.py."),
    ("Hello!", "skip", "", "It shows output."),
    (INSTALL.block, "run", "failed", "It is a command."),
    ("brew install acme", "skip", "not_tested", "It is for macOS."),
]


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


def matrix_runs(letters, **axes):
    """One attempt for each combination, in the order of the axes."""
    combinations = itertools.product(*axes.values())
    return [
        run(
            letter,
            "_".join(values),
            matrix=dict(zip(axes, values, strict=True)),
            matrix_task="start",
        )
        for letter, values in zip(letters, combinations, strict=True)
    ]


def replayed(**fields):
    """A page replay with two gaps, friction, an assumption and a block of every status."""
    plan = [
        e.PlanEntry(
            url=INSTALL.url,
            block=index,
            heading="Install",
            first_line=text.partition("\n")[0],
            action=action,
            status=status,
            reason=reason,
            is_output=not status,
        )
        for index, (text, action, status, reason) in enumerate(BLOCKS)
    ]
    deploy, options = (
        Blame(url="start.md", file="start.md", line=line, heading=heading, block="acme up")
        for line, heading in [(30, "Deploy"), (40, "Options")]
    )
    sentence = "ran 3 of 4 blocks, compared 1 output; 1 not tested"
    usual = {
        "plan": plan,
        "coverage": Coverage(blocks=4, ran=3, compared=1, not_tested=1, sentence=sentence),
        "assumptions": ["Saved the second block as hi.py."],
        "other_gaps": [Gap(reason="It printed 3, and the page shows 4.", blame=deploy)],
        "friction": [
            Friction(
                blame=options, command="", output="", way_round=[], reason="It has curly quotes."
            )
        ],
    }
    return run("g", **usual | fields)


def page_events(attempt):
    blocks = tuple(e.Block(text=text, headings=("Install",)) for text, *_ in BLOCKS)
    return [*usual_events(attempt), e.DocsRead(url=INSTALL.url, blocks=blocks)]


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


def dated_sweeps(days):
    """Write runs/ with a run for each day, in folders whose names are not in that order."""
    for day, attempts in enumerate(days, 1):
        path = sweep(f"runs/{9 - day}", attempts) / "results.json"
        data = json.loads(path.read_bytes()) | {"generated_at": f"2027-01-0{day}T00:00:00Z"}
        path.write_text(json.dumps(data), encoding="utf-8")
