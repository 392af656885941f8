"""Secrets: real values go into request headers, and come out of whatever is echoed."""

from __future__ import annotations

import base64
import binascii
import json
import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from .policy import covers

_MAX_TOKENS = 1000


class Secret(NamedTuple):
    name: str
    placeholder: str
    value: str
    hosts: list[str]


def _spellings(value: str) -> set[bytes]:
    """The forms in which a server may repeat a header's value."""
    escaped = json.dumps(value)[1:-1]
    forms = {value, escaped, escaped.replace("/", r"\/"), quote(value), quote_plus(value)}
    return {form.encode() for form in forms}


class Vault:
    def __init__(self, secrets: Iterable[Secret]) -> None:
        self.secrets = list(secrets)
        self._masks: dict[bytes, bytes] = {}
        for secret in self.secrets:
            self._mask(secret.value, secret.placeholder.encode())
            encoded = base64.b64encode(secret.value.encode()).decode().rstrip("=")
            self._mask(encoded, secret.placeholder.encode())

    def _mask(self, real: str, stand_in: bytes) -> None:
        self._masks |= dict.fromkeys(_spellings(real), stand_in)
        self._pattern = re.compile(b"|".join(map(re.escape, sorted(self._masks, key=len)[::-1])))

    def for_host(self, host: str, port: int) -> list[Secret]:
        return [s for s in self.secrets if any(covers(entry, host, port) for entry in s.hosts)]

    def reveal(self, header: bytes, secrets: Iterable[Secret]) -> bytes:
        """A header's value with the real values in place of their placeholders."""
        for secret in secrets:
            placeholder, value = secret.placeholder.encode(), secret.value.encode()
            header = header.replace(placeholder, value)
            if basic := re.fullmatch(rb"(?i)(basic +)(\S+)", header):
                header = basic[1] + self._reveal_token(basic[2], placeholder, value)
        return header

    def _reveal_token(self, token: bytes, placeholder: bytes, value: bytes) -> bytes:
        try:
            credentials = base64.b64decode(token + b"==")
        except binascii.Error:
            return token
        if placeholder not in credentials:
            return token
        real = base64.b64encode(credentials.replace(placeholder, value))
        if real not in self._masks:
            if len(self._masks) > _MAX_TOKENS:  # what cannot be masked is not sent
                return token
            harmless = self.scrub(token)
            self._mask(real.decode().rstrip("="), harmless.rstrip(b"="))
            self._mask(real.decode(), harmless)
        return real

    def scrub(self, data: bytes) -> bytes:
        return self._pattern.sub(lambda match: self._masks[match[0]], data) if self._masks else data

    def scrub_start(self, data: bytes) -> tuple[bytes, bytes]:
        """Return the scrubbed data, and a tail that is held back since it may begin a secret."""
        cut = len(data)
        for real in self._masks:
            at = data.find(real[:1], max(0, len(data) - len(real) + 1))
            while 0 <= at < cut and not real.startswith(data[at:]):
                at = data.find(real[:1], at + 1)
            cut = min(cut, at) if at >= 0 else cut
        for match in self._pattern.finditer(data):
            if match.start() < cut < match.end():
                cut = match.start()
        return self.scrub(data[:cut]), data[cut:]


class Scrubber:
    """Scrubs a body piece by piece; an empty piece is its end. The result is not compressed."""

    def __init__(self, vault: Vault, encoding: str) -> None:
        if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
            raise ValueError("the answer is in an encoding that cannot be searched for secrets")
        self._vault = vault
        self._compressed = encoding not in ("", "identity")
        self._inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
        self._held = b""

    def _inflate(self, data: bytes) -> bytes:
        plain = self._inflater.decompress(data)
        while data := self._inflater.unused_data:
            self._inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
            plain += self._inflater.decompress(data)
        return plain

    def feed(self, data: bytes) -> bytes:
        if not data:
            return self._vault.scrub(self._held)
        plain = self._inflate(data) if self._compressed else data
        clean, self._held = self._vault.scrub_start(self._held + plain)
        return clean
