"""An HTTP response becomes a Page."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from quickstarted.docs.cache import Response
from quickstarted.markup.convert import convert
from quickstarted.markup.failures import ReadError
from quickstarted.markup.page import Page
from quickstarted.markup.project import SOURCE_SUFFIXES

_TEXT_TYPE = re.compile(r"$|text/|application/(?:octet-stream|.*(?:json|xml|yaml|toml|script|-sh))")
_NOT_FOUND = re.compile(
    r"(?:error\W*)?(?:404\W*)?(?:(?:this )?(?:page|file) )?"
    r"(?:not found|could not be found|does(?: not|n.t) exist)\W*(?:404\W*)?(?:[|·—–-] .*)?|404",  # noqa: RUF001
    re.I,
)
_SHORT_PAGE = 2000


def names_source(path: str) -> bool:
    """Whether the address is that of a Markdown, reStructuredText or text file."""
    return PurePosixPath(path).suffix.lower() in (*SOURCE_SUFFIXES, ".txt")


def convert_response(response: Response, url: str, path: str) -> Page:
    from email.message import Message

    header = Message()
    header["Content-Type"] = response.content_type
    media = response.content_type.partition(";")[0].strip().lower()
    if not _TEXT_TYPE.match(media):
        raise ReadError("unreadable", f"it is {media}, not text")
    try:
        text = response.body.decode(header.get_content_charset("utf-8"), errors="replace")
    except (LookupError, ValueError):
        raise ReadError("unreadable", f"unknown encoding in {response.content_type!r}") from None
    text, suffix = text.removeprefix("\ufeff"), PurePosixPath(path).suffix.lower()
    wants_source = names_source(path)
    if "html" in media and (not wants_source or text.lstrip().startswith("<")):
        suffix = ".html"
    elif "rst" in media or path.endswith(".rst.txt"):
        suffix = ".rst"
    try:
        page = convert(text, url, suffix)
    except ReadError as error:
        if wants_source and error.kind == "needs_javascript":
            raise ReadError("not_found", "the site answers with its empty shell") from None
        raise
    if _says_not_found(page, wants_source):
        raise ReadError("not_found", 'the site answers with a "not found" page', response.status)
    return page


def _says_not_found(page: Page, wants_source: bool) -> bool:
    if page.blocks or len(page.markdown) > _SHORT_PAGE * (4 if wants_source else 1):
        return False
    opening = page.markdown.split("\n\n", 3)[: 3 if wants_source else 1]
    return any(_NOT_FOUND.fullmatch(line.strip("#* \n")) for line in (page.title, *opening))
