"""Files into and out of a workspace. They travel as archives, and no link is ever followed."""

from __future__ import annotations

import hashlib
import os
import shutil
import tarfile
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from io import BufferedRandom
from pathlib import Path, PurePosixPath
from typing import IO, cast

from quickstarted.project import CONFIG_NAME


def pack(files: Mapping[str, Path], hidden: Collection[Path] = ()) -> IO[bytes]:
    """An archive of workspace path -> file or folder, less `hidden` files and our own folders."""
    archive = spool(())
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, source in files.items():
            for path in _walk(source, hidden):
                arcname = (PurePosixPath(name) / path.relative_to(source).as_posix()).as_posix()
                tar.add(path, arcname, recursive=False, filter=_owned_by_root)
    archive.seek(0)
    return archive


def _walk(path: Path, hidden: Collection[Path]) -> Iterator[Path]:
    if path in hidden:
        return
    yield path
    if path.is_dir() and not path.is_symlink():
        for child in sorted(path.iterdir()):
            if child.name not in (".git", ".quickstarted", CONFIG_NAME):
                yield from _walk(child, hidden)


def _owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return None if member.isdev() else member


def digest(archive: IO[bytes]) -> str:
    archive.seek(0)
    return hashlib.file_digest(cast("BufferedRandom", archive), "sha256").hexdigest()


def spool(chunks: Iterable[bytes]) -> IO[bytes]:
    """A temporary file that holds these bytes."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    file.writelines(chunks)
    file.seek(0)
    return file


def archive_of(members: Mapping[str, IO[bytes]]) -> IO[bytes]:
    """An archive of name -> content."""
    archive = spool(())
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = content.seek(0, os.SEEK_END)
            content.seek(0)
            tar.addfile(member, content)
    archive.seek(0)
    return archive


def unpack(archive: IO[bytes], target: Path) -> None:
    """Write the archive of one folder into a new folder.

    Symbolic links are made last, so nothing is written through one. tarfile's own filters
    would refuse the absolute links of every virtualenv.
    """
    target.mkdir(parents=True)
    links = []
    with tarfile.open(fileobj=archive) as tar:
        for member in tar:
            parts = PurePosixPath(member.name).parts[1:]
            if not parts or ".." in parts:
                continue
            path = target.joinpath(*parts)
            if member.issym():
                links.append((path, member.linkname))
            elif member.isdir():
                path.mkdir(exist_ok=True)
            elif (member.isfile() or member.islnk()) and (content := tar.extractfile(member)):
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
                path.chmod(member.mode & 0o755 | 0o600)
                os.utime(path, (member.mtime, member.mtime))
    for path, destination in links:
        if path.parent.resolve().is_relative_to(target.resolve()):
            path.symlink_to(destination)
