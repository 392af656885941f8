"""What a command leaves behind, as far as its text shows."""

from __future__ import annotations

import re

from quickstarted.shell.syntax import simple_commands, without_heredocs

WORKSPACE = "/workspace"

_ASSIGNMENT = re.compile(r"\w+(\[\w+\])?\+?=")
_WRITES = re.compile(
    r">(?!&[\d-]|\s*/dev/null)|\bfind\b.*\s-(?:delete|exec|ok|fprint)|\bcurl\b.*\s(-\w*[oOdFXT]|--(?!fail|silent)\w)"
)
_BACKGROUND = re.compile(r"(?<![&>|<])&(?![&>])(?=\s|\)|$)")
_DEFINES = re.compile(r"(^|[;&|{]|\b(then|do|else))\s*(\w+(\[\w+\])?\+?=|[\w-]+\s*\(\)|function )")
LOOKING_PROGRAMS = frozenset(
    {"[", "cat", "curl", "diff", "echo", "false", "grep", "head", "ls", "printf", "ps", "pwd"}
    | {"sleep", "stat", "tail", "test", "true", "type", "wc", "which", "find"}
)
_MOVES = frozenset({"cd", "pushd", "popd"})
_SETS = frozenset(
    {".", "source", "eval", "export", "declare", "typeset", "readonly", "unset", "alias", "set"}
    | {"shopt", "umask", "ulimit", "read", "mapfile", "let", "trap", "exec", "deactivate"}
    | {"conda", "mamba", "micromamba", "nvm", "pyenv", "sdk"}  # functions of the shell
)
_INSTALLER = re.compile(r"(\S*/)?(pip3?|uv|npm|pnpm|yarn|apt|apt-get|apk|cargo|gem)")


def programs(text: str) -> list[list[str]]:
    """The words of each program call, without the variables that are set for it alone."""
    calls = []
    for _, words in simple_commands(text):
        while words and _ASSIGNMENT.match(words[0]):
            words = words[1:]
        calls += [words] if words else []
    return calls


def only_looks(text: str) -> bool:
    quiet = all(words[0] in LOOKING_PROGRAMS for words in programs(text))
    return quiet and not _WRITES.search(text) and not sets_state(text)


def failed_cleanly(text: str, exit_code: int) -> bool:
    """Whether this line, having failed, left nothing that a later one could need."""
    calls = programs(text)
    if len(calls) != 1 or _WRITES.search(text) or _DEFINES.search(text):
        return only_looks(text)
    words = calls[0]
    installs = any(map(_INSTALLER.fullmatch, words[:3])) and {"install", "add"} & set(words[:4])
    return exit_code in (126, 127) or bool(installs) or words[0] in _MOVES or only_looks(text)


def _shell_rows(text: str) -> list[str]:
    return without_heredocs(text).split("\n")


def starts_background(text: str) -> bool:
    return any(map(_BACKGROUND.search, _shell_rows(text)))


def sets_state(text: str) -> bool:
    """Whether it may change variables, functions or options of the shell."""
    named = any(words[0] in _SETS for words in programs(text))
    return named or any(map(_DEFINES.search, _shell_rows(text)))


def uses_jobs(text: str) -> bool:
    named = any(words[0] in ("wait", "jobs", "fg", "disown") for words in programs(text))
    return named or bool(re.search(r"\$!|\bkill\b.*%", text))


def moves(text: str) -> bool:
    return any(w[0] in _MOVES and w != ["cd", WORKSPACE] for w in programs(text))


def starts_afresh(text: str) -> bool:
    """Whether it goes to a folder of its own choice before it does anything else."""
    return bool(re.match(r"cd /\S* *(&&|;|\n|$)", text))
