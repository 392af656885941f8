"""Parses JavaScript and TypeScript. The parsers are slow to import, so that waits for a need."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node


@functools.cache
def _language(typescript: bool) -> Language:
    import tree_sitter_javascript
    import tree_sitter_typescript
    from tree_sitter import Language

    if typescript:
        return Language(tree_sitter_typescript.language_typescript())
    return Language(tree_sitter_javascript.language())


def parse(source: bytes, typescript: bool) -> Node:
    from tree_sitter import Parser

    return Parser(_language(typescript)).parse(source).root_node
