"""A first task for a page, for its author to read and confirm."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from quickstarted.markup.page import Page
from quickstarted.plan import PlanError, ReplayPlan, make_plan
from quickstarted.shell.syntax import simple_commands
from quickstarted.task.lint import NODE_IMAGE, node_tool
from quickstarted.task.replay import PageReplay

_LOCAL_URL = re.compile(
    r"http://(?:localhost|127\.0\.0\.1|0\.0\.0\.0):(\d{2,5})((?:/[\w.~/?=&%-]{0,200})?)", re.ASCII
)
_NOT_THE_RESULT = re.compile(
    r"\b(?:install|add|i|clone|venv|virtualenv|init|create|ls|tree|help|version)\b|^qs_may_fail"
)
# Versions, times, addresses and progress bars differ from one run to the next.
_UNSTEADY = re.compile(r"\d[.:/-]\d|\d{4}|\d ?(?:m?s|%)|\w/\w|\.\.\.|0x|^(?://|#)|[^ -~]")
_FROM_PIP = ("uv", "poetry", "pipx", "pdm", "pipenv", "hatch", "virtualenv")
_FROM_NPM = ("pnpm", "yarn")


@dataclass(frozen=True)
class Scaffold:
    text: str
    has_check: bool  # False: the check is the placeholder
    runs: int  # how many blocks page replay would run


def scaffold(name: str, entrypoint: str, page: Page | None) -> Scaffold:
    """`entrypoint` is as the task file should spell it; `page` is None if it could not be read."""
    try:
        plan = make_plan([page] if page else [], PageReplay())
    except PlanError:
        plan = ReplayPlan((), ())
    commands = [step.command for step in plan.steps]
    check = page and (_server_check(page, plan) or _output_check(page, plan))
    running = [entry for entry in plan.entries if entry.action == "run"]
    parts = [
        f"name: {_quoted(name)}",
        "# The one instruction that a model gets. Say what a newcomer should end up with, in\n"
        "# their words; a goal that names the API calls tests nothing.\n"
        "goal: >\n  Follow the quickstart until you have the result that it promises.",
        f"image: {NODE_IMAGE}" if any(map(node_tool, commands)) else "",
        "docs:\n  # For a route of several pages, write `path: [FIRST, SECOND]` instead.\n"
        f"  entrypoint: {_quoted(entrypoint)}",
        _setup(commands),
        _replay([entry.heading for entry in running if entry.heading]),
        f"success:\n{check or _PLACEHOLDER}",
    ]
    return Scaffold("\n\n".join(filter(None, parts)) + "\n", bool(check), len(running))


_PLACEHOLDER = """\
  # Replace this with what the quickstart promises. Until then, no run counts. For example:
  #   expect_output: {contains: Hello}
  #   wait_http: {url: "http://localhost:8000/", contains: Hello}
  #   script: test -s dist/index.html
  script: |
    qs_fail "TODO: assert what the quickstart promises\""""


def _quoted(text: str) -> str:
    if re.fullmatch(r"[\w./][\w./:%#?=&~-]*[\w/]", text, re.ASCII) and text.lower() != "null":
        return text
    # A JSON string is a YAML string, once the characters that YAML forbids are escaped too.
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def _setup(commands: list[str]) -> str:
    """Tools that the page uses and takes for granted."""
    lines, seen = [], set[str]()
    for words in (words for command in commands for _, words in simple_commands(command)):
        tool = {"uvx": "uv"}.get(words[0], words[0]) if words else ""
        if tool not in seen and tool in _FROM_PIP + _FROM_NPM:
            lines.append(f"  - {'pip install' if tool in _FROM_PIP else 'npm install -g'} {tool}")
        if words[:2] == ["uv", "add"] and "uv init" not in seen:
            lines.append("  - uv init --bare")
            seen.add("uv init")
        seen.update([tool, " ".join(words[:2]), *re.findall(r"\w+", " ".join(words))])
    comment = "# The page takes these for granted. Remove any that a newcomer would not have.\n"
    return f"{comment}setup:\n" + "\n".join(lines) if lines else ""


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


def _server_check(page: Page, plan: ReplayPlan) -> str | None:
    fetches = [s.command for s in plan.steps if re.match(r"curl (?:-[sSfLi]+ )*\S+$", s.command)]
    ran = [page.blocks[entry.block] for entry in plan.entries if entry.action == "run"]
    told = ["\n".join(step.shown) for step in plan.steps] + [block.after for block in ran]
    match = next(filter(None, map(_LOCAL_URL.search, fetches + told)), None)
    if not match or int(match[1]) > 65535:
        return None
    url = f"http://localhost:{match[1]}{match[2].rstrip('.?') or '/'}"
    return (
        "  # CONFIRM: the page starts a server here. Add `contains:` with its text.\n"
        f"  wait_http:\n    url: {_quoted(url)}"
    )


def _output_check(page: Page, plan: ReplayPlan) -> str | None:
    line = next(_steady(_sample_output(page, plan)), None)
    return line and (
        "  # CONFIRM: the page shows this output. Is it the result that the quickstart promises?\n"
        f"  expect_output:\n    contains: {_quoted(line)}"
    )


def _sample_output(page: Page, plan: ReplayPlan) -> Iterator[str]:
    last_steps = {step.origin.block: step for step in plan.steps}
    for step in plan.steps:
        if _NOT_THE_RESULT.search(step.command):
            continue
        yield from step.shown
        following = step.origin.block + 1
        below = plan.entries[following : following + 1]
        if step is last_steps[step.origin.block] and below and below[0].reason == "sample output":
            yield from page.blocks[following].text.split("\n")


def _steady(rows: Iterable[str]) -> Iterator[str]:
    for row in map(str.strip, rows):
        if 3 <= len(row) <= 80 and re.search(r"\w\w", row) and not _UNSTEADY.search(row):
            yield re.sub(r"^'([^']*)'$", r"\1", row)  # print() would not show a string's quotes
