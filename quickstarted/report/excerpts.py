"""Shortening a command's output without losing its error."""

from __future__ import annotations

import re

_ERROR = re.compile(
    r"(?:error|exception|fatal|panicked)(?:\[\w+\])?(?::| at )|\berr!|^npm error|\bnot found\b"
    r"|\bno such file|\bcould not\b|\bcannot\b|\bpermission denied",
    re.IGNORECASE,
)
# Every error has one of these, and they are ten times as quick to look for.
_ERROR_WORDS = re.compile("err|exception|fatal|panicked|not|no such|denied")
# What installers print around every failure, whatever its cause.
_BOILERPLATE = re.compile(
    r"subprocess-exited-with-error|metadata-generation-failed|^\s*(?:except|raise|warning)\b",
    re.IGNORECASE,
)
_LONGEST_ERROR = 300


def is_error(line: str) -> bool:
    line = line[:_LONGEST_ERROR]
    if not _ERROR_WORDS.search(line.lower()):
        return False
    return bool(_ERROR.search(line)) and not _BOILERPLATE.search(line)


def shortened(text: str, lines: int, chars: int) -> str:
    """The start, the end, and the first and last lines in between that look like an error."""
    if len(text) <= chars and text.count("\n") <= lines:
        return text
    start = "\n".join(text[: chars // 5].split("\n")[: lines // 5]).rstrip()
    end = "\n".join(text[-chars * 4 // 5 :].split("\n")[-lines * 4 // 5 :])
    between = (line[:_LONGEST_ERROR] for line in text[len(start) : -len(end) or None].split("\n"))
    errors = list(dict.fromkeys(filter(is_error, between)))
    most = max(lines // 7, 1)
    kept = errors if len(errors) <= 2 * most else errors[:most] + errors[-most:]
    return "\n[...]\n".join(filter(None, [start, "\n".join(kept), end]))
