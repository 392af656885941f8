"""Changes values in a YAML file, and leaves its comments and layout as they are."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import yaml

from quickstarted.fix.patch import Unfit

Keys = Sequence[str | int]


def with_value(text: str, keys: Keys, value: Any) -> str:
    """Set the value under these keys."""
    mark, text = ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)
    node, depth = yaml.compose(text, yaml.SafeLoader), 0
    assert node  # the task has been loaded from this text
    while depth < len(keys) and not _is_flow(node) and (child := _child(node, keys[depth])):
        node, depth = child, depth + 1
    rest = keys[depth:]
    if rest and isinstance(node, yaml.CollectionNode) and not _is_flow(node):
        changed = _appended(text, node, rest, value)
    else:
        present = yaml.safe_load(yaml.serialize(node))
        end = len(text[: _end(node)].rstrip())
        start = min(node.start_mark.index, end)
        is_block_list = isinstance(node, yaml.SequenceNode) and not _is_flow(node)
        gap = "  " if is_block_list else " " * (start == end)  # such a list need not be indented
        changed = text[:start] + gap + _flow(_set(present, rest, value)) + text[end:]
    try:
        fits = yaml.safe_load(changed) == _set(yaml.safe_load(text), keys, value)
    except yaml.YAMLError:
        fits = False
    if not fits:
        raise Unfit("the task file's layout does not allow that edit")
    return mark + changed


def _is_flow(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and bool(node.flow_style)


def _child(node: yaml.Node, key: str | int) -> yaml.Node | None:
    if isinstance(node, yaml.MappingNode):
        return next((value for name, value in node.value if name.value == key), None)
    is_item = isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value)
    return node.value[key] if is_item else None


def _end(node: yaml.Node) -> int:
    """A block's own end mark lies after the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not _is_flow(node):
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.index)


def _appended(text: str, node: yaml.Node, keys: Keys, value: Any) -> str:
    line_end = "\r\n" if "\r\n" in text else "\n"
    last = len(text[: _end(node)].rstrip())
    at = last + len(re.split(r"[\r\n]", text[last:], maxsplit=1)[0])
    item = _flow(_set(None, keys[1:], value))
    row = f"- {item}" if isinstance(keys[0], int) else f"{_flow(keys[0])}: {item}"
    return f"{text[:at]}{line_end}{' ' * node.start_mark.column}{row}{text[at:]}"


def _set(tree: Any, keys: Keys, value: Any) -> Any:
    if not keys:
        return value
    key, rest = keys[0], keys[1:]
    if isinstance(key, int):
        items = tree if isinstance(tree, list) else [] if tree is None else [tree]
        present = items[key] if key < len(items) else None
        return [*items[:key], _set(present, rest, value), *items[key + 1 :]]
    tree = tree if isinstance(tree, dict) else {}
    return tree | {key: _set(tree.get(key), rest, value)}


def _flow(value: Any) -> str:
    options: dict[str, Any] = {"allow_unicode": True, "width": 10**6, "sort_keys": False}
    if isinstance(value, str) and "\n" in value:
        options["default_style"] = '"'
    return str(yaml.safe_dump([value], default_flow_style=True, **options)).strip()[1:-1]
