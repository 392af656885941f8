"""The machine that a page assumes: its tools, their versions, and the image."""

from __future__ import annotations

import re
from dataclasses import dataclass

from quickstarted.plan.commands import calls, meaning
from quickstarted.plan.steps import ReplayPlan
from quickstarted.task import tools

STOCK_IMAGE = "quickstarted-stock"
_NAMES = {"python": "Python", "node": r"Node(?:\.?js)?", "java": "(?:Java|JDK)", "go": "Go"}
_REQUIRES = r"(?i:requir|need|prerequisite|must|make sure|ensure|install|support)[^.\n]{0,80}?"
_VERSION = (
    r"\W{0,3}(?:\([^)\s]*\)\W{0,3})?(?:versions? )?(?P<least>(?:>=?|≥|at least) ?)?\W?v?"
    r"(?P<version>\d+(?:\.\d+)?)(?:\.[\dx]+)?(?P<rest>.{0,30})"
)
_OR_LATER = re.compile(r"\W{0,2}(?:\+|\(?(?:or|and|to|through)\b|[-–,/] ?v?\d)")  # noqa: RUF001
_COMPILES = re.compile(r"(?<!\S)(?:gcc|g\+\+|cc|cmake|gem|bundle|node-gyp)(?!\S)")
_OLDEST = {"python": (3, 8), "node": (18,), "java": (8,), "go": (1, 20)}


@dataclass(frozen=True)
class Machine:
    tools: tuple[str, ...] = ()
    image: str | None = None
    docker: bool = False


def machine_for(plan: ReplayPlan) -> Machine:
    """Only what the steps up to the first use call is worth installing a toolchain for."""
    wanted: dict[str, str] = {}
    installed: set[str] = set()
    programs: set[str] = set()
    as_a_user = used = False
    for step in plan.steps:
        called = [words[0] for words in calls(step.command)] if step.kind == "command" else []
        for program in [*called, *step.command.split()[:1]] if step.kind != "save" else ():
            tool = tools.tool_for(program)
            is_light = tool in ("node", "uv", "pnpm", "yarn")
            if tool and tool not in installed and (is_light or not used):
                wanted.setdefault(tools.split(tool)[0], tool)
        if step.kind == "command":
            installed.update(meaning(step.typed).packages)
            programs.update(() if used else called)
            as_a_user |= not used and not step.guess and bool(re.match(r"sudo apt", step.typed))
        used |= step.role == "use"
    if _COMPILES.search(" ".join(programs)):
        wanted["gcc"] = "gcc"  # once in an image, and not again in every attempt
    is_python = any(re.match(r"pip|python", x.command) for x in plan.steps if x.kind != "save")
    for name in _NAMES:
        if (name in wanted or (name == "python" and is_python)) and (
            found := _stated(name, plan.prose)
        ):
            wanted[name] = found
    return Machine(
        tuple(wanted.values()),
        STOCK_IMAGE if as_a_user else None,
        bool({"docker", "docker-compose"} & programs),
    )


def _stated(name: str, prose: str) -> str | None:
    """The version that the page asks for, unless the default will do."""
    match = re.search(rf"{_REQUIRES}\b{_NAMES[name]}{_VERSION}", prose)
    if not match:
        return None
    version = match["version"] if name in ("python", "go") else match["version"].partition(".")[0]
    stated, default = (
        tuple(map(int, x.split("."))) for x in (version, tools.TOOLS[name].default or "999")
    )
    is_least = (
        match["least"]
        or _OR_LATER.match(match["rest"])
        or "support" in match[0].lower()
        or "least" in match[0]
    )
    if stated < _OLDEST[name] or stated == default or (is_least and stated < default):
        return None
    return f"{name}@{version}"
