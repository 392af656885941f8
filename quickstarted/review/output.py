"""Compares the output that a page shows with what was printed."""

from __future__ import annotations

import difflib
import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum

from quickstarted.plan.examples import is_data
from quickstarted.text import without_colour

_MOST_LINES = 300
_MOST_CHARS = 20_000
_UNRELATED = -2  # in place of a row
_ANY = "§"  # stands for a value that varies
_ALWAYS_VARIES = (
    r"0x[0-9a-fA-F]{5,}|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"
    r"|(?<![\w:/.])(?:~/|[A-Z]:\\|/(?:home|Users|tmp|var|usr|opt|workspace|root|private|path)\b)"
    r"(?:(?<=Application) |[^\s'\",)])*"
)
_TIMES = (
    r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?(?:Z|[+-]\d\d:?\d\d))?"
    r"|\b\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?(?: (?:GMT|UTC)?[+-]\d{4})?"
)
_IN_A_TERMINAL = (
    r"\d{1,4}[-/](?:\d\d?|[A-Z][a-z]{2})[-/]\d{1,4}|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*\b"
    r"|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* +\d\d?\b|\b20\d\d\b"
    r"|(?:\bv|(?<=[Vv]ersion )|(?<=[@/-]))\d+(?:\.\w+)+"
    r"|\d+\.\d+\.\d[\w.+-]*(?::\d+)?|\[?::1\]?|localhost"
    r"|\d[\d.,]* ?(?:[mµμnu]?s|sec\w*|min\w*|[kKMG]i?[Bb]?|bytes|%|it/s)(?!\w)|\b\d{4,}\b"
    r"|\b(?=[a-f]*\d)[0-9a-f]{7,}\b|\b(?=\w*\d)(?=\w*[A-Za-z])[\w-]{16,}|(?<!\S)/[\w.-]+/\S*"
    r"|\b(?i:darwin|linux|win32|macos|x86_64|x64|arm64|aarch64)\b"
)
_ELLIPSIS = re.compile(
    r"\.{3,}|…|\[(?:Object|Array|Function)\b[^\]]*\]|<[a-z][\w -]*>|\d+ more items"
)
_ATOM = re.compile(
    r"""(?:\b[ubr])?(?P<text>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`)"""
    r"|(?P<number>-?(?:\d[\d_]*\.?\d*|\.\d+)(?:e[+-]?\d+)?)[nL]?(?!\w)"
    rf"|(?P<type>[\w.$]+(?:\(\d+\))?(?=\(| ?\{{| \[))|(?P<word>[\w${_ANY}]+)"
)
_QUOTED_SCALAR = re.compile(r"""[\[(:,] *['"](true|false|null|\d+)['"](?= *[,\])}])""")
_INVISIBLE = re.compile("[\u200b-\u200f\ufe0e\ufe0f\ufeff]")
_REMARK = re.compile(r"\s+(?://|#) .*")
_AS_LISTS = str.maketrans("()", "[]")
_CONSTANTS = {"true": "true", "false": "false", "none": "null", "null": "null", "undefined": "null"}


class Match(IntEnum):
    """From the worst to the best."""

    DIFFERS = 0  # the same thing, with another value in it
    UNLIKE = 1  # something else altogether, or the same in another form
    SAME = 2


@dataclass(frozen=True)
class Comparison:
    match: Match
    row: int = 0  # the first row of the shown text that differs
    printed: str = ""  # what stands in its place
    is_related: bool = False  # most of its rows are equal, so the text is no remark


@dataclass(frozen=True)
class Varies:
    """What may differ from one run or machine to the next, besides addresses, ids and paths."""

    times: bool = False
    order: bool = False  # of a set's members, which may stand inside a string
    in_a_terminal: bool = False  # dates, versions, sizes, durations and long numbers

    def masked(self, text: str) -> str:
        parts = [_ALWAYS_VARIES, *[_TIMES] * self.times, *[_IN_A_TERMINAL] * self.in_a_terminal]
        seen = _INVISIBLE.sub("", without_colour(text[:_MOST_CHARS]))
        return re.sub("|".join(parts), _ANY, seen.strip())


TERMINAL = Varies(times=True, in_a_terminal=True)


