"""A task's own packages, served as the only versions of their names."""

from __future__ import annotations

import hashlib
import html
import json
import re
from collections.abc import Iterable
from email.parser import HeaderParser
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from . import registries
from .downloads import identify, python_name

_FILES = "/quickstarted-packages"
_SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"
# Old enough for the clients that pass over new releases.
_PUBLISHED = "2001-01-01T00:00:00.000Z"
_NPM_NAME = r"(?P<name>(@[^/]+/)?[^/@][^/]*)"


class Archive(NamedTuple):
    ecosystem: str
    name: str
    version: str
    filename: str
    metadata: str  # METADATA, PKG-INFO or package.json
    size: int
    sha256: str
    sha1: str
    integrity: str


class Document(NamedTuple):
    body: str
    content_type: str = "application/json"
    status: int = 200


_WITHHELD = Document("Only the task's `packages` are served under this name.\n", "text/plain", 404)


def _file_path(archive: Archive) -> str:
    return f"{_FILES}/{archive.sha256}/{archive.filename}"


def _python_file(archive: Archive, origin: str) -> dict[str, Any]:
    metadata = {"sha256": hashlib.sha256(archive.metadata.encode()).hexdigest()}
    return {
        "filename": archive.filename,
        "url": origin + quote(_file_path(archive)),
        "hashes": {"sha256": archive.sha256},
        "requires-python": HeaderParser().parsestr(archive.metadata)["Requires-Python"],
        "core-metadata": archive.filename.endswith(".whl") and metadata,
        "size": archive.size,
        "upload-time": _PUBLISHED,
    }


def _simple_index(archives: list[Archive], origin: str, accept: str) -> Document:
    files = [_python_file(archive, origin) for archive in archives]
    if _SIMPLE_JSON in accept:
        versions = sorted({archive.version for archive in archives})
        index = {"name": archives[0].name, "files": files, "versions": versions}
        return Document(json.dumps({"meta": {"api-version": "1.1"}, **index}), _SIMPLE_JSON)
    links = [
        f'<a href="{html.escape(file["url"])}#sha256={file["hashes"]["sha256"]}" '
        f'data-requires-python="{html.escape(file["requires-python"] or "")}">'
        f"{html.escape(file['filename'])}</a>"
        for file in files
    ]
    return Document(f"<!DOCTYPE html><html><body>{''.join(links)}</body></html>", "text/html")


def _release(archives: list[Archive], origin: str) -> Document:
    """One version in PyPI's JSON API, which Poetry reads."""
    headers = HeaderParser().parsestr(archives[0].metadata)
    info = {
        "name": archives[0].name,
        "version": archives[0].version,
        "summary": headers.get("Summary", ""),
        "requires_dist": headers.get_all("Requires-Dist"),
        "requires_python": headers["Requires-Python"],
        "yanked": False,
    }
    urls = [
        _python_file(archive, origin)
        | {
            "digests": {"sha256": archive.sha256},
            "packagetype": "bdist_wheel" if archive.filename.endswith(".whl") else "sdist",
        }
        for archive in archives
    ]
    return Document(json.dumps({"info": info, "urls": urls}))


def _manifest(archive: Archive, registry: str) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(archive.metadata)
    file = f"{archive.name}/-/{archive.name.rpartition('/')[2]}-{archive.version}.tgz"
    dist = {"tarball": f"{registry}/{file}", "shasum": archive.sha1, "integrity": archive.integrity}
    installs = {"preinstall", "install", "postinstall"} & set(manifest.get("scripts") or ())
    return manifest | {"dist": dist, "hasInstallScript": bool(installs)}


def _packument(archives: list[Archive], registry: str) -> Document:
    versions = {archive.version: _manifest(archive, registry) for archive in archives}
    document = {
        "name": archives[0].name,
        "dist-tags": {"latest": archives[0].version},
        "versions": versions,
        "modified": _PUBLISHED,
        "time": dict.fromkeys(["created", "modified", *versions], _PUBLISHED),
    }
    return Document(json.dumps(document))


def _age(archive: Archive) -> tuple[list[int], bool, list[int]]:
    release, _, early = archive.version.partition("-")
    numbers = [[int(n) for n in re.findall(r"[0-9]{1,18}", part)] for part in (release, early)]
    return numbers[0], not early, numbers[1]


class Packages:
    def __init__(self, archives: Iterable[Archive]) -> None:
        self._archives = sorted(archives, key=_age, reverse=True)

    def _named(self, ecosystem: str, name: str, version: str | None = None) -> list[Archive]:
        """The newest comes first."""
        named = [a for a in self._archives if (a.ecosystem, a.name) == (ecosystem, name)]
        return [archive for archive in named if version in (None, archive.version)]

    def answer(self, origin: str, path: str, accept: str, agent: str) -> Archive | Document | None:
        """What to serve in the registry's place, if the request is about one of the names."""
        if not self._archives:
            return None
        plain = unquote(path)
        for archive in self._archives:
            if plain == _file_path(archive):
                return archive
            if plain == _file_path(archive) + ".metadata":
                return Document(archive.metadata, "text/plain")
        if (file := identify(path)) and self._named(file.ecosystem, file.name):
            if file.ecosystem == "npm":
                return next(iter(self._named(*file)), _WITHHELD)
            return _WITHHELD if urlsplit(origin).hostname == registries.PYPI_FILES else None
        return self._python(origin, plain, accept) or self._npm(origin, plain, accept, agent)

    def _python(self, origin: str, path: str, accept: str) -> Document | None:
        folder, _, name = path.rstrip("/").rpartition("/")
        is_index = folder.endswith(("/simple", "/+simple")) or "vnd.pypi.simple" in accept
        if is_index and (archives := self._named("pypi", python_name(name))):
            return _simple_index(archives, origin, accept)
        match = re.fullmatch(r"/pypi/([^/]+)(?:/([^/]+))?/json/?", path)
        if match and (archives := self._named("pypi", python_name(match[1]))):
            release = self._named("pypi", archives[0].name, match[2] or archives[0].version)
            return _release(release, origin) if release else _WITHHELD
        return None

    def _npm(self, origin: str, path: str, accept: str, agent: str) -> Document | None:
        if urlsplit(origin).hostname in (registries.NPM, registries.YARN):
            match = re.fullmatch(rf"(?P<prefix>)/{_NPM_NAME}(/(?P<version>[^/]+))?/?", path)
        elif "vnd.npm" in accept or agent.lower().startswith(("npm/", "pnpm/", "yarn/", "bun/")):
            match = re.fullmatch(rf"(?P<prefix>.*?)/{_NPM_NAME}(?P<version>)", path)
        else:
            return None
        if not match or not (archives := self._named("npm", match["name"])):
            return None
        if not match["version"]:
            return _packument(archives, origin + match["prefix"])
        if match["version"] != "latest":
            archives = self._named("npm", match["name"], match["version"])
        return Document(json.dumps(_manifest(archives[0], origin))) if archives else _WITHHELD
