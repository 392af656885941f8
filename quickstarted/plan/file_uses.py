"""Which later steps use a file that the page has its reader save."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Sequence
from pathlib import PurePosixPath

from quickstarted.plan import commands
from quickstarted.plan.naming import quoted_files
from quickstarted.plan.parts import Part, Typed

_LOADED_BY_TOOLS = re.compile(
    r"config|settings|conftest|setup\.py|__init__|\.d\.ts|rc\.|^test_|[._](?:test|spec)\."
)

_TOOL_REACH = 12  # how many blocks may stand between a file and a tool that finds it


class FileUses:
    def __init__(self, parts: Sequence[Part]) -> None:
        self._last = _last_uses(parts)
        self._tools = [i for i, part in enumerate(parts) if any(map(_finds_its_files, part.kept))]

    def is_run(self, name: str, index: int) -> bool:
        """Whether a command after the part at this index names the file, or would find it."""
        following = self._tools[bisect(self._tools, index) :][:1]
        finds_it = any(each <= index + _TOOL_REACH for each in following)
        return finds_it or self._last.get(f"${name}", -1) > index

    def is_loaded(self, name: str, index: int) -> bool:
        """Whether another program may load the file."""
        path = PurePosixPath(name)
        is_named = any(self._last.get(key, -1) > index for key in (path.stem, path.suffix))
        return is_named or self.is_run(name, index) or bool(_LOADED_BY_TOOLS.search(path.name))


def _finds_its_files(typed: Typed) -> bool:
    """Whether it may be a tool, such as a test runner, that needs no file's name."""
    names_one = commands.named_files(typed.text) or commands.LOCAL_URL.search(typed.text)
    return typed.meaning.role == "use" and not names_one


def _last_uses(parts: Sequence[Part]) -> dict[str, int]:
    """For each word, the last part that could use a file of that name.

    `$NAME` stands for a file that a command names, and an ending for a file of that kind that no
    block is.
    """
    last: dict[str, int] = {}
    saved = {part.file for part in parts}
    for index, part in enumerate(parts):
        used = [each.text for each in part.kept if each.meaning.role == "use"]
        runs = part.example and not (part.skipped or part.example.problem)
        modules = part.example.modules if part.example and runs else ()
        last |= dict.fromkeys(re.findall(r"[\w-]+", " ".join([*used, *modules])), index)
        quoted = quoted_files(part.example.source) if part.example and runs else ()
        last |= {PurePosixPath(name).stem: len(parts) for name in quoted if name != part.file}
        named = {name for text in used for name in commands.named_files(text)}
        last |= {f"${name}": index for name in named}
        unknown = named - saved
        last |= {PurePosixPath(name).suffix or name: index for name in unknown}
    return last
