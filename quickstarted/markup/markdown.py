"""Markdown, MDX and MyST."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field

from markdown_it.token import Token
from markdown_it.utils import EnvType

from quickstarted.markup import components, directives
from quickstarted.markup.markdown_inline import inline
from quickstarted.markup.markdown_rules import MAX_LEVEL, block_tokens
from quickstarted.markup.outline import Outline
from quickstarted.markup.source import SourceFile
from quickstarted.markup.text import Info, attributes, is_file_name, parse_info, without_tags

_FRONT_MATTER = re.compile(r"\n*(---|\+\+\+)[ \t]*\n(?=[\w#\"'-])(.*?\n)??\1[ \t]*(?:\n|$)", re.S)
_ANCHOR = re.compile(r"\{(?:/\*|:)? ?#([\w.:-]+) ?(?:\*/)?\}$")
_WRAPPERS = re.compile(r"</?(?:div|details|br|p|center)\b[^<>]*>|\s+")
_TABS = ("tab", "tabitem", "tabs.tab", "tabpanel", "codegroupitem", "code-group-item", "tab-pane")
_CODE_GROUPS = ("code-group", "codegroup", "codetabs")
_NOTES = (*directives.NOTES, "info", "check")


@dataclass
class _Container:
    name: str
    colons: bool = False  # a bare `:::` or `///` may close it
    is_tab: bool = False
    named: dict[str, str] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)  # for tabs that carry none themselves

    @property
    def is_group(self) -> bool:
        return self.name.endswith("tabs") or self.name in _CODE_GROUPS


def read_markdown(text: str, outline: Outline, source: SourceFile, mdx: bool = False) -> None:
    title = ""
    if front := _FRONT_MATTER.match(text):
        named = re.search(r"^title *[:=] *(.+)", front[2] or "", re.M)
        title = named[1].strip("\"' ") if named else ""
        if re.search(r"^[\w\"-]+ *[:=]", front[2] or "", re.M):
            text = "\n" * front[0].count("\n") + text[front.end() :]
    if title and not source.depth and not text.lstrip().startswith("# "):
        outline.heading(1, title)
    reader = _Reader(outline, source, mdx)
    reader.read(text)
    reader.close_to(0)


class _Reader:
    """Has a method for each type of token that it uses."""

    def __init__(self, outline: Outline, source: SourceFile, mdx: bool) -> None:
        self.out, self.source, self.mdx = outline, source, mdx
        self.env: EnvType = {}
        self.open: list[_Container] = []
        self.level = 0  # of the heading that the next inline token is
        self.anchor = ""
        self.rows: list[list[str]] | None = None
        self.termynal = False
        self.in_directive = False  # the last paragraph was such as `.. note::`

    def read(self, text: str) -> None:
        for token in block_tokens(text, self.env, self.mdx):
            if handle := getattr(self, f"on_{token.type}", None):
                handle(token)

    def on_heading_open(self, token: Token) -> None:
        self.level = int(token.tag[1])

    def on_target(self, token: Token) -> None:
        self.anchor = token.info

    def on_inline(self, token: Token) -> None:
        text = token.content
        self.in_directive = bool(re.fullmatch(r"\.\. (?!code)\w+::.*", text))
        if re.match(r"% ?qs:", text):  # MyST's comment
            self.comment(text[1:], _line(token))
            return
        if call := re.fullmatch(r":(pm-\w+)\{(.*)\}", text):  # a component in Nuxt's Markdown
            text = ""
            self.code(
                components.command(call[1], "", attributes(call[2])), Info("sh"), _line(token)
            )
        self.html_comments(re.sub("`[^`]*`", "", text) if "<!--" in text else "", _line(token))
        if self.level and (anchor := _ANCHOR.search(text)):
            text, self.anchor = text[: anchor.start()], anchor[1]
        text = inline(text, self.out, self.env)
        if self.level:
            self.out.heading(self.level, text, self.anchor)
        elif self.rows is not None:
            self.rows[-1].append(text)
        else:
            self.out.prose(text, self.source.file, self.source.offset + _line(token) + 1)
        self.level, self.anchor = 0, ""

    def on_comment(self, token: Token) -> None:
        self.comment(token.info, _line(token))

    def comment(self, text: str, lines_before: int) -> None:
        self.out.comment(text, self.source.file, self.source.offset + lines_before + 1)

    def html_comments(self, text: str, lines_before: int) -> None:
        first, *parts = text.split("<!--")
        lines_before += first.count("\n")
        for part in parts:
            self.comment(part.partition("-->")[0], lines_before)
            lines_before += part.count("\n")

    def on_table_open(self, token: Token) -> None:
        self.rows = []

    def on_tr_open(self, token: Token) -> None:
        assert self.rows is not None
        self.rows.append([])

    def on_table_close(self, token: Token) -> None:
        self.out.table(self.rows or [])
        self.rows = None

    def on_list_item_open(self, token: Token) -> None:
        self.out.open_item(f"{token.info}. " if token.info else "- ")

    def on_blockquote_open(self, token: Token) -> None:
        self.out.open_item("> ")

    def on_list_item_close(self, token: Token) -> None:
        self.out.close_item()

    on_blockquote_close = on_list_item_close

    def on_code_block(self, token: Token) -> None:
        if self.in_directive or token.content.startswith(("```", "~~~")):
            self.in_directive = False
            self.nested(token.content, _line(token))  # a generator's own kind of container
        else:
            self.code(token.content, Info(), _line(token))

    def on_literal(self, token: Token) -> None:
        info = _described(self.open[-1].named) if self.open else Info()
        self.code(_template_text(token.content), info, _line(token))

    def on_fence(self, token: Token) -> None:
        start, info = _line(token) + 1, parse_info(token.info)
        if directive := re.match(r"\s*\{([A-Za-z][\w:-]*)\}(.*)", token.info):
            self.directive(directive[1], directive[2].strip(), token.content, start)
            return
        if info.language == "mdx-code-block":
            self.nested(token.content, start)
            return
        if info.language == "package-install":
            self.code(components.install(token.content), info._replace(language="sh"), start)
            return
        parent = self.open[-1] if self.open else _Container("")
        if parent.name in _CODE_GROUPS:
            words = re.sub(r"\S+=(?:\{[^{}]*\}|\"[^\"]*\"|\S+)|\{[^{}]*\}", "", token.info[:300])
            label = info.title or " ".join(words.split()[1:]) or info.language
            info = directives.grouped(info, label)
        elif parent.name == "code":
            info = info._replace(title=info.title or parent.named.get("title", ""))
        text = without_tags(token.content) if self.termynal else token.content
        lines = text.strip().split("\n")
        if len(lines) == 1 and (found := self.snippet(lines[0])):
            self.out.code(found[1], info, found[0].file, found[0].offset + 1)
            return
        if "--8<--" in text or "{!" in text:
            text = "\n".join(
                found[1].rstrip("\n") if (found := self.snippet(line)) else line
                for line in text.split("\n")
            )
        self.code(text, info, start)

    def snippet(self, line: str) -> tuple[SourceFile, str] | None:
        if not line.lstrip().startswith(("--8<--", "{!")):
            return None
        name, options, _ = directives.parse_include(line.strip())
        return self.source.find(name, options)

    def on_include(self, token: Token) -> None:
        name, options, code = directives.parse_include(token.info)
        if code and self.open and self.open[-1].name in _CODE_GROUPS:
            code = directives.grouped(code, code.title or name.rpartition("/")[2])
        self.source.include(name, options, self.out, code)

    def on_html_block(self, token: Token) -> None:
        text = token.content
        self.termynal = bool(re.search(r"class=.termy", text)) or (
            self.termynal and "</div" not in text
        )
        visible = "".join(part.partition("-->")[2] for part in f"-->{text}".split("<!--"))
        if _WRAPPERS.sub("", visible):
            from quickstarted.markup.html import read_fragment

            read_fragment(text, self.out, self.source.within(_line(token)))
        else:
            self.html_comments(text, _line(token))

    def on_open(self, token: Token) -> None:
        name, named = token.tag.lower(), attributes(token.info)
        is_markup = token.type == "shortcode" or token.tag[0].isupper()
        container = _Container(name, not is_markup, name in _TABS, named)
        label = _label(token, named)
        if container.is_tab:
            labels = self.open[-1].labels if self.open else []
            listed = labels.pop(0) if labels else ""
            self.out.open_tab(label or listed or named.get("value", ""))
        elif command := components.command(name, token.info, named):
            self.code(command, Info("sh"), _line(token))
        elif container.is_group:
            self.out.end_tabs()
            container.labels = _listed_labels(token.info)
        elif name == "code" and "code" in named:
            lines_before = _line(token) + token.info.partition("code=")[0].count("\n")
            self.code(_template_text(named["code"]), _described(named), lines_before)
        elif "href" in named:
            self.out.prose(self.out.link(label or named["href"], named["href"]))
        elif name in _NOTES:
            self.out.label(f"{name.title()}: {label}" if label else name.title())
        elif name not in ("code", "codeblock") and (named or not is_markup or is_file_name(label)):
            self.out.label(label)
        # Most shortcodes have no end, nor has mkdocstrings' `::: module`.
        may_end = token.type != "shortcode" or container.is_group or name == "code"
        if container.is_tab or (may_end and len(self.open) < MAX_LEVEL):
            self.open.append(container)

    on_shortcode = on_open

    def on_next_tab(self, token: Token) -> None:
        if self.open and self.open[-1].name == "next_tab":
            self.close_to(len(self.open) - 1)
        self.open.append(_Container("next_tab", is_tab=True))
        self.out.open_tab(token.info)

    def on_close(self, token: Token) -> None:
        name = token.tag.lower()
        for index, container in reversed(list(enumerate(self.open))):
            if container.name == name or (not name and container.colons):
                self.close_to(index)
                break
        if name == "tabs":
            self.out.end_tabs()

    def close_to(self, depth: int) -> None:
        while len(self.open) > depth:
            container = self.open.pop()
            if container.is_tab:
                self.out.close_tab()
            elif container.is_group:
                self.out.end_tabs()

    def code(self, text: str, info: Info, lines_before: int) -> None:
        self.out.code(text, info, self.source.file, self.source.offset + lines_before + 1)

    def nested(self, text: str, lines_before: int) -> None:
        outer, self.source = self.source, self.source.within(lines_before)
        self.read(text)
        self.source = outer

    def directive(self, name: str, argument: str, content: str, start: int) -> None:
        options, body, skipped = directives.split_options(content)
        if name == "eval-rst":
            self.source.within(start).read(content, self.out, ".rst")
            return
        source = self.source.within(start + skipped)
        with directives.apply(name, argument, options, body, self.out, source):
            if directives.holds_markup(name, body):
                self.nested(textwrap.dedent(body), start + skipped)


def _line(token: Token) -> int:
    return token.map[0] if token.map else 0


def _label(token: Token, named: dict[str, str]) -> str:
    if named or token.tag[0].isupper():
        keys = ("label", "title", "header", "name", "tabName")
        return next((named[key] for key in keys if key in named), "")
    quoted = re.search(r"\"(.*)\"|^'(.*)'$", token.info)
    return (quoted[1] or quoted[2] or "") if quoted else token.info.strip("|[] ")


def _template_text(literal: str) -> str:
    """What a JavaScript template literal stands for."""
    return re.sub(r"\\([`$\\n])", lambda m: "\n" if m[1] == "n" else m[1], literal)


def _described(named: dict[str, str]) -> Info:
    return Info(named.get("language") or named.get("lang", ""), named.get("title", ""))


def _listed_labels(info: str) -> list[str]:
    """`items={['npm', 'yarn']}`, or `values={[{label: 'npm', value: 'a'}]}`."""
    if labels := re.findall(r"""label:\s*["'`]([^"'`]*)""", info):
        return labels
    items = re.search(r"items=\{\[([^\]]*)", info)
    return re.findall(r"""["'`]([^"'`]*)["'`]""", items[1]) if items else []
