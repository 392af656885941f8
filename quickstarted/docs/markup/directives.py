"""Sphinx directives, which reStructuredText and MyST share, and the includes of other tools."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from quickstarted.docs.markup.outline import Outline
from quickstarted.docs.markup.source import Source
from quickstarted.docs.markup.text import Info, is_file_name

_OPTION = re.compile(r":([\w-]+):(?:\s+(.*))?$")
_CODE = ("code", "code-block", "sourcecode", "code-cell", "parsed-literal", "prompt")
_LANGUAGES = {"doctest": "pycon", "testcode": "python", "testoutput": "text", "ipython": "ipython"}
_TABS = ("tab", "tab-item", "group-tab")
_UNSEEN = (
    *("raw", "image", "meta", "index", "highlight", "contents", "testsetup", "testcleanup"),
    *("module", "currentmodule", "role", "default-role", "sectionauthor", "mermaid", "graphviz"),
)
_UNTITLED = ("container", "only", "grid", "grid-item", "rst-class", "class", "figure", "div")


def split_options(content: str) -> tuple[dict[str, str], str, int]:
    """A directive's options, its body, and the number of lines before the body."""
    lines, options, count = content.split("\n"), {}, 0
    if lines[0].strip() == "---" and "---" in lines[1:]:
        count = lines.index("---", 1) + 1
        pairs = (line.partition(":") for line in lines[1 : count - 1])
        options = {name.strip(): value.strip() for name, _, value in pairs}
    while count < len(lines) and (option := _OPTION.match(lines[count].strip())):
        options[option[1]] = option[2] or ""
        count += 1
    return options, "\n".join(lines[count:]), count


@contextmanager
def apply(
    name: str, argument: str, options: dict[str, str], body: str, out: Outline, source: Source
) -> Iterator[bool]:
    """Write a directive. Yields whether its body is markup, for the caller to read meanwhile."""
    title = options.get("caption", "").strip("`*\"'")
    language, _, rest = argument.partition(" ")
    if name in _TABS:
        out.open_tab(re.sub(r"[:{][\w-]+[:}]`[^`]*`", "", argument).strip() or argument)
        yield True
        out.close_tab()
    elif name in ("tabs", "tab-set", "tab-set-code"):
        out.end_tabs()
        yield True
        out.end_tabs()
    elif name in (*_CODE, *_LANGUAGES, "code-tab"):
        tab = (rest or language) if name == "code-tab" else ""
        info = Info(_LANGUAGES.get(name) or language or options.get("language", ""), title, tab)
        if "hide" not in options:
            out.code(
                textwrap.dedent(body) if body[:1] == " " else body,
                info,
                source.file,
                source.offset + 1,
            )
        yield False
    elif name in ("include", "literalinclude", "mdinclude"):
        is_code = name == "literalinclude" or "literal" in options or "code" in options
        title = title or (argument if "caption" in options else "")
        code = Info(options.get("language") or options.get("code", ""), title) if is_code else None
        if not argument.startswith("<"):  # docutils' own tables of entities
            source.include(argument, options, out, code)
        yield False
    elif name == "toctree":
        for entry in filter(None, map(str.strip, body.split("\n"))):
            out.open_item("- ")
            out.prose(document_link(entry, out, source))
            out.close_item()
        yield False
    else:
        if name not in (*_UNSEEN, *_UNTITLED):
            plain = name in ("admonition", "dropdown", "topic", "rubric", "card", "grid-item-card")
            out.label(argument if plain else f"{name.capitalize()}: {argument}".rstrip(": "))
        yield name not in _UNSEEN


def titled(text: str) -> tuple[str, str]:
    """`Title <target>`, or a target that is its own title."""
    title, bracket, target = text.rpartition("<")
    return (title.strip(), target[:-1]) if title and bracket and text[-1] == ">" else (text, text)


def document_link(text: str, out: Outline, source: Source) -> str:
    title, target = titled(text)
    if target.startswith("/") and source.path:  # from the folder that holds conf.py
        depth = next((i for i, p in enumerate(source.path.parents) if (p / "conf.py").exists()), 0)
        target = "../" * depth + target[1:]
    return out.link(title, target)


def grouped(info: Info, label: str) -> Info:
    """A code group's label names a tab, unless it names a file: each of those is needed."""
    if is_file_name(label):
        return info._replace(title=label)
    return info._replace(title="", tab=info.tab or label.replace(" / ", "/"))


def parse_include(line: str) -> tuple[str, dict[str, str], Info | None]:
    """The file, the options that choose its lines, and how to show it if it is code."""
    words = line.strip("{}!*<>-").removeprefix("8<--").replace("@include:", "").split() or [""]
    name, options = words[0].strip("\"'"), {}
    if line.startswith("<<<"):
        name, _, region = name.partition("{")[0].partition("#")
        if region:
            options = {"start-after": f"#region {region}", "end-before": "#endregion"}
        label = re.search(r" \[(.+)\]$", line)
        return name, options, Info(title=label[1] if label else "")
    name, _, section = name.partition(":")
    if re.fullmatch(r"[\d:,]+", section):
        options = {"lines": section.replace(":", "-") + "-" * (":" not in section)}
    elif section:
        options = {"start-after": f"[start:{section}]", "end-before": f"[end:{section}]"}
    elif lines := re.search(r"\bln\[([\d:,]+)\]", line):
        options = {"lines": lines[1].replace(":", "-")}
    return name, options, Info() if line.startswith("{*") else None
