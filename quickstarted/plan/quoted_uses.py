"""Commands that a page only quotes: in a remark, a help text or the scripts of package.json."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from quickstarted.plan import cues
from quickstarted.plan.commands import meaning, placeholders
from quickstarted.plan.installing import OwnPackage, programs_of
from quickstarted.plan.kinds import is_windows_line
from quickstarted.plan.parts import Part, Typed, installed_packages
from quickstarted.plan.prose import CODE_SPAN, part_at

_MOST = 3
_SCRIPT = re.compile(r'"([\w:-]+)": *"(\w[^"\\\n]* [^"\\\n]+|[\w-]+)"')
_RUNS_A_SCRIPT = re.compile(r"(?:npm|pnpm|yarn) (?:run|test|start)\b")
_EXAMPLE_ROW = re.compile(r"(?m)^ *(?:\$ )?(\S+(?: \S+)+)")


def with_quoted_uses(
    parts: list[Part], paragraphs: Sequence[Part], own: Sequence[OwnPackage]
) -> list[Part]:
    """`paragraphs` are the page's parts with the prose still in them."""
    programs = programs_of(installed_packages(parts), own)
    fetched = {each.name for each in own[:1] if each.manager == "npm" and each.programs}
    for index, part in enumerate(parts):
        if _is_a_use(part):
            return parts
        if script := next(_scripts(part, programs), None):
            is_run = any(_RUNS_A_SCRIPT.match(x.text) for each in parts for x in each.kept)
            return parts if is_run else [*parts[: index + 1], script, *parts[index + 1 :]]
    found = {x.commands[0].text: x for part in paragraphs for x in _quoted(part, programs, fetched)}
    return [*parts, *list(found.values())[:_MOST]]


def _is_a_use(part: Part) -> bool:
    is_code = part.example and not part.skipped and part.example.acts
    return bool(is_code) or any(each.meaning.role in ("use", "scaffold") for each in part.kept)


def _scripts(part: Part, programs: set[str]) -> Iterator[Part]:
    for name, text in _SCRIPT.findall(part.block.text) if part.file == "package.json" else ():
        if text.split()[0] in programs and not (part.skipped or placeholders(text)):
            script = _command(part, text)
            script.commands[0].runs_as = f"npm run {name}"
            yield script


def _quoted(part: Part, programs: set[str], fetched: set[str]) -> Iterator[Part]:
    """`fetched` is the page's own package, which `npx` needs no install for."""
    if part.kind == "prose" and not part.skipped:
        lines = [x for x in part.block.text.split("\n") if not cues.OTHER_SYSTEM.search(x)]
        texts = [text for line in lines for text in CODE_SPAN.findall(line)]
    elif examples := re.search(r"(?ms)^\s*(?:Examples?|Usage):\n(.*)", part.block.text):
        texts = _EXAMPLE_ROW.findall(examples[1])
    else:
        return
    for text in filter(str.strip, texts):
        means = meaning(text)
        is_whole = " " in text and not (placeholders(text) or is_windows_line(text))
        is_own = text.split()[0] in programs or (
            text.startswith("npx ") and means.program in programs | fetched
        )
        if is_whole and means.role == "use" and is_own:
            yield _command(part, text)


def _command(part: Part, text: str) -> Part:
    quoted = part_at(part, text)
    return replace(
        quoted,
        origin=replace(quoted.origin, passage=part.block),
        kind="commands",
        key=text,
        file="",
        example=None,
        skipped="",
        commands=[Typed(text, is_synopsis=True)],
        assumption=f"Ran `{text}`, which the page quotes at {quoted.place}.",
    )
