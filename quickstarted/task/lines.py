"""Lines that quote a task or a page, on their way to a terminal or a CI log."""

import re

# GitHub's runner obeys a line that starts with `::` or has `##[` in it.
_WORKFLOW_COMMAND = re.compile(r"^\s*:(?=:)|##(?=\[)")


def escaped(text: str) -> str:
    """One line in which control codes and invisible characters show as escapes."""
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return _WORKFLOW_COMMAND.sub(r"\g<0> ", shown)
