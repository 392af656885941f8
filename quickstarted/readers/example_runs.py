"""Hands a page's examples to the runner of their language, and reads its report."""

from __future__ import annotations

import contextlib
import json
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from quickstarted.plan import javascript
from quickstarted.plan.examples import Example
from quickstarted.plan.steps import Step
from quickstarted.review.observed import Record, label_of
from quickstarted.sandbox.base import PageCommand, Sandbox

_RUNNERS = {  # the last file of each is the one that is started
    "python": ["python_runner.py", "python_client.py"],
    "javascript": ["node_runner.cjs"],
}
_IMPORTERS = {"python": "python_imports.py", "javascript": "node_imports.cjs"}
_IMPORT = re.compile(r"(?m)^(?:(?:from \w+ )?import (\w+)|const \W*([\w$]+).* = require.*;)$")
_SECOND_RUN_SECONDS = 60
_COPY_OF_THE_FOLDER = (
    'copy=$(mktemp -d); tar cf - --exclude=node_modules --exclude="*venv" . | tar xf - -C "$copy"'
)


class ExampleRuns:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._runners: dict[str, PurePosixPath] = {}
        self._imports: dict[str, str] = {}  # a name, and its import if it has one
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

    def imports_for(self, step: Step, packages: Iterable[str]) -> list[str]:
        """Statements that import, from these packages, the names that the example leaves open."""
        example = step.example
        assert example
        if new := sorted(example.uses - self._imports.keys()):
            names = ",".join(name + "(" * (f"{name}(" in example.source) for name in new)
            script = self._stored(_IMPORTERS[example.language])
            arguments = shlex.join([str(script), ",".join(sorted(packages)), names])
            interpreter = "python3" if "manage.py" in step.command else step.command
            command = PageCommand(text=f"{interpreter} {arguments} </dev/null || :")
            output = self._sandbox.terminal().replay(command, seconds=30).output
            self._imports |= dict.fromkeys(new, "")
            self._imports |= {x[1] or x[2]: x[0] for x in _IMPORT.finditer(output)}
        return [self._imports[name] for name in sorted(example.uses) if self._imports[name]]

    def _stored(self, name: str) -> PurePosixPath:
        if name not in self._runners:
            source = (Path(__file__).with_name("runners") / name).read_text(encoding="utf-8")
            self._runners[name] = PurePosixPath(self._sandbox.terminal().store(name, source))
        return self._runners[name]

    def _command(self, steps: Sequence[Step], session: int, home: str = "") -> str:
        last, terminal = steps[-1], self._sandbox.terminal()
        assert last.example
        language = last.example.language
        *_, runner = map(self._stored, _RUNNERS[language])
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
        arguments = f"'{file}', '{job['socket']}', '{self._report}.out', globals()"
        start = (
            f"__import__('sys').path[0] = '{runner.parent}'; "
            f"__import__('{runner.stem}').main({arguments})"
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
        "has_decorators": example.has_decorators,
    }