def compare(shown: str, actual: str, varies: Varies) -> Comparison:
    wanted, got = varies.masked(shown), varies.masked(actual)
    if _fits(wanted, got) or (varies.order and Counter(_words(wanted)) == Counter(_words(got))):
        return Comparison(Match.SAME)
    if "[Function" in got and re.search(r"=>|\bfunction\b", wanted):  # written as its source
        return Comparison(Match.UNLIKE, 0, without_colour(actual).strip())
    wanted, got = (re.sub(r"^<([\w.]+\(.*\))>$", r"\1", each) for each in (wanted, got))
    literal = _leading_literal(wanted)
    if literal and is_data(got) and _leading_literal(got) == got.rstrip(";"):
        return Comparison(_compare_data(literal, got), 0, without_colour(actual).strip())
    is_a_string = literal[:1] in ("'", '"')  # that was printed, and so lost its quotes
    wanted = _unquoted(literal) if is_a_string else wanted
    found = _compare_text(wanted, got)
    if is_a_string and found[0] == Match.UNLIKE and "\n" not in wanted + got and _ANY not in got:
        is_alike = set(_words(wanted.lower())) & set(_words(got.lower()))
        found = (Match.DIFFERS, 0, 0) if is_alike else found
    if found[0] == Match.UNLIKE and not varies.in_a_terminal:
        found = _one_other_row(wanted, got) or found
    rows = list(without_colour(actual).strip().split("\n"))
    printed = rows[found[2]].strip() if 0 <= found[2] < len(rows) else ""
    return Comparison(found[0], found[1], printed, is_related=found[2] != _UNRELATED)


def _fits(shown: str, actual: str) -> bool:
    """Equal but for spacing, the kind of quotes, and for what the page leaves out."""
    shown = re.sub(r"""\bu(?=['"])""", "", shown)  # as Python 2 wrote text
    drop = str.maketrans('"`', "''", " \t\n\r\xa0")
    first, *rest = (piece.translate(drop) for piece in _ELLIPSIS.split(shown))
    text = actual.translate(drop)
    if not rest or not text.startswith(first) or not text.endswith(rest[-1]):
        return text == first and not rest
    position = len(first)
    for piece in rest:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return True


