"""`qs check`: a task's check, outside an attempt."""

from __future__ import annotations

from quickstarted import events as ev
from quickstarted.sandbox.base import Backend, SandboxSpec
from quickstarted.verdict.classify import check_verdict
from quickstarted.verdict.excuses import Verdict
from quickstarted.verdict.timeline import Timeline


def recheck(backend: Backend, spec: SandboxSpec, where: str) -> tuple[Verdict, str]:
    """Judge a kept sandbox, or a copy of a folder. Return the verdict and the check's output."""
    events: list[ev.Event] = []
    with backend.reopen(where, spec, events.append) as sandbox:
        result = sandbox.check()
    check = Timeline([*events, result]).check
    assert check
    return check_verdict(check), result.output
