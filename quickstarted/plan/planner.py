"""Page replay's plan: what becomes of each block and each sentence that gives a step."""

from __future__ import annotations

from collections.abc import Sequence

from quickstarted.markup.page import Page
from quickstarted.plan import choices, sessions, tutorial
from quickstarted.plan.building import Builder
from quickstarted.plan.installing import (
    OwnPackage,
    leaves_the_setup_out,
    with_installs,
    with_local_programs,
)
from quickstarted.plan.naming import name_files, with_inputs_first
from quickstarted.plan.omitted_import import supply_a_global, supply_imports_from_prose
from quickstarted.plan.parts import installed_packages
from quickstarted.plan.prerequisites import with_prerequisites
from quickstarted.plan.prose import with_prose_steps
from quickstarted.plan.pytest_examples import with_tests_run
from quickstarted.plan.quoted_uses import with_quoted_uses
from quickstarted.plan.reading import BlockReader
from quickstarted.plan.sample_project import with_a_sample_project
from quickstarted.plan.sample_values import supply_values
from quickstarted.plan.samples import supply_samples
from quickstarted.plan.sections import skip_sections
from quickstarted.plan.selectors import Selectors
from quickstarted.plan.steps import PlanError, ReplayPlan
from quickstarted.plan.uncalled import call_the_first_function
from quickstarted.task.replay import PageReplay


def make_plan(
    pages: list[Page],
    replay: PageReplay,
    *,
    prepared: bool = False,
    is_check: bool = False,
    own: Sequence[OwnPackage] = (),
) -> ReplayPlan:
    """`prepared` says that the task has a setup or files, and `is_check` that the pages are its
    check. `own` is what the pages are about.
    """
    selectors = Selectors(pages, replay)
    reader = BlockReader(selectors)
    reader.shell.programs.update(name for package in own for name in package.programs)
    parts = []
    for page in pages:
        reader.expect(page.blocks, own)
        own_parts = list(selectors.parts(page))
        for part in own_parts:
            reader.read(part)
        tutorial.name_from_prose(own_parts)
        if not replay.sections:
            skip_sections(own_parts)
        parts += own_parts
    prose = "\n".join(part.block.text for part in parts if part.kind == "prose")
    told = parts
    parts = with_prose_steps(parts, reader.shell)
    choices.choose(parts, has_project=prepared)
    name_files(parts)
    tutorial.add_to_files(parts)
    parts = with_inputs_first(parts)
    parts = with_installs(parts, [] if prepared else list(own), prose)
    packages = installed_packages(parts)  # the page's own, without its prerequisites
    supply_imports_from_prose(parts, prose)
    if is_check and not prepared:
        parts = with_quoted_uses(parts, told, own)
        supply_samples(parts, prose)
        parts = with_tests_run(parts, packages)
        supply_a_global(parts, packages)
        call_the_first_function(parts)
        supply_values(parts)
        parts = with_prerequisites(parts, prose)
        parts = with_a_sample_project(parts, prose)
    parts = with_local_programs(parts, own, prose, is_check=is_check)
    built = Builder(parts)
    order = {page.url: index for index, page in enumerate(pages)}
    entries = tuple(sorted(built.entries, key=lambda entry: (order[entry.url], entry.block)))
    if misses := list(selectors.unmatched()):
        raise PlanError("\n".join(misses), entries)
    if all(step.kind in ("visit", "stop") for step in built.steps):
        hint = next((fix.yaml for doubt in built.doubts for fix in doubt.corrections), None)
        raise PlanError(
            "The docs have nothing that can be run; `qs plan` gives the reason for each block."
            + (f" To run one, add this under `replay` in the task: {hint}" if hint else ""),
            entries,
        )
    sessions.link(built.steps, packages)
    assumptions = [part.assumption for part in parts if part.assumption and not part.is_left_out]
    if assumes_its_setup := leaves_the_setup_out(parts):
        assumptions.append("Imported the package's names, since the page shows no import of it.")
    return ReplayPlan(
        entries,
        tuple(built.steps),
        tuple(dict.fromkeys(assumptions)),
        tuple(built.doubts),
        packages,
        prose,
        "\n".join(block.text for page in pages for block in page.blocks),
        assumes_its_setup,
    )
