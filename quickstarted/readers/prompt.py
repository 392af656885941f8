"""The one prompt that every model gets. It holds nothing of the check or the replay."""

from __future__ import annotations

import hashlib
import textwrap
from collections.abc import Callable, Iterable

from quickstarted.events import Prompt
from quickstarted.task.model import Task

_ROLE = """\
You are trying a project for the first time. Reach the goal below by following the project's \
documentation, as a newcomer would."""

_RULES = """\
# Rules
- Read the documentation with `read_docs` before you run anything. The terminal cannot reach it.
- Rely on the documentation alone, and not on what you remember of this project. Run its commands \
as they are written before you try anything else.
- `bash` is your terminal in a Linux container. It starts in /workspace; do your work there. \
It can install from the usual package registries, unless they are closed for this task.
- Nobody will answer a question. Stop when you have reached the goal, or when the documentation \
gives you no way forward. Then say which, and what in the documentation was wrong or missing."""


def _section(title: str, lines: Iterable[str]) -> str:
    body = "\n".join(lines)
    return f"# {title}\n{body}" if body else ""


def _provided(task: Task) -> Iterable[str]:
    for path in task.files:
        yield f"- `{path}` is in /workspace."
    if task.tools:
        yield f"- These tools are installed: {', '.join(task.tools)}."
    if task.docker:
        yield "- Docker and Docker Compose are available."
    for name in task.env:
        yield f"- The environment variable {name} is set."
    for name, secret in task.secrets.items():
        hosts = ", ".join(secret.hosts)
        yield f"- The environment variable {name} holds a credential for {hosts}. Use it as it is."
    for name, service in task.services.items():
        yield f"- The service {name} ({service.image}) is running on localhost."


def build_prompt(task: Task, display: Callable[[str], str]) -> Prompt:
    """`display` names a page as `read_docs` accepts it."""
    route = (f"{number}. {display(url)}" for number, url in enumerate(task.docs.route, 1))
    setup = (textwrap.indent(f"$ {step.strip()}", "    ") for step in task.setup)
    sections = [
        _ROLE,
        _section("Goal", [task.goal.strip()]),
        _section("Documentation, in reading order", route),
        _section("Already there", _provided(task)),
        _section("Already run in /workspace, each in a shell that has since closed", setup),
        _RULES,
    ]
    text = "\n\n".join(filter(None, sections))
    return Prompt(text=text, hash=hashlib.sha256(text.encode()).hexdigest()[:16])
