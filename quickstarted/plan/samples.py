"""Small files that stand for the reader's own, where a page shows its package at work on them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from quickstarted.plan import cues
from quickstarted.plan.commands import (
    INTERPRETERS,
    NODE_MANAGERS,
    calls,
    made_files,
    named_files,
    placeholders,
    words_of,
)
from quickstarted.plan.kinds import PROGRAMS
from quickstarted.plan.naming import quoted_files
from quickstarted.plan.parts import Part, Typed, installed_packages
from quickstarted.plan.sample_texts import ENDINGS
from quickstarted.shell.effects import LOOKING_PROGRAMS

_MOST_SYNOPSES = 3
# What these do with a sample shows nothing about the page's package.
_GENERAL = (LOOKING_PROGRAMS | PROGRAMS | words_of("less open openssl")) - {"pytest"}
_NOT_AN_INPUT = re.compile(
    r"(?i)config|settings|requirements|package|pyproject|(?<![a-z])(?:out|dist|build|dest|result)"
    r"|\.min\.|(?:^|/)\.\w|\.\.|^[/~@]"
)
_ASKS_FOR = re.compile(
    r"(?i)\b(?:create|save|write|put|paste|download|add (?:th\w+|it|a (?:new )?(?:file|`)))"
)
_READS = re.compile(r"(?i)open|read|load|parse|from_?(?:file|path)|\.(?:png|jpe?g|pdf|docx)\b")
_WRITES = re.compile(
    r"""(?i)write|save|dump|\bto_?(?:file|[a-z]+\()|["'][wax]b?\+?["']|import|require"""
)
_UNWRITTEN = words_of(
    "gz tar xls pptx parquet mp3 mp4 gif webp tif tiff h5 nc pkl npy bin ttf otf wasm "
    "com org io net"
)
_SOME_PATH = re.compile(r"(?<![\w/.-])(?:\.?/)?((?:some/)?path/to(?:/[\w.*-]+)*)/?")
_GLOB = re.compile(r"(?<![\w/*.-])(?:\./)?((?:\w[\w-]*/)*)(?:\*\*/)?\*\.\{?(\w+)")
# Folders that a project usually has, and the file in each. "" is one of the tool's usual kind.
_FOLDERS = {"src": "", "lib": "", "docs": "index.md", "public": "index.html"}
_STAND_IN = re.compile(r"(?i)(?:your|my|some)[\w-]*(?:module|script|dir|directory|folder|project)")
_HERE = re.compile(r"\bfiles\b.{0,30}\bcurrent\s+(?:working\s+)?(?:directory|folder)", re.DOTALL)
_FOLDER = re.compile(r"(?i)dir|folder")
_FILE = re.compile(r"(?i)file|path|input|source|src|script|glob|pattern|entry|\.\w+\W*$")
_OUTPUT = re.compile(r"(?i)out|dest|target")
_SUBJECTS = {
    "markdown": "md",
    "python": "py",
    "typescript": "ts",
    "javascript": "js",
    "sass": "scss",
}


def supply_samples(parts: Sequence[Part], prose: str) -> None:
    """Give each step the files that it names, and that the page neither gives nor asks for."""
    asked_for = " ".join(filter(_ASKS_FOR.search, cues.sentences(prose)))
    typed = " ".join(each.text for part in parts for each in part.kept)
    # A file that no command names may be the one that a command calls by another name.
    unused: set[str] = set()
    sampled: set[str] = set()
    ending, made, synopses = _usual_ending(parts), set[str](), 0

    def the_readers(names: Iterator[str]) -> tuple[str, ...]:
        paths = (PurePosixPath(name) for name in names if name not in made)
        own = (x for x in paths if x.suffix not in unused and x.name not in asked_for)
        return tuple(dict.fromkeys(map(str, own)))

    for part in (each for each in parts if not each.skipped):
        made.add(part.file)
        if is_input(part) and PurePosixPath(part.file).name not in typed:
            unused.add(PurePosixPath(part.file).suffix)
        for each in part.commands:
            means = each.meaning
            if not each.skipped and (means.role == "scaffold" or means.program == "git clone"):
                return  # from here on, a file that is missing may be the page's fault
            if means.role == "use" and is_a_tool(each):
                if synopses < _MOST_SYNOPSES and each.skipped.startswith("it has the placeholder"):
                    synopses += _fill_in(part, each, ending)
                if not each.skipped:
                    each.samples = the_readers(_of_a_command(each, ending))
                    if made <= {""} and not each.samples and _scans_the_folder(part, each):
                        each.samples = (f"sample.{ending}",)
            elif means.program in INTERPRETERS:  # as `node a.js` after a tool has had that file
                each.samples = tuple(x for x in named_files(each.text) if x in sampled)
            sampled.update(each.samples)
            made.update(made_files(each.text) if not each.skipped else ())
        if part.kind == "example":
            part.samples = the_readers(_of_an_example(part))
        if names := [*part.samples, *(name for each in part.kept for name in each.samples)]:
            part.assumption = part.assumption or (
                f"Used a small sample for {names[0]} at {part.place}, which is the reader's own."
            )


def _scans_the_folder(part: Part, typed: Typed) -> bool:
    return "." in typed.meaning.operands or bool(_HERE.search(part.block.before[-200:]))


def is_a_tool(typed: Typed) -> bool:
    """Whether it may be the page's own program, at work on something that is there already."""
    means = typed.meaning
    sets_up = means.role == "scaffold" and not means.makes and " init" in typed.text
    return (means.role == "use" or sets_up) and means.program not in _GENERAL


def is_setting(name: str) -> bool:
    return bool(_NOT_AN_INPUT.search(name))


def is_input(part: Part) -> bool:
    return part.kind == "file" and not part.skipped and not is_setting(part.file)


def _usual_ending(parts: Sequence[Part]) -> str:
    """The kind of file that the page's tool works on."""
    uses = [each for part in parts for each in part.commands if each.meaning.role == "use"]
    names = (x for each in uses for x in named_files(each.text) if not _NOT_AN_INPUT.search(x))
    names = (name for name in names if not name.endswith((".cfg", ".ini", ".toml")))
    if endings := Counter(PurePosixPath(x).suffix[1:] for x in names if "." in x).most_common(1):
        return endings[0][0]
    packages = " ".join(sorted(installed_packages(parts)))
    told = {x: x for x in ENDINGS if len(x) > 2 and x not in ("log", "htm")} | _SUBJECTS
    is_node = any(each.meaning.manager in NODE_MANAGERS for part in parts for each in part.kept)
    return next((told[x] for x in sorted(told) if x in packages), "js" if is_node else "py")


def _fill_in(part: Part, typed: Typed, ending: str) -> bool:
    """Make a command of a synopsis, if all that it asks for is files, folders and options."""
    text = typed.text
    for blank in sorted(placeholders(text), key=len, reverse=True):  # one may hold another
        own = re.search(r"\w\.(\w+)\W*$", blank)
        file = f"{'output' if _OUTPUT.search(blank) else 'sample'}.{own[1] if own else ending}"
        is_optional = blank[0] in "[.…"
        if _FOLDER.search(blank) and not re.search("(?i)file", blank):
            value = "" if is_optional else "output" if _OUTPUT.search(blank) else "."
        elif _FILE.search(blank) and not (is_optional and blank.strip("[]<>. ") == "path"):
            value = "" if "-" in blank[:2] else file
        elif is_optional or re.fullmatch(r"(?i)\W(?:options?|flags?|args?)\W+", blank):
            value = ""
        else:
            return False
        text = re.sub(rf"{re.escape(blank)}\.*", value, text)
    if placeholders(text) or re.search(r"[\[\]<]", text):
        return False
    part.assumption = f"Typed `{' '.join(text.split())}` for the synopsis at {part.place}."
    typed.text, typed.skipped, typed.is_synopsis = text.rstrip(), "", True
    return True


def _of_a_command(typed: Typed, ending: str) -> Iterator[str]:
    """A path such as `/path/to/x` is put in the current folder."""
    text = _SOME_PATH.sub(r"\1", typed.text)
    typed.runs_as = typed.runs_as or (text if text != typed.text else "")
    written = made_files(text)
    names = [x for x in named_files(text) if x in text and x not in written]
    programs = {words[0] for words in calls(text)}
    names = [name for name in names if name.rpartition("/")[2] not in programs]
    names += [f"{folder}sample.{suffix}" for folder, suffix in _GLOB.findall(text)]
    for path in map(PurePosixPath, _SOME_PATH.findall(text)):
        if str(path) not in names and "*" not in str(path):
            is_output = str(path) in written or _NOT_AN_INPUT.search(path.name)
            yield str((path.parent if is_output or path.suffix else path) / f"sample.{ending}")
    folders = [x.removeprefix("./").rstrip("/") for words in calls(text) for x in words[1:]]
    for word in filter(_STAND_IN.fullmatch, folders):
        is_a_folder = _FOLDER.search(word) or "project" in word
        names.append(f"{word}/sample.{ending}" if is_a_folder else f"{word}.{ending}")
    for folder in folders:
        if (held := _FOLDERS.get(folder.rpartition("/")[2])) is not None:
            names.append(f"{folder}/{held or f'sample.{ending}'}")
    yield from (name for name in names if not _NOT_AN_INPUT.search(name))


def _of_an_example(part: Part) -> Iterator[str]:
    """Not of binary kinds that we cannot write, since a library would refuse an empty file."""
    lines = part.example.source.split("\n") if part.example else []
    shows = part.example and part.example.shown  # then a path may be only a text to it
    written: set[str] = set()
    for line, name in ((x, y) for x in lines for y in quoted_files(x)):
        written.update([name] if _WRITES.search(line) else ())
        is_read = _READS.search(line) or ("path/to/" in name and not shows)
        ending = PurePosixPath(name).suffix[1:]
        is_a_path = "/" in name or re.search(r"open\(|readFile", line)
        is_known = ending in ENDINGS or (is_a_path and ending not in _UNWRITTEN)
        is_input = not _NOT_AN_INPUT.search(name) or name.startswith("/path/to/")
        if is_read and is_known and is_input and name not in written:
            yield name
