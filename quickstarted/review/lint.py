"""What is wrong on a page although a reader gets through."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from quickstarted.events import Finding, Origin
from quickstarted.markup.page import Page
from quickstarted.markup.project import PAGE_SUFFIXES, SOURCE_SUFFIXES, find_page
from quickstarted.plan.steps import Step
from quickstarted.project import folders_above
from quickstarted.shell.syntax import unquoted_parts

_LINK = re.compile(r"\]\(([^()\s:#?]+)(?:[#?][^()\s]*)?\)")
_MOST_LINKS = 10
_INSTALL = r"\b(?:install|add)\b.*"
_SLIPS = {
    "a shell does not take curly quotes as quotes": r"[“”‘’]",  # noqa: RUF001
    "a shell does not take that dash for a hyphen": r"(?<!\S)[–—−]\w",  # noqa: RUF001
}
_MISTAKES = {
    **_SLIPS,
    "the shell takes `>` for a redirection, so quote the requirement": rf"{_INSTALL}\w\]?>=?\d",
    "the `[...]` is a pattern to zsh, so quote the requirement": rf"{_INSTALL} [\w.-]+\[[\w, -]+\]",
    "`sudo` does not cover the redirection, so use `sudo tee`": (
        r"^sudo (?:echo|cat|printf)\b[^|]*>+ */(?:etc|usr|opt|var)/"
    ),
}


def mistakes(step: Step) -> Iterator[str]:
    bare = unquoted_parts(step.typed) if step.kind == "command" else ""
    yield from filter(None, [step.mistake])
    yield from (why for why, pattern in _MISTAKES.items() if re.search(pattern, bare))


def slips(step: Step) -> Iterator[str]:
    """The mistakes that explain a failure of the step, whatever its error says."""
    return (why for why in mistakes(step) if why in _SLIPS)


def dead_links(pages: Sequence[Page], root: Path) -> Iterator[Finding]:
    """Links from a local page to another page's file, where there is no such file."""
    for page in (each for each in pages if "://" not in each.url):
        folders = folders_above(root, page.url)
        # From a source, an .html link may lead to a page that only the site's build makes.
        suffixes = PAGE_SUFFIXES if page.markup == "html" else SOURCE_SUFFIXES
        dead: dict[str, Finding] = {}
        for passage in page.passages:
            for link in _LINK.finditer(passage.block.text):
                name = unquote(link[1])
                is_page = name.lower().endswith(suffixes) and not name.startswith(("/", ".."))
                if not is_page or name in dead or len(dead) == _MOST_LINKS or "\0" in name:
                    continue
                if not any(find_page(x / name) or os.path.lexists(x / name) for x in folders):
                    line = passage.block.text.count("\n", 0, link.start()) + 1
                    origin = Origin(
                        url=page.url, block=passage.position, line=line, passage=passage.block
                    )
                    reason = f"the link to {name} leads nowhere"
                    dead[name] = Finding(kind="friction", origin=origin, reason=reason)
        yield from dead.values()
