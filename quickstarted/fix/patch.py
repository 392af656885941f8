"""Changed files, held in memory until the user asks for them to be written."""

from __future__ import annotations

import difflib
import html
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from quickstarted.errors import UsageError
from quickstarted.events import Block
from quickstarted.markup.project import HTML_SUFFIXES
from quickstarted.project import inside

_BOM = "\ufeff"


class Unfit(Exception):
    """An edit cannot be offered. The message says why, as a clause."""


@dataclass(frozen=True)
class ChangedFile:
    name: str  # relative to the project's root
    old: str
    new: str


@dataclass(frozen=True)
class Patch:
    files: Mapping[Path, ChangedFile] = field(default_factory=dict)

    def text(self, path: Path) -> str:
        """The file as the patch leaves it, with its line ends and byte order mark."""
        return self.files[path].new if path in self.files else _read(path)

    def with_text(self, root: Path, path: Path, text: str) -> Patch:
        old = self.files[path].old if path in self.files else _read(path)
        changed = ChangedFile(path.relative_to(root).as_posix(), old, text)
        return Patch({**self.files, path: changed})

    def with_block(self, root: Path, block: Block, text: str) -> Patch:
        """Give a block new text, and keep the markup around it."""
        path = source_of(root, block.file, block.line)
        lines, start = _lines(self.text(path)), (block.line or 1) - 1
        old, new = block.text.split("\n"), text.split("\n")
        source = lines[start : start + len(old)]
        if len(source) < len(old):
            raise Unfit(f"{block.file} does not hold the block line for line")
        is_html = path.suffix.lower() in HTML_SUFFIXES
        lines[start : start + len(old)] = _edited(source, old, new, is_html)
        return self.with_text(root, path, "".join(lines))

    def with_comment(self, root: Path, file: str | None, line: int | None, comment: str) -> Patch:
        """Put a comment above the code block whose text starts at `line`."""
        path = source_of(root, file, line)
        lines, start = _lines(self.text(path)), (line or 1) - 1
        is_rst = path.suffix.lower() == ".rst"
        at = _top_of_rst_block(lines, start) if is_rst else _top_of_block(lines, start)
        margin, end = _margin(lines[at]), _line_end(lines)
        if at == start and not is_rst:  # an indented block
            margin = re.sub(r"(?: {4}|\t)$", "", margin)
        mark = _BOM * lines[at].startswith(_BOM)
        lines[at] = f"{mark}{margin}{comment}{end * (1 + is_rst)}{lines[at].removeprefix(_BOM)}"
        return self.with_text(root, path, "".join(lines))

    @property
    def drafts(self) -> dict[Path, str]:
        """What a rerun reads in place of each file."""
        return {
            path: re.sub(r"\r\n?", "\n", each.new.removeprefix(_BOM))
            for path, each in self.files.items()
        }

    def diff(self) -> str:
        """A unified diff that `git apply` takes in the project's root."""
        rows = (
            row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n"
            for each in sorted(self.files.values(), key=lambda each: each.name)
            for row in difflib.unified_diff(
                re.findall(r"[^\n]*\n|[^\n]+", each.old),
                re.findall(r"[^\n]*\n|[^\n]+", each.new),
                f"a/{each.name}" + "\t" * (" " in each.name),
                f"b/{each.name}" + "\t" * (" " in each.name),
            )
        )
        return "".join(rows)

    def write(self) -> None:
        for path, each in self.files.items():
            if _read(path) != each.old:
                raise UsageError(f"{each.name} changed meanwhile, so nothing was written.")
        for path, each in self.files.items():
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".qs-") as folder:
                draft = Path(folder, path.name)
                draft.write_bytes(each.new.encode())
                shutil.copymode(path, draft)
                draft.replace(path)


def source_of(root: Path, file: str | None, line: int | None) -> Path:
    if not (file and line):
        raise Unfit("the page has no local source; set `docs.source` in a task to name it")
    try:
        return inside(root, root, file)
    except ValueError:
        raise Unfit(f"{file} is not inside the project") from None


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        raise Unfit(f"{path.name} is not a UTF-8 file in the project") from None


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def _line_end(lines: list[str]) -> str:
    return lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"


def _margin(line: str) -> str:
    """The indentation and the quotation marks that markup puts before a line."""
    return line[: len(line) - len(line.lstrip(" \t>"))]


def _top_of_block(lines: list[str], start: int) -> int:
    if start and re.match(r"[\ufeff \t>]*(?:```|~~~)", lines[start - 1]):
        return start - 1
    return start


def _top_of_rst_block(lines: list[str], start: int) -> int:
    """The directive or the paragraph that introduces the block, if it is indented under one."""
    depth = len(lines[start]) - len(lines[start].lstrip())
    above = (n for n in reversed(range(start)) if lines[n].strip())
    at = next((n for n in above if len(lines[n]) - len(lines[n].lstrip()) < depth), start)
    while at and lines[at - 1].strip():
        at -= 1
    return at


def _edited(source: list[str], old: list[str], new: list[str], is_html: bool) -> Iterator[str]:
    """The source's lines, changed as `old` is changed into `new`."""
    end = _line_end(source)
    bare = [line.rstrip("\r\n") for line in source]
    whole = ((a.rstrip(), b.rstrip()) for a, b in zip(bare, old, strict=True) if b.strip())
    margins = (line.removesuffix(row) for line, row in whole if line.endswith(row))
    margin = next((each for each in margins if each == _margin(each)), None)
    lines: list[str] = []
    for tag, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            lines += source[a:b]
            continue
        paired = min(b - a, d - c)
        for n in range(paired):
            line_end = source[a + n][len(bare[a + n]) :]
            lines.append(_changed(bare[a + n], old[a + n], new[c + n], is_html) + line_end)
        if b - a != d - c and (margin is None or is_html):
            raise Unfit("lines cannot be added to that markup, or taken from it")
        lines += [f"{margin}{row}".rstrip() + end for row in new[c + paired : d]]
    for line in lines[:-1]:
        yield line if line.endswith(("\n", "\r")) else line + end
    yield from lines[-1:]


def _changed(line: str, old: str, new: str, is_html: bool) -> str:
    """Replace the whole row if the source has it, or else just the words that differ."""
    words = [re.findall(r"\s+|\S+", row) for row in (old, new)]
    for side in (0, -1):
        while min(map(len, words)) > 1 and words[0][side] == words[1][side]:
            del words[0][side], words[1][side]
    for before, after in ((old.rstrip(), new.rstrip()), tuple(map("".join, words))):
        if is_html:
            before, after = (html.escape(text, quote=False) for text in (before, after))
        if line.rstrip().endswith(before) and before == old.rstrip():
            return line.rstrip().removesuffix(before) + after + line[len(line.rstrip()) :]
        if line.count(before) == 1:
            return line.replace(before, after)
    raise Unfit("the page's source spells that line differently")
