"""Whether text, or an HTTP answer, is what a check expects. Each returns what it saw instead."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from pydantic import JsonValue

from quickstarted.task.patterns import compile_ere
from quickstarted.task.success import ExpectOutput, WaitHttp

_SHOWN = 600
_LONGEST_LINE = 4 << 20
_MATCH_SECONDS = 20
_ABSENT = object()


def excerpt(text: str) -> str:
    text = text.strip()
    if len(text) > _SHOWN:
        return f"{text[: _SHOWN // 2]}\n[...]\n{text[-_SHOWN // 2 :]}"
    return text or "(nothing)"


def _lines(pieces: Iterable[str]) -> Iterator[str]:
    rest = ""
    for piece in pieces:
        *whole, rest = (rest + piece).split("\n")
        yield from whole
        if len(rest) > _LONGEST_LINE:
            yield rest
            rest = rest[-_SHOWN:]
    if rest:
        yield rest


def _contains(pieces: Iterable[str], text: str) -> bool:
    window = ""
    for piece in pieces:
        window = window[-len(text) :] + piece
        if text in window:
            return True
    return not text


def text_problem(pieces: Callable[[], Iterable[str]], expected: ExpectOutput) -> str | None:
    for text in expected.contains:
        if not _contains(pieces(), text):
            return f"does not contain {text!r}"
    for text in expected.patterns:
        pattern = compile_ere(text)
        lines = (line.removesuffix("\r") for line in _lines(pieces()))
        if not any(pattern.search(line, timeout=_MATCH_SECONDS) for line in lines):
            return f"has no line that matches /{text}/"
    return None


def _at(document: Any, key: str) -> Any:
    """The value under a key; dots go deeper, unless the key stands there whole."""
    if isinstance(document, list):
        document = {str(index): value for index, value in enumerate(document)}
    if not isinstance(document, dict):
        return _ABSENT
    if key in document:
        return document[key]
    head, dot, rest = key.partition(".")
    return _at(document[head], rest) if dot and head in document else _ABSENT


def _equal(wanted: JsonValue, found: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(_equal(v, _at(found, k)) for k, v in wanted.items())
    if isinstance(wanted, list):
        return (
            isinstance(found, list)
            and len(wanted) == len(found)
            and all(map(_equal, wanted, found))
        )
    if isinstance(wanted, str) and not isinstance(found, str):  # as typed: 42, true, null
        try:
            wanted = json.loads(wanted.lower() if wanted.isalpha() else wanted)
        except ValueError:
            return False
    return bool(wanted == found) and isinstance(wanted, bool) == isinstance(found, bool)


def json_problem(body: str, expected: Mapping[str, JsonValue]) -> str | None:
    if not expected:
        return None
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        return "is not JSON"
    for key, wanted in expected.items():
        found = _at(document, key)
        if found is _ABSENT:
            return f"has no key {key}"
        if not _equal(wanted, found):
            shown = wanted if isinstance(wanted, str) else json.dumps(wanted)
            return f"has {key} = {json.dumps(found, ensure_ascii=False)[:200]}, not {shown}"
    return None


def answer_problem(status: int, body: str, expected: WaitHttp) -> str | None:
    if status != expected.status:
        problem: str | None = f"has status {status}, not {expected.status}"
    else:
        problem = text_problem(lambda: [body], expected) or json_problem(body, expected.json_values)
    return problem and f"The answer {problem}. Its body:\n{excerpt(body)}"
