"""Whether a program has refused an option or a subcommand that the page gives."""

from __future__ import annotations

import re

from quickstarted.plan.commands import meaning
from quickstarted.review.causes import Cause, Kind
from quickstarted.review.observed import Observed
from quickstarted.shell.syntax import unquoted_parts

_DENIES = re.compile(
    r"(?i)\b(?:not?|un(?:known|recogni.ed|expected|able)|invalid|bad|cannot|enoent)\b|n't"
)
_NO_SUCH_VALUE = re.compile(r"(?i)did you mean|invalid choice|must be one of|is not one of")


def unknown_word(observed: Observed) -> Cause | None:
    """An option or a subcommand that the program does not have, however its error words that."""
    step, lines = observed.step, observed.result.output.split("\n")[-200:]
    if word := observed.proven_unknown:
        return Cause(Kind.API, word, f"the program does not know `{word}`")
    if step.role != "use" or any(each.startswith("ModuleNotFoundError") for each in lines):
        return None
    if lines[0].startswith("Traceback"):  # whose quoted code may have any words in it
        lines = [line for line in lines if not line.startswith(" ")]
    typed = re.split(r"[\s=]+", unquoted_parts(step.typed))
    word = next(iter(meaning(step.typed).operands), "")
    for line in filter(_DENIES.search, (each.strip()[:400] for each in lines)):
        for quoted in re.findall(r"""['"`](-{0,2}[a-z][\w-]+)['"`]""", line):
            if quoted in typed[1:] and _NO_SUCH_VALUE.search(line):
                return Cause(Kind.API, quoted, line)
        if not re.fullmatch(r"[a-z][a-z-]+", word):
            continue
        if re.fullmatch(r"(?i)\W*(?:\w+\W+){0,2}command not found\W*", line) and ": " not in line:
            return Cause(Kind.API, word, line)
        if re.search(rf"(?i)\b(?:command|action)\W+{word}\b", line):
            return Cause(Kind.API, word, line)
    return None


def is_typed(name: str, observed: Observed) -> bool:
    """Whether what the program does not know is an option or a subcommand that the page gives."""
    words = re.findall(r"[\w-]+", unquoted_parts(observed.step.typed))
    is_ours = any(name in each for each in observed.samples)
    return not is_ours and name.partition("=")[0].lstrip("-") in (x.lstrip("-") for x in words)
