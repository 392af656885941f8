"""Keeps the report's compiled templates, since compiling them takes longer than a short attempt."""

from __future__ import annotations

import contextlib
import hashlib
import pickle
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from quickstarted.user_cache import user_cache


def folder() -> Path:
    return user_cache("templates")


class TemplateCache(jinja2.FileSystemBytecodeCache):
    """An entry that cannot be read or written is only a miss.

    Jinja notices a changed template, but not changed settings, so entries are named after the
    file that holds those.
    """

    def __init__(self, settings: Path) -> None:
        digest = hashlib.sha256(settings.read_bytes() + jinja2.__version__.encode()).hexdigest()
        super().__init__(str(folder()), f"{digest[:12]}-%s")

    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        """Without the path, or each new virtual environment would add to the folder."""
        return name

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            Path(self.directory).mkdir(mode=0o700, parents=True, exist_ok=True)
            super().dump_bytecode(bucket)
