"""Whether a block holds commands. A label is believed; an unlabelled block must be plain."""

from __future__ import annotations

import difflib
import functools
import re
from dataclasses import dataclass, field, replace

from quickstarted.events import Block
from quickstarted.plan import cues
from quickstarted.plan.commands import words_of
from quickstarted.shell import transcript
from quickstarted.shell.transcript import Command, is_comment
from quickstarted.task.lint import NODE_TOOLS

SCRIPTS = words_of("sh bash zsh ksh ash dash shell shellscript shell-script posix")
SESSIONS = words_of(
    "console shell-session shellsession sh-session bash-session terminal term cli command "
    "commandline command-line shell-console termynal npm yarn pnpm bun pip uv curl"
)
PLAIN = words_of("text txt plain plaintext none default") | {""}
_WINDOWS = words_of("powershell pwsh ps ps1 ps1con pwsh-session posh cmd bat batch dos doscon")
_OTHER_SHELLS = words_of("fish csh tcsh nu nushell elvish xonsh")
PROGRAMS = NODE_TOOLS | words_of(
    "apk apt apt-get bash brew bun bundle bunx cargo cat cd chmod cmake composer conda cp curl "
    "django-admin "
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
    r"|\s*(?:[$>] )?(?:\$[eE]nv:|powershell |py +-|\.\\\w"
    r"|(?:source |\. |& |call )?[\w.\\/-]{1,80}[\\/]Scripts[\\/](?:[aA]ctivate|python|pip))"
)
_OUTPUT_TITLE = re.compile(
    r"(?:(?:expected|example|sample|console|terminal) )?(?:output|result|response)s?:?",
    re.IGNORECASE,
)
_OUTPUT_LINE = re.compile(
    r"\s*(?:[^\x00-\x7f]|[A-Z][\w.-]*(?:[:,!]|$| \w+ \w| \w+[.!]$)"
    r"|\d|[=+|*>-]|\[[^ \[]|\{(?:$|[\"'])|\.\.\.)"
)
_HELP_HEADING = re.compile(r"\s*(?:Usage|Options|Commands|Examples|Aliases|Description):?\s*$")
_USAGE = re.compile(r"\s*(?:[Uu]sage|Syntax): \S")
_BETWEEN_ALTERNATIVES = re.compile(r"(?i)^[\s(-]*or[\s).:-]*$")
_DRAWING = re.compile(r"\s*(?:[─-╿]|Usage: )")
SAMPLE_OUTPUT = "sample output"


