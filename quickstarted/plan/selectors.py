"""A task's selectors, set against the blocks of its route."""

from __future__ import annotations

import difflib
import re
import textwrap
from collections.abc import Iterable, Iterator

from quickstarted.events import Block
from quickstarted.markup.page import Page
from quickstarted.plan.kinds import PLAIN, SCRIPTS, SESSIONS
from quickstarted.plan.tabs import Tabs, has_words, labels_of
from quickstarted.task.replay import PageReplay

_MAX_COMPARED = 2000


def _plain(heading: str) -> str:
    """A heading without its number, emoji and punctuation."""
    words = " ".join(re.findall(r"[\w+]+", heading.casefold()))
    return re.sub(r"^(?:step )?(?:\d+ )+", "", words) or heading


class Selectors:
    def __init__(self, pages: list[Page], replay: PageReplay) -> None:
        self._replay = replay
        self._blocks = [block for page in pages for block in page.blocks]
        self._headings = list(dict.fromkeys(h for block in self._blocks for h in block.headings))
        self._sections = {name: self._headings_for(name) for name in replay.sections}
        self._chosen = set().union(*self._sections.values())
        self._tabs = Tabs(replay.tabs)
        longest_first = sorted(replay.replace, key=len, reverse=True)
        self._replaced = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
        self._unsaved = dict(replay.save)

    def _headings_for(self, name: str) -> set[str]:
        """Those of that very name, else those that have its words."""
        return (
            {each for each in self._headings if each.casefold() == name.casefold()}
            or {each for each in self._headings if _plain(each) == _plain(name)}
            or {each for each in self._headings if has_words(_plain(each), _plain(name))}
        )

    def left_out(self, page: Page) -> dict[int, str]:
        """The reason for each block that a selector or a tab rules out."""
        kept = dict(enumerate(page.blocks))
        if self._sections:
            kept = {i: block for i, block in kept.items() if self._chosen & set(block.headings)}
        reasons = dict.fromkeys(range(len(page.blocks)) - kept.keys(), "outside `sections`")
        reasons.update(self._tabs.passed_over(kept))
        for index, block in kept.items():
            for text in self._replay.skip:
                if text.strip("\n") in block.text:
                    reasons.setdefault(index, f"`skip` has {text!r}")
        return reasons

    def saved_name(self, block: Block, *, is_commands: bool) -> str | None:
        """The name that `save` gives: to the first block with the text, code before commands."""
        for text, name in self._unsaved.items():
            if text.strip("\n") in block.text and not (is_commands and self._in_code(text)):
                del self._unsaved[text]
                return name
        return None

    def _in_code(self, text: str) -> bool:
        shells = SCRIPTS | SESSIONS | PLAIN
        return any(text in b.text for b in self._blocks if b.language.lower() not in shells)

    def filled(self, block: Block) -> tuple[list[str], list[int]]:
        """The block's rows after `replace`, and the line of the page's text that each came from."""
        text, pieces, lines, end, line = block.text, [], [1], 0, 1
        for match in self._replaced.finditer(text):
            kept, value = text[end : match.start()], self._replay.replace[match[0]]
            lines += range(line + 1, line + 1 + kept.count("\n"))
            lines += [line + kept.count("\n")] * value.count("\n")
            line += kept.count("\n") + match[0].count("\n")
            pieces += [kept, value]
            end = match.end()
        lines += range(line + 1, line + 1 + text.count("\n", end))
        return textwrap.dedent("".join([*pieces, text[end:]])).split("\n"), lines

    def unmatched(self) -> Iterator[str]:
        """Once the plan is made, a sentence for each selector that did nothing."""
        for name, headings in self._sections.items():
            if not headings:
                yield _miss("sections", name, "heading with code under it", self._headings)
        labels = dict.fromkeys(label for block in self._blocks for label in labels_of(block))
        for name in self._tabs.unmatched(set(labels)):
            yield _miss("tabs", name, "tab", labels)
        rows = dict.fromkeys(row.strip() for b in self._blocks for row in b.text.split("\n"))
        replay = self._replay
        wanted = {"skip": replay.skip, "replace": replay.replace, "save": self._unsaved}
        for key, texts in wanted.items():
            for text in texts:
                if not any(text.strip("\n") in block.text for block in self._blocks):
                    yield _miss(key, text, "block", rows)
                elif key == "save":
                    yield f"replay.save: {text!r} is only in blocks that are left out or taken."


def _miss(key: str, text: str, what: str, options: Iterable[str]) -> str:
    known = [option[:80] for option in options if option][:_MAX_COMPARED]
    said = f"replay.{key}: {text!r} matches no {what}."
    if near := difflib.get_close_matches(text[:80], known, 3, 0.4):
        return f"{said} Nearest: {', '.join(map(repr, near))}."
    if what == "block":
        return said
    return f"{said} There are: {', '.join(map(repr, known[:12])) or 'none'}."
