"""An HTML page: where its content is, and whether it has any."""

from __future__ import annotations

import re
from collections import Counter
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from quickstarted.markup import html_themes
from quickstarted.markup.failures import ReadError, too_deep
from quickstarted.markup.html_code import holders
from quickstarted.markup.html_walk import Walker
from quickstarted.markup.outline import Outline
from quickstarted.markup.source import Refresh, SourceFile
from quickstarted.markup.text import squeeze

MAX_DEPTH = 2000
_FEW_TAGS = 12_000  # however these nest, the parser is quick
_NO_END_TAG = re.compile("area|w?br|col|[ht]r|img|input|link|meta|source|[ap]|li|[dt][dht]|option")
_ENDS_ITS_CHILDREN = re.compile(r"div|section|article|[uod]l|table|pre|svg|nav|script|style|h\d")
_TAG = re.compile(r"<(/?)([a-zA-Z][\w-]*)[^<>]*")
_PRE = re.compile(r"<!--.*?(?:-->|\Z)|(<pre\b[^<>]*>\n?)", re.I | re.S)
_REFRESH = re.compile(r"""\s*\d\d?(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
_WAITING = re.compile(r"loading|javascript|please wait|just a moment", re.I)
_MOUNTS = "#root, #app, #__next, #__nuxt, #___gatsby, #__docusaurus, app-root"
_SMALLEST_MENU, _MOST_LINKS = 5, 60


def read_document(text: str, outline: Outline, source: SourceFile) -> None:
    tree = _parse(text)
    outline.markup = "html"
    if base := tree.css_first("base[href]"):
        outline.base = outline.absolute(base.attributes["href"] or "") or outline.base
    for meta in tree.css("meta[http-equiv=refresh i]:not(noscript *)"):
        target = _REFRESH.match(meta.attributes.get("content") or "")
        if target and (url := outline.absolute(target[1]).partition("#")[0]) not in (
            "",
            outline.base,
        ):
            raise Refresh(url)
    title = tree.css_first("head > title")
    outline.title = squeeze(title.text()) if title else ""
    scripted = tree.css_first("script") is not None
    lines = _lines(tree, text, source)
    _remove(tree.css(html_themes.UNSEEN))
    pager = _links(tree, html_themes.PAGER)
    menu = {} if pager else _links(tree, html_themes.MENU)
    if tree.body is not None:
        Walker(_content(tree.body), outline, source.file, lines).walk()
    if scripted and _is_shell(tree, outline):
        raise ReadError("needs_javascript", "it has no text without JavaScript")
    _add_ways_on(outline, pager, menu)


def read_fragment(text: str, outline: Outline, source: SourceFile) -> None:
    """Raw HTML inside another markup."""
    tree = _parse(text)
    lines = _lines(tree, text, source)
    _remove(tree.css(html_themes.UNSEEN))
    if tree.body is not None:
        Walker(tree.body, outline, source.file, lines).walk()


def _parse(text: str) -> LexborHTMLParser:
    if text.count("<") > _FEW_TAGS:
        _check_depth(text)
    tree = LexborHTMLParser(text)
    for node in tree.css("[data-cfemail]") if "data-cfemail" in text else ():
        node.replace_with(_deobfuscated(node.attributes["data-cfemail"] or "") or node.text())
    return tree


def _deobfuscated(code: str) -> str:
    """Cloudflare hides `name@1.2` as an address: in hex, XORed with its first byte."""
    if not re.fullmatch(r"(?:[0-9a-fA-F]{2})+", code):
        return ""
    key, *rest = bytes.fromhex(code)
    return bytes(byte ^ key for byte in rest).decode(errors="replace")


def _check_depth(text: str) -> None:
    """An HTML parser's time grows with the square of the depth, so estimate that first."""
    stack: list[str] = []
    counts: Counter[str] = Counter()
    for tag in _TAG.finditer(text):
        name = tag[2].lower()
        if tag[1]:
            ends = counts[name] > 0 and (
                stack[-1] == name or bool(_ENDS_ITS_CHILDREN.fullmatch(name))
            )
            while ends:
                counts[closed := stack.pop()] -= 1
                ends = closed != name
        elif not (_NO_END_TAG.fullmatch(name) or (counts["svg"] and tag[0].endswith("/"))):
            stack.append(name)
            counts[name] += 1
            if len(stack) > MAX_DEPTH:
                raise too_deep()


def _lines(tree: LexborHTMLParser, text: str, source: SourceFile) -> dict[int, int]:
    """The line on which each `<pre>`'s text starts. The parser keeps no positions."""
    lines, line, position = [], source.offset + 1, 0
    for match in _PRE.finditer(text) if source.file else ():
        if match[1]:
            line, position = line + text.count("\n", position, match.end()), match.end()
            lines.append(line)
    blocks = [node.mem_id for node in tree.css("pre")]
    return dict(zip(blocks, lines, strict=True)) if len(blocks) == len(lines) else {}


def _remove(nodes: list[LexborNode]) -> None:
    """Detached, not freed: some of the nodes lie inside others."""
    for node in nodes:
        if node.tag not in ("html", "body"):
            node.decompose(recursive=False)


def _content(body: LexborNode) -> LexborNode:
    """The narrowest landmark that holds all the code, less the furniture in it."""
    root, code = body, len(body.css("pre"))
    for selector in html_themes.CONTENT:
        found = root.css(selector)
        if not found or len(found[0].css("pre")) < code:
            continue
        size = len(found[0].text(strip=True))
        is_card = selector == "article" and (
            len(found) > 1 or size < len(root.text(strip=True)) / 2
        )
        if size and (code or not is_card):
            root = found[0]
    needed = root.css(f"pre, h1:not(nav *, aside *, [class*=sidebar] *), {html_themes.TAB_PANELS}")
    kept = holders([root, *needed, *root.css(html_themes.TAB_LABELS)])
    _remove([node for node in root.css(html_themes.FURNITURE) if node.mem_id not in kept])
    return root


def _is_shell(tree: LexborHTMLParser, outline: Outline) -> bool:
    if outline.blocks or sum(map(len, outline.pieces)) > 200:
        return False
    text = " ".join(outline.pieces)
    empty_mount = any(not node.text(strip=True) for node in tree.css(_MOUNTS))
    return not text or empty_mount or _WAITING.search(text) is not None


def _links(tree: LexborHTMLParser, selector: str) -> dict[str, str]:
    links: dict[str, str] = {}
    for node in reversed(tree.css(selector)[:500]):  # an <a> has a better label than a <link>
        named = node.attributes
        href = named.get("href") or "#"
        label = squeeze(node.text(separator=" ")) or named.get("title") or named.get("rel")
        if label and href[0] != "#":
            links.setdefault(href, label[:200])
    return dict(reversed(links.items()))


def _add_ways_on(outline: Outline, pager: dict[str, str], menu: dict[str, str]) -> None:
    """The previous and next pages; failing those and any link into the site, its menu."""
    site = "{0.scheme}://{0.netloc}/".format(urlsplit(outline.base))
    links = {outline.absolute(href): (label, href) for href, label in (pager or menu).items()}
    if not pager:
        links = {url: link for url, link in links.items() if url.startswith(site)}
        inward = (url for url in outline.links if not url.startswith(outline.base + "#"))
        if len(links) < _SMALLEST_MENU or any(url.startswith(site) for url in inward):
            return
    shown = [outline.link(*link) for url, link in links.items() if url not in outline.links]
    if shown:
        outline.heading(2, "Other pages")
    for link in shown[:_MOST_LINKS]:
        outline.open_item("- ")
        outline.prose(link)
        outline.close_item()
