"""What a command's arguments name: task files, or docs pages that need none."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from quickstarted.docs.options import DocsOptions
from quickstarted.errors import HarnessError, UsageError
from quickstarted.markup.project import HTML_SUFFIXES, PAGE_SUFFIXES, SOURCE_SUFFIXES
from quickstarted.project import real
from quickstarted.task.config import Config
from quickstarted.task.fields import PAGE_ENDINGS, url_entry
from quickstarted.task.loading import NO_FILE, TaskError, holds_tasks, load_draft, load_tasks
from quickstarted.task.model import Task
from quickstarted.text import escaped

MOST_PAGES = 10_000
_OTHER_MARKUP = (".adoc", ".asciidoc", ".ipynb", ".lr", ".org", ".pdf", ".qmd", ".rdoc", ".textile")
_NOT_DOCS = ("node_modules", "site-packages", "venv", "__pycache__")


@dataclass(frozen=True)
class PageArgument:
    address: str  # a URL or a path
    is_named: bool  # by itself, and not by a folder or a glob

    @property
    def is_web(self) -> bool:
        return "://" in self.address


@dataclass(frozen=True)
class Draft:
    """The task that a page gets if nobody writes one."""

    text: str
    runs: bool  # whether the page has anything to run
    problem: str = ""  # why the page could not be read


def load_targets(
    arguments: Sequence[str],
    examples: list[str],
    config: Config,
    docs: DocsOptions,
    say: Callable[[str], None] = print,
    will_run: Callable[[Task], bool] | None = None,
) -> list[Task]:
    """The tasks of the task files, then one task for each page.

    A page whose task `will_run` turns down is not read, so that task is only good for its name.
    """
    files, pages = split_arguments(arguments)
    tasks = load_tasks(files, examples, config) if files or examples or not pages else []
    names = {task.name.lower() for task in tasks}
    idle = []
    for page in pages:
        name = unique_name(page.address, names)
        file = (Path() if page.is_web else Path(page.address).parent) / NO_FILE
        if will_run and not will_run(unread := _unread(page.address, name, file, config)):
            tasks.append(unread)
            continue
        made = draft(page.address, name, file, config, docs)
        if made.runs or made.problem or page.is_named:
            tasks.append(load_draft(made.text, file, config))
        else:
            idle.append(page.address)
    if idle and not tasks:
        raise UsageError("None of those pages has anything to run.")
    if idle:
        more = f" and {len(idle) - 3} more" if idle[3:] else ""
        say(escaped(f"Left out, with nothing to run: {', '.join(idle[:3])}{more}."))
    return tasks


def load_target(
    argument: str | None, examples: list[str], config: Config, docs: DocsOptions
) -> Task:
    """The task of a command that takes just one."""
    tasks = load_targets([argument] if argument else [], examples, config, docs)
    if len(tasks) > 1:
        raise UsageError(f"This command takes one task, but there are {len(tasks)}. Name its file.")
    return tasks[0]


def _entrypoint(address: str, file: Path) -> str:
    return address if "://" in address else os.path.relpath(address or ".", real(file.parent))


def _unread(address: str, name: str, file: Path, config: Config) -> Task:
    from quickstarted.plan.scaffold import scaffold

    entrypoint = _entrypoint(address, file)
    if "://" not in address and not os.path.lexists(address):
        raise UsageError(escaped(f"Cannot read {address}: there is no such file."))
    try:
        return load_draft(scaffold(name, entrypoint, None), file, config)
    except TaskError as error:  # the user typed the page's address, and neither a file nor a key
        key = "docs.entrypoint: "
        for message in (x.message for x in error.problems if x.message.startswith(key)):
            said = message.removeprefix(key).replace(f"`{entrypoint}`", f"`{address}`")
            raise UsageError(escaped(said.partition(" Paths are relative")[0])) from None
        raise


def draft(address: str, name: str, file: Path, config: Config, docs: DocsOptions) -> Draft:
    """`file` is where the task is taken to stand, since the page's path starts from there."""
    from quickstarted.docs.service import read_one
    from quickstarted.plan.own_package import own_packages
    from quickstarted.plan.planner import make_plan
    from quickstarted.plan.scaffold import scaffold
    from quickstarted.plan.steps import PlanError
    from quickstarted.project import project_root
    from quickstarted.task.replay import PageReplay

    is_web = "://" in address
    entrypoint = _entrypoint(address, file)
    _unread(address, name, file, config)  # refuses a bad address before anything is fetched
    try:
        page = read_one(address, docs)
    except HarnessError as error:
        return Draft(scaffold(name, entrypoint, None), False, str(error))
    moved = [url_entry(page.resolved_to)] if is_web and page.resolved_to else []
    hosts = [host for host in moved if host != url_entry(address)]
    try:
        own = own_packages([page], project_root(file, config.file))
        plan = make_plan([page], PageReplay(), is_check=True, own=own)
    except PlanError as error:
        is_mistake = "`qs:` comment" in str(error)
        return Draft(scaffold(name, entrypoint, None, hosts), is_mistake)
    return Draft(scaffold(name, entrypoint, plan, hosts), True)


