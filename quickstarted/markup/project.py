"""The files of a project that may be read as pages or included in one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from quickstarted.markup.failures import Blocked, ReadError, too_large
from quickstarted.markup.page import MAX_BYTES
from quickstarted.project import project_root

SOURCE_SUFFIXES = (".md", ".mdx", ".rst", ".markdown")
HTML_SUFFIXES = (".html", ".htm")
PAGE_SUFFIXES = SOURCE_SUFFIXES + HTML_SUFFIXES
_DOCS_FOLDERS = (".github", ".vitepress", ".vuepress")  # other hidden ones may hold secrets
_TASK_KEY = re.compile(r"""(?:^|[{,])[ \t]*["']?success["']?[ \t]*:""", re.MULTILINE)


def real(path: Path) -> Path:
    """With symlinks resolved; a loop of them gives a path that is no file."""
    try:
        return Path(os.path.realpath(path))
    except ValueError:
        raise Blocked("it is not a valid path") from None


def read_text(path: Path) -> str:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise ReadError("not_found", "there is no such file")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large()
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ReadError("unreadable", "it is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise ReadError("unreadable", f"it cannot be opened ({error.strerror})") from None


def find_page(path: Path) -> Path | None:
    """The file that a site would serve for this path."""
    return next(filter(os.path.isfile, _candidates(path)), None)


def _candidates(path: Path) -> Iterator[Path]:
    yield path
    stem = str(path).removesuffix(".html")
    folder = Path(stem.removesuffix("/index"))
    yield from (folder / "index.html", Path(stem + ".html"))
    yield from (Path(stem + suffix) for suffix in SOURCE_SUFFIXES)
    for name in ("index", "_index", "README"):
        yield from (folder / (name + suffix) for suffix in SOURCE_SUFFIXES)


@dataclass(frozen=True)
class Project:
    root: Path  # resolved
    private: frozenset[Path] = frozenset()  # the task file and its check, resolved

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix() if self.holds(path) else path.name

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.root)

    def confine(self, path: Path) -> Path:
        """The real file behind a page that the task itself names."""
        path = real(path)
        if not self.holds(path):
            raise Blocked("it lies outside the project")
        if path in self.private:
            raise Blocked("it is not a docs page")
        return path

    def reachable(self, path: Path) -> Path:
        """The real file behind a link or an include. Reports of runs quote the check."""
        path = self.confine(path)
        parts = path.relative_to(self.root).parts
        hidden = any(part.startswith(".") and part not in _DOCS_FOLDERS for part in parts)
        outputs = (path.with_name("trace.jsonl"), path.with_name("results.json")) if parts else ()
        if hidden or (
            path.stem in ("report", "trace", "results") and any(map(Path.exists, outputs))
        ):
            raise Blocked("it is not a docs page")
        return path

    def page(self, path: Path, suffixes: tuple[str, ...] = PAGE_SUFFIXES) -> Path:
        """The real file behind a link. Its own name counts, not that of a symlink to it."""
        path = self.reachable(path)
        if path.suffix.lower() not in suffixes:
            raise Blocked("it is not a docs page")
        return path

    def included(self, path: Path) -> tuple[Path, str]:
        """The real file behind an include, and its text. No task file is ever included."""
        path = self.reachable(path)
        text = read_text(path)
        if path.suffix.lower() in (".yaml", ".yml") and _TASK_KEY.search(text):
            raise Blocked("it is not a docs page")
        return path, text


def project_around(path: Path) -> Project:
    """The project of a file that no task names."""
    return Project(project_root(path))
