"""`read_docs`: what one attempt may read, and the record of what it did read."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from quickstarted import events
from quickstarted.docs.address import Address, is_web, parse
from quickstarted.docs.cache import default_cache_dir
from quickstarted.docs.library import Found, Library
from quickstarted.docs.mirrors import Folder
from quickstarted.docs.options import DocsOptions
from quickstarted.docs.single_flight import within
from quickstarted.errors import HarnessError, UsageError
from quickstarted.markup.failures import Blocked, ReadError, Withheld
from quickstarted.markup.page import Page
from quickstarted.markup.project import Project, find_page, project_around, real
from quickstarted.proxy.policy import covers, parse_entry

if TYPE_CHECKING:
    from quickstarted.task.model import Task

__all__ = ["DocsService", "DocsSession", "default_cache_dir", "read_one"]

_LEAVES_ROOT = re.compile(r"^/|(?:^|/)\.\.(?:/|$)")
_AFFORDANCE = re.compile(r"(?:/llms[\w-]*\.txt|(?P<twin>\.mdx?))/*$", re.I)


class DocsService:
    """One for a suite; safe to share between threads."""

    def __init__(self, options: DocsOptions) -> None:
        self._library = Library(options)

    def session(self, task: Task, emit: events.Emit) -> DocsSession:
        return DocsSession(self._library, task, emit)


class DocsSession:
    """One attempt's view of the docs."""

    def __init__(self, library: Library, task: Task, emit: events.Emit) -> None:
        self._library = library
        self._emit = emit
        self._source = task.docs.source
        self._hosts = [parse_entry(entry) for entry in task.docs_hosts]
        private = frozenset(real(path) for path in (task.file, task.success.file) if path)
        self._project = Project(real(task.root), private)
        self._route = [self.display(url) for url in task.docs.route]
        self._linked: dict[str, Path] = {}  # a local name, and a page that links to it
        self._recorded: set[str] = set()
        self._changed: set[str] = set()

    def display(self, url: str) -> str:
        """A page's name for models, events and reports. It never holds a path of this machine."""
        try:
            if is_web(url):
                return parse(url).url
            if url.startswith("file://"):
                return self._project.name(real(Path(_local_name(url.removeprefix("file://")))))
        except Blocked:
            pass
        return url

    def load(self, url: str) -> Page | None:
        """The page, or None once the reason is logged. Loading is not yet reading."""
        page = self._load(url)
        return page if isinstance(page, Page) else None

    def record(self, page: Page, part: int | None = None) -> None:
        """Log that the reader used the page, or one part of it."""
        first = page.url not in self._recorded
        self._recorded.add(page.url)
        read = events.DocsRead(
            url=page.url,
            chars=len(page.parts[part - 1] if part else page.markdown),
            truncated=part is not None and len(page.parts) > 1,
            from_cache=page.from_cache,
            content_hash=page.content_hash,
            resolved_to=page.resolved_to,
            part=part or 1,
            blocks=page.blocks if first else (),
        )
        self._emit(read)

    def read(self, url: str, part: int = 1, seconds: float | None = None) -> str:
        """What a model gets: a part of the page, or a sentence that says why not."""
        page = self._load(url, seconds)
        if isinstance(page, str):
            return page
        count = len(page.parts)
        if not 1 <= part <= count:
            detail = f"{page.url} has no part {part}: its last part is {count}."
            self._emit(events.ToolRejected(tool="read_docs", detail=detail))
            return detail
        self.record(page, part)
        text = page.parts[part - 1]
        if part < count:
            more = f'For the rest, call read_docs with url="{page.url}" and part={part + 1}.'
            return f"{text.rstrip()}\n\n[Part {part} of {count}. {more}]"
        return text if text.strip() else f"{page.url} is empty."

    def probe_affordances(self) -> None:
        """Log which llms.txt files and Markdown versions of pages the task's sites offer."""
        urls = [url for page in self._route if is_web(page) for url in _affordances(parse(page))]
        self._emit(
            events.Affordances(found={url: self._exists(url) for url in dict.fromkeys(urls)})
        )

    def _exists(self, url: str) -> bool:
        try:
            page = self._library.web(parse(url), self._allows, self._project).page
        except (ReadError, Blocked):
            return False
        return page.markup != "html"  # many sites answer every address with their home page

    def _load(self, url: str, seconds: float | None = None) -> Page | str:
        name = self.display(url.strip())
        if not is_web(name) and name not in self._route:
            name = _local_name(name).removeprefix("./")
        find = partial(self._web if is_web(name) else self._local, name)
        try:
            page, previous = find() if seconds is None else within(seconds, find)
        except (Withheld, Blocked, ReadError) as error:
            return self._report(name, error)
        if previous not in ("", page.content_hash) and name not in self._changed:
            self._changed.add(name)
            self._emit(
                events.DocsChanged(url=name, content_hash=page.content_hash, previous_hash=previous)
            )
        if self._source:
            return self._library.located(page, real(self._source), self._project)
        return page

    def _report(self, url: str, error: Withheld | Blocked | ReadError) -> str:
        """Log why the page was not read, and say it in a sentence."""
        detail, on_route = str(error), url in self._route
        if isinstance(error, Withheld):
            self._emit(events.AffordanceWithheld(url=url))
            return f"{url} is not available. Read the docs' ordinary pages."
        if isinstance(error, Blocked):
            to = error.redirected_to
            self._emit(
                events.DocsReadBlocked(url=url, detail=detail, redirected_to=to, on_route=on_route)
            )
            return f"Refused to read {url}: {detail}."
        self._emit(
            events.DocsReadError(
                url=url, kind=error.kind, detail=detail, status=error.status, on_route=on_route
            )
        )
        return f"Could not read {url}: {detail}."

    def _allows(self, address: Address) -> bool:
        return any(covers(entry, address.host, address.port) for entry in self._hosts)

    def _web(self, url: str) -> Found:
        def withhold(address: Address) -> None:
            match = _AFFORDANCE.search(unquote(address.path))
            if url in self._route or not match or self._library.options.affordances == "all":
                return
            mirror = self._library.mirrors.find(address)
            if not (match["twin"] and isinstance(mirror, Folder) and mirror.is_source(address)):
                raise Withheld

        return self._library.web(parse(url), self._allows, self._project, withhold)

    def _local(self, name: str) -> Found:
        """Read a local page, if the task lists it or a page that was read links to it."""
        project = self._project
        if name in self._route:
            path = project.confine(project.root / name)
        elif name in self._linked:
            # A link such as `/guide/next` starts from the site's root, which is some folder above.
            folders = reversed(list(filter(project.holds, self._linked[name].parents)))
            found = next(filter(None, (find_page(folder / name) for folder in folders)), None)
            if found is None:
                raise ReadError("not_found", "there is no such file")
            path = project.page(found)
        else:
            raise Blocked("it is neither a web address nor a page that the docs link to")
        page = self._library.file(path, project)
        names = (_local_name(link) for link in page.links if ":" not in link)
        self._linked |= {name: path for name in names if not _LEAVES_ROOT.search(name)}
        return Found(page)


