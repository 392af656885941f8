"""What kind of failure an error message reports."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from enum import Enum, auto

SERVICES = "mysql|postgres|oracle|mssql|mongo|redis|amqp|cockroach|memcache"
_MOST_CHARS = 6000


class Kind(Enum):
    NAME = auto()  # a variable that nothing defined
    API = auto()  # a function, an argument, an option or a script that does not exist
    MODULE = auto()
    FILE = auto()
    PROJECT = auto()  # a tool finds nothing to work on
    INPUT = auto()  # it wants arguments or a keyboard
    MACHINE = auto()  # a service, a credential, a display, or another version of the runtime
    OUTPUT = auto()  # not an error: it printed something else than the page shows
    OTHER = auto()


_Q = "['\"`‘’]"  # noqa: RUF001
_NAME = r"(?P<name>[^\s'\"`‘’,]+)"  # noqa: RUF001
_PLAIN_VALUES = "NoneType|str|int|float|list|dict|tuple|bytes|ellipsis|(?:builtin_)?function\\w*"
_MISSING_SCRIPT = re.compile(r'(?i:missing script)|Command "\S+" not found')
# The first kind with a match decides.
_PATTERNS = {
    Kind.NAME: (
        rf"NameError: name '{_NAME}' is not defined",
        rf"ReferenceError: {_NAME} is not defined",
    ),
    Kind.API: (
        rf"cannot import name '{_NAME}'",
        rf"(?<!'\s)(?:module '[\w.]+'|type object '\w+'|'(?!(?:{_PLAIN_VALUES})')[\w.]+' object)"
        rf" has no attribute '{_NAME}'",
        r"^AttributeError: (?:module [\w.]+ has no attribute )?(?P<name>\w+)$",
        rf"unexpected keyword argument '{_NAME}'",
        r"TypeError: .*(?:missing \d+ required|takes (?:no|\d+|from \d+ to \d+) .*arguments?)",
        r"TypeError: .*?(?P<name>[\w$]*)\)? is not a (?:function|constructor)",
        rf"(?:does not provide an export named|Named export) '{_NAME}'",
        rf"Package subpath '{_NAME}' is not defined",
        r"No module named '(?P<name>(?!path\.|your|my)\w+\.[\w.]+)'",
        rf"Cannot find module '{_NAME}/node_modules/",
        rf"(?<!Error: )(?i:Missing script:?|Command) {_Q}{_NAME}{_Q}(?: not found|\s*$)",
        r"(?i:\b(?:unknown|unrecogni[sz]ed|no such|invalid|bad|illegal|unexpected|unsupported)"
        r" (?:sub-?|command-line )?(?:commands?(?!-)|options?|arguments?|flags?|choice|switch)\b)"
        rf"(?!:? *-[\w-]+=['\"]):? *{_Q}?(?P<name>[\w=-]*)",
        rf"(?i:option {_Q}?{_NAME}{_Q}? not recognized|is not a valid (?:sub)?command)",
        r"(?i:isn't a valid template|never defined|Could not consume arg"
        r"|extra argument|too many arguments)",
    ),
    Kind.MODULE: (
        rf"No module named '?{_NAME}",
        rf"Cannot find (?:module|package) '(?![./]){_NAME}'",
        rf"{_Q}?{_NAME}{_Q}? (?:is not|must be) installed",
        rf"(?:ModuleNotFound|Import)Error: .*{_Q}{_NAME}{_Q} extra",
        r"(?i:(?:required|missing|need|please)[^\n]*(?:pip|npm) install) (?:-\S+ )*"
        r"""['"]?(?P<name>[@\w/\[\],-]+)""",
    ),
    Kind.MACHINE: (
        r"ECONNREFUSED|EADDRINUSE|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ETIMEDOUT|fetch failed",
        r"\bspawn \S+ ENOENT",
        r"\bapt(?:-get)? install (?:-y )?(?P<name>[a-z][\w.+-]*\w)",
        r"(?i:connection refused|connect call failed|could(?:n't| not) connect|failed to connect"
        r"|address already in use|name or service not known|temporary failure in name resolution"
        r"|network is unreachable|cannot connect to)",
        r"(?:Connect(?:ion)?|Proxy|URL|Operational)Error",
        r"(?i:api[ _-]?key|credentials?\b|unauthori[sz]ed|not logged in|environment variable)",
        r"KeyError: '[A-Z][A-Z0-9]*_[A-Z0-9_]+'|os\.environ\[|process\.env\b",
        r"\$DISPLAY|(?i:no display|cannot open display|shared (?:object|librar))|_tkinter",
        r"(?i:requires? (?:a different )?(?:python|node)|node(?:\.js)? version|unsupported engine)",
        r"unsupported locale|No matching version found for",
        r"pg_config|fatal error: \S+\.h\b|(?i:could not (?:find|locate) the bindings|gyp ERR)",
        r"ImportError: .*(?i:install|required)|ERR_(?:UNSUPPORTED|INVALID)_TYPESCRIPT",
    ),
    Kind.FILE: (
        rf"No such file or directory(?: \(os error 2\))?: {_Q}?{_NAME}",
        rf"ENOENT: no such file or directory, \w+ '{_NAME}'",
        rf"can't open file '{_NAME}'",
        rf"{_Q}?{_NAME}{_Q}?: (?:[Cc]annot \w[^:\n]*: )?No such file or directory",
        rf"(?:Cannot find module|can't cd to|Could not import module) {_Q}?{_NAME}",
        rf"(?i:(?:path|file|directory) {_Q}?{_NAME}{_Q}? (?:does not exist|not found))",
        r"FileNotFoundError|ENOENT|TemplateNotFound|(?i:no such (?:file|table))",
    ),
    Kind.PROJECT: (
        r"^(?!\w*(?:Type|Value|Key|Attribute|Range|Syntax)Error).*(?i:not a git repos|no inputs? "
        r"|does(?: not|n't) exist|\.json (?:was )?not found"
        r"|\bno [\w .-]{1,40} (?:found|matching|matched)"
        r"|(?:could(?: not|n't)|cannot|can't|unable to|failed to) (?:find|locate|read|open|load))",
    ),
    Kind.INPUT: (
        r"EOFError|(?i:arguments are required|missing (?:required )?(?:argument|option|command)"
        r"|required (?:option|argument)|not enough (?:non-option )?arguments|^usage:)",
        r"sys\.argv\[|process\.argv\b",
    ),
}
_PYTHON_FRAME = re.compile(r'File "([^"]+)", line (\d+)')
_NODE_FRAME = re.compile(r"(?:file://)?([^\s():]+\.[cm]?[jt]sx?):(\d+)")


