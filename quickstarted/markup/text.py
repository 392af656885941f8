"""Small pieces of Markdown, written and read the same way for every markup."""

from __future__ import annotations

import functools
import html
import re
from typing import NamedTuple

_ATTRIBUTE = re.compile(
    r"""(?<![\w-])([\w-]+)=(?:\{\s*)?(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^\s{}>]+))"""
)
_LANGUAGE = re.compile(r"[\w+#][\w+#.-]*")
_BLOCK_START = re.compile(
    r"[#>]|<(?!https?:)|[-+*](?:\s|$)|[-=_*][-=_*\s]*$|`{3,}[^`]*$|~~~|:::|///|!!!|\?\?\?|==="
    r"|\{[%{/*!]|--8<--|\[[^\]]*\]:|\(.*\)=$"
)
_LIST_NUMBER = re.compile(r"\d{1,9}(?=[.)](?:\s|$))")
_FILE_NAME = re.compile(
    r"(?:[\w.~@\[\]-]+/)*(?:[\w.\[\]+-]*\.[a-z][a-z0-9]{0,9}"
    r"|\.[a-z]{3,20}|(?:Docker|Make|Gem|Proc)file)"
)


class Info(NamedTuple):
    """What the line that opens a fence says."""

    language: str = ""
    title: str = ""
    tab: str = ""


def squeeze(text: str) -> str:
    return " ".join(text.split())


def attributes(text: str) -> dict[str, str]:
    """The `name=value` pairs of a tag, a shortcode or an info string."""
    return {m[1]: html.unescape(m[m.lastindex or 0]) for m in _ATTRIBUTE.finditer(text)}


def language_name(text: str) -> str:
    match = _LANGUAGE.match(text.lower())
    return match[0] if match else ""


def is_file_name(text: str) -> bool:
    """`app.py` is one; `Node.js` is a product."""
    if len(text) > 200 or re.fullmatch(r"[A-Z][a-z]+\.js", text) and text != "App.js":  # noqa: RUF021
        return False
    return _FILE_NAME.fullmatch(text) is not None


@functools.lru_cache(maxsize=256)
def parse_info(info: str) -> Info:
    named = attributes(info)
    bare = _ATTRIBUTE.sub("", info).strip()
    if bare.startswith("{"):  # `{ .sh .copy }`: the classes after the first are not file names
        bare = re.sub(r"(?<=\w) +[.#][\w-]+", "", bare)
    first, _, rest = squeeze(bare.lstrip("{. ")).partition(" ")
    language = language_name(first)
    title = next((named[k] for k in ("title", "filename", "file", "name") if k in named), "")
    if label := re.search(r"(?:^|\s)\[(.+)\]", bare[:300]):
        title = title or label[1]
    words = re.sub(r"\{[^{}]*\}|\b(?:lines|wrap|expandable|twoslash|showLineNumbers)\b", "", rest)
    for candidate in (first.partition(":")[2], *words.split()[:1]):
        if not title and is_file_name(candidate):
            title = candidate
    return Info(language, title, named.get("tab") or named.get("group-tab", ""))


def fence(text: str, info: Info) -> str:
    marks = _backticks(text, 3)
    named = "".join(
        f' {name}="{html.escape(value, quote=False).translate({34: "&quot;", 96: "&#96;"})}"'
        for name, value in (("title", info.title), ("tab", info.tab))
        if value
    )
    return f"{marks}{info.language}{named}\n{text}\n{marks}"


def code_span(text: str) -> str:
    text = re.sub("[\r\n]", " ", text).strip()
    marks, pad = _backticks(text, 1), " " * ("`" in text)
    return f"{marks}{pad}{text}{pad}{marks}" if text else ""


def _backticks(text: str, least: int) -> str:
    longest = max(map(len, re.findall("`+", text))) if "`" in text else 0
    return "`" * max(least, longest + 1)


def inert(line: str) -> str:
    """A line of prose that no Markdown parser takes for the start of a block."""
    if _BLOCK_START.match(line):
        return "\\" + line
    number = _LIST_NUMBER.match(line)
    return f"{number[0]}\\{line[number.end() :]}" if number else line


def without_tags(text: str) -> str:
    """Termynal shows the HTML inside its blocks as colour, not as text."""
    return html.unescape(re.sub(r"</?(?:font|span|[biu])\b[^<>]*>", "", text))
