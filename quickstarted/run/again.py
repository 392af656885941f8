"""The check and its helpers outside an attempt: `qs check` and `qs shell`."""

from __future__ import annotations

import contextlib
import math
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from quickstarted import events as ev
from quickstarted.errors import HarnessError
from quickstarted.run.check import reads_output, run_check
from quickstarted.run.helpers import Helpers
from quickstarted.sandbox import files, kept
from quickstarted.sandbox.container import Sandbox
from quickstarted.sandbox.fleet import Fleet, Order
from quickstarted.sandbox.shells import HARNESS
from quickstarted.task.model import Task
from quickstarted.verdict.classify import check_verdict
from quickstarted.verdict.excuses import Verdict
from quickstarted.verdict.timeline import Timeline


@contextlib.contextmanager
def _sandbox(
    fleet: Fleet, where: str, task: Task, emit: ev.Emit, secrets: Mapping[str, str]
) -> Iterator[Sandbox]:
    if Path(where).is_dir():
        with (
            files.pack({".": Path(where).resolve()}) as archive,
            fleet.sandbox(Order(task, emit, secrets, files=archive)) as sandbox,
        ):
            yield sandbox
    else:
        order = Order(task, emit, secrets, keep_printed=reads_output(task))
        with kept.reopen(fleet, kept.find(fleet.engine, where), order) as sandbox:
            yield sandbox


def check_again(
    fleet: Fleet, task: Task, where: str, secrets: Mapping[str, str]
) -> tuple[Verdict, str]:
    """Judge a kept sandbox, or a copy of a folder. Return the verdict and the check's output."""
    events: list[ev.Event] = []
    with _sandbox(fleet, where, task, events.append, secrets) as sandbox:
        result = run_check(sandbox)
        sandbox.channel.sync()
    check = Timeline([*events, result]).check
    assert check
    return check_verdict(check), result.output


def open_shell(fleet: Fleet, wanted: str | None, secrets: Mapping[str, str]) -> int:
    from quickstarted.sandbox.interactive import interact

    found = kept.find(fleet.engine, wanted)
    order = Order(found.task, lambda _: None, secrets, keep_printed=True)
    fleet.gateway.warm()
    with kept.reopen(fleet, found, order) as sandbox:
        helpers = Helpers(sandbox, math.inf)
        job, _ = sandbox.shells.prepare(":", HARNESS, strict=False)

        def answer() -> None:
            while True:
                kind, payload = job.marks.get()
                try:
                    helpers.on_mark(job, kind, payload)
                except HarnessError as error:
                    helpers.reply(payload.partition("\035")[0], str(error))
                job.served = None

        threading.Thread(target=answer, daemon=True).start()
        return interact(sandbox, helpers.prelude())
