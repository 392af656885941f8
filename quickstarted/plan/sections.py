"""Leaves out the sections and blocks that are not for a newcomer on this system."""

from __future__ import annotations

from collections.abc import Sequence

from quickstarted.plan import cues
from quickstarted.plan.parts import Part


def skip_sections(parts: Sequence[Part]) -> None:
    """Sections for contributors, and the like. The page's own title does not count."""
    blocks = [part for part in parts if part.is_block]
    titles = {part.block.headings[:1] for part in blocks}
    has_project = False
    reasons = {}
    for part in parts:
        headings = part.block.headings[len(titles) == 1 :]
        has_project |= "test" in part.file or any(x.meaning.role == "scaffold" for x in part.kept)
        for heading in () if part.is_chosen or part.skipped else headings:
            about_it = (
                not has_project and not part.example and cues.ABOUT_THE_REPOSITORY.match(heading)
            )
            is_theirs = "your" in heading.lower()
            if not is_theirs and (about_it or cues.NOT_FOR_NEWCOMERS.search(heading)):
                reasons[part] = f'under "{heading}", which is not for a first use'
            elif part.example and cues.ANOTHER_RUNTIME.match(heading):
                reasons[part] = f'under "{heading}", which is not for Node'
        lead = cues.last_sentence(part.block.before)
        is_open = part.is_block and not (part.is_chosen or part.skipped or part.kind == "output")
        is_elsewhere = part.example and part.example.shown and cues.ON_ANOTHER_SYSTEM.match(lead)
        if is_open and (is_elsewhere or cues.NOT_FOR_THIS_READER.search(lead)):
            reasons.setdefault(part, "the page gives it only for some readers")
    if any(
        (part.kept or part.example) and part not in reasons for part in blocks if not part.skipped
    ):
        for part, reason in reasons.items():
            part.skipped = reason
