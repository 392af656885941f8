"""A task's corrections and a page's comments, set against the blocks."""

from __future__ import annotations

import difflib
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from quickstarted.events import Block, Origin
from quickstarted.markup.page import Page, Passage
from quickstarted.plan.corrections import Marks
from quickstarted.plan.kinds import PLAIN, SCRIPTS, SESSIONS
from quickstarted.plan.parts import Part, Typed, place_of
from quickstarted.plan.tabs import Tabs, has_words, labels_of
from quickstarted.task.replay import PageReplay

_MAX_COMPARED = 2000
_FLAGS = ("include", "fails", "leave_running", "ignore_output")


def _plain(heading: str) -> str:
    """A heading without its number, emoji and punctuation."""
    words = " ".join(re.findall(r"[\w+]+", heading.casefold()))
    return re.sub(r"^(?:step )?(?:\d+ )+", "", words) or heading


def _has(block: Block, text: str) -> bool:
    return text.strip("\n") in block.text


class Selectors:
    def __init__(self, pages: list[Page], replay: PageReplay) -> None:
        self._replay = replay
        self._blocks = [block for page in pages for block in page.blocks]
        self._paragraphs = [each.block for page in pages for each in page.passages]
        self._headings = list(dict.fromkeys(h for block in self._blocks for h in block.headings))
        self._sections = {name: self._headings_for(name) for name in replay.sections}
        self._chosen = set().union(*self._sections.values())
        self._unwanted = {name: self._headings_for(name) for name in replay.skip_section}
        self._tabs = Tabs(replay.tabs)
        self._unsaved = dict(replay.save)
        self._unrun = dict(replay.run)
        self._rows = Counter(
            row for block in self._blocks for row in set(map(str.strip, block.text.split("\n")))
        )
        self._bad_comments: list[str] = []

    def _headings_for(self, name: str) -> set[str]:
        """Those of that very name, else those that have its words."""
        return (
            {each for each in self._headings if each.casefold() == name.casefold()}
            or {each for each in self._headings if _plain(each) == _plain(name)}
            or {each for each in self._headings if has_words(_plain(each), _plain(name))}
        )

    def parts(self, page: Page) -> Iterator[Part]:
        """The page's blocks and paragraphs in order, each with its corrections."""
        passages = defaultdict(list)
        for passage in page.passages:
            passages[passage.position].append(passage)
        wanted = {i: block for i, block in enumerate(page.blocks) if not self._outside(block)}
        other_tabs = self._tabs.passed_over(wanted)
        closed_tabs = {(page.blocks[i].group, page.blocks[i].tab) for i in other_tabs}
        unwanted: set[tuple[str, ...]] = set()

        def placed(part: Part) -> Part:
            block = part.block
            if unwanted and any(block.headings[:depth] in unwanted for depth in range(7)):
                part.skipped = "a comment skips the section"
            elif not part.is_block and (block.group, block.tab) in closed_tabs:
                part.skipped = "in another tab"
            part.skipped = self._outside(block) or part.skipped
            return part

        for index in range(len(page.blocks) + 1):
            marks = Marks()
            for passage in passages[index]:
                if part := self._passage(page, passage, marks, unwanted):
                    yield placed(part)
            if index < len(page.blocks):
                origin = Origin(url=page.url, block=index, line=1)
                part = self._block(page.blocks[index], origin, marks)
                part.skipped = part.skipped or other_tabs.get(index, "")
                yield from () if placed(part).skipped else self._hidden_steps(part)
                yield part

    def _outside(self, block: Block) -> str:
        if self._sections and not self._chosen & set(block.headings):
            return "outside `sections`"
        hit = (name for name, found in self._unwanted.items() if found & set(block.headings))
        return next((f"`skip_section` has {name!r}" for name in hit), "")

    def _passage(
        self, page: Page, passage: Passage, marks: Marks, unwanted: set[tuple[str, ...]]
    ) -> Part | None:
        block = passage.block
        origin = Origin(url=page.url, block=passage.position, line=1, passage=block)
        if passage.kind != "comment":
            part = Part(origin=origin, block=block, kind="prose", key=block.text[:60])
            if passage.kind == "setup":
                part.kind, part.is_chosen = "other", True
                part.rows, part.lines = _filled(block.text, self._replay.replace, ())
            skips = [*self._replay.skip_line, *marks.skip_line]
            part.marks.skip_line = skips
            return part
        try:
            key = marks.add_comment(block.text)
        except ValueError as error:
            where = place_of(block, origin)
            self._bad_comments.append(f"The `qs:` comment at {where} is not understood: {error}.")
            return None
        if key == "skip_section":
            unwanted.add(block.headings)
        return _hidden(marks.run[-1], origin, block) if key == "run" else None

    def _block(self, block: Block, origin: Origin, marks: Marks) -> Part:
        replay = self._replay
        marks.flags |= {k for k in _FLAGS if any(_has(block, text) for text in getattr(replay, k))}
        marks.prelude += [code for text, code in replay.prelude.items() if _has(block, text)]
        marks.answer = replay.answer | marks.answer
        rows = [row.strip() for row in block.text.split("\n") if row.strip()] or [""]
        key = next((row for row in rows if self._rows[row] == 1 and len(row) > 3), rows[0])[:80]
        part = Part(origin=origin, block=block, kind="other", marks=marks, key=key)
        part.rows, part.lines = _filled(
            block.text, replay.replace | marks.replace, [*replay.skip_line, *marks.skip_line]
        )
        part.is_chosen = bool(marks.save or "include" in marks.flags)
        skips = (f"`skip` has {text!r}" for text in replay.skip if _has(block, text))
        part.skipped = "a comment skips it" if "skip" in marks.flags else next(skips, "")
        return part

    def _hidden_steps(self, part: Part) -> Iterator[Part]:
        for text in [text for text in self._unrun if _has(part.block, text)]:
            origin = replace(part.origin, passage=part.block)
            yield _hidden(self._unrun.pop(text), origin, part.block)

    def saved_name(self, block: Block, *, is_commands: bool) -> str | None:
        """The name that `save` gives: to the first block with the text, code before commands."""
        for text, name in self._unsaved.items():
            if _has(block, text) and not (is_commands and self._in_code(text)):
                del self._unsaved[text]
                return name
        return None

    def _in_code(self, text: str) -> bool:
        shells = SCRIPTS | SESSIONS | PLAIN
        return any(text in b.text for b in self._blocks if b.language.lower() not in shells)

    def unmatched(self) -> Iterator[str]:
        """Once the plan is made, a sentence for each selector that did nothing."""
        yield from self._bad_comments
        for key, sections in (("sections", self._sections), ("skip_section", self._unwanted)):
            for name in (name for name, headings in sections.items() if not headings):
                yield _miss(key, name, "heading with code under it", self._headings)
        labels = dict.fromkeys(label for block in self._blocks for label in labels_of(block))
        for name in self._tabs.unmatched(set(labels)):
            yield _miss("tabs", name, "tab", labels)
        wanted = {
            key: getattr(self._replay, key) for key in ("skip", "replace", "prelude", *_FLAGS)
        }
        for key, texts in (wanted | {"save": self._unsaved, "run": self._unrun}).items():
            for text in texts:
                if not any(_has(block, text) for block in self._blocks):
                    yield _miss(key, text, "block", self._rows)
                elif key in ("save", "run"):
                    yield f"replay.{key}: {text!r} is only in blocks that are left out or taken."
        for text in self._replay.skip_line:
            if not any(_has(block, text) for block in [*self._blocks, *self._paragraphs]):
                yield _miss("skip_line", text, "block", self._rows)


