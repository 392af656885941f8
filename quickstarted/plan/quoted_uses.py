"""Commands that a page only quotes, in a remark or a help text, where it has no other use."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from quickstarted.plan import cues
from quickstarted.plan.choices import installed_packages
from quickstarted.plan.commands import meaning, placeholders
from quickstarted.plan.installing import OwnPackage
from quickstarted.plan.kinds import is_windows_line
from quickstarted.plan.package_names import program_of
from quickstarted.plan.parts import Part, Typed
from quickstarted.plan.prose import CODE_SPAN, part_at

_MOST = 3
_EXAMPLE_ROW = re.compile(r"(?m)^ +(?:\$ )?(\S+(?: \S+)+)")


def with_quoted_uses(
    parts: list[Part], paragraphs: Sequence[Part], own: Sequence[OwnPackage]
) -> list[Part]:
    """`paragraphs` are the page's parts with the prose still in them."""
    has_a_use = any(
        (part.example and not part.skipped and part.example.acts)
        or any(x.meaning.role in ("use", "scaffold") and not x.skipped for x in part.commands)
        for part in parts
    )
    if has_a_use:
        return parts
    packages = installed_packages(parts)
    programs = set(map(program_of, packages))
    programs |= {name for each in own if each.name.lower() in packages for name in each.programs}
    found = {x.commands[0].text: x for part in paragraphs for x in _quoted(part, programs)}
    return [*parts, *list(found.values())[:_MOST]]


def _quoted(part: Part, programs: set[str]) -> Iterator[Part]:
    if part.kind == "prose" and not part.skipped:
        lines = [x for x in part.block.text.split("\n") if not cues.OTHER_SYSTEM.search(x)]
        texts = [text for line in lines for text in CODE_SPAN.findall(line)]
    elif examples := re.search(r"(?ms)^\s*Examples?:\n(.*)", part.block.text):
        texts = _EXAMPLE_ROW.findall(examples[1])
    else:
        return
    for text in texts:
        means = meaning(text)
        is_whole = " " in text and not (placeholders(text) or is_windows_line(text))
        if is_whole and means.role == "use" and text.removeprefix("npx ").split()[0] in programs:
            quoted = part_at(part, text)
            yield replace(
                quoted,
                origin=replace(quoted.origin, passage=part.block),
                kind="commands",
                key=text,
                skipped="",
                commands=[Typed(text, is_synopsis=True)],
                assumption=f"Ran `{text}`, which the page quotes at {quoted.place}.",
            )