def _local_name(link: str) -> str:
    return unquote(re.split("[#?]", link, maxsplit=1)[0])


def _affordances(page: Address) -> list[str]:
    urls = [f"{page.origin}/llms.txt", f"{page.origin}/llms-full.txt"]
    if _AFFORDANCE.search(page.path):
        return urls
    stem = page.path.removesuffix(".html").rstrip("/")
    twins = [f"{stem}.md"] if stem else []
    if page.path.endswith("/"):
        twins.append(f"{page.path}index.md")
    return urls + [page.origin + twin for twin in twins]


def read_one(target: str, options: DocsOptions, base: str | None = None) -> Page:
    """A page that the caller names, so no allowlist applies. `base` is a file's web address."""
    library = Library(options)
    if base is not None and (is_web(target) or not is_web(base)):
        raise UsageError("--base gives a file its web address, such as https://docs.acme.dev/start")
    try:
        if is_web(target):
            return library.web(parse(target), lambda address: True).page
        base = base and parse(base).url
        name = _local_name(target.removeprefix("file://")) if "://" in target else target
        path = real(Path(name))
        page = library.file(path, project_around(path), base=base or "")
        return replace(page, url=base) if base else page
    except (ReadError, Blocked) as error:
        theirs = is_web(target) and isinstance(error, ReadError)
        raise (HarnessError if theirs else UsageError)(f"Cannot read {target}: {error}.") from None
