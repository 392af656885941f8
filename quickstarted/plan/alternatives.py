"""Where a page offers several ways to do one thing, leaves out all but one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from quickstarted.plan import cues
from quickstarted.plan.commands import (
    MANAGERS,
    NODE_MANAGERS,
    REGISTRY_MANAGERS,
)
from quickstarted.plan.kinds import is_misspelt
from quickstarted.plan.parts import Part, Typed, installed_packages, kept_commands

_OF_A_LANGUAGE = re.compile(r"^(?:python|node)-|-(?:py(?:thon)?|js)$")


def skip_other_managers(parts: Sequence[Part]) -> None:
    """Where several package managers do the same thing, one of them serves the whole page."""
    offers: dict[str, set[str]] = defaultdict(set)
    packages = installed_packages(parts)
    used: set[str] = set()  # a manager that the page has worked with stays its choice
    for _, each in kept_commands(parts):
        means = each.meaning
        for purpose in () if means.is_variant else means.purposes:
            if means.role != "install" or not offers[purpose] & used:
                offers[purpose].add(means.manager)
        used.update([means.manager] if means.role == "use" and " run " in each.text else ())
    instead: dict[str, str] = {}
    for managers in offers.values():
        best, *others = sorted(managers & set(MANAGERS), key=MANAGERS.index) or [""]
        instead |= dict.fromkeys(others, best)
    for part, each in kept_commands(parts):
        means = each.meaning
        if part.is_chosen:
            continue
        words = set(re.findall(r"[a-z0-9]+(?:-[a-z0-9]+)*", each.text.lower().replace("_", "-")))
        if means.manager in instead and means.role == "use" and each.text.startswith("uvx "):
            each.optional = True  # it needs no install, so it stands on its own
        elif means.manager in instead:
            each.skipped = f"an alternative to {instead[means.manager]}"
        elif means.is_variant and any(offers.get(f"install {word}") for word in words & packages):
            each.skipped = "another version than the released one"
        elif (
            packages
            and means.program in ("docker", "podman", "docker-compose")
            and words & packages
        ):
            each.skipped = "an alternative that needs Docker"
        elif _is_another_source(each, words, packages):
            rest = part.commands[part.commands.index(each) :]  # which may install what it fetches
            for other in (x for x in rest if x is each or _installs_a_folder(x)):
                other.skipped = "an alternative to the package"
        elif means.manager == "apt" and packages:
            each.guess = "the names of system packages differ from one release to the next"


def _installs_a_folder(each: Typed) -> bool:
    return each.meaning.role == "install" and not each.meaning.packages


def _is_another_source(each: Typed, words: set[str], packages: frozenset[str]) -> bool:
    """A script, a clone or an unknown manager. One that is a letter off a known one is a slip."""
    means = each.meaning
    if means.manager == "script" or means.program == "git clone":
        return bool(packages & {*words, *(_OF_A_LANGUAGE.sub("", word) for word in words)})
    names = set(means.operands[1:]) if means.operands[:1] == ("install",) else set()
    is_the_same = bool(names) and names <= packages - {means.program}
    return is_the_same and not is_misspelt(means.program, 0.8)


def skip_repeats(parts: Sequence[Part]) -> None:
    """A command that the page introduces with "or", and one scaffolder with other options."""
    previous: Typed | None = None
    scaffolds: dict[str, Typed] = {}
    entered = {x.meaning.operands[:1] for _, x in kept_commands(parts) if x.meaning.program == "cd"}
    for part, each in kept_commands([part for part in parts if not part.is_chosen]):
        means = each.meaning
        lead = part.rows[each.row - 1] if each.row else cues.last_sentence(part.block.before)
        tool = means.manager if means.manager in NODE_MANAGERS else means.program
        first = scaffolds.setdefault(tool, each) if means.role == "scaffold" else each
        if first is not each:
            if first is previous and not first.meaning.makes and (means.makes,) in entered:
                first.skipped, scaffolds[tool] = "an alternative", each
            else:
                each.optional = True
        elif (
            previous
            and previous.meaning.role == means.role != "use"
            and cues.ALTERNATIVE.match(lead)
            and not (means.extras and means.packages == previous.meaning.packages)
            and not _is_the_last_offer(each, previous, parts)
        ):
            by_registry = [x.meaning.manager in REGISTRY_MANAGERS for x in (previous, each)]
            (previous if by_registry == [False, True] else each).skipped = "an alternative"
        if not each.skipped:
            previous = each


def _is_the_last_offer(each: Typed, previous: Typed, parts: Sequence[Part]) -> bool:
    """Its "or" may answer an install of the same package that was itself left out."""
    wanted = set(each.meaning.packages) - set(previous.meaning.packages)
    dropped = (x for part in parts for x in part.commands if x.skipped) if wanted else ()
    return each.meaning.manager == previous.meaning.manager and any(
        wanted & set(x.meaning.packages) for x in dropped
    )