@dataclass
class ShellReader:
    """Reads blocks in order, and learns the programs that the pages install or run."""

    programs: set[str] = field(default_factory=lambda: set(PROGRAMS))
    installed: set[str] = field(default_factory=set)

    def read(self, block: Block, rows: list[str]) -> list[Command] | str:
        """The block's commands, or why it has none."""
        found = self._read(block, [_BETWEEN_ALTERNATIVES.sub("# or", row) for row in rows])
        if isinstance(found, str):
            return found
        for command in found:
            self.learn(command.text)
        return found or "only comments"

    def learn(self, command: str) -> None:
        self.programs.add(_program(command) or "sh")
        for words in _INSTALL.findall(command):
            for name in re.findall(r"(?:^|[\s'\"/])([a-z][\w-]+)", words.lower()):
                self.programs.add(name)
                self.installed.add(name)

    def is_command(self, text: str) -> bool:
        """Whether a code span in the prose is a whole command."""
        is_whole = " " in text or text in self.installed or text == "pytest"
        return is_whole and _program(text) in self.programs and not _NOT_A_COMMAND.match(text)

    def _read(self, block: Block, rows: list[str]) -> list[Command] | str:
        language = block.language.lower()
        code = [row for row in rows if not is_comment(row)]
        if language in _OTHER_SHELLS:
            return f"for {language}, not bash"
        if language in _WINDOWS or (code and self._is_windows(code, language)):
            return "for Windows"
        caption = block.title or block.before.rpartition("\n")[2].strip("* ")
        if _OUTPUT_TITLE.fullmatch(caption) and not self._is_typed(code):
            return SAMPLE_OUTPUT
        if not transcript.prompt_of(rows) and sum(map(bool, map(_HELP_HEADING.match, rows))) > 1:
            return SAMPLE_OUTPUT
        if language in PLAIN and not transcript.has_prompt(rows) and any(map(_USAGE.match, rows)):
            return SAMPLE_OUTPUT
        if language not in SCRIPTS | SESSIONS | PLAIN:
            return self._mislabelled(rows, code) or f"{language} code, with no file name"
        if transcript.has_root_prompt(rows) and not self._known(code):
            return list(transcript.commands(rows, bare=False, root=True))
        if language in SCRIPTS:
            if self._is_output(block, code):
                return SAMPLE_OUTPUT
            return self._without_output(list(transcript.commands(rows, bare=True)), rows)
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
        prompt = transcript.prompt_of(rows)
        if (
            prompt
            and prompt["sign"] in ("$", None)
            and re.match(r"[\w.~/]", code[0][prompt.end() :])
        ):
            return list(transcript.commands(rows, bare=False))
        if code and all(_INSTALL.match(row.strip()) for row in code):
            return list(transcript.commands(rows, bare=True))
        return []

    def _unlabelled(self, block: Block, rows: list[str], code: list[str]) -> list[Command] | str:
        session = block.language.lower() in SESSIONS
        prompt = transcript.prompt_of(rows)
        if prompt and prompt["sign"] == ">" and re.match(r"\S+@\d", code[0][prompt.end() :]):
            return SAMPLE_OUTPUT  # npm's echo of a script
        if prompt and prompt["sign"] in (">", "%", "➜") and not session:
            typed = [row[prompt.end() :] for row in code if row.startswith(prompt[0])]
            if not self._known(typed):
                return SAMPLE_OUTPUT
        if prompt or (transcript.has_prompt(rows) and not self._known(code[:1])):
            return list(transcript.commands(rows, bare=False, root=True)) or SAMPLE_OUTPUT
        found = self._before_output(list(transcript.commands(rows, bare=True)))
        lines = [command.text.partition("\n")[0] for command in found]
        if self._known(lines) or (session and found and not _leads_to_output(block)):
            return found
        if session or _leads_to_output(block):
            return SAMPLE_OUTPUT
        return "not plainly commands, and has no file name"

    def _without_output(self, found: list[Command], rows: list[str]) -> list[Command]:
        """A shell block without prompts may show output under a command all the same."""
        kept: list[Command] = []
        in_output = False
        for command in found:
            line = command.text.partition("\n")[0]
            is_set_off = not in_output or is_comment(rows[command.row - 1])
            is_typed = (is_set_off and self._known([line])) or transcript.has_prompt(rows)
            is_typed |= line == "{" and self._known(command.text.split("\n")[1:-1])  # not JSON
            if not kept or command.output or is_typed:
                in_output = False
            elif in_output or (_OUTPUT_LINE.match(line) and not re.match(r"\w+=", line)):
                above = kept[-1] if in_output else replace(kept[-1], output_row=command.row)
                kept[-1] = replace(above, output=(*above.output, *command.text.split("\n")))
                in_output = True
                continue
            kept.append(command)
        return kept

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
        return word.lower() in self.programs or is_misspelt(word)

    def _is_known(self, row: str) -> bool:
        program, words = _program(row) or "", row.split()
        if len(words) == 1 and program not in ("make", "yarn", "pytest", "ls", "python", "python3"):
            is_its_tool = "-" in program and program.partition("-")[0] in self.installed
            return is_its_tool or bool(re.fullmatch(r"\./[\w./-]+\.sh", program))
        by_path = re.match(r"\./\w|[\w./-]*/bin/\w", program)
        installs = len(words) > 2 and program and words[1] == "install"
        has_flag = re.fullmatch(r"[a-z][\w-]*(?: [a-z][\w.-]*){0,2} --?[a-z][^\[\]|]*", row)
        of_a_package = program.partition("-")[0] in self.installed  # as `django-admin` is
        return bool(program in self.programs or by_path or installs or has_flag or of_a_package)

    def _is_output(self, block: Block, code: list[str]) -> bool:
        """Output under a shell's label: nothing in it could be a command, and the page says so."""
        if not code or transcript.prompt_of(code) or transcript.has_prompt(code):
            return False
        if self._known(code):
            return False
        if code[0].startswith("--"):
            return True
        shaped = _is_command(Command(0, code[0]))
        first = code[0].split()[0]
        is_a_sentence = (
            re.fullmatch(r"[A-Z][A-Za-z]+:?", first) and first.lower() not in self.programs
        )
        if (is_a_sentence and self.installed) or cues.SEE_BELOW.search(
            cues.last_sentence(block.before)
        ):
            return True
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
    return cues.output_certainty(block) is not None or "look like" in block.before[-40:]


@functools.lru_cache(maxsize=4096)
def is_misspelt(word: str, likeness: float = 0.66) -> bool:
    """Whether it is a letter or two away from a common tool."""
    alike = [name for name in PROGRAMS if name[0] == word[0] and len(word) > 2 and name != word]
    return bool(difflib.get_close_matches(word, alike, 1, likeness))


def is_windows_line(text: str) -> bool:
    return bool(_WINDOWS_LINE.match(text))
