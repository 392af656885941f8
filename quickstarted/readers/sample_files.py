"""Keeps a step's sample files in the terminal's folder for as long as the step needs them."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath

from quickstarted.plan.sample_texts import content_of
from quickstarted.sandbox.base import PageCommand, Terminal

_SECONDS = 30


def _quoted(path: PurePosixPath) -> str:
    return shlex.quote(str(path) if path.is_absolute() else f"./{path}")


class SampleFiles:
    """`made` are those of the names that were not there."""

    def __init__(self, terminal: Terminal, names: Sequence[str]) -> None:
        self._terminal = terminal
        self._folders: list[str] = []
        self.made = tuple(filter(self._make, names))

    def _run(self, text: str) -> str:
        return self._terminal.replay(PageCommand(text=text), seconds=_SECONDS).output

    def _make(self, name: str) -> bool:
        path = PurePosixPath(name)
        file = _quoted(path)
        escaped = "".join(f"\\{byte:03o}" for byte in content_of(name))
        folders = [_quoted(each) for each in reversed(path.parents[:-1])]
        steps = [f"if [ ! -e {x} ]; then mkdir {x}; echo {n}; fi" for n, x in enumerate(folders)]
        steps += [f"printf '{escaped}' > {file}", "echo made"]
        said = self._run(f"if [ ! -e {file} ]; then {'; '.join(steps)}; fi").split()
        self._folders += [x for n, x in enumerate(folders) if str(n) in said]
        return "made" in said

    def remove(self) -> None:
        """A later step, such as a test runner, must not come across them."""
        if self.made:
            files = " ".join(_quoted(PurePosixPath(name)) for name in self.made)
            folders = " ".join(reversed(self._folders))
            self._run(f"rm -f {files}; rmdir {folders} 2>/dev/null || :")
