"""What has to be the same for a resumed run or another shard to belong to a sweep."""

from __future__ import annotations

import hashlib
from pathlib import Path
from urllib.parse import unquote

from quickstarted.docs.options import DocsOptions
from quickstarted.readers.agents import version_of
from quickstarted.readers.reader import Reader
from quickstarted.readers.replay import REPLAY
from quickstarted.task.model import Task


def fingerprint(task: Task, reader: Reader, image: str, docs: DocsOptions) -> str:
    """The same on every machine of a sharded sweep, wherever the project is checked out.

    Pages on the web are not known yet. The summary keeps their versions apart by their hashes.
    """
    text = task.model_dump_json().replace(task.root.as_uri(), "").replace(f'"{task.root}', '"')
    name = f"{reader.name}@{version}" if (version := version_of(reader)) else reader.name
    who = REPLAY if name == REPLAY else (name, reader.model)
    mirrors = sorted(each.replace(f"={task.root}/", "=").rstrip("/") for each in docs.docs_from)
    digest = hashlib.sha256(repr((text, who, image, docs.affordances, mirrors)).encode())
    for page in local_pages(task):
        digest.update(_content_hash(page))
    return digest.hexdigest()[:16]


def local_pages(task: Task) -> list[Path]:
    urls = (url for url in task.docs.route if url.startswith("file://"))
    return [Path(unquote(url.removeprefix("file://"))) for url in urls]


def _content_hash(page: Path) -> bytes:
    try:
        with page.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:  # the attempt reports that
        return b""
