"""As much of DNS as the relay needs to give a name one IPv4 address."""

from __future__ import annotations

import socket

A, AAAA = 1, 28
OK, SERVER_FAILURE, NO_SUCH_NAME = 0, 2, 3
_HEADER = 12


class Query:
    """The first question of a packet. Raises ValueError for anything else."""

    def __init__(self, packet: bytes) -> None:
        labels, at = [], _HEADER
        while at < len(packet) and 0 < packet[at] < 64:
            labels.append(packet[at + 1 : at + 1 + packet[at]].decode("ascii"))
            at += packet[at] + 1
        if at + 5 > len(packet) or at > _HEADER + 255 or packet[at] or packet[2] & 0xF8:
            raise ValueError("not a DNS query")
        self.name = ".".join(labels).lower()
        if not self.name.isprintable() or " " in self.name:
            raise ValueError("not a host name")
        self.kind = int.from_bytes(packet[at + 1 : at + 3])
        self._id = packet[:2]
        self._question = packet[_HEADER : at + 5]

    def answer(self, code: int = OK, address: str | None = None) -> bytes:
        record = b""
        if address and self.kind == A:
            # The question's name, type A, class IN, not to be cached, four bytes.
            record = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(address)
        header = bytes([0x85, 0x80 | code, 0, 1, 0, bool(record), 0, 0, 0, 0])
        return self._id + header + self._question + record
