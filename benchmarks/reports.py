"""Times `qs report` and `qs diff`, as whole processes, on made-up sweeps of two sizes.

python -m benchmarks.reports [--rounds N]
"""

from __future__ import annotations

import argparse
import random
import tempfile
from pathlib import Path

from benchmarks.timing import QS, spread, timed
from quickstarted import events as e
from quickstarted.report.store import RunStore
from quickstarted.results import Blame, Classification, Failure, Package, Run, Step

SIZES = ((50, 20), (500, 20), (50, 200))  # tasks, and attempts of each
PAGE = "https://docs.acme.test/start"
OUTPUT = "Collecting a-package, and saying so at the usual length of such a line\n" * 30
COMMANDS = [f"acme step-{number} --with an-argument" for number in range(8)]
PACKAGES = [Package(ecosystem="pypi", name=f"package-{n}", version="1.0") for n in range(10)]
TOKENS = e.Tokens(input=900, output=150, cache_write=400, cache_read=6000)


def write_trace(path: Path, run: Run) -> None:
    """A model's attempt: a page, eight turns with a command each, ten downloads and a check."""
    trace = e.Trace(path)
    trace.emit(e.RunStart(task=run.task, agent=run.agent, attempt=run.attempt))
    blocks = tuple(e.Block(text=text, before="Some prose. " * 20) for text in COMMANDS)
    trace.emit(e.DocsRead(url=PAGE, blocks=blocks))
    for package in PACKAGES:
        trace.emit(e.EgressAllowed(host="registry.test", path=f"/{package.name}", status=200))
        trace.emit(e.Download(**package.model_dump()))
    for turn, step in enumerate(run.steps, 1):
        trace.emit(e.AgentTurn(turn=turn, text="Now for the next step.", tokens=TOKENS))
        trace.emit(e.ToolCall(tool="bash", command=step.command))
        trace.emit(e.ToolResult(exit_code=step.exit_code, output=OUTPUT))
    trace.emit(e.EgressBlocked(host="telemetry.test", reason="not_allowlisted"))
    trace.emit(e.SuccessCheck(exit_code=int(not run.passed)))
    trace.emit(e.RunEnd(classification=run.classification))
    trace.close()


def make_run(task: str, attempt: int, chance: random.Random) -> Run:
    broken = chance.choice(COMMANDS) if chance.random() < 0.25 else None
    run = Run(
        task=task,
        attempt=attempt,
        agent="claude",
        model_reported="a-model",
        classification=Classification.DOCS_GAP if broken else Classification.PASSED,
        passed=not broken,
        evidential=True,
        tokens=TOKENS,
        estimated_cost_usd=0.04,
        steps=[Step(command=c, exit_code=c == broken, provenance="documented") for c in COMMANDS],
        page_hashes={PAGE: "0" * 64},
        downloads=PACKAGES,
    )
    if broken:
        run.blame = Blame(url=f"{PAGE}/{task}", heading="Install", block=broken, block_line=1)
        run.failure = Failure(phase="step", command=broken, exit_code=1, output=OUTPUT)
    return run


def make_sweep(out: Path, tasks: int, repeat: int) -> Path:
    chance = random.Random(out.name)
    names = {f"task-{number}": "" for number in range(tasks)}
    with RunStore.open(out, tasks=names, repeat=repeat) as store:
        runs = [make_run(task, attempt, chance) for task, attempt in store.pending]
        for run in runs:
            write_trace(store.attempt_dir(run.task, run.attempt) / "trace.jsonl", run)
        store.adopt(runs)
        store.finish()
    return out


def measure(rounds, *arguments):
    return spread([timed([QS, *arguments], None) for _ in range(rounds)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    print("| Tasks x attempts | qs report | qs diff | report.html |\n|---|---|---|---|")
    for tasks, repeat in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            a, b = (make_sweep(Path(scratch, name), tasks, repeat) for name in "ab")
            page = Path(scratch, "report.html")
            times = measure(rounds, "report", a, "--out", page), measure(rounds, "diff", a, b)
            size = f"{page.stat().st_size / 1e6:.1f} MB"
            print(f"| {tasks} x {repeat} | {' | '.join(times)} | {size} |", flush=True)


if __name__ == "__main__":
    main()
