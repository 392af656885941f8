"""Which blocks are files, and the command that saves each."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from quickstarted.events import Block
from quickstarted.markup.text import is_file_name
from quickstarted.plan.cues import last_sentence, sentences
from quickstarted.plan.examples import Example
from quickstarted.plan.kinds import PLAIN, SCRIPTS

TITLE = "its title"
_ENDINGS = {
    "python": "py",
    "python3": "py",
    "py3": "py",
    "jsx": "jsx js",
    "tsx": "tsx",
    "json5": "json json5",
    "jinja": "html jinja j2",
    "html+jinja": "html",
    "javascript": "js mjs cjs jsx ts",
    "js": "js mjs cjs jsx ts",
    "typescript": "ts mts cts tsx js mjs",
    "ts": "ts mts cts tsx js mjs",
    "yaml": "yaml yml",
    "yml": "yaml yml",
    "markdown": "md",
    "ruby": "rb",
    "rust": "rs",
    "ini": "ini cfg",
    "jsonc": "json jsonc",
    "dotenv": "env",
}
_USUAL = (
    f"{' '.join(_ENDINGS.values())} toml txt html css xml csv sql conf sh go java php in".split()
)
_CODE = ("python", "py", "js", "javascript", "ts", "typescript", "json", "yaml")
_COMMENT = re.compile(
    r"""(?:#|//|--|/\*|<!--|\{#|\"{3})[ -]*"""
    r"(?:(?:file(?:name)?:?|contents? of|save (?:this )?(?:file )?as|in) +)?"
    r"""([^\s,:"]+):?(?:[,(].*| +[-(].*| *(?:\*/|-->|#\}|\"{3}))?""",
    re.IGNORECASE,
)
_ONLY_SHOWS = re.compile(r"(?i)\b(?:does|generat\w+|inside the|unlike|see|from|output|import\w*)\b")
_NAME = re.compile(r"(?<![\w./:$~{}-])(?!e\.g|i\.e)(\.?[\w/-]+(?:\.[\w-]+)*)")
_WRITES = re.compile(
    r"\b(?:creat(?:e|ing)|sav(?:e|ed|ing)|writ(?:e|ing)|put|paste|place|copy|add|append|replace"
    r"|define|declare"
    r"|(?:update|modify|change|edit)(?=.* (?:with|like|to be|as follows)\b)|called|named)\b",
    re.IGNORECASE,
)
_NEW_FILE = re.compile(
    r"\b(?:create|make)\b.{0,40}\bfile,? (?:named|called) [`*\"']*([\w./-]*\w)", re.IGNORECASE
)
_SAVE_IT = re.compile(
    r"(?:now,? |then,? )?(?:save|put|copy) (?:it|this|that|the (?:above|code|file))\b",
    re.IGNORECASE,
)
_ADDS = re.compile(r"\b(?:add|append|insert)\b.*\b(?:to|into|end of|bottom of)\b", re.IGNORECASE)
_TABLE = re.compile(r"(?m)^\[.*\]")
_JSON_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*+"?)|//.*')
_ELISION = re.compile(
    r"^(?:[ \t]*(?:#|//|\{?/\*|<!--) *(?:\.\.\.|…|(?:the )?rest of|existing code|snip)"
    r"|// (?:---cut---|@include)"
    r"|\.\.\.,?$|…$)",
    re.IGNORECASE | re.MULTILINE,
)


def titled_name(block: Block) -> str | None:
    """The file that a block's title or tab names."""
    for label in (block.title, block.tab.rpartition(" / ")[2]):
        name = re.sub(r"(?i)^file(?:name)?: *| +\(.*\)$", "", label).strip("`*: ")
        if is_file_name(name.lstrip("/")) and not name.startswith("..."):
            return name
    return None


def is_script_file(name: str) -> bool:
    """Whether a shell block under this title is the file, and not commands about it."""
    path = PurePosixPath(name)
    return path.name.startswith(".") or path.suffix in (".sh", ".bash", ".env", ".txt", "")


