"""Hands a page's examples to the runner of their language, and reads its report."""

from __future__ import annotations

import contextlib
import json
import shlex
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from quickstarted.plan import javascript
from quickstarted.plan.examples import Example
from quickstarted.plan.steps import Step
from quickstarted.review.observed import Record, label_of
from quickstarted.sandbox.base import PageCommand, Sandbox

_RUNNERS = {"python": "python_runner.py", "javascript": "node_runner.cjs"}
_SECOND_RUN_SECONDS = 60
_COPY_OF_THE_FOLDER = (
    'copy=$(mktemp -d); tar cf - --exclude=node_modules --exclude="*venv" . | tar xf - -C "$copy"'
)


class ExampleRuns:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._runners: dict[str, PurePosixPath] = {}
        self._jobs = 0
        self._report = ""

    def command(self, step: Step) -> str:
        """The command that runs the example. `records` then has what it reported."""
        return self._command([step], step.session)

    def records(self) -> list[Record]:
        output = self._sandbox.run(f"cat {self._report} 2>/dev/null || :", seconds=30).output
        found = []
        for line in output.split("\n"):
            with contextlib.suppress(ValueError, TypeError):  # a report that is too long is cut
                found.append(Record(**json.loads(line)))
        return found

    def again(self, steps: Sequence[Step], folder: str) -> list[Record]:
        """Run examples in a copy of their folder, only to see which of their values vary."""
        command = self._command(steps, 0, home=folder)
        script = f'cd {shlex.quote(folder)}; {_COPY_OF_THE_FOLDER}; cd "$copy"; {command}'
        timed = f"timeout {_SECOND_RUN_SECONDS} sh -c {shlex.quote(script)}"
        quiet = f"{timed} </dev/null >/dev/null 2>&1 || :"
        self._sandbox.terminal().replay(PageCommand(text=quiet), seconds=_SECOND_RUN_SECONDS + 10)
        return self.records()

    def _command(self, steps: Sequence[Step], session: int, home: str = "") -> str:
        last, terminal = steps[-1], self._sandbox.terminal()
        assert last.example
        language = last.example.language
        if language not in self._runners:
            source = Path(__file__).with_name("runners") / _RUNNERS[language]
            stored = terminal.store(source.name, source.read_text(encoding="utf-8"))
            self._runners[language] = PurePosixPath(stored)
        runner = self._runners[language]
        self._jobs += 1
        self._report = f"{runner.parent}/report-{self._jobs}"
        job = {
            "examples": list(map(_described, steps)),
            "report": self._report,
            "socket": f"{runner.parent}/session-{session}" if session else "",
            "last": last.ends_session,
            "endless": last.leave_running,
            "home": home,
        }
        file = terminal.store(f"job-{self._jobs}.json", json.dumps(job))
        if language == "javascript":
            return f"{last.command} --no-warnings {runner} {file}"
        start = (
            f"__import__('sys').path[0] = '{runner.parent}'; "
            f"__import__('{runner.stem}').main('{file}', globals())"
        )
        return f'{last.command} -c "{start}"'


def _described(step: Step) -> dict[str, object]:
    example = step.example
    assert example
    common = {
        "label": label_of(step),
        "watch": [promise.line for promise in step.promises if promise.line],
        "may_fail": dict(example.may_fail),
        "later_uses": example.later_uses,
    }
    if example.language == "python":
        pieces = [(piece.line, piece.source, piece.echo) for piece in example.pieces]
        return common | {"source": example.source, "pieces": pieces, "prelude": example.prelude}
    prelude = example.prelude and _program(javascript.read_block(example.prelude.split("\n"), "js"))
    return common | _program(example) | {"prelude": prelude}


def _program(example: Example) -> dict[str, object]:
    return {
        "program": example.program or example.source,
        "defines": sorted(
            name for name in example.defines if name.replace("$", "_").isidentifier()
        ),
        "is_module": example.is_module,
        "is_typescript": example.is_typescript,
    }
