"""Names the blocks that a later step needs as files, and that nothing else makes."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence

from quickstarted.markup.text import is_file_name
from quickstarted.plan import cues, files
from quickstarted.plan.commands import calls, made_files, named_files
from quickstarted.plan.kinds import PLAIN
from quickstarted.plan.parts import Part

_REACH = 8  # how many blocks back a file may stand
_QUOTED_NAME = re.compile(r"""["'`](?:\./)?([\w./-]+\.\w{1,5})["'`]""")


def name_files(parts: Sequence[Part]) -> None:
    recent: deque[Part] = deque(maxlen=_REACH)
    made: set[str] = set()
    generated = False  # a tool has made files that the page does not show
    for part in parts:
        if not part.is_block and part.kind != "commands":
            continue
        for name in dict.fromkeys(_needs(part)):
            if _name(name, part, recent, exists=generated or name in made):
                made.add(name)
        for each in part.kept:
            made.update(x for x in made_files(each.text) if "touch" not in each.text)
            generated |= each.meaning.role == "scaffold" or each.meaning.program == "git clone"
        made.add(part.file)
        recent.append(part)


def with_inputs_first(parts: list[Part]) -> list[Part]:
    """A page may give a command first, and then the file that the command reads."""
    made: set[str] = set()
    for index, part in enumerate(parts):
        uses = [each.text for each in part.kept if each.meaning.role == "use"]
        written = {name for each in part.kept for name in made_files(each.text)}
        read = {x for text in uses for x in named_files(text)} - made - written
        for later in parts[index + 1 : index + 3] if read else ():
            is_beside = later.block.headings == part.block.headings and not later.skipped
            if later.file in read and is_beside and not cues.output_certainty(later.block):
                later.assumption = f"Saved {later.file} before the command that stands above it."
                parts.remove(later)
                parts.insert(index, later)
        made |= {part.file, *written}
        if any(each.meaning.role == "scaffold" for each in part.kept):
            break  # which makes files that the page then only shows
    return parts


def _needs(part: Part) -> Iterator[str]:
    for each in part.kept:
        yield from named_files(each.text)
        if any(_finds_app_py(words) for words in calls(each.text)):
            yield "app.py"
    if part.example and not part.skipped:
        yield from quoted_files(part.example.source)


def _finds_app_py(words: tuple[str, ...]) -> bool:
    return words[0] == "flask" and not {"--app", "-A", "--version"} & set(words)


def quoted_files(code: str) -> list[str]:
    names = _QUOTED_NAME.findall(code)
    return [name for name in names if is_file_name(name.removeprefix("/path/to/"))]


def _name(name: str, user: Part, recent: Sequence[Part], *, exists: bool) -> bool:
    """Give the name to the block that the user most likely means, if there is one."""
    unnamed: list[Part] = []  # the nearest first
    for part in reversed(recent):
        if part.file == name or part.origin.url != user.origin.url:
            break
        if part.file.endswith(f"/{name}") and part.named_by != "`save`" and not exists:
            _save(part, name, user, said=True)  # its comment gives its path in the repository
            return True
        if _may_be(part, name):
            unnamed.append(part)
    mention = re.compile(rf"(?<![\w.-]){re.escape(name)}\b")
    stem = re.escape(name.removesuffix(".py").rpartition("/")[2])
    if needed := re.search(rf"\b{stem}:(\w+)", user.block.text):  # as in `uvicorn main:app`
        fits = (
            index
            for index, x in enumerate(unnamed)
            if x.example and (needed[1] in x.example.defines or mention.search(x.block.before))
        )
        unnamed = unnamed[next(fits, len(unnamed)) :]
    first = _likeliest(unnamed, mention, user, recent, exists=exists)
    if first is None:
        if exists and any(x.example for x in unnamed):
            for each in user.kept:
                each.guess = f"a block before it may be meant to change {name}"
        return False
    said = any(map(mention.search, (first.block.before, first.block.after, user.block.before)))
    _save(top := first, name, user, said)
    for each in user.kept if not said and first.block.headings != user.block.headings else ():
        each.guess = first.guess
    defined = set(first.example.defines if first.example else ())
    lacking = set(first.example.uses if first.example else ())
    for earlier in unnamed[unnamed.index(first) + 1 :]:  # the blocks that it builds on
        if earlier.example and not earlier.example.problem and earlier.example.defines & lacking:
            lacking = (lacking - earlier.example.defines) | earlier.example.uses
            top.appends = True
            _save(top := earlier, name, user, said)
    for later in reversed(unnamed[: unnamed.index(first)]):
        if later.example and not later.example.problem and later.example.uses & defined:
            _save(later, name, user, said)
            later.appends = True
            defined |= later.example.defines
    return True


def _likeliest(
    unnamed: list[Part],
    mention: re.Pattern[str],
    user: Part,
    recent: Sequence[Part],
    *,
    exists: bool,
) -> Part | None:
    mentioned = [x for x in unnamed if mention.search(x.block.before[-200:])]
    near = [x for x in unnamed if x.block.headings == user.block.headings or x is recent[-1]]
    names_an_app = any(re.search(r"\w:[a-z_]", each.text) for each in user.kept) and not exists
    near = near or [x for x in unnamed[:1] if names_an_app and x.example]
    near = [x for x in near if x.example or x.block.language not in PLAIN]
    if user.example or all(each.meaning.role != "use" for each in user.kept) or exists:
        near = [x for x in near if bool(x.example) == (exists and not user.example)]
    is_named_otherwise = (
        not exists and bool(recent) and bool(recent[-1].file and recent[-1].example)
    )
    candidates = [x for x in unnamed if x in mentioned or (x in near and not is_named_otherwise)]
    whole = [x for x in candidates if not x.example or x.example.imports]
    return next(iter(whole or [x for x in candidates if x in mentioned or not exists]), None)


def _may_be(part: Part, name: str) -> bool:
    if part.kind == "example":
        code = part.example
        ending = "py" if code and code.language == "python" else "js|mjs|cjs|ts|mts"
        whole = bool(code and not code.is_transcript)
        return whole and not part.skipped and bool(re.search(rf"\.(?:{ending})x?$", name))
    unnamed = part.kind == "other" and part.skipped.endswith("no file name")
    is_code = name.endswith((".py", ".js", ".ts"))
    return unnamed and files.suits(name, part.block) and not is_code


def _save(part: Part, name: str, user: Part, said: bool) -> None:
    part.kind, part.file, part.skipped = "file", name, ""
    part.named_by = f"the step at {user.place}"
    part.assumption = f"Saved the block at {part.place} as {name}, which a later step uses."
    if not said:
        part.guess = f"the page does not say that the block at {part.place} is {name}"
