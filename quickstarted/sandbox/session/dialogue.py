"""Plays the reader's part when a command waits for keys."""

from __future__ import annotations

import re
import time

from quickstarted.project import NEW_PROJECT
from quickstarted.sandbox.base import PageCommand
from quickstarted.sandbox.session.pty import CTRL_D, ENTER, Pty
from quickstarted.sandbox.session.questions import (
    Answers,
    Question,
    find_question,
    is_asking,
    is_placeholder,
)

READS_INPUT = "(It waits for input from the keyboard.)"

_DOWN, _RIGHT, _LEFT = "\x1b[B", "\x1b[C", "\x1b[D"
_MAX_REPEATS = 3
_MAX_ANSWERS = 500
_MAX_OPTIONS = 100
_REDRAW_SECONDS = 5
_TOGGLE = re.compile(r"\b(?:no / yes)\s*$", re.IGNORECASE)
_PROJECT_NAME = re.compile(
    r"(?i)\b(?:project|app|site)\b.*\b(?:name|directory|folder)\b|\bname\b.*\b(?:project|app)\b"
)


def _is_asked_again(question: Question, last: tuple[str, str]) -> bool:
    return Question(last[0]).stem == question.stem


class Dialogue:
    def __init__(self, pty: Pty, command: PageCommand) -> None:
        self.answered: list[tuple[str, str]] = []
        self.guessed: str | None = None  # the last question whose answer was only a guess
        self.unanswered: str | None = None
        self.since = 0  # the screen's size at the last answer
        self._pty = pty
        self._answers = Answers(command)
        self._repeats: list[tuple[str, str | None]] = []

    def rows(self) -> list[str]:
        with self._pty.lock:
            job = self._pty.job
            return self._pty.screen.rows_since(max(self.since, job.screen_from if job else 0))

    def answer(self, question: Question) -> bool:
        """Type an answer. False means that there is none, and the command must be stopped."""
        answer = self._answers.to(question)
        is_refused = self.answered[-1:] and _is_asked_again(question, self.answered[-1])
        if not answer and is_refused and _PROJECT_NAME.search(question.stem):
            answer = NEW_PROJECT
        turn = (question.text, answer)
        self._repeats = [*self._repeats, turn] if turn in self._repeats else [turn]
        if len(self._repeats) > _MAX_REPEATS or len(self.answered) >= _MAX_ANSWERS:
            return self.give_up(question.text)
        if answer is None and not is_asking(question):
            return self.give_up(READS_INPUT)
        if answer is None and question.is_repl:
            self.guessed = self.guessed or question.text
            self._type(CTRL_D)
            return True
        keys = self._keys(question, answer) if answer else ENTER
        if keys is None:
            return self.give_up(question.text)
        if is_placeholder(answer) if answer else not question.has_default:
            self.guessed = question.text
        self.answered.append((question.text, answer or ""))
        self._type(keys)
        return True

    def give_up(self, question: str) -> bool:
        self.unanswered = question
        return False

    def _type(self, keys: str) -> None:
        """Enter goes by itself, since some wizards take what comes at once for one key."""
        if len(keys) > 1 and keys.endswith(ENTER):
            self._press(keys[:-1], patience=0.3)
            keys = ENTER
        self.since = self._pty.screen.size
        self._pty.type(keys)

    def _press(self, keys: str, patience: float = _REDRAW_SECONDS) -> None:
        """Type, and wait until the screen has changed and come to rest."""
        screen, deadline = self._pty.screen, time.monotonic() + patience
        before = seen = screen.size
        self._pty.type(keys)
        while time.monotonic() < deadline:
            time.sleep(0.03)
            if before != screen.size == seen:
                return
            seen = screen.size

    def _keys(self, question: Question, answer: str) -> str | None:
        if question.chosen is not None:
            return ENTER if self._point_at(answer, question) else None
        if question.in_wizard and _TOGGLE.search(question.text):
            side = {"y": _RIGHT, "yes": _RIGHT, "n": _LEFT, "no": _LEFT}.get(answer.lower(), "")
            return side + ENTER
        return answer + ENTER

    def _point_at(self, answer: str, question: Question) -> bool:
        """Move a menu's pointer to the option of this name, or else one that starts with it."""
        wanted, seen = answer.casefold(), list[str]()
        chosen = question.chosen
        while chosen is not None and len(seen) < _MAX_OPTIONS:
            name = re.split(r" +[(-]", chosen.casefold())[0]
            if wanted in (name, chosen.casefold()):
                return True
            if chosen in seen and name.startswith(wanted):
                return True
            if seen.count(chosen) > 1:
                return False
            seen.append(chosen)
            self._press(_DOWN)
            shown = find_question(self.rows(), surely_reads=False)
            chosen = shown.chosen if shown else None
        return False
