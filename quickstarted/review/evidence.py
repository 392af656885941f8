"""Why a page cannot pass, although no step has shown a gap."""

from __future__ import annotations

import re
from dataclasses import replace

from quickstarted.events import Correction, Finding
from quickstarted.review.progress import Progress

_UNTESTED = re.compile(r"a fragment|it has the placeholder|it needs a project")


def lack_of_a_result(progress: Progress, *, has_prepared: bool) -> Finding | None:
    """None for a page whose whole point is to make a project or an environment."""
    plan = progress.plan
    if untested := progress.untested:
        first = next((each for each in untested if each.corrections), untested[0])
        return replace(first, kind="unproven", main_path=True, compared=0)
    skipped = next((each for each in plan.entries if _UNTESTED.match(each.reason)), None)
    has_project = any(step.role == "scaffold" for step in plan.steps)
    has_code = any(step.kind in ("example", "save") for step in plan.steps)
    if has_project or (has_prepared and not (skipped or has_code)):
        return None
    reason = "No example of the page ran, so nothing shows that it works"
    if skipped:
        reason += f': "{skipped.first_line[:60]}" was left out ({skipped.reason})'
    fixes = next((each.corrections for each in progress.doubts if each.corrections), ())
    check = Correction(yaml='success: {script: "COMMAND THAT SHOWS THE RESULT"}')
    origin = plan.steps[-1].origin
    return Finding(
        kind="unproven",
        origin=origin,
        reason=reason,
        main_path=True,
        corrections=fixes or (check,),
    )
