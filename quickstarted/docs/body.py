"""A response's body, whole or not at all. Half a page would be judged as if it were the page."""

from __future__ import annotations

import gzip
import io
import re
import zlib

import requests

from quickstarted.markup.failures import ReadError, too_large
from quickstarted.markup.page import MAX_BYTES

_GZIP = ("gzip", "x-gzip")
_NOT_ASKED_FOR = ("br", "zstd", "deflate", "compress")
_OPENS_DOCUMENT = re.compile(rb"\W*<(?:!doctype html|html)\b", re.IGNORECASE)
_CLOSES_DOCUMENT = re.compile(rb"</(?:body|html)\s*>", re.IGNORECASE)


def read_body(answer: requests.Response) -> bytes:
    # urllib3 would decompress it, but does not notice when a gzip stream stops early.
    body = bytearray()
    for chunk in answer.raw.stream(2**16, decode_content=False):
        body += chunk
        if len(body) > MAX_BYTES:
            raise too_large()
    encoding = answer.headers.get("Content-Encoding", "").strip().lower()
    if encoding in _GZIP:
        return _decompressed(bytes(body))
    if encoding in _NOT_ASKED_FOR:
        raise ReadError("unreadable", f"it is compressed with {encoding}, which was not asked for")
    ends_with_connection = answer.raw.length_remaining is None and not answer.raw.chunked
    if ends_with_connection and _OPENS_DOCUMENT.match(body) and not _CLOSES_DOCUMENT.search(body):
        raise _cut_off()
    return bytes(body)


def _decompressed(data: bytes) -> bytes:
    if not data:
        raise _cut_off()
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            body = stream.read(MAX_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise _cut_off() from None
    if len(body) > MAX_BYTES:
        raise too_large()
    return body


def _cut_off() -> ReadError:
    return ReadError("unavailable", "the response was cut off or damaged on the way")
