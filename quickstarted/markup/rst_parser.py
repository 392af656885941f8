"""docutils as a parser of structure only.

It runs none of its directives and roles, so it opens no file or URL, and Sphinx's need no entry
in its registries, which the whole process shares.
"""

from __future__ import annotations

from functools import cache
from typing import Any, ClassVar

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states

from quickstarted.markup import directives

MAX_PARAGRAPH = 10_000  # docutils' inline parser is not linear in the length of a paragraph


class Directive(nodes.General, nodes.Element):
    """Has `name`, `argument`, `options` and `body`; `line` is where the body starts."""


class Role(nodes.Inline, nodes.TextElement):
    """Has `name`."""


class _KeepsDirectives:
    nested_sm_cache: ClassVar[list[Any]] = []

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.nested_sm_kwargs = {"state_classes": _STATES, "initial_state": "Body"}

    def run_directive(self: Any, directive: Any, match: Any, name: str, presets: Any) -> Any:
        if name in ("replace", "unicode"):  # these only make the text of a substitution
            return super().run_directive(directive, match, name, presets)  # type: ignore[misc]
        return self.unknown_directive(name)

    def unknown_directive(self: Any, name: str) -> tuple[list[nodes.Node], bool]:
        machine = self.state_machine
        indent = machine.line.index("::", machine.line.index(name)) + 2
        block, _, offset, blank_finish = machine.get_first_known_indented(indent, strip_top=False)
        if isinstance(self, states.SubstitutionDef):
            return [nodes.inline()], blank_finish
        argument = block[0].strip()
        options, body, skipped = directives.split_options("\n".join(block[1:]))
        content, name = block[1 + skipped :], name.lower()
        offset += 1 + skipped
        if name in directives.NOTES and argument:  # their text may start on the first line
            content, offset, argument = block, offset - 1 - skipped, ""
            content[0] = content[0].strip()
        node = Directive(name=name, argument=argument, options=options, body=body)
        node.line = offset + 1
        if directives.holds_markup(name, body):
            content.disconnect()
            margins = [len(line) - len(line.lstrip()) for line in content if line]
            content.trim_left(min(margins, default=0))
            self.nested_parse(content, offset, node)
        return [node], blank_finish


_STATES = [type(state.__name__, (_KeepsDirectives, state), {}) for state in states.state_classes]


def _inliner() -> states.Inliner:
    """Set on the instance, as docutils builds its patterns from the class's own attributes."""
    inliner: Any = states.Inliner()
    parse = inliner.parse
    inliner.interpreted = lambda raw, text, role, line: ([Role(raw, text, name=role.lower())], [])
    inliner.parse = lambda text, *rest: (
        parse(text, *rest) if len(text) <= MAX_PARAGRAPH else ([nodes.Text(text)], [])
    )
    return inliner  # type: ignore[no-any-return]


@cache
def _settings() -> Any:
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = 5
    settings.file_insertion_enabled = settings.raw_enabled = False
    return settings


def parse(lines: list[str]) -> nodes.document:
    document = utils.new_document("page", _settings())
    machine: Any = states.RSTStateMachine(_STATES, "Body")
    machine.run([line.expandtabs().rstrip() for line in lines], document, inliner=_inliner())
    return document