def mentioned_name(block: Block) -> str | None:
    """The file that a first-line comment, or the sentence before or after, says this is."""
    first = next((row for row in block.text.split("\n", 2) if not row.startswith("#!")), "")
    comment = _COMMENT.fullmatch(first.strip()[:200])
    before, after = _lead(block), re.split(r"\. |\n", block.after)[0]
    verb = _WRITES.search(before)
    is_a_label = len(before) < 120 and before.endswith((":", "...", "**"))
    spans = [x for x in re.findall(r"`([^`]+)`", before) if is_a_label and is_file_name(x)]
    earlier = sentences(block.before)[-3:-1]
    candidates = [
        *([comment[1]] if comment else []),
        *re.findall(r"^(?:#|//) [\w ]{0,30}file \(([\w./-]+)\)$", first.strip()),
        *(_NAME.findall(before[verb.start() :]) if verb else []),
        *(_NAME.findall(before) if verb or "file:" in before.lower() else []),
        *(_NAME.findall(after) if _SAVE_IT.match(after) else []),
        *(name for each in reversed(earlier) for name in _NEW_FILE.findall(each)),
        *(spans if len(spans) == 1 and not _ONLY_SHOWS.search(before) else []),
    ]
    if comment and "/" in comment[1] and is_file_name(comment[1]) and block.language not in _CODE:
        return comment[1]
    if comment and comment[1] == "package.json" and block.language.startswith("js"):
        return comment[1]
    return next((name for name in candidates if suits(name, block)), None)


def _lead(block: Block) -> str:
    """The last sentence before a block, and the one before that if the last refers to it."""
    last = last_sentence(block.before)
    earlier = block.before.strip().removesuffix(last)
    if earlier.endswith(" ") and re.match(r"(?:This|It) (?:file )?(?:will|should) ", last):
        return f"{last_sentence(earlier)} {last}"
    return last


def fits(name: str, block: Block, example: Example | None) -> bool:
    """Like `suits`, but the language of code that has no label is taken from the code."""
    if example and block.language in PLAIN:
        block = replace(block, language=example.language)
    is_known = name.rpartition(".")[2] in _USUAL or re.match(r"\.(?:env|\w+(?:rc|ignore))", name)
    return bool(is_known) and (bool(example) or block.language not in PLAIN) and suits(name, block)


def suits(name: str, block: Block) -> bool:
    if not is_file_name(name):
        return False
    language, ending = block.language.lower(), name.rpartition(".")[2].lower()
    if PurePosixPath(name).name.startswith(".env"):
        return language not in _CODE
    if language in SCRIPTS:
        return ending == "env" or (ending == "sh" and block.text.startswith("#!"))
    if language in PLAIN:  # where `acme.run` is likelier a function than a file
        is_a_method = f"{name}(" in block.text
        return ending in _USUAL or not (PurePosixPath(name).suffix or is_a_method)
    if language not in _ENDINGS and language not in _USUAL:  # we do not know its ending
        return ending == language or (ending not in _USUAL and not name[0].isupper())
    return ending in _ENDINGS.get(language, language).split()


@dataclass(frozen=True)
class Saving:
    command: str | None  # None: the block cannot be saved
    reason: str
    first_line: int = 1  # of the file, on which the block starts; 0 if that is not known
    is_partial: bool = False  # the file may not end up as the page means it


@dataclass
class Files:
    """The files that the plan has written so far."""

    texts: dict[str, str] = field(default_factory=dict)
    tables: set[str] = field(default_factory=set)  # added to a pyproject.toml that was there

    def save_whole(self, name: str, text: str, reason: str) -> Saving:
        self.texts[name] = text
        return Saving(_write(name, text), reason)

    def append(self, name: str, text: str) -> Saving:
        earlier = self.texts.get(name, "")
        self.texts[name] = f"{earlier}\n{text}"
        reason = f"added to the end of {name}"
        return Saving(_write(name, text, ">>"), reason, earlier.count("\n") + 2)

    def save(self, name: str, text: str, block: Block, named_by: str) -> Saving:
        """Save a block that the page itself names, which may be only a part of its file."""
        earlier = self.texts.get(name)
        lead = _lead(block)
        adds = bool(_ADDS.search(lead))
        shows = lead.endswith("file:") and not _WRITES.search(lead)  # perhaps one that a tool made
        unsure = (adds or shows) and named_by != TITLE and not earlier
        if name.startswith(("/", "~")) or ".." in PurePosixPath(name).parts:
            return Saving(None, f"{name} is outside the current folder", is_partial=True)
        is_diff = block.language.lower() in ("diff", "patch", "udiff")
        if PurePosixPath(name).name == "package.json":
            keys = re.sub(r"(?m)^-.*\n?|^\+", "", text) if is_diff else text
            if merge := _merge(name, keys):
                return Saving(merge, f"merged into {name}", 0)
        if is_diff:
            if patched := _patched(earlier or "", text):
                saving = self.save_whole(name, patched, f"{name}, with this diff applied")
                return replace(saving, first_line=0)
            return Saving(None, f"a diff that fits no saved {name}", is_partial=True)
        if earlier and is_excerpt(text, earlier):
            return Saving(None, f"it repeats a part of {name}")
        is_cut = _ELISION.search(text) or text[:1].isspace()
        if not is_cut and _adds_to(name, text, earlier, adds):
            tables = set(_TABLE.findall(text)) if name.endswith(".toml") else set()
            if tables & self.tables and not earlier:
                return Saving(None, f"another version of a table in {name}", is_partial=True)
            self.tables |= tables
            return (
                self.append(name, text)
                if earlier
                else Saving(_write(name, text, ">>"), f"added to the end of {name}", 0, True)
            )
        if is_cut or unsure:
            if earlier:
                return Saving(None, f"only a part of {name}", is_partial=True)
            command = f"[ -e {shlex.quote(name)} ] || {{ {_write(name, text)}\n}}"
            reason = f"as {name} unless that exists, for it may be only a part"
            return Saving(command, reason, is_partial=True)
        if earlier and adds and earlier.partition("\n")[0] not in text.split("\n"):
            return self.append(name, text)
        again = " again" if earlier else ""
        return self.save_whole(name, text, f"as {name}{again}, from {named_by}")


