"""reStructuredText, with Sphinx's directives and roles."""

from __future__ import annotations

from docutils import nodes

from quickstarted.markup import directives
from quickstarted.markup.failures import ReadError
from quickstarted.markup.outline import Outline
from quickstarted.markup.rst_parser import Directive, Role, parse
from quickstarted.markup.source import SourceFile
from quickstarted.markup.text import Info, code_span

MAX_CHARS = 2**20  # docutils copies the rest of the page for each list
_WORD_ROLES = ("ref", "term", "abbr", "guilabel", "menuselection", "dfn", "sub", "sup", "numref")
_UNSEEN = (nodes.Invisible, nodes.system_message, nodes.label)


def read_rst(text: str, outline: Outline, source: SourceFile) -> None:
    if len(text) > MAX_CHARS:
        raise ReadError("unreadable", "it is reStructuredText of more than 1 MB")
    if not source.depth:
        outline.markup = "rst"
    lines = text.split("\n")
    document = parse(lines)
    _Reader(document, lines, outline, source).children(document)


class _Reader:
    def __init__(
        self, document: nodes.document, lines: list[str], outline: Outline, source: SourceFile
    ) -> None:
        self.document, self.lines, self.out, self.source = document, lines, outline, source
        self.level = 0
        self.language = ""  # of `::` blocks
        targets = list(document.findall(nodes.target))
        self.targets = {name: target for target in targets for name in target["names"]}
        self.anonymous = (target for target in targets if target.get("anonymous"))

    def children(self, parent: nodes.Element) -> None:
        for node in parent.children:
            if isinstance(node, nodes.comment):
                self.out.comment(node.astext(), self.source.file)
            elif isinstance(node, nodes.Element) and not isinstance(node, _UNSEEN):
                self.block(node)

    def block(self, node: nodes.Element) -> None:
        match node:
            case nodes.section():
                self.level += 1
                self.out.heading(self.level, self.inline(node[0]), nodes.make_id(node[0].astext()))
                self.children(node)
                self.level -= 1
            case nodes.title():
                pass
            case nodes.literal_block() | nodes.doctest_block():
                language = "pycon" if isinstance(node, nodes.doctest_block) else self.language
                line = node.line or 1
                text = self.as_typed(node.astext(), line)
                self.out.code(text, Info(language), self.source.file, self.source.offset + line)
            case Directive():
                self.directive(node)
            case nodes.bullet_list() | nodes.enumerated_list():
                for number, item in enumerate(node.children, node.get("start", 1)):
                    assert isinstance(item, nodes.Element)
                    self.out.open_item("- " if "bullet" in node else f"{number}. ")
                    self.children(item)
                    self.out.close_item()
            case nodes.table() if not node.next_node(_is_code):
                rows = node.findall(nodes.row)
                self.out.table([[self.inline(cell) for cell in row.children] for row in rows])
            case nodes.term() | nodes.field_name():
                self.out.label(self.inline(node))
            case nodes.TextElement():
                line = self.source.offset + (node.line or 1)
                self.out.prose(self.inline(node), self.source.file, line)
            case _:
                self.children(node)

    def directive(self, node: Directive) -> None:
        name, argument, line = node["name"], node["argument"], node.line or 1
        options = {"language": self.language} if name != "literalinclude" else {}
        if name == "highlight":
            self.language = "" if argument == "default" else argument
        argument = argument.replace("``", "`")
        body, source = self.as_typed(node["body"], line), self.source.within(line - 1)
        with directives.apply(name, argument, options | node["options"], body, self.out, source):
            self.children(node)

    def as_typed(self, text: str, first: int) -> str:
        """docutils expands tabs and trims lines, so take code from the file's own lines."""
        lines = text.split("\n")
        for index, typed in enumerate(self.lines[first - 1 : first - 1 + len(lines)]):
            seen = typed.expandtabs().rstrip()
            if typed != seen and lines[index] and seen.endswith(lines[index]):
                margin = len(seen) - len(lines[index])
                cut = next(n for n in range(margin + 1) if len(typed[:n].expandtabs()) >= margin)
                lines[index] = " " * (len(typed[:cut].expandtabs()) - margin) + typed[cut:]
        return "\n".join(lines)

    def inline(self, node: nodes.Node) -> str:
        match node:
            case nodes.literal():
                return code_span(node.astext())
            case Role():
                return self.role(node["name"], " ".join(node.astext().split()))
            case nodes.reference():
                text = "".join(map(self.inline, node.children))
                url = self.destination(next(self.anonymous, node) if "anonymous" in node else node)
                return self.out.link(text or url, url) if url else text
            case nodes.substitution_reference():
                definition = self.document.substitution_defs.get(node["refname"])
                return definition.astext()[:1000] if definition else node.rawsource
            case nodes.strong():
                return f"**{node.astext()}**"
            case nodes.emphasis():
                return f"*{node.astext()}*"
            case nodes.system_message():
                return ""
            case nodes.Element():
                joint = "" if isinstance(node, nodes.TextElement) else " "
                return joint.join(map(self.inline, node.children))
        return node.astext()

    def destination(self, node: nodes.Element) -> str:
        for _ in range(5):  # a target may name another
            node = self.targets.get(node.get("refname"), node)
        return str(node.get("refuri", ""))

    def role(self, name: str, text: str) -> str:
        if name == "doc":
            return directives.document_link(text, self.out, self.source)
        if name in ("file", "samp", "code", "command", "literal", "kbd", ""):
            return code_span(text)
        title = directives.titled(text)[0]
        if title.startswith("~"):
            title = title.rpartition(".")[2]
        return title if name in _WORD_ROLES else code_span(title.lstrip("~!"))


def _is_code(node: nodes.Node) -> bool:
    return isinstance(node, nodes.literal_block | nodes.doctest_block | Directive)
