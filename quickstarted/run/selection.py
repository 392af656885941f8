"""The tasks as they will run: those that were loaded, with what the caller's options add."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import ValidationError

from quickstarted.errors import UsageError
from quickstarted.task.model import Network, Task
from quickstarted.text import escaped


def with_hosts(tasks: Sequence[Task], hosts: Sequence[str]) -> list[Task]:
    """Add the hosts of `--allow` to each task's `network.allow`."""
    added = [_checked_host(host) for host in hosts]

    def widened(task: Task) -> Task:
        allow = list(dict.fromkeys([*task.network.allow, *added]))
        return task.model_copy(update={"network": task.network.model_copy(update={"allow": allow})})

    return [widened(task) if added else task for task in tasks]


def _checked_host(host: str) -> str:
    try:
        return Network(allow=[host]).allow[0]
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ").rstrip(".")
        raise UsageError(escaped(f"--allow: {reason}.")) from None


def require_checks(tasks: Sequence[Task]) -> None:
    """Refuse tasks that only a replay can be judged on, since a model takes its own steps."""
    names = [task.name for task in tasks if getattr(task.success, "from_docs", False)]
    if names:
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
        raise UsageError(
            f"A model or an MCP client needs a task with an explicit check, but the page itself "
            f"is the check for {listed}. Write a task with `qs init PAGE` if you have none, and "
            "give it a `success.script`, `success.wait_http` or `success.expect_output`."
        )
