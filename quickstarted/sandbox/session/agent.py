"""Starts a coding agent in a sandbox, and wraps the commands that its own shell runs."""

from __future__ import annotations

import base64
import io
import itertools
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from typing import Protocol

from quickstarted.errors import HarnessError
from quickstarted.sandbox.agent import Launch, Listener
from quickstarted.sandbox.base import WORKSPACE
from quickstarted.sandbox.session.agent_command import Context, WatchedCommand
from quickstarted.sandbox.session.shells import Shells
from quickstarted.sandbox.session.supervisor import script, write_file

MOUNT = "/opt/qs-agent"

_LONGEST_LINE = 1 << 24
_LARGEST_FILE = 500_000  # in base64 it must fit in one mark


class AgentNetwork(Protocol):
    def listen(self) -> Listener: ...

    def flush(self) -> None: ...


class AgentSession:
    """Implements `AgentHost`."""

    package_folder = f"{MOUNT}/package"

    def __init__(
        self, shells: Shells, network: AgentNetwork, await_network: Callable[[str], None]
    ) -> None:
        self._supervisor = supervisor = shells.supervisor
        if not supervisor.has_bash:
            raise HarnessError("A coding agent needs bash, which this image lacks. Use another.")
        self._shells = shells
        self._network = network
        self._context = Context(shells, await_network, network.flush)
        self._requests, self._commands = network.listen(), network.listen()
        self._wrapped: dict[int, str] = {}
        self._numbers = itertools.count(1)
        self._folder = folder = supervisor.folder
        self.url = f"http://127.0.0.1:{self._requests.port}"
        self.hook = f"{supervisor.shell} {folder}/hook"
        hook = f"__qs_port={self._requests.port}\n{script('agent-hook.sh')}"
        names = f"__qs_key={supervisor.key} __qs_dir={folder} __qs_port={self._commands.port}\n"
        (self.home,) = supervisor.ask(
            f"{write_file(f'{folder}/hook', hook)}\n"
            f"{write_file(f'{folder}/run', names + script('agent-command.sh'))}\n"
            '__qs_row "$HOME/.qs-agent"'
        )

    def requests(self) -> Iterator[io.RawIOBase]:
        return self._requests.connections()

    def start(self, launch: Launch) -> Iterator[str]:
        folder, home = self._folder, shlex.quote(self.home)
        # The agent's own requests end at `url`, so that no command is blamed for them.
        proxies = {"http_proxy": self.url, "https_proxy": self.url, "no_proxy": "127.0.0.1"}
        proxies |= {name.upper(): value for name, value in proxies.items()}
        variables = {**proxies, **launch.variables}
        names = " ".join(variables)
        exports = " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())
        output = self._network.listen()
        program = (
            f"{{ echo unset {names}; declare -p {names}; }} >{folder}/variables 2>/dev/null\n"
            f"export {exports} SHELL=$BASH\n"
            f"exec 9>&- >/dev/tcp/127.0.0.1/{output.port}\n"
            f"{shlex.join(launch.command)} <{folder}/stdin 2>{home}/stderr\n"
            f"echo $? >{folder}/status\n"
        )
        writes = [write_file(f"{home}/{name}", text) for name, text in launch.files.items()]
        writes += write_file(f"{folder}/stdin", launch.stdin), write_file(f"{folder}/go", program)
        self._supervisor.ask(
            "\n".join([f"rm -rf {home}; mkdir -p {home}", *writes, f"__qs_start 0 {folder}/go"])
        )
        return _lines(output)

    def exit_report(self) -> tuple[int, str]:
        status, said = self._supervisor.ask(
            f'__qs_row "$(cat {self._folder}/status)"\n'
            f'__qs_row "$(tail -c 2000 {shlex.quote(self.home)}/stderr)"'
        )
        return int(status) if status.isdigit() else 137, said.replace(f"{self._folder}/", "")

    def wrap(self, command: str) -> tuple[int, str]:
        """The command is left out of the text, or `pkill -f` would end the wrapper too."""
        self._wrapped[number := next(self._numbers)] = command
        return number, f"__qs_number={number} . {self._folder}/run"

    def number_in(self, text: str) -> int | None:
        found = re.search(r"__qs_number=(\d{1,9}) ", text)
        return int(found[1]) if found else None

    def commands(self) -> Iterator[WatchedCommand]:
        for connection in self._commands.connections():
            greeting = b""
            while not greeting.endswith(b"\0") and (data := connection.read(1 << 16)):
                greeting += data
            number, _, folder = greeting[:-1].decode(errors="replace").partition(" ")
            if number.isdecimal() and (text := self._wrapped.pop(int(number), None)) is not None:
                yield WatchedCommand(self._context, connection, int(number), text, folder)
            else:
                connection.close()

    def script_for(self, path: str) -> str:
        quoted = shlex.quote(path)
        rows = self._supervisor.ask(
            f'[ -f {quoted} ] && __qs_row "$(head -c {_LARGEST_FILE + 1} {quoted} | base64)"'
        )
        if not rows:
            return f"rm -f {quoted}"
        if len(content := base64.b64decode(rows[0])) > _LARGEST_FILE:
            return f"touch {quoted}  # its text is too long to record"
        lines = content.decode(errors="replace").removesuffix("\n").split("\n") if content else []
        end = "EOF"
        while end in lines:
            end += "_"
        folder = posixpath.dirname(path)
        make = "" if folder == WORKSPACE else f"mkdir -p {shlex.quote(folder)}\n"
        text = "\n".join([f"{make}cat > {quoted} <<'{end}'", *lines, end])
        if self._shells.output:
            self._shells.output.begin(text)  # so that showing this file is no program's output
        return text


def _lines(output: Listener) -> Iterator[str]:
    for connection in itertools.islice(output.connections(), 1):
        reader = io.BufferedReader(connection, 1 << 16)
        while line := reader.readline(_LONGEST_LINE):
            yield line.decode(errors="replace")
