"""Pages by address or by file, each fetched and converted once for all threads."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from quickstarted.docs.address import Address, parse
from quickstarted.docs.cache import Response
from quickstarted.docs.convert import convert_response
from quickstarted.docs.drafts import DraftProject
from quickstarted.docs.fallback import Fetch, refuse_fallback, refuse_redirect_home
from quickstarted.docs.fetcher import GONE, Allows, Fetcher, describe_status, is_redirect, join
from quickstarted.docs.mirrors import Folder, Mirrors
from quickstarted.docs.options import DocsOptions
from quickstarted.docs.single_flight import SingleFlight
from quickstarted.docs.sources import SourceIndex
from quickstarted.errors import UsageError
from quickstarted.events import DocsFailure
from quickstarted.markup.convert import convert
from quickstarted.markup.failures import Blocked, ReadError
from quickstarted.markup.page import Page
from quickstarted.markup.project import SOURCE_SUFFIXES, Project, project_around, read_text
from quickstarted.markup.source import Refresh

MAX_REDIRECTS = 10


class Found(NamedTuple):
    page: Page
    previous_hash: str = ""  # of the page that `--refresh` replaced


def _check(options: DocsOptions) -> None:
    if options.offline and options.refresh:
        raise UsageError("--offline reads the cache and --refresh replaces it: give only one")
    if options.rate_limit is not None and not 0 <= options.rate_limit < math.inf:
        raise UsageError("--rate-limit is a number of seconds, 0 or more")
    if options.affordances not in ("all", "none"):
        raise UsageError("--affordances is all or none")
    if options.cache_dir and not options.offline:
        try:
            options.cache_dir.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"--cache-dir {options.cache_dir}: {error.strerror}") from None


class Library:
    def __init__(self, options: DocsOptions) -> None:
        _check(options)
        self.options = options
        self.mirrors = Mirrors(options.docs_from)
        self._fetcher = Fetcher(options)
        self._pages: SingleFlight[Found | str] = SingleFlight()  # a string is a redirect
        self._files: SingleFlight[Page] = SingleFlight()
        self._indexes: SingleFlight[SourceIndex] = SingleFlight()

    def web(
        self,
        start: Address,
        allows: Allows,
        project: Project | None = None,
        watch: Callable[[Address], None] = lambda address: None,
    ) -> Found:
        """Follow redirects. Each hop is cached separately, so every task's allowlist checks it."""
        target = start.url
        for redirects in range(MAX_REDIRECTS + 1):
            try:
                address = parse(target)
                if not allows(address):
                    raise Blocked(f"{address.origin} is not among the task's docs hosts")
                watch(address)
                step = self._hop(address, allows, project)
            except Blocked as error:
                if not redirects:
                    raise
                raise Blocked(f"it redirects to {target}, and {error}", target) from None
            if isinstance(step, Found):
                if redirects:
                    refuse_redirect_home(start, address, step.page)
                    return step._replace(page=replace(step.page, url=start.url, resolved_to=target))
                return step
            target = step
        raise ReadError("unreadable", f"it redirects in a loop, or more than {MAX_REDIRECTS} times")

    def file(self, path: Path, project: Project, url: str = "", base: str = "") -> Page:
        def work() -> Page:
            name = project.name(path)
            links = base or url or quote(name)
            text = self.options.drafts.get(path) or read_text(path)
            return convert(text, url or name, path.suffix, self._drafted(project), path, links)

        return self._files.get((path, project, url, base), work)

    def _drafted(self, project: Project) -> DraftProject:
        return DraftProject(project.root, project.private, self.options.drafts)

    def located(self, page: Page, source: Path, project: Project) -> Page:
        """With files and lines from the sources, unless the page is itself a source."""
        if not page.blocks or any((b.file or "").endswith(SOURCE_SUFFIXES) for b in page.blocks):
            return page

        def work() -> Page:
            make = partial(SourceIndex, source, self._drafted(project))
            return self._indexes.get((source, project), make).locate(page)

        return self._files.get((page.url, source, project), work)

    def _hop(self, address: Address, allows: Allows, project: Project | None) -> Found | str:
        mirror = self.mirrors.find(address)
        if isinstance(mirror, Folder):
            return self._from_folder(mirror, address, project)
        if mirror is None:
            fetch = partial(self._fetcher.get, allows=allows)
            response = fetch(address)
            return self._pages.get(address, lambda: _interpret(response, address, fetch))
        preview = mirror.address(address)
        response = self._fetcher.preview(preview)
        if is_redirect(response):
            return mirror.production(join(preview, response.location))

        def from_preview(other: Address) -> Response:
            return self._fetcher.preview(mirror.address(other))

        step = self._pages.get(address, lambda: _interpret(response, address, from_preview))
        return step if isinstance(step, Found) else mirror.production(step)

    def _from_folder(
        self, folder: Folder, address: Address, project: Project | None
    ) -> Found | str:
        private = project.private if project else frozenset()
        path = folder.file(address, private)
        if project is None or not project.holds(path):
            project = replace(project_around(folder.path / "index"), private=private)
        try:
            page = self.file(path, project, address.url, folder.base(path))
        except Refresh as refresh:
            return refresh.url
        if path.suffix in SOURCE_SUFFIXES:
            return Found(page)
        # Nobody edits a built file, so blame does not point into it.
        blocks = tuple(replace(block, file=None, line=None) for block in page.blocks)
        return Found(replace(page, blocks=blocks))


def _interpret(response: Response, address: Address, fetch: Fetch) -> Found | str:
    if is_redirect(response):
        return join(address, response.location)
    if response.status >= 300:
        kind: DocsFailure = "not_found" if response.status in GONE else "forbidden"
        raise ReadError(kind, describe_status(response.status), response.status)
    try:
        page = convert_response(response, address.url, address.path)
    except Refresh as refresh:
        return refresh.url
    refuse_fallback(page, response, address, fetch)
    previous_hash = ""
    if response.previous and response.previous.body != response.body:
        with suppress(ReadError):
            previous_hash = convert_response(response.previous, page.url, address.path).content_hash
    return Found(replace(page, from_cache=response.from_cache), previous_hash)
