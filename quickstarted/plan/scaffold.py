"""A first task for a page, for its author to read."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence

from quickstarted.plan.machine import machine_for
from quickstarted.plan.steps import ReplayPlan

# Versions, times, addresses and progress bars differ from one run to the next.
_UNSTEADY = re.compile(r"\d[.:/-]\d|\d{4}|\d ?(?:m?s|%)|\w/\w|\.\.\.|0x|^(?://|#)|[^ -~]")
_GOAL = """\
# The one instruction that a model gets. Say what a newcomer should end up with, in
# their words; a goal that names the API calls tests nothing.
goal: >
  Follow the quickstart until you have the result that it promises."""


def scaffold(name: str, entrypoint: str, plan: ReplayPlan | None, hosts: Sequence[str] = ()) -> str:
    """`entrypoint` is as the task file should spell it, and `hosts` are where it redirects."""
    plan = plan or ReplayPlan((), ())
    machine = machine_for(plan)
    allow = f"\n  allow: [{', '.join(map(quoted, hosts))}]" if hosts else ""
    parts = [
        f"name: {quoted(name)}",
        _GOAL,
        f"image: {machine.image}" if machine.image else "",
        f"tools: [{', '.join(machine.tools)}]" if machine.tools else "",
        "docker: true" if machine.docker else "",
        "docs:\n  # For several pages in order, write `path: [FIRST, SECOND]` instead.\n"
        f"  entrypoint: {quoted(entrypoint)}{allow}",
        _replay(
            [entry.heading for entry in plan.entries if entry.action == "run" and entry.heading]
        ),
        "success:\n  # The page is the check: its examples must run, and print what it shows.\n"
        f"  from: docs\n  # A model needs an explicit check too. {_proposal(plan)}",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def quoted(text: str) -> str:
    if re.fullmatch(r"[\w./][\w./:%#?=&~-]*[\w/]", text, re.ASCII) and text.lower() != "null":
        return text
    # A JSON string is a YAML string, once the characters that YAML forbids are escaped too.
    dumped = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in dumped)


def _replay(headings: list[str]) -> str:
    sections = ", ".join(json.dumps(heading[:80]) for heading in list(dict.fromkeys(headings))[:12])
    return f"""\
# Runs the page's own code blocks. `qs plan` shows what becomes of each; these steer it:
replay:
  from: docs
  # sections: [{sections or "Install, Run it"}]
  # tabs: [pip]
  # skip: [brew install]
  # save: {{"text in the block": app.py}}
  # replace: {{"<your-name>": demo}}"""


def _proposal(plan: ReplayPlan) -> str:
    if url := next((step.command for step in plan.steps if step.kind == "visit"), None):
        return f"The page suggests this one:\n  # wait_http: {{url: {json.dumps(url)}}}"
    if line := next(_distinctive_output(plan), None):
        return f"The page suggests this one:\n  # expect_output: {{contains: {json.dumps(line)}}}"
    return "For example:\n  # script: test -s dist/index.html"


def _distinctive_output(plan: ReplayPlan) -> Iterator[str]:
    """Lines that would not be printed by chance, as `True` or `3` would."""
    for promise in (each for step in plan.steps if step.role == "use" for each in step.promises):
        for row in promise.text.split("\n") if promise.certainty == "stated" else ():
            row = re.sub(r"^'([^']*)'$", r"\1", row.strip())  # print() would not show the quotes
            if (
                8 <= len(row) <= 80
                and re.search(r"[A-Za-z]{3}.*\W\w", row)
                and not _UNSTEADY.search(row)
            ):
                yield row
