"""Components that a docs site turns into one tab for each package manager. We take npm's."""

from __future__ import annotations

import re

_NAME = re.compile(r"package-?(?:manager|install|cmd|command)|install|^pm-|^npm")
_VERBS = {
    "create": "npm create",
    "exec": "npx",
    "dlx": "npx",
    "x": "npx",
    "run": "npm run",
    "remove": "npm uninstall",
}
_PACKAGE_KEYS = ("pkg", "pkgs", "package", "packages", "name", "script")


def command(name: str, info: str, named: dict[str, str]) -> str:
    """The command that a component stands for, or "" if it is not one of these."""
    if not _NAME.search(name):
        return ""
    by_manager = re.search(r"""\bnpm[:=][ {\[]*(["'`])(.+?)\1""", info)
    if typed := by_manager[2] if by_manager else named.get("command") or named.get("cmd"):
        return typed if re.match(r"np[mx] ", typed) else _from_words(typed)
    listed = re.search(r"packages?=\{\[([^\]]*)", info)
    words = re.findall(r"[\w@][\w@/.^~-]*", listed[1]) if listed else []
    words = words or [named[key] for key in _PACKAGE_KEYS if key in named][:1]
    kind = named.get("type") or name.removeprefix("pm-")
    if kind in _VERBS:
        arguments = named.get("args", "")
        separator = "--" if kind in ("create", "run") and arguments.startswith("-") else ""
        return " ".join(filter(None, [_VERBS[kind], *words, separator, arguments]))
    if not words and kind != "install":
        return ""
    flags = ["-D"] if re.search(r"\b(?:isD|d)ev\b(?!=\{false)", re.sub('"[^"]*"', "", info)) else []
    return " ".join(["npm install", *flags, *words])


def _from_words(typed: str) -> str:
    verb, _, rest = typed.partition(" ")
    if verb in ("install", "add", "i"):
        return f"npm install {rest}".strip()
    if verb.startswith("create-"):
        return f"npx {typed}"
    return f"{_VERBS[verb]} {rest}" if verb in _VERBS else ""  # only the site knows the program


def install(text: str) -> str:
    """A `package-install` fence holds either a command or the names of packages."""
    return text if re.match(r"\s*np[mx] ", text) else f"npm install {text.strip()}"