def split_arguments(arguments: Sequence[str]) -> tuple[list[str], list[PageArgument]]:
    """The arguments that name task files, and the pages that the others name."""
    files: list[str] = []
    pages: dict[str, PageArgument] = {}
    for argument in arguments:
        found = list(_pages(argument))
        for page in found:
            pages.setdefault(page.address if page.is_web else str(real(Path(page.address))), page)
        files += [] if found else [argument]
    if len(pages) > MOST_PAGES:
        raise UsageError(f"That is more than {MOST_PAGES:,} pages. Name fewer.")
    return files, list(pages.values())


def _pages(argument: str) -> Iterator[PageArgument]:
    path = Path(argument)
    if "://" in argument:
        yield PageArgument(argument, True)
    elif os.path.isdir(argument):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        yield from () if holds_tasks(path) else (PageArgument(x, False) for x in _in_folder(path))
    elif os.path.lexists(argument) or not glob.has_magic(argument):
        if path.suffix.lower() in PAGE_ENDINGS or path.name.upper() == "README":
            yield PageArgument(argument, True)
        elif path.suffix.lower() in _OTHER_MARKUP:
            kinds = "Markdown, MDX, reStructuredText and HTML"
            raise UsageError(
                escaped(f"Cannot read {argument}: qs reads {kinds}. Name the built page.")
            )
    else:
        matches = sorted(glob.glob(argument, recursive=True))  # noqa: PTH207 (it may be absolute)
        if not any(match.lower().endswith((".yaml", ".yml")) for match in matches):
            yield from (
                PageArgument(x, False) for x in matches if x.lower().endswith(PAGE_SUFFIXES)
            )


def _in_folder(folder: Path) -> list[str]:
    """A folder's sources or, if it has none, its built pages."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(x for x in folders if x[0] != "." and x not in _NOT_DOCS)
        found += [os.path.normpath(Path(parent, name)) for name in sorted(names)]
    sources = [name for name in found if name.lower().endswith(SOURCE_SUFFIXES)]
    return sources or [name for name in found if name.lower().endswith(HTML_SUFFIXES)]


def unique_name(address: str, taken: set[str]) -> str:
    """A task's name from a page's path or address. It is added to `taken`."""
    if "://" in address:
        try:
            words = f"{urlsplit(address).hostname}{urlsplit(address).path}"
        except ValueError:
            words = ""
    else:
        words = os.path.relpath(address)
    words = re.sub(rf"(?i)(?:{'|'.join(map(re.escape, PAGE_ENDINGS))})$", "", words)
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", words)[-90:].strip("-") or "page"
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(taken) + 2))
    name = next(each for each in names if each.lower() not in taken)
    taken.add(name.lower())
    return name
