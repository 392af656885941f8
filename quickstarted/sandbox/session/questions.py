"""Finds the question on a screen, and the answer that the page or the task gives to it."""

# ruff: noqa: RUF001 (wizards draw with these characters)
from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from quickstarted.sandbox.base import PageCommand

_ROWS = 30
_ACTIVE = re.compile(
    r"\s*(?:◆|▲(?=.*[?:]\s*$)|\?|\[\?\])\s+\S"
)  # how wizards mark the open question
_PROMPT = re.compile(r"[:?>\])»›❯$#%=]\s*$|\?\s|:\s+\S+$")
_ASKS = re.compile(r"[?:]\s*(?:[(\[][^)\]]*[)\]]\s*)?$")
_ANY_KEY = re.compile(r"\b(?:press|hit)\W+(?:enter|return|any key|a key)\b", re.IGNORECASE)
_REPL = re.compile(r"\s*(?:(?:\S+ ?){0,3}?(?:>|=[#>]|❯)|In \[\d+\]:|\(i?[Pp]db\+*\)|\.\.\.:?)\s*")
_HINT = r"\([^)]*\)|\[[^\]]*\]"
_AFTER_QUESTION = re.compile(rf"(?:[\s:?›»…·>]|\.\.\.|- Use arrow.*|{_HINT})*")
_CHOSEN = re.compile(r"[❯›●◉>»➤→▸]\s+(?:[◯◉○●◻◼]\s*)?(.+?)(?: / |$)")
_MENU_ROW = re.compile(r"[\s│|]*[❯●◉>»➤→▸]\s+\S")
_DECLINES = re.compile(
    r"[(\[]y(?:es)?[/|](?:No?|no?)[)\]](?!\s*[(\[])|(?i:[(\[](?:default\W+(?:is )?)?no?[)\]])"
)


@dataclass(frozen=True)
class Question:
    text: str
    rows: Sequence[str] = ()  # below a wizard's question: its options, or its default
    in_wizard: bool = False
    on_own_row: bool = False  # the answer is typed on the next row

    @property
    def stem(self) -> str:
        """Its words, without marks, defaults and hints."""
        words = re.split(r"\s[(\[›»…]|[:?](?:\s|$)", re.sub(r"^\W+", "", self.text))[0]
        return " ".join(words.split()).rstrip(":?> ")

    @property
    def is_repl(self) -> bool:
        return not self.in_wizard and bool(_REPL.fullmatch(self.text))

    @property
    def chosen(self) -> str | None:
        """The option of a menu on which the pointer stands."""
        found = next((_CHOSEN.search(row) for row in self.rows if "●" in row), None)
        found = found or next((_CHOSEN.search(r) for r in self.rows if _MENU_ROW.match(r)), None)
        return found[1].strip() if found else None

    @property
    def has_default(self) -> bool:
        """Whether Enter is an answer that the program offers, and that lets it go on."""
        if _DECLINES.search(self.text):
            return False
        return self.in_wizard or bool(re.search(_HINT, self.text) or _ANY_KEY.search(self.text))


def find_question(rows: Sequence[str], *, surely_reads: bool) -> Question | None:
    """`rows` were printed since the last answer, by a program that may be waiting for keys."""
    rows = rows[-_ROWS:]
    last = rows[-1].strip()
    for index in reversed(range(len(rows))):
        below = rows[index + 1 :]
        is_menu = _ASKS.search(rows[index]) and any(map(_MENU_ROW.match, below[:-1]))
        if (_ACTIVE.match(rows[index]) and _is_open(below)) or (is_menu and not surely_reads):
            return Question(rows[index].strip(), below, in_wizard=True)
    before = next((row.strip() for row in reversed(rows[:-1]) if row.strip()), "")
    if _ASKS.search(before) and rows[-1].startswith("    ") and last:
        return Question(before, [last], in_wizard=True)  # its default stands below it
    if last and not re.search(r"\w", last) and last != ">>>" and _ASKS.search(before):
        return Question(before, on_own_row=True)
    if last:
        return Question(last) if surely_reads or _PROMPT.search(last) else None
    if _ANY_KEY.search(before) or (surely_reads and before):
        return Question(before, on_own_row=True)
    return None


def _is_open(below: Sequence[str]) -> bool:
    """Whether the rows under a marked question are its own, and not those of a later one."""
    return not below or not _ASKS.search(below[-1])


def is_asking(question: Question) -> bool:
    """Whether it is worded as a question, and is not just the last thing that was printed."""
    return not question.on_own_row or bool(
        _ASKS.search(question.text) or _ANY_KEY.search(question.text)
    )


class Answers:
    """What the page's transcript shows, in its order, and else what the task says."""

    def __init__(self, command: PageCommand) -> None:
        self._shown = [" ".join(row.split()) for text in command.shown for row in text.split("\n")]
        self._given = command.answers
        self._position = 0

    def to(self, question: Question) -> str | None:
        shown = self._from_page(question)
        text = " ".join(question.text.split()).casefold()
        fitting = [key for key in self._given if " ".join(key.split()).casefold() in text]
        if fitting and (not shown or is_placeholder(shown)):
            return self._given[max(fitting, key=len)]
        return shown

    def _from_page(self, question: Question) -> str | None:
        text, stem = " ".join(question.text.split()), question.stem
        for index in range(self._position, len(self._shown)):
            row = self._shown[index]
            words = re.sub(r"^\W+", "", row)
            if row.startswith(text):
                answer = row[len(text) :].strip()
            elif len(stem) > 2 and re.match(rf"{re.escape(stem)}(?! ?\w)", words, re.IGNORECASE):
                rest = words[len(stem) :]
                answer = rest[len(_AFTER_QUESTION.match(rest)[0]) :]  # type: ignore[index]
            else:
                continue
            self._position = index + 1
            return answer or self._from_next_row(question)
        return None

    def _from_next_row(self, question: Question) -> str:
        following = self._shown[self._position : self._position + _ROWS]
        pointed = question.chosen and Question("", following[:12]).chosen
        if pointed and (not following[0].startswith("│") or re.search("[●○]", following[0])):
            return pointed
        if following and (question.on_own_row or following[0].startswith("│")):
            self._position += 1
            return following[0].lstrip("│> ")
        return ""


def is_placeholder(answer: str) -> bool:
    """Whether a transcript hides what was typed, as in `Password: ****` or `Key: <your key>`."""
    return bool(re.fullmatch(r"[*•.]+|<.*>", answer))
