"""Sphinx directives, which reStructuredText and MyST share, and the includes of other tools."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from quickstarted.markup.outline import Outline
from quickstarted.markup.source import SourceFile
from quickstarted.markup.text import Info, is_file_name

_OPTION = re.compile(r":([\w-]+):(?:\s+(.*))?$")
_CODE = ("code", "code-block", "sourcecode", "code-cell", "parsed-literal", "prompt")
_LANGUAGES = {
    "doctest": "pycon",
    "testcode": "python",
    "testoutput": "text",
    "ipython": "ipython",
    "jupyter-execute": "python",
    "runblock": "pycon",
    "exec_code": "python",
}
_TAB_SETS = ("tabs", "tab-set", "tab-set-code")
_TABS = ("tab", "tab-item", "group-tab")
_INCLUDES = ("include", "literalinclude", "mdinclude")
NOTES = ("note", "tip", "hint", "warning", "caution", "danger", "important", "attention", "seealso")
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


def _is_session(body: str) -> bool:
    """Projects have directives of their own for terminal sessions."""
    return body.lstrip().startswith("$ ")


def holds_markup(name: str, body: str) -> bool:
    if name in (*_TABS, *NOTES):
        return True
    if _is_session(body):
        return False
    return name not in (*_CODE, *_LANGUAGES, *_INCLUDES, *_UNSEEN, "code-tab", "toctree")


@contextmanager
def apply(
    name: str, argument: str, options: dict[str, str], body: str, out: Outline, source: SourceFile
) -> Iterator[None]:
    """Write a directive. If its body is markup, the caller reads that inside the context."""
    title = options.get("caption", "").strip("`*\"'")
    language, _, rest = argument.partition(" ")
    if "new-set" in options:
        out.end_tabs()
    if name in _TABS:
        out.open_tab(re.sub(r"[:{][\w-]+[:}]`[^`]*`", "", argument).strip() or argument)
    elif name == "testsetup" or (name in ("testcode", "doctest") and "hide" in options):
        out.setup(textwrap.dedent(body), source.file, source.offset + 1)
    elif name in (*_TAB_SETS, *_UNSEEN):
        out.end_tabs()
    elif name in (*_CODE, *_LANGUAGES, "code-tab") or (name not in NOTES and _is_session(body)):
        tab = (rest or language) if name == "code-tab" else ""
        title = title or ("Output" if name == "testoutput" else "")
        info = Info(_LANGUAGES.get(name) or language or options.get("language", ""), title, tab)
        if "hide" not in options:
            out.code(
                textwrap.dedent(body) if body[:1] == " " else body,
                info,
                source.file,
                source.offset + 1,
            )
    elif name in _INCLUDES:
        is_code = name == "literalinclude" or "literal" in options or "code" in options
        title = title or (argument if "caption" in options else "")
        code = Info(options.get("language") or options.get("code", ""), title) if is_code else None
        if not argument.startswith("<"):  # docutils' own tables of entities
            source.include(argument, options, out, code)
    elif name == "toctree":
        for entry in filter(None, map(str.strip, body.split("\n"))):
            out.open_item("- ")
            out.prose(document_link(entry, out, source))
            out.close_item()
    elif name not in _UNTITLED:
        plain = name in ("admonition", "dropdown", "topic", "rubric", "card", "grid-item-card")
        out.label(argument if plain else f"{name.capitalize()}: {argument}".rstrip(": "))
    yield
    if name in _TABS:
        out.close_tab()
    elif name in _TAB_SETS:
        out.end_tabs()


def titled(text: str) -> tuple[str, str]:
    """`Title <target>`, or a target that is its own title."""
    title, bracket, target = text.rpartition("<")
    return (title.strip(), target[:-1]) if title and bracket and text[-1] == ">" else (text, text)


def document_link(text: str, out: Outline, source: SourceFile) -> str:
    title, target = titled(text)
    if target.startswith("/") and source.path:  # from the folder that holds conf.py
        depth = next((i for i, p in enumerate(source.path.parents) if (p / "conf.py").exists()), 0)
        target = "../" * depth + target[1:]
    return out.link(title.lstrip("/"), target)


def grouped(info: Info, label: str) -> Info:
    """In a code group, a block's label names its tab, and is a title only if it names a file."""
    title = label if is_file_name(label) else ""
    return info._replace(title=title, tab=info.tab or label.replace(" / ", "/"))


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
