"""Which examples build on each other, and so share one interpreter."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from quickstarted.plan.examples import Example
from quickstarted.plan.package_names import words_in
from quickstarted.plan.steps import Step

_SUBMODULE = re.compile(r"(?m)^import (\w+(?:\.\w+)+)$")
_CALLS = re.compile(r"\)[\w.]*\(")  # as in `require("acme")("name")`


def link(steps: Sequence[Step], packages: frozenset[str]) -> None:
    """An example that takes no name from another runs as a program of its own."""
    groups: dict[tuple[str, str], list[Step]] = defaultdict(list)
    for step in steps:
        if step.example:
            groups[step.origin.url, step.example.language].append(step)
    sessions = [session for group in groups.values() for session in _sessions(group, packages)]
    for number, members in enumerate((each for each in sessions if len(each) > 1), 1):
        for step in members:
            step.session = number
        members[-1].ends_session = True


def _first_imports(example: Example, offered: dict[str, list[str]]) -> list[str]:
    """A reader takes one of the imports that a page offers for a name, and not each in turn."""
    for name in example.defines:
        is_offered = name in example.imports and not example.acts
        offered[name] = [*offered.get(name, []), example.imports[name]] if is_offered else []
    firsts = {offered[name][0] for name in example.uses if len(set(offered.get(name, ()))) > 1}
    return sorted(firsts)


def _sessions(steps: list[Step], packages: frozenset[str]) -> list[list[Step]]:
    leader = list(range(len(steps)))

    def root(index: int) -> int:
        while leader[index] != index:
            leader[index] = index = leader[leader[index]]
        return index

    words = words_in(*packages)
    first_import: dict[str, str] = {}
    for step in reversed(steps):
        for name, statement in step.example.imports.items() if step.example else ():
            is_a_file = re.search(r"""["' ]\.""", statement)
            if not is_a_file and (not words or words & words_in(statement)):  # the page's package
                first_import[name] = statement
    made_by: dict[str, int] = {}
    offered: dict[str, list[str]] = {}  # a name, and the ways to import it that stand in a row
    submodules: set[str] = set()  # that an earlier example has imported
    set_ups: set[str] = set()  # packages that an example imports only for the effect
    for index, step in enumerate(steps):
        example = step.example
        assert example
        # A transcript goes on from the one before it, and from the site's hidden set-up.
        names = {*example.uses, *(["*"] if example.uses - made_by.keys() else []), ""}
        names -= set() if example.is_transcript else {""}
        example.borrows = bool(example.uses & made_by.keys())
        for name in names & made_by.keys():
            source = steps[made_by[name]]
            leader[root(index)] = root(made_by[name])
            assert source.example
            loads = source.example.imports.get(name)
            is_value = name in source.example.defines and (not loads or _CALLS.search(loads))
            is_near = made_by[name] == index - 1 or source.block.headings == step.block.headings
            step.borrows_from_afar |= bool(is_value and not is_near)
        late = sorted(
            {first_import[name] for name in example.uses & first_import.keys() - made_by.keys()}
        )
        late += sorted(f"import {name}" for name in submodules if f"{name}." in example.source)
        late += [f'import "{name}"' for name in sorted(set_ups - example.modules)]
        if not (example.acts or example.defines or example.language == "python"):
            set_ups |= example.modules & packages
        submodules.update(_SUBMODULE.findall(example.source))
        if index and example.imports and step.block.headings != steps[index - 1].block.headings:
            offered.clear()  # those of another section were for another kind of reader
        example.add_to_prelude(*late, *_first_imports(example, offered))
        made_by |= dict.fromkeys(example.defines, index)
        if example.is_transcript or step.origin.passage:
            made_by[""] = index
    members = defaultdict(list)
    for index, step in enumerate(steps):
        members[root(index)].append(step)
    return list(members.values())
