"""A paragraph of Markdown as it was typed, with absolute links and without comments."""

from __future__ import annotations

import html
import re

from markdown_it.token import Token
from markdown_it.utils import EnvType

from quickstarted.markup.markdown_rules import COMPONENT, parser
from quickstarted.markup.outline import Outline
from quickstarted.markup.text import attributes, code_span

MAX_CHARS = 20_000  # markdown-it's inline parser is not linear in the length of a paragraph
_TAGS = "a|abbr|b|br|details|dfn|div|em|i|img|mark|p|small|span|strong|sub|summary|sup|u"
_INVISIBLE = re.compile(rf"<!--|</?(?:{_TAGS})[\s/>]|</{COMPONENT}|<{COMPONENT}(?:.*=|.*/>)", re.S)
# Most paragraphs with a link have only such ones, and a pattern finds them five times as fast.
_PLAIN_LINK = re.compile(r"(?<!!)\[([\w .,'*-]+)\]\(((?:https?://)?[A-Za-z0-9_./#-]+)\)")
_NEEDS_A_PARSER = re.compile(r"[\[<`\\]|[ \t]\n|\n[ \t]")


def inline(text: str, outline: Outline, env: EnvType) -> str:
    if "[" not in text and "<" not in text:
        return text
    if len(text) <= MAX_CHARS and not _NEEDS_A_PARSER.search(_PLAIN_LINK.sub("x", text)):
        return _PLAIN_LINK.sub(lambda link: outline.link(link[1], link[2]), text)
    if len(text) > MAX_CHARS:
        middle = text.rfind("\n", len(text) // 4, len(text) // 2) + 1 or len(text) // 2
        return inline(text[:middle], outline, env) + inline(text[middle:], outline, env)
    return parsed(text, outline, env)


def parsed(text: str, outline: Outline, env: EnvType) -> str:
    pieces: list[str] = []
    link: tuple[int, str] | None = None
    for token in parser().inline.parse(text, parser(), env, []):
        tag = token.content if token.type == "html_inline" else ""
        if token.type == "link_open":
            link = len(pieces), html.unescape(str(token.attrs["href"]))
        elif tag.startswith("<a "):
            link = len(pieces), attributes(tag).get("href", "")
        elif link and (token.type == "link_close" or tag == "</a>"):
            label = "".join(pieces[link[0] :])
            pieces[link[0] :] = [outline.link(label, link[1]) if link[1] else label]
            link = None
        else:
            pieces.append(_as_typed(token))
    return "".join(pieces)


def _as_typed(token: Token) -> str:
    match token.type:
        case "code_inline":
            return code_span(token.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "text_special":
            return token.markup
        case "html_inline" if _INVISIBLE.match(token.content):
            return " " if token.content.startswith("<br") else ""
        case "html_inline" if token.content in ("<code>", "</code>", "<kbd>", "</kbd>"):
            return "`"
    return token.content
