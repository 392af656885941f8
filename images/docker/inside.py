"""Joins the engine's network namespace to the sandbox's. It decides nothing.

Look-ups and TCP connections go out to the relay, and so to the gateway. The relay answers with
loopback addresses, which a container cannot use, so each gets a stand-in in 198.18.0.0/15.
"""

import os
import resource
import socket
import struct
import threading
import time
from contextlib import suppress
from pathlib import Path

from . import control
from .sockets import join, listen_in_sandbox, sandbox_socket, serve, spawn

HERE, CATCH_PORT = "198.18.0.1", 1  # inside.sh sends all connections to stand-ins here
NAMESERVER = ("127.77.0.53", 53)
FIRST_STAND_IN = int.from_bytes(socket.inet_aton("198.18.0.2"))
SO_ORIGINAL_DST = 80
LISTENING = "0A"

addresses = [socket.inet_aton("127.0.0.1")]  # by stand-in; the first is `host-gateway`
adding = threading.Lock()


def carry_out(client: socket.socket) -> None:
    original = client.getsockopt(socket.SOL_IP, SO_ORIGINAL_DST, 16)
    port, stand_in = struct.unpack("!HI", original[2:8])
    if 0 <= (index := stand_in - FIRST_STAND_IN) < len(addresses):
        relay = sandbox_socket()
        relay.connect((socket.inet_ntoa(addresses[index]), port))
        join(client, relay)


def look_up(server: socket.socket, query: bytes, client: tuple[str, int]) -> None:
    with sandbox_socket(socket.SOCK_DGRAM) as relay:
        relay.settimeout(30)
        relay.sendto(query, NAMESERVER)
        answer = relay.recv(4096)
    if answer[7] and answer[-4:] != addresses[0]:  # it has one record, which ends with the address
        with adding:
            if answer[-4:] not in addresses:
                addresses.append(answer[-4:])
        answer = answer[:-4] + (FIRST_STAND_IN + addresses.index(answer[-4:])).to_bytes(4)
    server.sendto(answer, client)


def carry_in(client: socket.socket, port: int) -> None:
    join(client, socket.create_connection(("localhost", port)))


def mirror_host_ports() -> None:
    """Open on the sandbox's localhost the ports of containers that have `--network host`."""
    opened: dict[int, socket.socket] = {}
    while True:
        tables = (path.read_text(encoding="ascii") for path in Path("/proc/net").glob("tcp*"))
        rows = [line.split() for table in tables for line in table.splitlines()]
        ports = {int(row[1][-4:], 16) for row in rows if row[3] == LISTENING} - {CATCH_PORT}
        for port in ports - opened.keys():
            with suppress(OSError):
                opened[port] = listen_in_sandbox(port)
                spawn(serve, opened[port], carry_in, port)
        for port in opened.keys() - ports:
            opened.pop(port).shutdown(socket.SHUT_RDWR)
        time.sleep(0.2)


def main() -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    spawn(serve, socket.create_server((HERE, CATCH_PORT), backlog=1024), carry_out)
    spawn(mirror_host_ports)
    names = socket.socket(type=socket.SOCK_DGRAM)
    names.bind((HERE, 53))
    spawn(control.listen)
    control.wait_for_engine()
    os.write(2, b"qs: the engine is ready\n")
    while True:
        spawn(look_up, names, *names.recvfrom(4096))


if __name__ == "__main__":
    main()
