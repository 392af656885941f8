"""Sites that answer a missing address with status 200 and another page, usually their home page."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import urljoin, urlsplit

from quickstarted.docs.address import Address
from quickstarted.docs.cache import Response
from quickstarted.docs.convert import convert_response, names_source
from quickstarted.markup.failures import Blocked, ReadError
from quickstarted.markup.page import Page
from quickstarted.markup.source import Refresh

Fetch = Callable[[Address], Response]

_MISSING = "quickstarted-no-such-page"
_CANONICAL = re.compile(
    rb"""<link(?=[^<>]*\brel=["']?canonical)[^<>]*\bhref=["']?([^"'\s<>]+)""", re.IGNORECASE
)


def refuse_fallback(page: Page, response: Response, address: Address, fetch: Fetch) -> None:
    """If a page looks misplaced, ask for an address that cannot exist and compare the answers."""
    if not _looks_misplaced(page, response, address):
        return
    path = PurePosixPath(address.path)
    missing = address._replace(path=str(path.parent / f"{_MISSING}{path.suffix}"), query="")
    same = False
    with suppress(ReadError, Blocked, Refresh):
        if (other := fetch(missing)).status == 200:
            same = convert_response(other, page.url, address.path).markdown == page.markdown
    if same:
        detail = "the site answers with the page that it gives for any unknown address"
        raise ReadError("not_found", detail, response.status)


def refuse_redirect_home(start: Address, end: Address, page: Page) -> None:
    """A page may move to the home page, but a Markdown file does not become its HTML."""
    if names_source(start.path) and end.path == "/" and page.markup == "html":
        raise ReadError("not_found", "the site redirects it to its home page")


def _looks_misplaced(page: Page, response: Response, address: Address) -> bool:
    """HTML in place of a source file, or a page whose own address is that of a folder above."""
    if page.markup != "html":
        return False
    path = PurePosixPath(address.path)
    if names_source(address.path):
        return path.name not in page.title  # a code host's view of a file has it in the title
    if found := _CANONICAL.search(response.body):
        with suppress(ValueError):
            own = urlsplit(urljoin(address.url, found[1].decode(errors="replace"))).path
            above = path.parent.parents if path.stem == "index" else path.parents
            return PurePosixPath(own.removesuffix("index.html") or "/") in above
    return False
