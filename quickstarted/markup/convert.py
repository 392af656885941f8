"""Text in any markup becomes a Page. Each parser is imported when a page needs it."""

from __future__ import annotations

import re
from pathlib import Path

from quickstarted.markup.failures import ReadError, too_deep
from quickstarted.markup.outline import Outline
from quickstarted.markup.page import Page
from quickstarted.markup.project import HTML_SUFFIXES, Project
from quickstarted.markup.source import SourceFile

_HTML_START = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b", re.I)
_DIRECTIVE = re.compile(r"^\.\. [\w-]+::", re.MULTILINE)


def convert(
    text: str,
    url: str,
    suffix: str,
    project: Project | None = None,
    path: Path | None = None,
    base: str = "",
) -> Page:
    """`suffix` names the markup, and `path` a local page. Links start from `base` or `url`."""
    if "\0" in text:
        raise ReadError("unreadable", "it holds NUL bytes, so it is not UTF-8 text")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if suffix.lower() == ".txt" and _DIRECTIVE.search(text):  # as some Sphinx projects name it
        suffix = ".rst"
    outline, source = Outline(base or url), SourceFile(_parse, project, path)
    try:
        if suffix.lower() in HTML_SUFFIXES or _HTML_START.match(text):
            from quickstarted.markup.html import read_document

            read_document(text, outline, source)
        else:
            source.read(text, outline, suffix)
    except RecursionError:
        raise too_deep() from None
    return outline.page(url)


def _parse(text: str, outline: Outline, source: SourceFile, suffix: str) -> None:
    if suffix.lower() == ".rst":
        from quickstarted.markup.rst import read_rst

        read_rst(text, outline, source)
    else:
        from quickstarted.markup.markdown import read_markdown

        read_markdown(text, outline, source, mdx=suffix.lower() == ".mdx")