def _leading_literal(text: str) -> str:
    """The value at the start of the text, without a remark after it."""
    if constant := re.match(r"(?:true|false|null|undefined|True|False|None)\b(?! \w+ \w)", text):
        return constant[0]
    if not is_data(text) and not re.match(r"(?:[\w.]+(?:\(\d+\))? ?)[({\[]", text):
        bare = re.fullmatch(r"(-?\d[\d.]*);?\s+(?://|#|\(|-|—).*", text)
        return bare[1] if bare else ""
    depth = 0
    for token in re.finditer(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|[\[\](){}]""", text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth <= 0 and not re.match(r" ?[{\[]", text[token.end() :]):
            return text[: token.end()] if "\n" not in text[token.end() :].strip() else ""
    return "" if depth else text.rstrip(";")


def _unquoted(text: str) -> str:
    def plain(escape: re.Match[str]) -> str:
        code = escape[1]
        return (
            chr(int(code[1:], 16))
            if code[1:]
            else {"n": "\n", "t": "\t", "r": "\r", "0": "\0"}.get(code, code)
        )

    return re.sub(r"\\(u[\da-fA-F]{4}|x[\da-fA-F]{2}|.)", plain, text[1:-1])


def _atoms(text: str) -> list[str]:
    """The strings, numbers and keys of a value, without its punctuation and its type names."""
    atoms = []
    for match in _ATOM.finditer(text):
        if match["text"]:
            atoms.append(" ".join(_unquoted(match["text"]).split()))
        elif match["number"]:
            atoms.append(match["number"].replace("_", ""))
        elif match["word"]:
            atoms.append(_CONSTANTS.get(match["word"].lower(), match["word"]))
    return atoms


def _shape(text: str) -> str:
    if re.match(r"""[ubr]?['"`]""", text):
        return "string"
    if re.fullmatch(r"-?[\d.][\d._e+-]*n?", text):
        return "number"
    return "constant" if text.lower() in _CONSTANTS else "structure"


def _is_close(shown: str, actual: str) -> bool:
    try:
        wanted, got = float(shown), float(actual)
    except ValueError:
        return _fits(shown, actual)
    digits = len(shown.partition(".")[2])
    is_short_for_it = digits and (round(got, digits) == wanted or actual.startswith(shown))
    return bool(is_short_for_it) or abs(wanted - got) <= abs(got) * 1e-9


def _bare(text: str) -> str:
    return re.sub(r"""['"\s]""", "", text)


def _compare_data(shown: str, actual: str) -> Match:
    if _shape(shown) != _shape(actual):
        return Match.SAME if _atoms(shown) == _atoms(actual) else Match.UNLIKE
    shown = shown if _shape(shown) == "string" else _REMARK.sub("", shown)
    wanted, got = _atoms(shown), _atoms(actual)
    is_retyped = set(_QUOTED_SCALAR.findall(shown)) - set(_QUOTED_SCALAR.findall(actual))
    if is_retyped and wanted == got:
        return Match.DIFFERS
    missing = list((Counter(wanted) - Counter(got)).elements())
    extra = list((Counter(got) - Counter(wanted)).elements())
    exact = not missing
    for atom in missing[:_MOST_LINES]:
        if (near := next((x for x in extra[:_MOST_LINES] if _is_close(atom, x)), None)) is not None:
            missing.remove(atom)
            extra.remove(near)
    is_cut = bool(_ELLIPSIS.search(shown))
    is_too_deep = extra and set(extra) <= {"Object", "Array"}  # for Node to print it whole
    if is_too_deep or (" more item" in actual and wanted[:1] == got[:1]):
        return Match.SAME
    is_sequence = not re.search(r"[{=]|\w\(", _ATOM.sub(lambda m: m["type"] or "", shown + actual))
    if missing:
        is_mostly_other = len(missing) > max(2, len(wanted) / 2)
        is_mostly_other |= not is_sequence and _bare(shown) == _bare(actual)  # but for its quotes
        return Match.UNLIKE if is_mostly_other or not (extra or is_sequence) else Match.DIFFERS
    if is_cut:
        return Match.SAME
    nesting = [
        re.sub(r"[^\[\]]", "", _ATOM.sub("", x).translate(_AS_LISTS)) for x in (shown, actual)
    ]
    types = [[x["type"] for x in _ATOM.finditer(text) if x["type"]] for text in (shown, actual)]
    names = [{name.rpartition(".")[2] for name in each} for each in types]
    if len(types[0]) == len(types[1]) and names[0] != names[1]:
        return Match.UNLIKE
    is_reshaped = nesting[0] != nesting[1] and not any(types)
    if is_sequence and (extra or is_reshaped or (exact and wanted != got)):
        return Match.DIFFERS
    return Match.UNLIKE if extra else Match.SAME


def _words(line: str) -> list[str]:
    pieces = re.split(r"[\s|─-╿,;=()\[\]{}]+", line)
    words = (piece.strip("'\"`:.!+-*>") for piece in pieces)
    return [_ANY if _ANY in word else word for word in words if re.search(rf"[\w{_ANY}]", word)]


def _compare_text(shown: str, actual: str) -> tuple[Match, int, int]:
    """The match, the first row of `shown` that is amiss, and the row of `actual` in its place."""
    printed = [_words(line) for line in actual.split("\n")]
    everything = f" {' '.join(word for words in printed for word in words)} "
    rows = {i: line for i, line in enumerate(shown.split("\n")[:_MOST_LINES]) if _words(line)}

    def is_there(line: str) -> bool:
        words = _words(line)
        alike = (x for x in printed[:_MOST_LINES] if len(x) == len(words) and "." in line)
        if any(all(map(_is_close, words, other)) for other in alike):  # but for rounding
            return True
        pieces = [" ".join(_words(piece)) for piece in _ELLIPSIS.split(line)]
        edge = " " * (len(pieces) == 1)
        return all(f"{edge}{piece}{edge}" in everything for piece in pieces if piece)

    amiss = [index for index, line in rows.items() if not is_there(line)]
    if not amiss:
        return Match.SAME, 0, -1
    taken = {tuple(_words(line)) for line in rows.values()}
    others = {i: x for i, x in enumerate(printed[:_MOST_LINES]) if x and tuple(x) not in taken}
    if len(amiss) > max(1, len(rows) // 3):
        return Match.UNLIKE, amiss[0], _UNRELATED
    alike = [_alike(_words(rows[index]), others) for index in amiss]
    if None in alike:
        return Match.UNLIKE, amiss[0], -1 if len(rows) > 2 else _UNRELATED
    return Match.DIFFERS, amiss[0], alike[0] or 0


def _one_other_row(shown: str, actual: str) -> tuple[Match, int, int] | None:
    """Texts that agree row by row, but for one."""
    wanted, got = ([_words(row) for row in text.split("\n")] for text in (shown, actual))
    if len(wanted) != len(got) or len(wanted) < 2:
        return None
    index, *more = [i for i, row in enumerate(wanted) if row != got[i]] or [-1, -1]
    is_open = _ELLIPSIS.search(shown) or _ANY in wanted[index] or _ANY in got[index]
    is_respaced = "".join(wanted[index]) == "".join(got[index])
    return None if more or is_open or is_respaced else (Match.DIFFERS, index, index)


def _alike(words: list[str], others: dict[int, list[str]]) -> int | None:
    """The printed row that says the same with another value, if there is one."""
    for index, other in others.items():
        if len(other) != len(words):
            continue
        changed = [(a, b) for a, b in zip(words, other, strict=True) if not _is_close(a, b)]
        if not changed or any(_ANY in pair for pair in changed):
            continue
        numbers = all(re.fullmatch(r"[\d.]+", a + b) for a, b in changed)
        similar = difflib.SequenceMatcher(None, " ".join(words), " ".join(other)).ratio() >= 0.6
        if len(changed) <= len(words) / 2 or (len(words) <= 2 and (numbers or similar)):
            return index
    return None