@dataclass(frozen=True)
class Cause:
    kind: Kind
    name: str = ""  # of what is missing
    line: str = ""  # the line of the message that says so

    @property
    def is_a_missing_script(self) -> bool:
        return bool(_MISSING_SCRIPT.search(self.line))

    @property
    def file_name(self) -> str:
        return self.name.rstrip("/.:").rpartition("/")[2] if self.kind == Kind.FILE else ""


@functools.cache
def _compiled() -> list[tuple[Kind, re.Pattern[str]]]:
    return [(kind, re.compile(x, re.M)) for kind, patterns in _PATTERNS.items() for x in patterns]


def diagnose(output: str) -> Cause:
    """Of chained Python tracebacks, only the last counts."""
    text = output.rpartition("Traceback (most recent call last)")[2][-_MOST_CHARS:]
    lines = [line[:400].strip() for line in text.split("\n") if line.strip()]
    text = "\n".join(lines)
    for kind, pattern in _compiled():
        if match := pattern.search(text):
            line = re.sub(r" \(/\S+\)$", "", lines[text.count("\n", 0, match.start())])
            return Cause(kind, match.groupdict().get("name") or "", line)
    errors = [line for line in lines if re.match(r"[\w.]*(?:Error|Exception)\b", line)]
    return Cause(Kind.OTHER, line=next(iter(errors[-1:] or lines[-1:]), ""))


def frames(output: str) -> list[tuple[str, int]]:
    """The files and lines of a traceback, innermost first."""
    found = _PYTHON_FRAME.findall(output)[::-1] or _NODE_FRAME.findall(output)
    return [(file, int(line)) for file, line in found]