def _hidden(command: str, origin: Origin, block: Block) -> Part:
    part = Part(origin=origin, block=block, kind="commands", lines=[1], is_chosen=True)
    part.commands = [Typed(command)]
    return part


def _filled(
    text: str, replacements: Mapping[str, str], skips: Iterable[str]
) -> tuple[list[str], list[int]]:
    """A block's rows after `replace` and `skip_line`, and the line that each came from."""
    longest_first = sorted(replacements, key=len, reverse=True)
    pieces, lines, end, line = [], [1], 0, 1
    for match in re.finditer("|".join(map(re.escape, longest_first)) or "(?!)", text):
        kept, value = text[end : match.start()], replacements[match[0]]
        lines += range(line + 1, line + 1 + kept.count("\n"))
        lines += [line + kept.count("\n")] * value.count("\n")
        line += kept.count("\n") + match[0].count("\n")
        pieces += [kept, value]
        end = match.end()
    lines += range(line + 1, line + 1 + text.count("\n", end))
    rows = textwrap.dedent("".join([*pieces, text[end:]])).split("\n")
    for skip in skips:
        rows = [re.sub(r"^(\s*(?:\$|>>>) )?.*", r"\1", row) if skip in row else row for row in rows]
    return rows, lines


def _miss(key: str, text: str, what: str, options: Iterable[str]) -> str:
    known = [option[:80] for option in options if option][:_MAX_COMPARED]
    said = f"replay.{key}: {text!r} matches no {what}."
    if near := difflib.get_close_matches(text[:80], known, 3, 0.4):
        return f"{said} Nearest: {', '.join(map(repr, near))}."
    if what == "block":
        return said
    return f"{said} There are: {', '.join(map(repr, known[:12])) or 'none'}."
