"""Which tab of each group a reader on Linux takes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from quickstarted.events import Block
from quickstarted.markup.text import is_file_name

_LINUX = re.compile(r"\b(?:debian|ubuntu|apt)\b|\b(linux|unix|posix|bash)\b", re.IGNORECASE)
_WINDOWS = re.compile(r"\b(?:windows|powershell|cmd|command prompt)\b", re.IGNORECASE)
_ELSEWHERE = re.compile(r"\b(?:bun|deno|browser|cdn|docker|conda|homebrew)\b", re.IGNORECASE)
_Member = tuple[int, list[str]]  # a block's index, and its labels from the present level down


def has_words(text: str, words: str) -> bool:
    """`pip` is in "pip (Linux)" and not in "pipx"."""
    return bool(re.search(rf"(?<!\w){re.escape(words.casefold())}(?!\w)", text.casefold()))


def labels_of(block: Block) -> list[str]:
    return block.tab.split(" / ") if block.tab else []


class Tabs:
    """Remembers its choices, so that one route keeps to one package manager."""

    def __init__(self, selectors: Sequence[str]) -> None:
        self._selectors = [re.sub(" ?/ ?", "/", selector.strip()) for selector in selectors]
        self._taken: set[str] = set()

    def unmatched(self, labels: set[str]) -> list[str]:
        return [s for s in self._selectors if not any(has_words(label, s) for label in labels)]

    def passed_over(self, blocks: dict[int, Block]) -> dict[int, str]:
        """For each block in a tab that is not taken, the reason."""
        groups: dict[int, list[_Member]] = defaultdict(list)
        for index, block in blocks.items():
            if block.tab:
                groups[block.group].append((index, labels_of(block)))
        return dict(pair for members in groups.values() for pair in self._decide(members))

    def _decide(self, members: list[_Member]) -> Iterator[tuple[int, str]]:
        for tabs in _sibling_sets(members):
            for alternatives in _alternatives(list(tabs)):
                taken = min(alternatives, key=lambda label: self._rank(label, tabs[label]))
                if len(alternatives) > 1:
                    self._taken.add(taken.casefold())
                yield from self._decide(tabs[taken])
                for label in set(alternatives) - {taken}:
                    reason = f'tab "{label}"; "{taken}" is taken'
                    yield from ((index, reason) for index, _ in tabs[label])

    def _rank(self, label: str, inner: list[_Member]) -> tuple[object, ...]:
        """Lower is better; among equals, `min` keeps the page's order."""
        linux = _LINUX.search(label)
        return (
            self._selected(label),
            not linux,
            bool(_WINDOWS.search(label)),
            bool(_ELSEWHERE.search(label)),
            min(self._selected(below) for _, labels in inner for below in ["", *labels]),
            label.casefold() not in self._taken,
            label.casefold() != "npm",  # it comes with Node, and the others may not be there
            bool(linux and linux[1]),  # the default image is Debian
        )

    def _selected(self, label: str) -> tuple[int, bool]:
        for position, selector in enumerate(self._selectors):
            if has_words(label, selector):
                return position, selector.casefold() != label.casefold()
        return len(self._selectors), False


def _sibling_sets(members: list[_Member]) -> list[dict[str, list[_Member]]]:
    """One tab may hold several groups: a plain block or a label seen before starts the next."""
    sets: list[dict[str, list[_Member]]] = [{}]
    previous = None
    for index, labels in members:
        label = labels[0] if labels else None
        if label is None or (label != previous and label in sets[-1]):
            sets.append({})
        if label is not None:
            sets[-1].setdefault(label, []).append((index, labels[1:]))
        previous = label
    return [tabs for tabs in sets if tabs]


def _alternatives(labels: list[str]) -> list[list[str]]:
    """Tabs named after files are all needed, but for one file in two languages."""
    if not all(map(is_file_name, labels)):
        return [labels]
    by_stem: dict[str, list[str]] = defaultdict(list)
    for label in labels:
        by_stem[re.sub(r"\.[cm]?[jt]sx?$", "", label)].append(label)
    return list(by_stem.values())
