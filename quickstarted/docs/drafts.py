"""Text that is read in place of a file, so that `qs fix` can try a patch without writing it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from quickstarted.markup.project import Project


@dataclass(frozen=True)
class DraftProject(Project):
    drafts: Mapping[Path, str] = field(default_factory=dict, compare=False)

    def included(self, path: Path) -> tuple[Path, str]:
        path, text = super().included(path)
        return path, self.drafts.get(path, text)
