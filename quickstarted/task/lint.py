"""Warnings for valid tasks that would measure luck, or that cannot work as they stand."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from quickstarted.proxy import registries
from quickstarted.proxy.policy import Policy, covers, is_registry, parse_entry
from quickstarted.shell.syntax import is_complete, simple_commands
from quickstarted.task.document import Problem, Text
from quickstarted.task.lint_paths import unnamed_paths
from quickstarted.task.loading import Loaded
from quickstarted.task.model import Task
from quickstarted.task.problems import Where, locate
from quickstarted.task.tools import resolved

NODE_TOOLS = frozenset({"node", "npm", "npx", "yarn", "pnpm", "pnpx", "corepack"})

_Warning = tuple[Where, str]
_API_CALL = re.compile(
    r"(?<![\w./:-])(?:@[a-z_]\w*\.\w+\(|[A-Za-z_][\w.]{0,80}\((?!e?s\))"
    r"|from [\w.]+ import \w+|import \w+ as \w+\b(?=[`;])|`import [\w{])"
)
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|vue|svelte)$")
_ONE_FUNCTION = re.compile(
    r"@?[A-Za-z_]\w*(?:(?:\\?\.|_)[A-Za-z]\w*|[a-z][A-Z]\w*|(?=\\?\())[\\(]*"
)
_INSTALLS_NODE = re.compile(r"\b(?:nodejs|nodeenv|nvm|fnm|volta|node-v\d|install\b.* npm\b)")


def lint(
    loaded: Loaded,
    *,
    default_image: str | None = None,
    docs_text: str | None = None,
    planned: Sequence[str] = (),
) -> list[Problem]:
    """`docs_text` is the pages' text if they were read, and `planned` their replayed commands."""
    task = loaded.task
    warnings = [
        *_unfinished(task),
        *_syntax(loaded),
        *_luck(task, docs_text),
        *_hosts(task),
        *_node(task, task.image or default_image, planned),
    ]
    return sorted({loaded.problem(where, message) for where, message in warnings})


def _check_key(task: Task) -> Where:
    return ["success", "file" if task.success.file else "script"]


def _shell_texts(task: Task) -> Iterator[tuple[Where, str]]:
    for index, step in enumerate(task.setup):
        yield ["setup", index], step
    for index, step in enumerate(task.replay if isinstance(task.replay, list) else ()):
        yield ["replay", index], step
    if task.success.serve:
        yield ["success", "serve"], task.success.serve
    if task.success.script:
        yield _check_key(task), task.success.script


def _unfinished(task: Task) -> Iterator[_Warning]:
    if task.success.is_placeholder:
        message = "still the placeholder, which never passes. Assert what the quickstart promises."
        yield _check_key(task), message
    if task.replay is None:
        yield ["replay"], "none, so a run without a model skips it. Add `replay: {from: docs}`."


def _syntax(loaded: Loaded) -> Iterator[_Warning]:
    for where, text in _shell_texts(loaded.task):
        if not is_complete(text):
            yield (
                where,
                "does not parse as shell. Look for an open quote, bracket, `if` or heredoc.",
            )
        node = locate(loaded.data, where)[1]
        if isinstance(node, Text) and node.style in (">", "") and _joins_commands(node):
            yield where, "YAML joins these lines into one command. To keep them apart, write `|`."


def _joins_commands(text: Text) -> bool:
    lines = text.last_line - text.place.line + (text.style != ">")
    runs_on = re.search(
        r"(?:^|\n)set -\w+ [a-z]{2}|[\w'\"] (?:test -|grep -|qs_\w+ |pip install )", text
    )
    return lines > 1 and bool(runs_on) and not re.search(r"\b(?:if|then|do|run|-m) ", text)


def _luck(task: Task, docs_text: str | None) -> Iterator[_Warning]:
    if match := _API_CALL.search(task.goal):
        yield (
            ["goal"],
            f"hands over the API ({match[0].strip('`')}), so a model need not read the docs. "
            "Describe the outcome instead.",
        )
    for _, words in simple_commands(task.success.script or ""):
        if function := _grepped_function(words):
            yield (
                _check_key(task),
                f"greps the source for `{function}`, which fails a reader who took another "
                "documented way. Run the code and assert the outcome.",
            )
    unread = "" if docs_text is not None else " (--check-urls reads the docs too)"
    sources = "setup, the goal or the docs" if docs_text is not None else "setup or the goal"
    for where, text in _shell_texts(task):
        if where[0] == "success" and (paths := unnamed_paths(task, text, docs_text)):
            yield (
                where,
                f"depends on {', '.join(paths)}, not named in {sources}{unread}. "
                "A reader would pass by luck: name it in the goal, or assert on output.",
            )


def _grepped_function(words: list[str]) -> str | None:
    if words[:1] not in (["grep"], ["egrep"], ["rg"]):
        return None
    pattern = next((word for word in words[1:] if not word.startswith("-")), "")
    in_source = any(_SOURCE.search(word) for word in words if word != pattern)
    generated = any(re.match(r"(?:\./)?(?:dist|build|node_modules)/", word) for word in words)
    return pattern if in_source and not generated and _ONE_FUNCTION.fullmatch(pattern) else None


def _hosts(task: Task) -> Iterator[_Warning]:
    network = task.network
    opened = [*network.allow, *(network.only or ()), *network.passthrough]
    for entry in task.docs_hosts:
        listed = entry in task.docs.allow
        where: Where = ("docs", "allow", task.docs.allow.index(entry)) if listed else ("docs",)
        host, port = parsed = parse_entry(entry)
        policy = Policy(docs=[entry], allow=opened, only=[]) if opened else None
        if policy and not policy.connection(host, port or 443).refusal:
            yield (
                where,
                f"{entry} is a docs host and is open to the shell under `network`, "
                "so reads from it are not fully attributable.",
            )
        elif host in registries.HOSTS and is_registry(host) and covers(parsed, host, 443):
            yield (
                where,
                f"{entry} is a package registry; as a docs host the shell cannot install from it. "
                "Remove it, or list it under `network.allow` too.",
            )


def _node(task: Task, image: str | None, planned: Sequence[str]) -> Iterator[_Warning]:
    if "node" in resolved(task.tools) or (image and ("python" not in image or "node" in image)):
        return
    texts = [*_shell_texts(task), *((["replay"], text) for text in planned)]
    if any(_INSTALLS_NODE.search(text) for _, text in texts):
        return
    for where, text in texts:
        if any(tool in text for tool in NODE_TOOLS) and (tool := node_tool(text)):
            yield where, f"uses {tool}, but the image has only Python. Add `tools: [node]`."
            return


def node_tool(script: str) -> str | None:
    """The first of Node's tools that a script runs."""
    for _, words in simple_commands(script):
        program = next((w for w in words if "=" not in w and w not in ("sudo", "qs_serve")), "")
        if program in NODE_TOOLS:
            return program
    return None
