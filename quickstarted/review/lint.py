"""What is wrong on a page although a reader gets through."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from quickstarted.events import Finding, Origin
from quickstarted.markup.page import Page
from quickstarted.markup.project import PAGE_SUFFIXES, find_page
from quickstarted.plan.steps import Step
from quickstarted.shell.syntax import without_heredocs

_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|(?<!\S)#.*""")
_LINK = re.compile(r"\]\(([^()\s:#?]+)(?:[#?][^()\s]*)?\)")
_MOST_LINKS = 10
_MISTAKES = {
    r"[“”‘’]": "a shell does not take curly quotes as quotes",  # noqa: RUF001
    r"(?<!\S)[–—−]\w": "a shell does not take that dash for a hyphen",  # noqa: RUF001
    r"\b(?:install|add)\b.*\w\]?>=?\d": "the shell takes `>` for a redirection; quote the requirement",
    r"\b(?:install|add)\b.* [\w.-]+\[[\w, -]+\]": "zsh takes `[...]` for a pattern; quote the requirement",
    r"^sudo (?:echo|cat|printf)\b[^|]*>+ */(?:etc|usr|opt|var)/": "`sudo` does not cover the redirection; use `sudo tee`",
}


def mistakes(step: Step) -> Iterator[str]:
    bare = _QUOTED.sub("", without_heredocs(step.typed)) if step.kind == "command" else ""
    return (why for pattern, why in _MISTAKES.items() if re.search(pattern, bare))


def dead_links(pages: Sequence[Page], root: Path) -> Iterator[Finding]:
    """Links from a local page to another page's file, where there is no such file."""
    for page in (each for each in pages if "://" not in each.url):
        folders = [each for each in (root / page.url).parents if each.is_relative_to(root)]
        dead: dict[str, Finding] = {}
        for passage in page.passages:
            for link in _LINK.finditer(passage.block.text):
                name = unquote(link[1])
                is_page = name.lower().endswith(PAGE_SUFFIXES) and not name.startswith(("/", ".."))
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
