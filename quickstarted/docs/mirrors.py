"""`--docs-from`: production addresses answered from a folder or a preview."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from quickstarted.docs.address import Address, is_web, parse
from quickstarted.errors import UsageError
from quickstarted.markup.failures import Blocked, ReadError
from quickstarted.markup.project import PAGE_SUFFIXES, SOURCE_SUFFIXES, Project, find_page, real


def _below(prefix: str, url: str) -> str | None:
    """What follows the prefix, which ends at a whole path segment."""
    rest = url.removeprefix(prefix)
    return rest if rest != url and rest[:1] in ("", "/", "?") else None


@dataclass(frozen=True)
class Preview:
    prefix: str
    target: str

    def address(self, production: Address) -> Address:
        return parse(self.target + production.url.removeprefix(self.prefix))

    def production(self, url: str) -> str:
        rest = _below(self.target, url)
        return url if rest is None else self.prefix + rest


@dataclass(frozen=True)
class Folder:
    prefix: str
    path: Path

    def file(self, address: Address, private: frozenset[Path] = frozenset()) -> Path:
        rest = (address.origin + address.path).removeprefix(self.prefix)
        site = Project(self.path, private)
        wanted = site.reachable(self.path / unquote(rest).lstrip("/"))
        found = find_page(wanted / "index" if wanted == self.path else wanted)
        if found is None:
            raise ReadError("not_found", "the --docs-from folder has no such page")
        return site.page(found, (*PAGE_SUFFIXES, ".txt"))

    def base(self, file: Path) -> str:
        """What the file's relative links start from."""
        url = f"{self.prefix}/{quote(file.relative_to(self.path).as_posix())}"
        return url.removesuffix(file.name) if file.name == "index.html" else url

    def is_source(self, address: Address) -> bool:
        """Whether a Markdown address is the page itself, and not the twin of a built one."""
        try:
            file = self.file(address)
        except (ReadError, Blocked):
            return False
        page = find_page(file.with_suffix(""))
        return page is not None and page.suffix in SOURCE_SUFFIXES


class Mirrors:
    def __init__(self, arguments: tuple[str, ...]) -> None:
        self._mirrors = sorted(map(_mirror, arguments), key=lambda each: -len(each.prefix))

    def find(self, address: Address) -> Preview | Folder | None:
        return next((m for m in self._mirrors if _below(m.prefix, address.url) is not None), None)


def _mirror(argument: str) -> Preview | Folder:
    url, _, target = argument.partition("=")
    if not is_web(url) or not target:
        raise UsageError(
            f"--docs-from {argument}: write URL=DIR or URL=URL, such as https://docs.acme.dev/=site"
        )
    try:
        prefix = parse(url).url.rstrip("/")
        if re.match(r"\w+://", target):
            return Preview(prefix, parse(target).url.rstrip("/"))
    except Blocked as error:
        raise UsageError(f"--docs-from: {error}") from None
    folder = real(Path(target).expanduser())
    if not folder.is_dir():
        raise UsageError(f"--docs-from {argument}: {target} is not a folder")
    return Folder(prefix, folder)
