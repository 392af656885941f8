"""What a command's text says about ports: which it requests, and which it is going to open."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import PurePosixPath

from quickstarted.shell.effects import LOOKING_PROGRAMS, programs
from quickstarted.shell.syntax import without_heredocs

_HOST = r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])"
_LOCAL = re.compile(rf"{_HOST}:(\d{{2,5}})\b")
_URL = re.compile(r"\w+://\S+")
_ADDRESS = re.compile(r"(\s(?:-[blS]|--(?:bind|listen)\S*?)[ =])?[^\s=]*:\d+")
_PORT = re.compile(r"(?:^|[\s:=(,]|(?<=\s)-[a-z])(\d{4,5}|80|443)(?![\w.])")
_CLIENTS = LOOKING_PROGRAMS | {
    "cd",
    "mkdir",
    "wget",
    "http",
    "https",
    "xh",
    "nc",
    "open",
    "xdg-open",
    "kill",
}
_LAUNCHERS = {
    "sudo",
    "env",
    "nohup",
    "time",
    "exec",
    "npx",
    "uvx",
    "bunx",
    "uv",
    "poetry",
    "pipenv",
}
_INTERPRETER = re.compile(r"python[\d.]*|node|deno|bun|tsx|ruby|php|npm|pnpm|yarn")
_SCRIPT = re.compile(r"[\w./-]+\.(?:py|[cm]?[jt]s|rb|go|php)")
_SERVE_WORD = re.compile(r"dev|start|preview|serve|runserver|(?:\w+[.-])?server")
_LISTENS = re.compile(
    r"\bbind\(\(|\b(?:listen|serve\w*|run_app|make_server|(?:app|uvicorn|socketio)\.run|ListenAndServe"
    r"|create_server|start_server|\w*(?:HTTP|TCP)Server)\("
)
_IN_USE = re.compile(r"EADDRINUSE|(?:address|port).{0,30}(?:in use|already (?:used|taken))", re.I)
# Programs that serve, by the words that start them, with the port that they take by default.
_SERVERS = {
    "uvicorn": 8000,
    "gunicorn": 8000,
    "hypercorn": 8000,
    "daphne": 8000,
    "granian": 8000,
    "sanic": 8000,
    "http.server": 8000,
    "runserver": 8000,
    "fastapi dev": 8000,
    "fastapi run": 8000,
    "litestar run": 8000,
    "mkdocs serve": 8000,
    "sphinx-autobuild": 8000,
    "flask run": 5000,
    "quart run": 5000,
    "streamlit run": 8501,
    "waitress-serve": 8080,
    "http-server": 8080,
    "redis-server": 6379,
}


def requested_ports(command: str) -> set[int]:
    """The local ports that a command is going to connect to."""
    if not _LOCAL.search(command):
        return set()
    return {
        port
        for words in _calls(command)
        for port in map(int, _LOCAL.findall(" ".join(words)))
        if not (_serves(words) and port in _named_ports(words, command))
    }


def names_a_server(command: str) -> bool:
    return any(map(_serves, _calls(command)))


def complains_of_port(output: str) -> bool:
    return bool(_IN_USE.search(output))


def port_in_use(output: str, held: Collection[int]) -> int | None:
    """The port among `held` that a failed command complained of, or any if it named none."""
    return next((port for port in sorted(held) if str(port) in output), min(held, default=None))


def takes_over(
    command: str,
    server: str,
    ports: Collection[int],
    read: Callable[[str], str],
    *,
    same_folder: bool,
) -> bool:
    """Whether `command` needs one of the `ports` that the command `server` holds.

    `read` gives the text of a file that the command runs.
    """
    earlier = set(filter(None, map(_identity, _calls(server))))
    for words in _calls(command):
        same = same_folder and _identity(words) in earlier
        if words[0] in _CLIENTS:
            continue
        scripts = [word for word in words[:3] if _SCRIPT.fullmatch(word)]
        runs = _INTERPRETER.fullmatch(words[0]) or words[0] == "go" or words[0] in scripts
        # With other arguments, the server's own script may be its client.
        scripts = [name for name in scripts if same or not (same_folder and name in server)]
        code = " ".join([*words[1:], *map(read, scripts)]) if runs else ""
        listens = bool(_LISTENS.search(code))
        if not (same or listens or _serves(words)):
            continue
        wanted = _named_ports(words, command) or _default_port(words)
        if not wanted and listens:
            wanted = _numbers(_URL.sub("", code))
        if any(port in ports for port in wanted) or (same and not wanted and not _numbers(server)):
            return True
    return False


def _calls(command: str) -> Iterator[list[str]]:
    """The words of each call of a program that might serve, without its launchers."""
    for words in programs(without_heredocs(command)):
        while len(words) > 1 and (words[0] in _LAUNCHERS or words[0] == "run" or "=" in words[0]):
            words = words[1:]
        yield [PurePosixPath(words[0]).name, *words[1:]]


def _serves(words: list[str]) -> bool:
    if words[0] in _CLIENTS or {"install", "add", "stop", "--help", "--version"} & set(words):
        return False
    return bool(_default_port(words)) or any(map(_SERVE_WORD.fullmatch, words[:3]))


def _default_port(words: list[str]) -> set[int]:
    if _INTERPRETER.fullmatch(words[0]) or words[0] == "django-admin":
        words = [word for word in words[1:] if not word.startswith("-") and word != "manage.py"]
    return {
        port
        for name, port in _SERVERS.items()
        if words[:1] == name.split()[:1] and set(words).issuperset(name.split())
    }


def _identity(words: list[str]) -> tuple[str, ...] | None:
    """What two calls share if they start the same server: all but their options."""
    if words[0] in _CLIENTS or words[0] in ("source", ".", "export", "tee"):
        return None
    operands = [word for word in words[1:] if not word.startswith("-") and word != "run"]
    if operands and operands[0] in ("dev", "start", "preview", "serve"):
        return words[0], "dev"
    return words[0].rstrip("0123456789."), *(word for word in operands if not word.isdigit())


def _named_ports(words: list[str], command: str) -> set[int]:
    """Those that it is told to open. An address may as well be one that it connects to."""
    text = _URL.sub("", " ".join(words))
    if not _default_port(words):
        text = _ADDRESS.sub(lambda found: found[0] if found[1] else "", text)
    return _numbers(text) | set(map(int, re.findall(r"\bPORT=(\d+)", command)))


def _numbers(text: str) -> set[int]:
    return set(map(int, _PORT.findall(text)))
