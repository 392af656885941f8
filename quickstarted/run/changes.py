"""`--changed`: which tasks depend on a file that differs from a git revision."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from quickstarted.docs.address import is_web, parse
from quickstarted.docs.mirrors import Mirrors, Preview
from quickstarted.errors import UsageError
from quickstarted.markup.convert import convert
from quickstarted.markup.failures import Blocked, ReadError
from quickstarted.markup.project import PAGE_SUFFIXES, Project, read_text
from quickstarted.project import CONFIG_NAME, real
from quickstarted.run.fingerprint import local_pages
from quickstarted.task.loading import is_page_only
from quickstarted.task.model import Task

# Only a page that matches this is worth parsing to find the files that it includes.
_MAY_INCLUDE = re.compile(r"include|8<|<<<|\{[!*]")


class Revision:
    """The working tree of the current folder's repository, compared with one commit."""

    def __init__(self, ref: str) -> None:
        self.ref = ref
        outside = "--changed needs a git repository, and git finds none here"
        self.root = real(Path(_git(Path.cwd(), outside, "rev-parse", "--show-toplevel")[:-1]))
        unknown = (
            f"--changed: git does not know the revision {ref!r}. In CI, fetch it first, as "
            "`fetch-depth: 0` does for actions/checkout"
        )
        verify = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        commit = _git(self.root, unknown, *verify).strip()
        edited = self._files("diff", "-z", "--name-only", "--no-renames", commit, "--")
        edited += self._files("ls-files", "-z", "--others", "--exclude-standard")
        edited += [real(path) for path in edited if path.is_symlink()]
        self.edited_pages = [path for path in edited if path.suffix.lower() in PAGE_SUFFIXES]
        self._edited = _with_folders(edited)
        self._known = _with_folders(self._files("ls-tree", "-z", "-r", "--name-only", commit))

    def _files(self, *arguments: str) -> list[Path]:
        listed = _git(self.root, "--changed: git failed", *arguments)
        return [self.root / name for name in listed.split("\0") if name]

    def difference(self, path: Path) -> str | None:
        """How a file or a folder differs, if it does. What git ignores cannot be compared."""
        edited = str(path) in self._edited
        if not edited and (str(path) in self._known or not os.path.lexists(path)):
            return None
        name = os.path.relpath(path)
        return f"{name} differs from {self.ref}" if edited else f"{name} is not in {self.ref}"


def _git(folder: Path, failure: str, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    except FileNotFoundError:
        raise UsageError("--changed needs git, which is not installed.") from None
    if done.returncode:
        said = os.fsdecode(done.stderr).strip().partition("\n")[0]
        raise UsageError(f"{failure} ({said})." if said else f"{failure}.")
    return os.fsdecode(done.stdout)


def _with_folders(files: list[Path]) -> set[str]:
    found: set[str] = set()
    for path in map(str, files):
        while path and path not in found:
            found.add(path)
            path = path.rpartition("/")[0]
    return found


@dataclass(frozen=True)
class _Recorder(Project):
    """Notes each file that a page tries to include, whether or not it exists."""

    tried: list[Path] = field(default_factory=list)

    def included(self, path: Path) -> tuple[Path, str]:
        self.tried.append(real(path))
        return super().included(path)


def _included_by(page: Path, root: Path) -> list[Path]:
    project = _Recorder(root)
    with suppress(ReadError, Blocked):
        if page.suffix.lower() != ".html" and _MAY_INCLUDE.search(text := read_text(page)):
            convert(text, page.name, page.suffix, project, page)
    return [path for path in project.tried if not path.is_dir()]


def _own_files(task: Task) -> Iterator[Path]:
    if not is_page_only(task):
        yield task.file
    yield from filter(None, [task.success.file, task.docs.source])
    yield from (*task.files.values(), *task.packages)
    here = real(Path.cwd())
    yield from (folder / CONFIG_NAME for folder in (here, *here.parents))


def _differences(
    task: Task, revision: Revision, mirrors: Mirrors, follows_links: bool
) -> Iterator[str | None]:
    pages = local_pages(task)
    for url in filter(is_web, task.docs.route):
        try:
            mirror = mirrors.find(address := parse(url))
            if isinstance(mirror, Preview):
                yield f"{url} comes from a preview, which git cannot compare"
            elif mirror:
                pages.append(mirror.file(address))
        except (ReadError, Blocked) as error:
            yield f"{url} cannot be read: {error}"
    yield from map(revision.difference, [*pages, *_own_files(task)])
    for page in pages:
        yield from map(revision.difference, _included_by(page, task.root))
    if follows_links and pages:
        yield from map(revision.difference, revision.edited_pages)


def change_finder(
    ref: str, docs_from: tuple[str, ...], *, follows_links: bool = False
) -> Callable[[Task], str]:
    """A function that says why a task has to run, or returns "" if it does not.

    A model can follow links to any local page, so with `follows_links` every edited page counts.
    """
    revision, mirrors = Revision(ref), Mirrors(docs_from)

    def reason(task: Task) -> str:
        return next(filter(None, _differences(task, revision, mirrors, follows_links)), "")

    return reason


def describe_selection(tasks: Sequence[Task], reasons: dict[str, str], ref: str) -> Iterator[str]:
    yield from (f"Running {name}: {reason}." for name, reason in reasons.items())
    left = [task for task in tasks if task.name not in reasons]
    on_the_web = {task.name for task in left if any(map(is_web, task.docs.route))}
    groups = {
        "": [task.name for task in left if task.name not in on_the_web],
        " (pages on the web are not compared)": sorted(on_the_web),
    }
    for remark, names in groups.items():
        if names:
            listed = ", ".join(names)
            yield f"Left out, since none of their files differs from {ref}{remark}: {listed}."