def is_excerpt(text: str, whole: str) -> bool:
    part, whole = " ".join(text.split()), " ".join(whole.split())
    return part != whole and part in whole


def _adds_to(name: str, text: str, earlier: str | None, says_to_add: bool) -> bool:
    """Whether the text can go at the end of the file and mean what the page means."""
    if earlier and name.endswith((".toml", ".ini", ".cfg")) and text.lstrip().startswith("["):
        old, new = (set(_TABLE.findall(each)) for each in (earlier, text))
        return not old & new
    if name == "pyproject.toml" and text.startswith("[tool.") and not earlier:
        return True
    return says_to_add and not earlier and name.endswith((".py", ".txt", ".env"))


def _write(name: str, text: str, redirect: str = ">") -> str:
    def quoted(path: str) -> str:
        if path.startswith("~/"):
            return f"~/{shlex.quote(path[2:])}"
        return shlex.quote(f"./{path}" if path.startswith("-") else path)

    end = "QS_EOF" + "_" * max(map(len, re.findall(r"(?<=QS_EO)F_*", text)), default=0)
    folder = str(PurePosixPath(name).parent)
    mkdir = "" if folder in (".", "~") else f"mkdir -p {quoted(folder)} && "
    return f"{mkdir}cat {redirect} {quoted(name)} <<'{end}'\n{text}\n{end}"


def _patched(text: str, diff: str) -> str | None:
    rows = [
        row for row in diff.split("\n") if not row.startswith(("--- ", "+++ ", "diff ", "index"))
    ]
    for hunk in filter(None, re.split(r"(?m)^@@.*\n", "\n".join(rows) + "\n")):
        lines = hunk.removesuffix("\n").split("\n")
        old = "".join(f"\n{row[1:]}" for row in lines if not row.startswith("+")) + "\n"
        new = "".join(f"\n{row[1:]}" for row in lines if not row.startswith("-")) + "\n"
        if not text or f"\n{text}\n".count(old) != 1:
            return None
        text = f"\n{text}\n".replace(old, new)[1:-1]
    return text


def _merge(name: str, text: str) -> str | None:
    """Pages show the keys to add to package.json; overwriting it would drop the dependencies."""
    whole = _JSON_COMMENT.sub(r"\1", text).strip().removesuffix(",")
    whole = re.sub(r"(?m)^\s*(?:\.\.\.|…),?\s*$|/\*.*?\*/", "", whole)
    whole = re.sub(r",(?=\s*[}\]])", "", whole if whole.startswith("{") else f"{{{whole}}}")
    try:
        keys = json.loads(whole)
        settings = shlex.join(_settings(keys))
    except (ValueError, RecursionError):
        return None
    if not settings:
        return None
    folder = shlex.quote(f"./{PurePosixPath(name).parent}")
    return (
        f"if [ -f {shlex.quote(name)} ]; then (cd {folder} && npm pkg set --json -- {settings}); "
        f"else {_write(name, whole)}\nfi"
    )


def _settings(keys: dict[str, Any]) -> Iterator[str]:
    for key, value in keys.items():
        if isinstance(value, dict) and value and key.lower().endswith(("scripts", "dependencies")):
            yield from (f"{key}[{name}]={json.dumps(each)}" for name, each in value.items())
        else:
            yield f"{key}={json.dumps(value)}"
