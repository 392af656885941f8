"""Follows the file that a tutorial is working on, as its reader does.

A tutorial names a file once, often sentences before its text or only after it, and then adds to
it block by block until a command runs it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from quickstarted.plan import cues, files
from quickstarted.plan.commands import EDITORS, named_files
from quickstarted.plan.parts import Part
from quickstarted.plan.steps import Doubt

_REACH = 3  # how many blocks may stand between a name and its file
_NAME = re.compile(r"(?<![\w./:$~{}-])((?:\./)?\.?[\w/-]+(?:\.[\w-]+)+)")
_MAKES = re.compile(r"(?i)\b(?:creat\w+|make|sav\w+|write|new file|called|named|put|paste|open)\b")
_SAVES_THE_ABOVE = re.compile(r"(?i)\b(?:sav\w+|put|call|name)\b.{0,30}\b(?:it|this|that|above)\b")
_PACKAGE_KEYS = re.compile(r'^\s*\{?\s*"(?:scripts|type": "module)"', re.MULTILINE)
_OPENS = EDITORS | {"touch"}


def name_from_prose(parts: Sequence[Part]) -> None:
    """`parts` still has the paragraphs in it."""
    taken = {part.file for part in parts}
    announced: dict[str, int] = {}  # a name, and how many blocks it is still good for
    last: Part | None = None
    for part in (each for each in parts if not each.skipped or _is_unnamed(each)):
        if part.kind == "prose":
            for sentence in cues.sentences(part.block.text.replace("\n", " ")):
                names = [x for x in _NAME.findall(sentence) if x not in taken]
                if last and _SAVES_THE_ABOVE.search(sentence) and "following" not in sentence:
                    names = [x for x in names if not _claim(last, x, taken)]
                announced |= dict.fromkeys(names if _MAKES.search(sentence) else (), _REACH)
            continue
        if part.block.headings != (last.block.headings if last else ()):
            announced |= {
                name: 1 for name in _NAME.findall(part.block.heading) if name not in taken
            }
        for name in [x for x in reversed(announced) if _claim(part, x, taken)]:
            del announced[name]
        if part.block.language.startswith("json") and _PACKAGE_KEYS.search(part.block.text):
            _claim(part, "package.json", set())
        if part.block.language == "toml" and part.block.text.startswith("[tool."):
            _claim(part, "pyproject.toml", set())
        announced = {name: reach - 1 for name, reach in announced.items() if reach > 1}
        opened = (
            x for each in part.kept if each.meaning.program in _OPENS for x in each.meaning.operands
        )
        announced |= dict.fromkeys(opened, 2)
        last = part


def _is_unnamed(part: Part) -> bool:
    is_code = part.kind == "example" and not part.skipped
    return bool(is_code and part.example and not part.example.is_transcript) or (
        part.kind == "other" and part.skipped.endswith("no file name")
    )


def _claim(part: Part, name: str, taken: set[str]) -> bool:
    if not part.is_block or not _is_unnamed(part) or not files.fits(name, part.block, part.example):
        return False
    part.kind, part.file, part.skipped, part.named_by = "file", name, "", "the text near it"
    taken.add(name)
    return True


def add_to_files(parts: Sequence[Part]) -> None:
    """Append each block that goes on from a saved program, up to the command that runs it."""
    current: Part | None = None
    names: set[str] = set()
    waiting: list[Part] = []
    has_run = False
    for part in (each for each in parts if not each.skipped):
        example = part.example
        if part.kind == "file" and example and not part.appends:
            current, names, waiting, has_run = part, set(example.defines), [], False
        elif current and part.kind == "example" and example and not example.is_transcript:
            if files.is_excerpt(part.block.text, current.block.text):
                part.skipped = f"it repeats a part of {current.file}"
            elif _goes_on(part, current, names) or (has_run and example.defines & names):
                names |= example.defines
                waiting.append(part)
                what = f"the block at {part.place} may belong in {current.file}"
                whole = part.correction("save", current.file)
                part.doubts.append(
                    Doubt(what, (whole,), part.block.text if has_run else "", file=current.file)
                )
        elif current and not has_run and _runs(part, current.file):
            for each in waiting:
                each.kind, each.file, each.appends = "file", current.file, True
                each.assumption = f"Added the block at {each.place} to {current.file}."
            has_run = True


def _goes_on(part: Part, file: Part, names: set[str]) -> bool:
    example = part.example
    assert example and file.example
    only_defines = not (example.imports or example.acts) and bool(example.defines - names)
    same_language = example.language == file.example.language and not example.problem
    is_optional = cues.CONDITIONAL.search(cues.last_sentence(part.block.before))
    return same_language and not is_optional and bool(example.uses & names or only_defines)


def _runs(part: Part, file: str) -> bool:
    """Whether a command names the file, or is a tool that finds its file by itself."""
    stem = re.compile(rf"\b{re.escape(PurePosixPath(file).stem)}\b")
    uses = (each.text for each in part.kept if each.meaning.role == "use")
    return any(stem.search(text) or not named_files(text) for text in uses)
