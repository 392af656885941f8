"""What one of a page's commands is for: what it installs, what it makes and what it needs."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from quickstarted.markup.text import is_file_name
from quickstarted.plan.steps import Role
from quickstarted.shell.effects import programs
from quickstarted.shell.syntax import unquoted_parts, without_heredocs


def words_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


# In the order in which a reader who is offered several takes one.
NODE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
PYTHON_MANAGERS = ("pip", "uv", "pipx", "poetry", "pdm", "pipenv", "hatch")
REGISTRY_MANAGERS = (*PYTHON_MANAGERS, *NODE_MANAGERS)
MANAGERS = (*REGISTRY_MANAGERS, "apt", "cargo", "go", "gem", "deno", "script")
FOREIGN_MANAGERS = words_of(
    "brew port choco scoop winget dnf yum pacman zypper apk emerge nix nix-env nix-shell snap yay "
    "flatpak pkg pkgin pkg_add xbps-install eopkg guix paru mise asdf spack conda mamba micromamba "
    "pixi rye easy_install bower jspm cnpm vlt meteor urpmi nuget volta pkgx systemctl jsr "
    "add-apt-repository"
)
_SAME_MANAGER = {"npx": "npm", "pnpx": "pnpm", "bunx": "bun", "uvx": "uv", "apt-get": "apt"}
_TAKES_A_VALUE = words_of(
    "-r -c -e -i -f -t --requirement --constraint --editable --index-url --extra-index-url --with "
    "--find-links --target --python --no-binary --only-binary --group --registry --prefix --extra "
    "--cpu --os --template --example --preset --omit --tag --framework --package --from"
)
_PREPARES = words_of(
    ". : alias cat cd chmod chown clear code cp deactivate echo exec exit export git ln ls mkdir "
    "mv nano open popd printf pushd pwd rm set sleep source tar touch tree true unset unzip venv "
    "vi vim virtualenv which xdg-open corepack nvm pyenv activate eval"
)
INTERPRETERS = words_of("python node bash sh")
EDITORS = words_of("nano vi vim code")
_ONLY_ASKS = words_of("-h --help --long-help --help-all help -V --version version")
_MAKES_A_PROJECT = words_of("create new init startproject quickstart generate scaffold")
_SCAFFOLDER = re.compile(r"^create-|-(?:quickstart|generator)$|^degit$|^cookiecutter$")
_MANAGES = words_of("init new venv sync ci update shell config pkg ensurepath")
_VARIANT = re.compile(
    r"--pre\b|@(?:[\d.]+-)?(?:next|beta|canary|alpha|rc|dev|nightly)\b|==[\d.]+(?:a|b|rc|dev)\d"
    r"|git\+|://|github:|\.whl"
)
_ENDS = re.compile(r"\b(?:test|pytest|build|lint|check|train|migrate)\b(?!.*(?:watch|serve))")
_PLACEHOLDER = re.compile(
    r"(?<![<\w])<[A-Za-z][\w .:/|,@=-]{0,60}(?<! )>"
    r"|(?:(?<=[a-z][-_/])|(?<=install ))(?:NAME|PACKAGE|PLUGIN|EXTENSION|XXX+)(?!\S)"
    r"|(?<=[@=])(?:%[A-Z_]+%|\{\{[^{}]+\}\})"
    r"|(?<!\S)(?:\[[\w<.-][^\]\n]*\]|\{\{? ?[\w-]+(?:\|[\w-]+)* ?\}\}?|\.\.\.|…)(?=[\s.]|$)"
)
_STANDS_IN = re.compile(
    r"(?<![\w$])(?:path/to\b|/(?:Users|home)/\w+|your[-_A-Z]|YOUR[-_])"
    r"|(?<= )[A-Z][A-Z_]{2,}(?=\s|$)|<[\w -]+>"
)
_METHODS = words_of("GET POST PUT PATCH DELETE HEAD OPTIONS EOF")
_NEEDS_A_PROJECT = re.compile(
    r"(?:npm|pnpm|yarn|bun)(?: (?:install|i|ci|test|t|start|run \S+|build|dev|link|lint))?$"
    r"|(?:uv |python3? -m )?pip3? install (?:\S+ )*(?:-e |--editable |-r |\.(?:\[|$))"
    r"|python3? setup\.py"
    r"|(?:poetry|pdm|uv|pipenv) (?:install|sync)(?: -\S+)*$"
    r"|(?:make|tox|nox|pre-commit)\b(?!.* --(?:version|help))"
    r"|(?:python3? -m |(?:uv|poetry) run )?pytest(?: (?!--version|--help)-\S+| tests/?)*$"
)
LOCAL_URL = re.compile(
    r"(?:https?://|(?<![\w./]))(?:localhost|127\.0\.0\.1|0\.0\.0\.0):(\d{2,5})"
    r"(/[\w.~/?=&%+,:@-]{0,200})?",
    re.ASCII,
)


@dataclass(frozen=True)
class Meaning:
    role: Role
    program: str = ""  # the last one that is more than preparation
    manager: str = ""
    packages: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    is_variant: bool = False  # a pre-release, a repository or an upgrade
    is_pinned: bool = False
    asks: bool = False  # for a program's help or its version
    purposes: frozenset[str] = field(default=frozenset())  # equal for alternatives to one another
    makes: str = ""  # a folder
    operands: tuple[str, ...] = ()


@functools.lru_cache(maxsize=4096)
def calls(text: str) -> tuple[tuple[str, ...], ...]:
    """Each program call, without `sudo` and with `python -m` taken as the module."""
    found = []
    for words in programs(_PLACEHOLDER.sub("PLACEHOLDER", text)):
        while len(words) > 1 and re.fullmatch(r"sudo|time|env|-[EH]|\w+=.*", words[0]):
            words = words[1:]
        if words[1:2] == ["-m"] and words[2:] and re.search(r"python[\d.]*$", words[0]):
            words = words[2:]
        name = re.sub(r"^(pip|python)[\d.]+$", r"\1", words[0].rpartition("/")[2] or words[0])
        found.append((name, *words[1:]))
    return tuple(found)


@functools.lru_cache(maxsize=4096)
def meaning(text: str) -> Meaning:
    if re.search(r"\b(?:curl|wget)\b.*\| *(?:sudo )?(?:(?:ba|z)?sh|python3?(?: -)?$)", text):
        return Meaning("install", "curl", "script")
    meanings = [_meaning(words) for words in calls(text)] or [Meaning("prepare")]
    if len(meanings) == 1:
        return meanings[0]
    order = ("prepare", "install", "scaffold", "use")
    chief = max(reversed(meanings), key=lambda each: order.index(each.role))
    return replace(chief, makes=chief.makes or next((x.makes for x in meanings if x.makes), ""))


def _operands(words: tuple[str, ...]) -> list[str]:
    pairs = zip(words, ("", *words), strict=False)
    return [word for word, before in pairs if word[:1] != "-" and before not in _TAKES_A_VALUE]


def _meaning(words: tuple[str, ...]) -> Meaning:
    program, *rest = _operands(words) or [""]
    program = "jsr" if rest[:1] == ["jsr"] else program
    if program == "npx" and rest[:1] == ["nypm"]:  # which calls the project's own manager
        program, rest = "npm", rest[1:]
    manager = _SAME_MANAGER.get(program, program)
    if manager in MANAGERS or manager in FOREIGN_MANAGERS:
        return _of_a_manager(words, program, manager, rest)
    if program == "git" and rest[:1] == ["clone"] and rest[1:]:
        folder = PurePosixPath(rest[-1]).name.removesuffix(".git")
        return Meaning("prepare", "git clone", makes=folder)
    program = "mkdir" if program == "mkdirp" else program
    asks = program not in _PREPARES and bool(_ONLY_ASKS & set(words[1:]) or words[1:] == ("-v",))
    if program in _PREPARES or asks:
        makes = rest[-1] if program == "mkdir" and rest else ""
        return Meaning("prepare", program, makes=makes, operands=tuple(rest), asks=asks)
    reads_files = any("*" in word for word in words)
    if _MAKES_A_PROJECT & set(rest[:1]) or (_SCAFFOLDER.search(program) and not reads_files):
        names = rest[1:] if _MAKES_A_PROJECT & set(rest[:1]) else rest
        if not (
            rest[:1] == ["generate"] and any(is_file_name(x.removeprefix("./")) for x in names)
        ):
            return Meaning("scaffold", program, makes=names[0] if names else "")
    return Meaning("use", program, operands=tuple(rest))


def _of_a_manager(words: tuple[str, ...], program: str, manager: str, rest: list[str]) -> Meaning:
    rest = rest[1:] if rest[:1] in (["pip"], ["global"], ["tool"]) else rest
    verb, *names = ["exec", *rest] if program.endswith("x") and program != "pipx" else rest or ["i"]
    if verb in ("install", "i", "add") or manager in FOREIGN_MANAGERS:
        packages = tuple(filter(None, map(package_name, names)))
        typed = " ".join(words)
        return Meaning(
            "install",
            program,
            manager,
            packages,
            extras=tuple(re.findall(r"[\w-]+", " ".join(re.findall(r"\w\[(.*?)\]", typed)))),
            is_variant=bool(_VARIANT.search(typed)),
            is_pinned=bool(re.search(r"\w(?:@[\d^~v]|[=<]=?\d)", typed)),
            purposes=frozenset(
                f"install {_upstream(name)}" for name in packages or [manager in NODE_MANAGERS]
            ),
        )
    if verb in ("create", "init") and names and manager in NODE_MANAGERS:
        verb, names = "exec", [f"create-{package_name(names[0])}", *names[1:]]
    if verb in _MANAGES:
        makes = names[0] if names and verb in ("init", "new") else ""
        purposes = frozenset([f"{verb} {manager in NODE_MANAGERS}"])
        return Meaning("prepare", f"{program} {verb}", manager, purposes=purposes, makes=makes)
    run = names if verb in ("exec", "dlx", "x", "run") else [verb, *names]
    tool = package_name(run[0]) or run[0] if run else ""
    flags = [word for word in words[1:] if word in _ONLY_ASKS]
    inner = _meaning((tool.rpartition("/")[2] if "create" in tool else tool, *run[1:], *flags))
    fetched = manager in PYTHON_MANAGERS and (verb == "exec" or manager == "pipx")
    return Meaning(
        inner.role,
        inner.program or program,
        manager,
        purposes=frozenset([f"{'install' if fetched else 'run'} {tool}"]),
        asks=inner.asks,
        makes=inner.makes,
        operands=inner.operands,
    )


def _upstream(name: object) -> str:
    return re.sub(r"^(?:python3?|py3\d*|py|node)-", "", str(name))


def package_name(spec: str) -> str:
    """`Acme_Kit[cli]>=2` is `acme-kit`. A path or an address has no name."""
    match = re.match(r"(@[\w.-]+/)?[A-Za-z0-9][\w.-]*(?=$|[@\[=<>~!; ])", spec.removeprefix("npm:"))
    return match[0].lower().replace("_", "-") if match else ""


def placeholders(text: str) -> list[str]:
    """The parts of a command that the reader must replace before a shell takes it."""
    return list(dict.fromkeys(_PLACEHOLDER.findall(unquoted_parts(text))))


def stand_ins(text: str) -> list[str]:
    """Words that a shell takes, but that look as if the reader is to replace them."""
    closed = {f"<{name}>" for name in re.findall(r"</(\w+)", text)}
    found = _STANDS_IN.findall(without_heredocs(text))
    return [word for word in dict.fromkeys(found) if word not in _METHODS | closed]


def downloads(text: str) -> bool:
    return bool(re.search(r"\b(?:curl|wget) ", text)) and not LOCAL_URL.search(text)


def needs_a_project(text: str) -> bool:
    return bool(_NEEDS_A_PROJECT.match(re.split(" #|&&", text)[0].strip()))


def needs_a_manifest(text: str) -> bool:
    """Whether it installs the project in the current folder, or what that depends on."""
    is_editable = re.search(r" (?:-e|--editable) ", text) and "install" in text
    return bool(is_editable or re.match(r"(?:npm|pnpm|yarn) (?:install|i|ci) *(?:$|&&)", text))


def ends_by_itself(text: str) -> bool:
    return meaning(text).role == "install" or bool(
        _ENDS.search(" ".join(calls(text)[-1][:3])) if calls(text) else False
    )


def serves(text: str) -> bool:
    """Whether it is, by its words, a command that stays in the foreground to serve."""
    found = (
        re.search(r"\b(?:serve|runserver|dev|preview)\b", " ".join(calls(text)[-1][:3]))
        if calls(text)
        else None
    )
    return (
        bool(found)
        and meaning(text).role == "use"
        and not re.search(r"&\s*$| -d\b|--de(?:tach|amon)|--daemon", text)
    )


def runs_on(text: str) -> bool:
    """Whether it is, by its words, a worker or a watcher, which has no port to tell it by."""
    return bool(
        re.search(r"(?<![a-z/])(?:worker|consumer|watch|daemon|beat|monit)(?![a-z./])", text)
    )


def made_files(text: str) -> list[str]:
    return re.findall(
        r"(?:>|\btee|\btouch|\s-o|\b(?:cp|mv) \S+) *([\w./-]+)", without_heredocs(text)
    )


@functools.lru_cache(maxsize=4096)
def named_files(text: str) -> tuple[str, ...]:
    """The files that a command may read, by the names that it gives."""
    names = []
    for words in calls(text):
        if words[0] in ("touch", "cp", "mv", "rm", "git") or _meaning(words).role == "install":
            continue
        for word, before in zip(words, ("", *words), strict=False):
            word = word.rpartition("=")[2].removeprefix("./")
            if module := re.fullmatch(r"([a-z_][\w.]*):[a-z_]\w*", word):
                names.append(module[1].replace(".", "/") + ".py")
            elif before in ("--app", "--module", "-A") and re.fullmatch(r"\w+", word):
                names.append(f"{word}.py")
            elif before == "node" and re.fullmatch(r"\w+", word):
                names.append(f"{word}.js")
            elif is_file_name(word) and before not in ("-o", "--output", "--out"):
                names.append(word)
    return tuple(names)
