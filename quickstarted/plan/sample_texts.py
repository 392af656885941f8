"""What a sample of each kind of file holds."""

from __future__ import annotations

import json
import struct
import zlib
from pathlib import PurePosixPath

from quickstarted.plan.commands import NEW_PROJECT

_NOTEBOOK = {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
_PACKAGE = json.dumps({"name": NEW_PROJECT, "version": "1.0.0", "private": True})
_TEXTS = {
    "js mjs cjs jsx ts mts cts tsx": 'console.log("Hello");',
    "py": '"""Says hello."""\n\nprint("Hello")',
    "sh": '#!/bin/sh\necho "Hello"',
    "md markdown mdx": "# Hello\n\nSome text.",
    "rst": "Hello\n=====\n\nSome text.",
    "txt log": "Hello",
    "html htm": '<!DOCTYPE html>\n<html lang="en">\n  <head>\n    <title>Hello</title>\n  </head>\n'
    "  <body>\n    <p>Hello</p>\n  </body>\n</html>",
    "css scss less": "p {\n  color: red;\n}",
    "svg": '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><circle r="4"/></svg>',
    "xml": '<?xml version="1.0"?>\n<items>\n  <item>Ada</item>\n</items>',
    "json json5 jsonl ndjson": '{ "id": 1, "name": "Ada" }',
    "yaml yml": "---\nname: Ada",
    "toml": 'name = "Ada"',
    "ini cfg": "[user]\nname = Ada",
    "csv": "id,name\n1,Ada\n2,Grace",
    "tsv": "id\tname\n1\tAda\n2\tGrace",
    "sql": "SELECT 1;",
    "ipynb": json.dumps(_NOTEBOOK),
}
_BY_ENDING = {ending: text for names, text in _TEXTS.items() for ending in names.split()}
_PICTURES = ("png", "jpg", "jpeg")  # libraries go by the content, so a PNG does for all
ENDINGS = frozenset({*_BY_ENDING, *_PICTURES})


def _png() -> bytes:
    """One grey pixel."""
    header = struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(b"\0\x80"), b"IEND")
    framed = (struct.pack(f">I{len(x)}sI", len(x) - 4, x, zlib.crc32(x)) for x in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def content_of(name: str) -> bytes:
    """For most languages, an empty file is a valid one."""
    ending = PurePosixPath(name).suffix[1:]
    if ending in _PICTURES:
        return _png()
    text = _PACKAGE if name == "package.json" else _BY_ENDING.get(ending)
    return f"{text}\n".encode() if text else b""
