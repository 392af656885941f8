"""`docs.source`: the file and line behind each block of a built page."""

from __future__ import annotations

import os
import re
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from quickstarted.docs.drafts import DraftProject
from quickstarted.events import Block
from quickstarted.markup.convert import convert
from quickstarted.markup.failures import Blocked, ReadError
from quickstarted.markup.page import Page
from quickstarted.markup.project import SOURCE_SUFFIXES, Project, read_text

_MARKER = re.compile(r"(?://|#) ?\[!code [^\]\n]{1,40}\]")  # VitePress takes these out
_NOT_SOURCES = ("node_modules", "site-packages")


def _key(text: str) -> str:
    """Whole lines, without the indentation or quoting that markup puts before them."""
    text = _MARKER.sub("", text) if "[!code" in text else text
    return "\n" + "\n".join(line.lstrip(" \t>").rstrip() for line in text.split("\n")) + "\n"


class SourceIndex:
    def __init__(self, source: Path, project: DraftProject) -> None:
        self._project = project
        self._texts: dict[Path, str] = {}
        paths = [source] if source.is_file() else []
        for folder, folders, names in os.walk(source):
            folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NOT_SOURCES)
            paths += [Path(folder, n) for n in sorted(names) if n.endswith(SOURCE_SUFFIXES)]
        for path in paths:
            with suppress(ReadError, Blocked):
                path = project.confine(path)
                self._texts[path] = _key(read_text(path))

    def locate(self, page: Page) -> Page:
        """Blocks go to the file that matches most of the page; what it lacks, to the next."""
        keys = [_key(block.text) for block in page.blocks]
        wanted = set(keys)
        held = {path: {k for k in wanted if k in text} for path, text in self._texts.items()}
        headings = {heading for block in page.blocks for heading in block.headings}

        def likeness(path: Path) -> tuple[int, int, int]:
            named = sum(part in page.url for part in path.with_suffix("").parts[-3:])
            return len(held[path]), sum(h in self._texts[path] for h in headings), named

        places: dict[str, deque[Block]] = {}
        for rank, path in enumerate(sorted(held, key=likeness, reverse=True)):
            if rank == 0 or held[path] - places.keys():
                places = self._blocks(path) | places
        blocks = []
        for block, key in zip(page.blocks, keys, strict=True):
            if queue := places.get(key):
                match = queue.popleft() if len(queue) > 1 else queue[0]
                text = block.text if _key(match.text) == key else match.text
                block = replace(block, file=match.file, line=match.line, text=text)
            blocks.append(block)
        return replace(page, blocks=tuple(blocks))

    def _blocks(self, path: Path) -> dict[str, deque[Block]]:
        """Parsed, so that a comment or a line of prose with the same text is not taken for it.

        A built page has the text of the file as it is on disk, and gets that of its draft.
        """
        found: dict[str, deque[Block]] = defaultdict(deque)
        project, drafts = self._project, self._project.drafts
        with suppress(ReadError):
            text, on_disk = read_text(path), Project(project.root, project.private)
            built = drafted = convert(text, path.name, path.suffix, on_disk, path).blocks
            if drafts:
                text = drafts.get(path, text)
                drafted = convert(text, path.name, path.suffix, project, path).blocks
            for block, draft in zip(built, drafted, strict=False):
                found[_key(block.text)].append(draft)
        return found
