"""Corrections: what a task, or a comment in the page, says about a block."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field

from quickstarted.events import Block, Correction

_FLAGS = ("skip", "skip_section", "include", "fails", "leave_running", "ignore_output")
_WITH_TEXT = ("skip_line", "save", "run", "prelude")
_WITH_PAIR = ("answer", "replace")
_KEYS = sorted((*_FLAGS, *_WITH_TEXT, *_WITH_PAIR), key=len, reverse=True)
_COMMENT = re.compile(
    rf"({'|'.join(key.replace('_', '[ _-]') for key in _KEYS)})(?::|\s|$)\s*(.*)", re.I | re.S
)
_COMMENT_FORMS = {"rst": ".. qs: {}", "mdx": "{{/* qs: {} */}}"}
_PAGE_ENDINGS = ("md", "markdown", "html", "htm", *_COMMENT_FORMS)


@dataclass
class Marks:
    """The corrections for one block."""

    flags: set[str] = field(default_factory=set)
    skip_line: list[str] = field(default_factory=list)
    save: str = ""
    run: list[str] = field(default_factory=list)
    prelude: list[str] = field(default_factory=list)
    answer: dict[str, str] = field(default_factory=dict)
    replace: dict[str, str] = field(default_factory=dict)

    def add_comment(self, text: str) -> str:
        """Take in what follows `qs:`, and return its key. Raise ValueError if it makes no sense."""
        match = _COMMENT.fullmatch(text)
        if not match:
            raise ValueError(f"it starts with none of {', '.join(sorted(_KEYS))}")
        key, value = re.sub("[ -]", "_", match[1].lower()), match[2].strip()
        question, sign, answer = (each.strip() for each in value.partition("=>"))
        if key in _FLAGS and not value:
            self.flags.add(key)
        elif key in _WITH_PAIR and sign and question:
            getattr(self, key)[question] = answer
        elif key == "save" and value:
            self.save = value.removeprefix("as ").strip("`\"' ")
        elif key in _WITH_TEXT and value:
            getattr(self, key).append(value)
        else:
            form = "TEXT => TEXT" if key in _WITH_PAIR else "TEXT" if key in _WITH_TEXT else ""
            raise ValueError(f"its form is `{f'qs: {key} {form}'.strip()}`")
        return key


def correction(key: str, block: Block, picks: str, value: str = "") -> Correction:
    """`picks` is the text that picks the block, the line, the question or what is replaced."""
    if value:
        yaml = f"{key}: {json.dumps({picks: value}, ensure_ascii=False)}"
    else:
        yaml = f"{key}: {json.dumps([picks], ensure_ascii=False)}"
    argument = (
        f"{picks} => {value}" if key in _WITH_PAIR else picks if key == "skip_line" else value
    )
    ending = (block.file or "").rpartition(".")[2].lower()
    if ending not in _PAGE_ENDINGS or re.search(r"-->|\*/|\n", argument):
        return Correction(yaml=yaml)
    comment = _COMMENT_FORMS.get(ending, "<!-- qs: {} -->").format(f"{key} {argument}".strip())
    return Correction(yaml=yaml, comment=comment, file=block.file, line=block.line)
