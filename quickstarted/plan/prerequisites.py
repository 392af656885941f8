"""Packages that the first examples import, and that the page says its reader has."""

from __future__ import annotations

import re
import shlex

from quickstarted.plan.commands import words_of
from quickstarted.plan.installing import added_command
from quickstarted.plan.package_names import is_built_in, package_of, words_in
from quickstarted.plan.parts import Part, installed_packages

_FIRST_EXAMPLES = 3
# In Python, a module's name is not always its package's, and that may be a stranger's.
_SAME_NAME = words_of(
    "aiohttp click django duckdb fastapi flask httpx jinja2 matplotlib numpy pandas polars "
    "pyarrow pydantic pytest redis requests scipy sqlalchemy starlette tornado trio"
)
_ADDS_ON = r"(?:middleware|plug-?in|extension|integration|adapter|wrapper)s?"
_NEEDS = rf"requir|depend|install|need|assum|we(?:'ll| will) use|(?:{_ADDS_ON}|support) for"


def is_stated(module: str, prose: str) -> bool:
    """Whether the page names a package as one that its reader needs or builds on."""
    name = rf"\b{re.escape(module)}\b"
    stated = rf"(?:{_NEEDS})[^.]{{0,120}}{name}|{name}\S* {_ADDS_ON}"
    return bool(re.search(stated, prose, re.IGNORECASE))


def with_prerequisites(parts: list[Part], prose: str) -> list[Part]:
    installed = installed_packages(parts)
    code = [x for x in parts if x.example and not x.skipped and not x.example.problem]
    imported = {name for x in code if x.example for name in x.example.modules}
    for part in code[:_FIRST_EXAMPLES] if installed else ():
        assert part.example
        is_python = part.example.language == "python"
        wanted = part.example.modules | (part.example.uses & imported)
        modules = (x for x in wanted if not is_built_in(x, part.example.language))
        names = set(map(package_of, modules))
        for name in sorted(names - installed - {""}):
            is_the_host = name in words_in(*installed) and not is_python
            is_safe = name in _SAME_NAME or not is_python
            if (
                is_safe
                and not _is_alike(name, installed)
                and (is_the_host or is_stated(name, prose))
            ):
                text = f"{'pip' if is_python else 'npm'} install {shlex.quote(name)}"
                added = added_command(part, text, f"Installed {name}, which the page builds on.")
                added.commands[0].optional = True
                parts = [*parts[: parts.index(part)], added, *parts[parts.index(part) :]]
                installed |= {name}
    return parts


def _is_alike(name: str, installed: frozenset[str]) -> bool:
    """The page may install its own package under a wrong name, which is a gap."""
    return bool(set(installed) & words_in(name))
