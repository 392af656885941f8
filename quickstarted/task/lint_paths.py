"""The workspace paths that a check counts on, though nothing tells a reader to make them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from quickstarted.shell.syntax import simple_commands
from quickstarted.task.model import Task
from quickstarted.task.replay import PageReplay

_MAX_PAGE_CHARS = 10 * 2**20
_MAX_PATHS = 50
_PATH = re.compile(r"\.?\w[\w.-]*(?:/[\w.*-]+)*/?")
_TESTED = re.compile(r"""(?:\btest|\[) +-[efdsxr] +["']?([^\s"';]+)""")
_WRITTEN = re.compile(r"""(?:>|\s-[oO] |\b(?:touch|tee|venv|mkdir(?: -p)?) ) *["']?([\w./-]+)""")
_OPTIONAL = re.compile(r"(?m)^\s*(?:if|elif|for) .*|^.*\] *&&.*$")
_READS_ALL = frozenset({"cat", "cd", "ls", "source", ".", "stat", "diff", "cmp"})
_READS_FILES = re.compile(r"e?grep|jq|head|tail|wc|sqlite3|node|(?:ba)?sh|python[\d.]*|streamlit")
_MADE_BY_TOOLS = frozenset({"node_modules", "package.json", "package-lock.json", ".git"})
_ENVIRONMENT = re.compile(r"[\w.-]*env/bin/")


def local_docs_text(task: Task) -> str | None:
    """The pages' source text, if all of it is on this disk."""
    if not all(url.startswith("file://") for url in task.docs.route):
        return None
    texts = []
    for url in task.docs.route:
        with open(unquote(urlsplit(url).path), encoding="utf-8-sig", errors="replace") as page:  # noqa: PTH123
            texts.append(page.read(_MAX_PAGE_CHARS))
    return "\n".join(texts)


def unnamed_paths(task: Task, script: str, docs_text: str | None) -> list[str]:
    own = _WRITTEN.findall(script) + _OPTIONAL.findall(script)
    told = "\n".join([task.goal, *task.setup, *task.files, *task.env.values(), *own])
    told += (
        "\n".join(["", *task.replay.save.values()]) if isinstance(task.replay, PageReplay) else ""
    )
    told += f"\n{docs_text or ''}"
    paths = list(dict.fromkeys(_paths(script)))[:_MAX_PATHS]
    paths = [path for path in paths if not _is_named(path, told)]
    if "." in task.files:
        return []
    if docs_text is not None:
        return paths
    # With the docs unread, replay stands in for them, though not for where an environment goes.
    if isinstance(task.replay, PageReplay):
        return []
    replayed = "\n".join(task.replay or ())
    return [path for path in paths if _ENVIRONMENT.match(path) or not _is_named(path, replayed)]


def _paths(script: str) -> Iterator[str]:
    found = _TESTED.findall(script)
    for _, words in simple_commands(script):
        program, *rest = [word for word in words if not re.match(r"-|\w+=|qs_serve$", word)] or [""]
        name = program.rpartition("/")[2]
        found += [program] if "/" in program else []
        if name in _READS_ALL:
            found += rest
        elif _READS_FILES.fullmatch(name) and not (name.startswith("py") and "-c" in words):
            files = rest[1:] if name.endswith(("grep", "jq")) else rest
            modules = words[words.index("-m") + 1 :][:1] if "-m" in words else []
            found += (x for x in files if re.search(r"/|\.[a-z]{1,7}$", x) and x not in modules)
    for typed in found:
        path = typed.removeprefix("/workspace/").removeprefix("./")
        if _PATH.fullmatch(path) and not _MADE_BY_TOOLS & set(path.split("/")):
            yield path


def _is_named(path: str, text: str) -> bool:
    parts = PurePosixPath(path)
    names = [parts.parts[0], *([parts.name] if parts.suffix else [])]
    return any(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", text) for name in names)
