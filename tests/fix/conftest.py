from dataclasses import dataclass
from pathlib import Path

import pytest

from quickstarted import api
from quickstarted import events as ev
from quickstarted.fix.patch import Patch
from quickstarted.fix.trial import Problem, Trial, candidate
from quickstarted.task.config import Config
from quickstarted.task.variants import expand
from quickstarted.verdict.timeline import Command, Timeline


@dataclass
class PageUnderTest:
    """A page and its plan, for tests that need no sandbox."""

    path: Path

    def load(self, patch=None):
        (variant,) = expand(api.load_pages([self.path]))
        return candidate(variant, patch or Patch(), api.RunOptions(), Config())

    def block(self, text):
        return next(x for page in self.load().pages for x in page.blocks if text in x.text)

    def patched(self, block, text):
        return Patch().with_block(self.path.parent, block, text)

    def proposals(self, rule, failing, output="", is_gap=True, **fields):
        """The page's text after each edit that a rule proposes for the line with `failing`."""
        loaded = self.load()
        block = self.block(failing)
        line = block.text[: block.text.index(failing)].count("\n") + 1
        steps = [x for x in loaded.plan.steps if x.block == block and x.origin.line <= line]
        step = steps[-1]
        result = ev.ToolResult(exit_code=1, output=output)
        problem = Problem(
            is_gap=is_gap,
            reason="",
            origin=ev.Origin(url=step.origin.url, block=step.origin.block, line=line),
            block=block,
            command=Command("step", 1, step.typed, result, origin=step.origin),
            **fields,
        )
        edits = rule(Trial(loaded, None, Timeline([])), problem)
        patches = (self.patched(x.block, x.text) for x in edits if x.text != x.block.text)
        return list(dict.fromkeys(patch.text(self.path) for patch in patches))


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, name="README.md"):
        path = tmp_path.resolve() / name
        path.write_bytes(text.encode())
        return PageUnderTest(path)

    return write
