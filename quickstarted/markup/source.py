"""Where a text stands in the project, and the files that it includes."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from quickstarted.markup.failures import Blocked, ReadError, too_deep, too_large
from quickstarted.markup.outline import Outline
from quickstarted.markup.page import MAX_BYTES
from quickstarted.markup.project import PAGE_SUFFIXES, Project
from quickstarted.markup.text import Info, code_span

MAX_DEPTH = 20  # of includes and of directives that hold markup
MAX_INCLUDES = 1000
_SECTION_MARK = re.compile(r"--8<--\s*\[(?:start|end):|#(?:end)?region\b")


class Refresh(ReadError):
    """The page is only a meta refresh. Whoever can follow it catches this."""

    def __init__(self, url: str) -> None:
        super().__init__("unreadable", f"it only redirects to {url}")
        self.url = url


@dataclass(frozen=True)
class SourceFile:
    """With no project, the text came from the web: it has no lines and includes nothing."""

    parse: Callable[[str, Outline, SourceFile, str], None]  # reads text in the markup of a suffix
    project: Project | None = None
    path: Path | None = None
    offset: int = 0  # lines of the file before this text
    depth: int = 0
    included: list[int] = field(default_factory=list)  # sizes, shared by the whole page

    @cached_property
    def file(self) -> str | None:
        return self.project.name(self.path) if self.project and self.path else None

    def within(self, lines: int) -> SourceFile:
        """For a piece of this text that starts after so many lines."""
        if self.depth >= MAX_DEPTH:
            raise too_deep()
        return replace(self, offset=self.offset + lines, depth=self.depth + 1)

    def read(self, text: str, outline: Outline, suffix: str) -> None:
        self.parse(text, outline, self, suffix)

    def find(self, name: str, options: Mapping[str, str]) -> tuple[SourceFile, str] | None:
        """Generators differ on where a path starts, so try each folder up to the root."""
        if not (self.project and self.path):
            return None
        for folder in filter(self.project.holds, self.path.parents):
            try:
                path, text = self.project.included(folder / name.removeprefix("@").lstrip("/"))
            except (Blocked, ReadError):
                continue
            self.included.append(len(text))
            if len(self.included) > MAX_INCLUDES or sum(self.included) > MAX_BYTES:
                raise too_large()
            if excerpt := _excerpt(text, options):
                return replace(self.within(0), path=path, offset=excerpt[0]), excerpt[1]
            break
        return None

    def include(
        self, name: str, options: Mapping[str, str], out: Outline, code: Info | None
    ) -> None:
        """Add a file as a block if `code` describes one, else as markup."""
        found = self.find(name, options)
        suffix = Path(name).suffix
        if found is None:
            out.prose(f"(The file {code_span(name)} is included here, and could not be read.)")
        elif code is None and suffix in (*PAGE_SUFFIXES, ".txt", ".inc"):
            own = self.path.suffix if self.path else ""
            found[0].read(found[1], out, suffix if suffix in PAGE_SUFFIXES else own)
        else:
            info = code or Info()
            info = info._replace(language=info.language or suffix[1:])
            out.code(found[1], info, found[0].file, found[0].offset + 1)


def _excerpt(text: str, options: Mapping[str, str]) -> tuple[int, str] | None:
    """The lines that an include's options choose, and how many come before them."""
    lines = list(enumerate(text.split("\n")))
    if name := options.get("pyobject"):
        lines = _python_object(text, name, lines)
    for option, shift in (("start-after", 1), ("start-at", 0), ("end-before", 0), ("end-at", 1)):
        if mark := options.get(option, "").strip("\"'"):
            at = next((i for i, (_, line) in enumerate(lines) if mark in line), None)
            if at is None:
                return None
            lines = lines[at + shift :] if option.startswith("start") else lines[: at + shift]
    if spans := re.findall(r"(?=[\d-])(\d{0,9})(-?)(\d{0,9})", options.get("lines", ""))[:100]:
        lines = [
            line
            for first, dash, last in spans
            for line in lines[int(first or 1) - 1 : int(last or len(lines)) if dash else int(first)]
        ]
    lines = [line for line in lines if not _SECTION_MARK.search(line[1])]
    chosen = "\n".join(line for _, line in lines)
    return (
        (lines[0][0], textwrap.dedent(chosen) if "dedent" in options else chosen) if lines else None
    )


def _python_object(text: str, name: str, lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    import ast

    try:
        node: ast.AST = ast.parse(text)
        for part in name.split("."):
            node = next(n for n in ast.iter_child_nodes(node) if getattr(n, "name", "") == part)
    except (SyntaxError, ValueError, StopIteration):
        return []
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return []
    return lines[min([node.lineno, *(d.lineno for d in node.decorator_list)]) - 1 : node.end_lineno]
