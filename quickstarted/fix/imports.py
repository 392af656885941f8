"""An example that uses a name without importing it."""

from __future__ import annotations

import importlib
import re
import sys
from collections.abc import Iterator

from quickstarted.fix.edits import Edit
from quickstarted.fix.trial import Problem, Trial
from quickstarted.plan.examples import Example
from quickstarted.review.causes import Kind

# Where examples get the names that they use without a module's name in front.
_STANDARD = (
    "pathlib typing dataclasses datetime decimal enum collections functools itertools contextlib "
    "pprint uuid io time"
)
_NODE = "assert buffer child_process crypto events fs http https os path readline stream url util"
_IS_IMPORT = re.compile(r"\s*(?:>>> )?(?:import\b|from \S+ import\b|(?:const|let|var) .*require\()")
_STAYS_FIRST = re.compile(r"""\s*(?:#|//|$|(?:>>> )?from __future__|['"]use strict)""")
_MOST = 5


def missing_import(trial: Trial, problem: Problem) -> Iterator[Edit]:
    """The name can come from the standard library, or from what the page imports or installs."""
    name = problem.cause.name
    if problem.cause.kind != Kind.NAME or problem.origin.passage:
        return
    examples = [step.example for step in trial.plan.steps if step.example]
    rows, packages = problem.rows, sorted(trial.plan.packages)
    if "NameError" in problem.cause.line:
        statements = _python(name, _modules(problem, examples, packages, "python"))
    else:
        is_commonjs = "require(" in problem.block.text
        statements = _node(name, _modules(problem, examples, packages, "javascript"), is_commonjs)
    on_page = [each.imports[name] for each in examples if name in each.imports]
    for statement in list(dict.fromkeys([*on_page, *statements]))[:_MOST]:
        changed = _merged(rows, statement, name) or _added(rows, statement, problem.origin.line)
        yield Edit(problem.block, "\n".join(changed), f"Added the missing import of `{name}`.")


def _modules(
    problem: Problem, examples: list[Example], packages: list[str], language: str
) -> list[str]:
    """Those of the failing block first."""
    pattern = r"""\b(?:from|import|require\() ?['"]([^'"]+)"""
    if language == "python":
        pattern = r"(?m)^\s*(?:>>> )?(?:from|import) ([\w.]+)"
        packages = [name.replace("-", "_") for name in packages]
    sources = [problem.block.text, *(x.source for x in examples if x.language == language)]
    found = [name for source in sources for name in re.findall(pattern, source)]
    return [name for name in dict.fromkeys([*found, *packages]) if name != "__future__"]


def _python(name: str, modules: list[str]) -> Iterator[str]:
    if name in modules:
        yield f"import {name}"
    others = [each for each in modules if each.partition(".")[0] not in sys.stdlib_module_names]
    standard = [f"import {name}"] if name in sys.stdlib_module_names else []
    for module in _STANDARD.split():
        offered = importlib.import_module(module)
        if name in getattr(offered, "__all__", dir(offered)):
            standard.append(f"from {module} import {name}")
    yield from standard
    yield from (f"from {module} import {name}" for module in others)


def _node(name: str, modules: list[str], is_commonjs: bool) -> Iterator[str]:
    def statement(binding: str, module: str) -> str:
        if is_commonjs:
            return f"const {binding} = require('{module}');"
        return f"import {binding} from '{module}';"

    if name in _NODE.split():
        yield statement(name, f"node:{name}")
    for module in modules:
        if re.sub(r"\W|js$", "", module.rpartition("/")[2]) == name.lower():
            yield statement(name, module)
            yield statement(name if is_commonjs else f"* as {name}", module)
    yield from (statement(f"{{ {name} }}", module) for module in modules)


def _merged(rows: list[str], statement: str, name: str) -> list[str] | None:
    """Add the name to a line that already imports names from the same module."""
    if python := re.match(r"from (\S+) import", statement):
        pattern = rf"(from {re.escape(python[1])} import \w+(?:, \w+)*)()(?=\s*(?:#|$))"
    elif node := re.search(r"""\{.*['"](.+)['"]""", statement):
        pattern = rf"""(\{{[^}}]*?\w)( ?\}} *(?:from |= *require\()['"]{re.escape(node[1])}['"])"""
    else:
        return None
    for index, row in enumerate(rows):
        if " as " not in statement and re.search(pattern, row):
            changed = re.sub(pattern, lambda m: f"{m[1]}, {name}{m[2]}", row)
            return [*rows[:index], changed, *rows[index + 1 :]]
    return None


def _added(rows: list[str], statement: str, used_at: int) -> list[str]:
    """Put it above the block's first import, or else above its first statement."""
    code = [n for n, row in enumerate(rows) if not _STAYS_FIRST.match(row)] or [0]
    at = next((n for n in code if n < used_at and _IS_IMPORT.match(rows[n])), code[0])
    lead = re.match(r"\s*(?:>>> )?", rows[at])
    assert lead
    if _IS_IMPORT.match(rows[at]):
        statement = statement.replace("'", '"') if '"' in rows[at] else statement
        statement = statement if rows[at].rstrip().endswith(";") else statement.rstrip(";")
    gap = [] if _IS_IMPORT.match(rows[at]) or lead[0].strip() else [""]
    return [*rows[:at], lead[0] + statement, *gap, *rows[at:]]
