"""Text that others wrote, on its way to a terminal, a CI log or a report."""

import re

ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-~])")
# GitHub's runner obeys a log line that starts with `::` or has `##[` in it, and Azure's one
# that has `##vso[`.
_WORKFLOW_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|##(?=(?:vso)?\[)", re.MULTILINE)


def without_colour(text: str) -> str:
    return ESCAPE_CODE.sub("", text)


def without_ci_commands(text: str) -> str:
    """Put a space into each sequence that a CI runner would take for a command."""
    return _WORKFLOW_COMMAND.sub(r"\g<0> ", text) if "::" in text or "##" in text else text


def escaped(text: str) -> str:
    """One line in which control codes and invisible characters show as escapes."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return without_ci_commands(text)
