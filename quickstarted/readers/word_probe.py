"""Finds out by experiment whether a command failed for a word that its program lacks."""

from __future__ import annotations

import re
import shlex
from itertools import takewhile

from quickstarted.plan.commands import meaning, package_name, words_of
from quickstarted.plan.kinds import PROGRAMS
from quickstarted.sandbox.base import PageCommand, Terminal
from quickstarted.shell.effects import programs

_SECONDS = 15
_MOST_WORDS = 3
_NONSENSE = "qsunknown"
# Any other word may name something of the reader's, which is as unknown as nonsense is.
_VERBS = words_of(
    "run compile generate lint check format convert read create start serve analyze analyse parse "
    "validate render scan list show exec execute fix update eval setup init build trace"
)
_OPTION = re.compile(r"(?<![\w-])--([a-z][\w-]+)")


def proven_unknown(terminal: Terminal, text: str, output: str) -> str:
    """An option or a verb that the program's help leaves out, and that it treats as nonsense.

    `text` is the command that failed, and `output` is what it printed.
    """
    start, arguments = _call_of_the_tool(text)
    options = [found[0] for word in arguments if (found := _OPTION.match(word))]
    verbs = [word for word in arguments[:1] if word in _VERBS]
    if not (options or verbs):
        return ""
    commands = list(takewhile(re.compile(r"[a-z][a-z:-]+").fullmatch, arguments[:2]))
    calls = (shlex.join([*start, *commands[:count]]) for count in range(len(commands) + 1))
    helps = [_said(terminal, f"{call} --help") for call in calls]
    known = set(map(_spelling, _OPTION.findall(" ".join(helps))))
    words = [x for x in verbs if not re.search(rf"(?m)(?:^\W*(?:\S+ )?|[{{,|]){x}\b", helps[0])]
    words += [x for x in options if _spelling(x[2:]) not in known]
    for word in words[:_MOST_WORDS]:
        name = word.lstrip("-")
        if len(known) > 2 or name in output:
            nonsense = word.replace(name, _NONSENSE)
            control = re.sub(rf"(?<= ){re.escape(word)}(?![\w-])", nonsense, text, count=1)
            if _gist(_said(terminal, control).replace(_NONSENSE, name)) == _gist(output):
                return word
    return ""


def _call_of_the_tool(text: str) -> tuple[list[str], list[str]]:
    """The words up to the page's program, such as `npx acme`, and those that the program gets."""
    program = meaning(text).program
    for words in programs(text) if program not in PROGRAMS - {"pytest", "django-admin"} else ():
        for count, word in enumerate(words, 1):
            if program in (word.rpartition("/")[2], package_name(word)):
                return words[:count], list(takewhile("--".__ne__, words[count:]))
    return [], []


def _said(terminal: Terminal, text: str) -> str:
    """It ends as a failure, so that a check never takes what it printed for the reader's output."""
    command = PageCommand(text=f"({text}\n); false", may_be_server=False)
    return terminal.replay(command, seconds=_SECONDS).output


def _spelling(name: str) -> str:
    """Parsers take `--no-dryRun` for `--dry-run`."""
    return re.sub(r"^no-|[-_]", "", name).lower()


def _gist(output: str) -> list[str]:
    """Without times and the like, and without the advice that only a near miss gets."""
    lines = (line for line in output.split("\n") if not re.search("(?i)did you mean", line))
    return re.findall(r"[A-Za-z]+", " ".join(lines))
