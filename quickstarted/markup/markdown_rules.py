"""markdown-it, taught the block syntax that docs generators add to CommonMark.

Containers become flat `open` and `close` tokens, with `tag` for their name and `info` for the
rest. Nothing looks ahead for a closing mark, so the time stays linear when one is missing.
"""

from __future__ import annotations

import re
from functools import cache

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.fence import make_fence_rule
from markdown_it.token import Token
from markdown_it.utils import EnvType

from quickstarted.markup.failures import too_deep

MAX_LEVEL = 90
MAX_TAG_CHARS = 4000
COMPONENT = r"[A-Z][a-z]\w*(?:\.\w+)*"
_INDENTED = re.compile(r"""(?:!!!|\?\?\?\+?) *([\w-]+)(.*)|===([!+]*) +(["'].*["'])\s*$""")
_COLONS = re.compile(r"(:{3,}|::(?=[a-z]|$)|/{3,})\s*(?:(\w[\w-]*)(.*))?$")
_SHORTCODE = re.compile(r"(?:\{%-?|\{\{[<%])\s*(/|end)?([A-Za-z][\w-]*)(.*?)(?:%\}|[>%]\}\})$")
_END_HIGHLIGHT = re.compile(r"\{[{<%\s-]+(?:/|end) ?highlight")
_INCLUDE = re.compile(r"--8<--\s+[\"'].+|\{!.+!\}$|\{\*.+\*\}$|<<<\s+\S.*|<!--\s*@include:.+-->$")
_TAG_START = re.compile(rf"<(/?)({COMPONENT})(?=[\s/>]|$)")
_TAG_PART = re.compile(r"""[{}>]|"[^"]*"|'[^'\n]*'|`[^`]*`""")
_MODULE = re.compile(
    r"""import\s+(?:[\w*{].*\sfrom\s+)?['"]|import\s+\{[^}]*$|export\s+(?:const|default|function)\s"""
)
_OPAQUE = re.compile(r"<!--|<(pre|script|style|textarea)(?=[\s>]|$)", re.I)
_BLOCK_MARKS = ("```", "~~~", ":::", "///", "!!! ", "=== ")
_BY_MARK = {"#": rules_block.heading, "`": rules_block.fence}
_colon_fence = make_fence_rule(markers=(":",))


class _State(StateBlock):
    mdx = False
    components = 0  # how many JSX elements are open
    closed: frozenset[str] = frozenset()  # names that have an end tag; `<Your key>` has none

    def is_code_block(self, line: int) -> bool:
        """In MDX and among JSX children, indentation means nothing."""
        return not (self.mdx or self.components) and super().is_code_block(line)


