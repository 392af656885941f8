"""Read what an index says about a wheel, an sdist or an npm tarball. Runs on the host."""

from __future__ import annotations

import base64
import hashlib
import json
import re
import tarfile
import zipfile
import zlib
from email.parser import HeaderParser
from pathlib import Path

from .downloads import python_name
from .packages import Archive

_MAX_METADATA = 8 << 20


def _member(path: Path, pattern: str) -> str:
    """The text of the first file in the archive whose name matches."""
    data = None
    if path.suffix in (".whl", ".zip"):
        with zipfile.ZipFile(path) as archive:
            if name := next((n for n in archive.namelist() if re.fullmatch(pattern, n)), None):
                data = archive.open(name).read(_MAX_METADATA + 1)
    else:
        with tarfile.open(path) as tar:
            found = next((m for m in tar if m.isfile() and re.fullmatch(pattern, m.name)), None)
            if found and (file := tar.extractfile(found)):
                data = file.read(_MAX_METADATA + 1)
    if data is None:
        raise ValueError(f"it has no {pattern.rpartition('/')[2]}")
    if len(data) > _MAX_METADATA:
        raise ValueError(f"its metadata is larger than {_MAX_METADATA >> 20} MB")
    return data.decode("utf-8-sig", errors="replace")


def _identity(path: Path) -> tuple[str, object, object, str]:
    if path.suffix == ".tgz":
        text = _member(path, r"(\./)?[^/]+/package.json")
        manifest = json.loads(text)
        if not isinstance(manifest, dict):
            raise ValueError("its package.json is not an object")
        return "npm", manifest.get("name"), manifest.get("version"), text
    is_wheel = path.suffix == ".whl"
    text = _member(path, r"[^/]+\.dist-info/METADATA" if is_wheel else r"(\./)?[^/]+/PKG-INFO")
    headers = HeaderParser().parsestr(text)
    return "pypi", python_name(headers.get("Name", "")), headers["Version"], text


def describe(path: Path) -> Archive:
    """Raises ValueError, with a sentence, for a file that is none of the three."""
    try:
        ecosystem, name, version, metadata = _identity(path)
        if not (name and version and isinstance(name, str) and isinstance(version, str)):
            raise ValueError("its metadata lacks a name or a version")
        digests = []
        for algorithm in ("sha256", "sha1", "sha512"):
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, algorithm))
    except (OSError, EOFError, ValueError, zlib.error, tarfile.TarError, zipfile.error) as error:
        problem = "it is not a tar archive" if isinstance(error, tarfile.ReadError) else error
        raise ValueError(
            f"{path.name} is not a wheel, an sdist or an npm tarball: {problem}."
        ) from error
    return Archive(
        ecosystem=ecosystem,
        name=name,
        version=version,
        filename=path.name,
        metadata=metadata,
        size=path.stat().st_size,
        sha256=digests[0].hexdigest(),
        sha1=digests[1].hexdigest(),
        integrity="sha512-" + base64.b64encode(digests[2].digest()).decode(),
    )
