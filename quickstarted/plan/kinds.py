"""Whether a block holds commands. A label is believed; an unlabelled block must be plain."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass, field

from quickstarted.events import Block
from quickstarted.shell import transcript as shell
from quickstarted.shell.transcript import Command, is_comment
from quickstarted.task.lint import NODE_TOOLS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SCRIPTS = _words("sh bash zsh ksh ash dash shell shellscript shell-script posix")
SESSIONS = _words(
    "console shell-session shellsession sh-session bash-session terminal term cli command "
    "commandline command-line shell-console termynal npm yarn pnpm bun pip uv curl"
)
PLAIN = _words("text txt plain plaintext none default") | {""}
_WINDOWS = _words("powershell pwsh ps ps1 ps1con pwsh-session posh cmd bat batch dos doscon")
_OTHER_SHELLS = _words("fish csh tcsh nu nushell elvish xonsh")
_PROGRAMS = NODE_TOOLS | _words(
    "apk apt apt-get bash brew bun bundle bunx cargo cat cd chmod cmake composer conda cp curl "
    "deactivate deno dnf docker dotnet echo export gem git go gradle hatch java kubectl ln ls "
    "make mamba micromamba mkdir mv mvn pdm php pip pip3 pipenv pipx pixi poetry pytest python "
    "python3 rm ruby rustup sed sh source . sudo tar touch unzip uv uvx virtualenv wget yum"
)
_COMMAND_SHAPE = re.compile(
    r"\s*(?:[A-Z_][A-Z0-9_]*=\S* *)*(?P<program>[a-z.~/][\w.~/+-]*(?= |$))?"
)
_NOT_A_COMMAND = re.compile(
    r".*[{;,:]$"
    r"|\s*+\S++ ++(?:[-+|:]?=|:|v?\d+\.\d[\w.]*$|(?:ERR!|WARN|warn|notice|error|sure|is)(?= )"
    r"|(?:default|const|function|class|async|\{)(?= ))"
)
_INSTALL = re.compile(
    r"\b(?:pip3?|pipx|uv(?: tool)?|poetry|pdm|conda|npm|pnpm|yarn|bun|cargo|gem|apt|apt-get)"
    r" +(?:global +)?(?:install|add|i) +([^\n;&|#]+)"
)
_CALL = re.compile(
    r"\s*([A-Za-z][\w-]{1,30}) +"
    r"(?:(?:install|i|add|run|create|init|clone|\S+\.(?:py|[cm]?js|sh))(?![\w.])|--?[a-z])"
)
_WINDOWS_LINE = re.compile(
    r"\s*(?:\(\S+\) ?)?(?:PS(?: [^>]{0,80})?>|[A-Z]:\\[^>]{0,80}>|\.\.\.\\>)"
    r"|\s*(?:[$>] )?(?:\$[eE]nv:|py +-|\.\\\w"
    r"|(?:source |\. |& |call )?[\w.\\/-]{1,80}[\\/]Scripts[\\/](?:[aA]ctivate|python|pip))"
)
_OUTPUT_TITLE = re.compile(
    r"(?:(?:expected|example|sample|console|terminal) )?(?:output|result|response)s?:?",
    re.IGNORECASE,
)
_OUTPUT_LEAD = re.compile(
    r"\b(?:outputs?|prints?|(?:should|will|'ll) see|shows?|results?|response|looks? like)\b",
    re.IGNORECASE,
)
_DRAWING = re.compile(r"\s*(?:[─-╿]|Usage: )")
_PLACEHOLDER = re.compile(r"(?<![<\w])<[A-Za-z][\w .:/|-]{0,60}(?<! )>")


@dataclass
class ShellReader:
    """Reads blocks in order, and learns the programs that the pages install or run."""

    programs: set[str] = field(default_factory=lambda: set(_PROGRAMS))

    def read(self, block: Block, rows: list[str]) -> list[Command] | str:
        """The block's commands, or why it has none."""
        found = self._read(block, rows)
        if isinstance(found, str):
            return found
        for command in found:
            self.programs.add(_program(command.text) or "sh")
            for words in _INSTALL.findall(command.text):
                self.programs.update(re.findall(r"(?:^|[\s'\"/])([a-z][\w-]+)", words))
        return found or "only comments"

    def _read(self, block: Block, rows: list[str]) -> list[Command] | str:
        language = block.language.lower()
        code = [row for row in rows if not is_comment(row)]
        if language in _OTHER_SHELLS:
            return f"for {language}, not bash"
        if language in _WINDOWS or (code and self._is_windows(code, language)):
            return "for Windows"
        caption = block.title or block.before.rpartition("\n")[2].strip("* ")
        if _OUTPUT_TITLE.fullmatch(caption) and not self._is_typed(code):
            return "sample output"
        if language not in SCRIPTS | SESSIONS | PLAIN:
            return self._mislabelled(rows, code) or f"{language} code with no file name"
        if shell.has_root_prompt(rows) and not self._known(code):
            return list(shell.commands(rows, bare=False, root=True))
        if language in SCRIPTS:
            if self._is_output(block, code):
                return "sample output"
            return list(shell.commands(rows, bare=True))
        return self._unlabelled(block, rows, code)

    def _is_typed(self, code: list[str]) -> bool:
        return self._known(code[:1]) or any(row.startswith("$ ") for row in code[:1])

    def _is_windows(self, code: list[str], language: str) -> bool:
        if code[0].lstrip().startswith(">") and language not in SCRIPTS:
            return any(map(is_windows_line, code))
        return is_windows_line(code[0]) and not self._known(
            [row.removeprefix("$ ") for row in code if not is_windows_line(row)]
        )

    def _mislabelled(self, rows: list[str], code: list[str]) -> list[Command]:
        """Sites label a terminal by its output, and Sphinx calls any bare block Python."""
        prompt = shell.prompt_of(rows)
        if (
            prompt
            and prompt["sign"] in ("$", None)
            and re.match(r"[\w.~/]", code[0][prompt.end() :])
        ):
            return list(shell.commands(rows, bare=False))
        if code and all(_INSTALL.match(row.strip()) for row in code):
            return list(shell.commands(rows, bare=True))
        return []

    def _unlabelled(self, block: Block, rows: list[str], code: list[str]) -> list[Command] | str:
        session = block.language.lower() in SESSIONS
        prompt = shell.prompt_of(rows)
        if prompt and prompt["sign"] in (">", "%", "➜") and not session:
            typed = [row[prompt.end() :] for row in code if row.startswith(prompt[0])]
            if not self._known(typed):
                return "sample output"
        elif prompt and prompt["sign"] == ">" and re.match(r"\S+@\d", code[0][prompt.end() :]):
            return "sample output"  # npm's echo of a script
        if prompt or (shell.has_prompt(rows) and not self._known(code[:1])):
            return list(shell.commands(rows, bare=False, root=True)) or "sample output"
        found = self._before_output(list(shell.commands(rows, bare=True)))
        lines = [command.text.partition("\n")[0] for command in found]
        if self._known(lines) or (session and found and not _leads_to_output(block)):
            return found
        if session or _leads_to_output(block):
            return "sample output"
        return "not plainly commands, and has no file name"

    def _before_output(self, found: list[Command]) -> list[Command]:
        """Output starts at the first line that is no command, unless a plain one follows it."""
        calls = [i for i, each in enumerate(found) if self._is_call(each.text)]
        end = calls[-1] + 1 if calls and (calls[0] == 0 or _is_command(found[0])) else 0
        while end < len(found) and _is_command(found[end]):
            end += 1
        return found[:end]

    def _known(self, rows: list[str]) -> bool:
        """Whether some row is plainly a command."""
        return any(
            self._is_call(row) or (not _NOT_A_COMMAND.match(row) and self._is_known(row))
            for row in rows
        )

    def _is_call(self, row: str) -> bool:
        """A known program and its arguments, even if mistyped: a typo must fail, not be skipped."""
        if not (match := _CALL.match(row)):
            return False
        word = match[1]
        alike = [name for name in self.programs if name[0] == word[0] and len(word) > 2]
        return word.lower() in self.programs or bool(
            difflib.get_close_matches(word, alike, 1, 0.66)
        )

    def _is_known(self, row: str) -> bool:
        program, words = _program(row) or "", row.split()
        if len(words) == 1 and program not in ("make", "yarn", "pytest", "ls", "python", "python3"):
            return bool(re.fullmatch(r"\./[\w./-]+\.sh", program))
        by_path = re.match(r"\./\w|[\w./-]*/bin/\w", program)
        installs = len(words) > 2 and program and words[1] == "install"
        has_flag = re.fullmatch(r"[a-z][\w-]*(?: [a-z][\w.-]*){0,2} --?[a-z][^\[\]|]*", row)
        return bool(program in self.programs or by_path or installs or has_flag)

    def _is_output(self, block: Block, code: list[str]) -> bool:
        """Output under a shell's label: nothing in it could be a command, and the page says so."""
        if not code or shell.prompt_of(code) or shell.has_prompt(code):
            return False
        if self._known(code):
            return False
        shaped = _is_command(Command(0, code[0]))
        return any(map(_DRAWING.match, code[:3])) or (not shaped and _leads_to_output(block))


def _program(row: str) -> str | None:
    match = _COMMAND_SHAPE.match(row)
    return match["program"] if match else None


def _is_command(command: Command) -> bool:
    line = command.text.partition("\n")[0]
    if "\n" not in command.text and _NOT_A_COMMAND.match(line):
        return False
    return bool(_program(line) or re.match(r"\s*(?:\w+=|\w+\(\)|\()", line))


def _leads_to_output(block: Block) -> bool:
    return bool(_OUTPUT_LEAD.search(last_sentence(block.before)))


def last_sentence(prose: str) -> str:
    return re.split(r"(?<=[.!?]) +(?=[A-Z])|\n", prose.strip())[-1]


def is_windows_line(text: str) -> bool:
    return bool(_WINDOWS_LINE.match(text))


def placeholders(text: str) -> list[str]:
    """Each `<name>` that is not an HTML tag with its closing tag."""
    found = dict.fromkeys(_PLACEHOLDER.findall(text))
    closed = set(re.findall(r"</(\w+)", text))
    return [name for name in found if name[1:-1].split()[0] not in closed]