def _text(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()


def _push(state: StateBlock, kind: str, name: str, info: str, line: int) -> None:
    token = state.push(kind, name, 0)
    token.info, token.map = info.strip(), [line, line + 1]
    state.line = line + 1


def _depth(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """At its own limit markdown-it would drop the rest of the page in silence."""
    if state.level >= MAX_LEVEL:
        raise too_deep()
    return False


def _commonest(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Go straight to the rule for prose, a heading or a fence, past a dozen that cannot match."""
    text = _text(state, start)
    if "|" in text or text.startswith(("import", "export")) or state.is_code_block(start):
        return False
    rule = _paragraph if text[:1].isalpha() else _BY_MARK.get(text[:1])
    return rule(state, start, end, silent) if rule else False


def _indented(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """MkDocs: `!!! note` and `=== "tab"`, with an indented body."""
    match = _INDENTED.match(_text(state, start))
    if not match or silent:
        return bool(match)
    name = match[1] or "tab"
    if "!" in (match[3] or ""):
        _push(state, "close", "tabs", "", start)
    _push(state, "open", name, match[2] or match[4] or "", start)
    first, outer = state.skipEmptyLines(start + 1), state.blkIndent
    if first < end and state.sCount[first] > state.sCount[start]:
        state.blkIndent = min(state.sCount[first], state.sCount[start] + 4)
        state.level += 1
        state.md.block.tokenize(state, start + 1, end)
        state.level -= 1
        state.blkIndent = outer
    state.push("close", name, 0)
    return True


def _marker(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """One line: `::: tip`, `/// tab | pip`, `{% tab %}`, `{{< tab >}}`, or an include."""
    text = _text(state, start)
    if re.match(r":{3,} ?\{", text):
        return _colon_fence(state, start, end, silent)
    if len(text) > MAX_TAG_CHARS:
        return False
    if match := _COLONS.match(text):
        found = ("open", match[2], match[3]) if match[2] else ("close", "", "")
    elif (
        match := re.match(r"(?:==|@tab(?::active)?) (.+)", text) if state.env.get("tabs") else None
    ):
        found = ("next_tab", "tab", match[1])
    elif match := _SHORTCODE.match(text):
        found = ("close" if match[1] else "shortcode", match[2], match[3])
    elif _INCLUDE.match(text):
        found = ("include", "", text)
    elif match := re.fullmatch(r"\(([\w.:-]+)\)=", text):
        found = ("target", "", match[1])
    else:
        return False
    if not silent:
        state.env["tabs"] = state.env.get("tabs") or found[1].endswith("tabs")
        _push(state, *found, start)
    return True


def _highlight(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Jekyll's and Hugo's `highlight` tag, which is a fence by another name."""
    text = _text(state, start)
    match = _SHORTCODE.match(text) if len(text) < MAX_TAG_CHARS else None
    if not match or match[1] or match[2] != "highlight":
        return False
    if not silent:
        closers = (n for n in range(start + 1, end) if _END_HIGHLIGHT.match(_text(state, n)))
        last = next(closers, end)
        _push(state, "fence", "code", match[3].replace('"', ""), start)
        state.tokens[-1].content = state.getLines(start + 1, last, state.sCount[start], True)
        state.line = min(last + 1, end)
    return True


def _tag_end(source: str, position: int) -> int | None:
    braces = 0
    for part in _TAG_PART.finditer(source, position, position + MAX_TAG_CHARS):
        braces += (part[0] == "{") - (part[0] == "}")
        if part[0] == ">" and braces <= 0:
            return part.end()
    return None


def _component(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A line that starts with a JSX tag, which may span lines."""
    assert isinstance(state, _State)
    position, line = state.bMarks[start] + state.tShift[start], start
    while (tag := _TAG_START.match(state.src, position)) and (
        stop := _tag_end(state.src, tag.end())
    ):
        info = state.src[tag.end() : stop - 1]
        if not (tag[2] in state.closed or info.endswith("/")):
            break
        if silent:
            return True
        if not tag[1]:
            _push(state, "open", tag[2], info, line)
            state.components += 1
        if tag[1] or info.endswith("/"):
            _push(state, "close", tag[2], "", line)
            state.components = max(0, state.components - 1)
        line += info.count("\n")
        position, state.line = state.skipSpaces(stop), line + 1
    if position == state.bMarks[start] + state.tShift[start]:
        return False
    if position < state.eMarks[line]:
        state.tShift[line] = position - state.bMarks[line]
        state.bMarks[line], state.tShift[line] = position, 0
        if not (_script(state, line, end, False) or rules_block.fence(state, line, end, False)):
            _paragraph(state, line, end, False)
    return True


def _script(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """MDX's own code: imports, exports, `{/* comments */}` and {`literal text`}."""
    assert isinstance(state, _State)
    text, line = _text(state, start), start
    if closer := {"{/": "*/}", "{`": "`}" if state.components else ""}.get(text[:2]):
        if silent:
            return True
        while line + 1 < end and closer not in _text(state, line):
            line += 1
        if closer == "*/}":
            comment = state.getLines(start, line + 1, 0, False).strip()
            _push(state, "comment", "", comment[3:].removesuffix(closer), start)
        else:
            literal, _, rest = (
                state.getLines(start, line + 1, 0, False).lstrip()[2:].rpartition(closer)
            )
            _push(state, "literal", "", "", start)
            state.tokens[-1].content = literal
            _close_components(state, rest, line)
    elif (
        not silent and state.level == 0 and (state.mdx or state.env["jsx"]) and _MODULE.match(text)
    ):
        while (
            line + 1 < end
            and not state.isEmpty(line + 1)
            and _text(state, line + 1)[0] not in "<`#"
        ):
            line += 1
    else:
        return False
    state.line = line + 1
    return True


def _close_components(state: _State, text: str, line: int) -> None:
    """Close the elements whose end tags trail a line of text."""
    tail = re.search(rf"(?:</{COMPONENT}>\s*)+$", text[-200:]) if state.components else None
    for name in re.findall(COMPONENT, tail[0]) if tail else ():
        _push(state, "close", name, "", line)
        state.components = max(0, state.components - 1)


def _html(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """As in CommonMark, but it ends at a fence, and never inside a comment or a `<pre>`."""
    if not rules_block.html_block(state, start, start + 1, silent):
        return False
    if silent:
        return True
    line, closer = start, ""
    alone = _OPAQUE.match(_text(state, start))
    while line < end:
        text = _text(state, line)
        starts_block = text.startswith(_BLOCK_MARKS) or _TAG_START.match(text)
        outdented = state.sCount[line] < state.blkIndent
        if line > start and not closer and (alone or not text or starts_block or outdented):
            break
        closer = _still_open(text.lower(), closer)
        line += 1
    token = state.tokens[-1]
    token.content, token.map = state.getLines(start, line, state.blkIndent, True), [start, line]
    state.line = line
    return True


def _still_open(text: str, closer: str) -> str:
    position = 0
    while True:
        if closer and (position := text.find(closer, position)) < 0:
            return closer
        if not (opener := _OPAQUE.search(text, position)):
            return ""
        position, closer = opener.end(), f"</{opener[1]}" if opener[1] else "-->"


def _paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it's paragraph and setext heading, but asking the state what is indented code."""
    assert isinstance(state, _State)
    enders = state.md.block.ruler.getRules("paragraph")
    parent, state.parentType = state.parentType, "paragraph"
    line, tag = start + 1, ""
    while line < state.lineMax and not state.isEmpty(line):
        if state.sCount[line] >= 0 and not state.is_code_block(line):
            text = _text(state, line)
            if state.sCount[line] >= state.blkIndent and re.fullmatch("=+|-+", text):
                tag = "h1" if text[0] == "=" else "h2"
                break
            is_prose = text[:1].isalpha() and "|" not in text  # no rule starts with a letter
            if not is_prose and any(rule(state, line, state.lineMax, True) for rule in enders):
                break
        line += 1
    state.parentType = parent
    if tag:
        state.push("heading_open", tag, 0)
    content = state.getLines(start, line, state.blkIndent, False).strip()
    token = state.push("inline", "", 0)
    token.content, token.map = content, [start, line]
    _close_components(state, content, line)
    state.line = line + bool(tag)
    return True


@cache
def parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"maxNesting": MAX_LEVEL + 10}).enable("table")
    markdown.disable(["emphasis", "entity", "lheading"])  # these stay as they were typed
    ruler, interrupts = markdown.block.ruler, ["paragraph", "reference", "blockquote"]
    ruler.before("table", "depth", _depth)
    ruler.before("table", "commonest", _commonest)
    for rule in (_indented, _highlight, _marker, _component, _script):
        ruler.before("fence", rule.__name__, rule, {"alt": interrupts})
    ruler.at("html_block", _html, {"alt": interrupts})
    ruler.at("paragraph", _paragraph)
    # Rule lists are compiled on first use, which must not happen in two threads at once.
    for each in (ruler, markdown.inline.ruler, markdown.inline.ruler2):
        each.getRules("")
    return markdown


def block_tokens(text: str, env: EnvType, mdx: bool) -> list[Token]:
    env["jsx"] = re.search(rf"<{COMPONENT}[\s/>]|['\"]@(?:theme|site)/", text) is not None
    state = _State(text, parser(), env, [])
    state.mdx, state.closed = mdx, frozenset(re.findall(rf"</({COMPONENT})", text))
    parser().block.tokenize(state, 0, state.lineMax)
    return state.tokens
