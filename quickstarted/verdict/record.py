"""One attempt's entry in results.json, from its events alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from quickstarted import events as ev
from quickstarted.results import (
    Blame,
    CheckResult,
    Classification,
    Failure,
    Gap,
    Package,
    Run,
    Step,
)
from quickstarted.verdict.blame import Trail, blame_of
from quickstarted.verdict.classify import classify
from quickstarted.verdict.excuses import Verdict, entry
from quickstarted.verdict.findings import Findings
from quickstarted.verdict.timeline import Command, Timeline


def record(events: Iterable[ev.Event]) -> Run:
    timeline = Timeline(events)
    trail = Trail(timeline)
    findings = Findings(trail)
    verdict = classify(trail, findings)
    passed = verdict.classification == Classification.PASSED
    start, turns, check = timeline.start, timeline.all(ev.AgentTurn), timeline.check
    ready, prompt = timeline.last(ev.SandboxReady), timeline.last(ev.Prompt)
    plan = timeline.last(ev.Plan)
    blame, culprit = _blame(trail, verdict)
    is_gap = verdict.classification == Classification.DOCS_GAP
    gaps = findings.gaps if is_gap and not verdict.page else []
    doubt = (
        None
        if verdict.classification.evidential
        else findings.obstacle or findings.doubt_of_the_check
    )
    blame = findings.blame(gaps[0]) if gaps else blame
    worked_around = trail.friction() if (passed or is_gap) and not timeline.is_replay else []
    steps = [
        Step(
            command=step.text,
            exit_code=step.outcome.exit_code,
            provenance=trail.pages.source(step).provenance,
        )
        for step in timeline.steps
    ]
    costs = [turn.cost_usd for turn in turns]
    downloads = {(d.ecosystem, d.name, d.version, d.given): d for d in timeline.all(ev.Download)}
    return Run(
        task=start.task,
        task_file=start.task_file,
        attempt=start.attempt,
        agent=start.agent,
        agent_version=start.agent_version,
        model=start.model,
        model_reported=next((turn.model for turn in reversed(turns) if turn.model), None),
        classification=verdict.classification,
        passed=passed,
        evidential=verdict.classification.evidential,
        reason=verdict.reason,
        advice=verdict.advice,
        budget=verdict.budget,
        stop_reason=timeline.final.stop_reason if timeline.final else "error",
        turns=len(steps) if timeline.is_replay else max((turn.turn for turn in turns), default=0),
        duration_seconds=round(timeline.events[-1].ts - start.ts, 3),
        image=start.image,
        image_id=ready.image_id if ready else None,
        image_recipe=ready.image_recipe if ready else None,
        sandbox=ready.kept if ready else None,
        prompt_hash=prompt.hash if prompt else None,
        docs_pages_read=list(dict.fromkeys(read.url for read in timeline.reads)),
        page_hashes={read.url: read.content_hash for read in timeline.reads},
        docs_bypass_attempts=sum(map(_is_bypass, timeline.all(ev.EgressBlocked))),
        suspect_page=blame.url.partition("#")[0] if blame else None,
        blame=blame,
        failure=_failure(culprit) if culprit else None,
        friction=[*worked_around, *findings.friction()],
        success_check=check
        and CheckResult(exit_code=check.outcome.exit_code, output=check.outcome.output),
        steps=steps,
        plan=findings.entries,
        coverage=findings.coverage() if plan else None,
        assumptions=list(plan.assumptions) if plan else [],
        other_gaps=[_gap(findings, each) for each in gaps[1:]],
        corrections=[each for each in doubt.corrections if _is_in(each, verdict)] if doubt else [],
        tools=ready.tools if ready else {},
        tokens=sum((turn.tokens for turn in turns), ev.Tokens()),
        estimated_cost_usd=sum(filter(None, costs)) if costs and None not in costs else None,
        downloads=[
            Package(ecosystem=d.ecosystem, name=d.name, version=d.version, given=d.given)
            for d in downloads.values()
        ],
        notes=list(dict.fromkeys([*_notes(timeline, verdict, steps), *findings.notes()])),
    )


def _is_in(correction: ev.Correction, verdict: Verdict) -> bool:
    """A network error or a limit may have taken the place of the finding that it belongs to."""
    return any(
        text and text in (verdict.advice or "") for text in (correction.yaml, correction.comment)
    )


def _gap(findings: Findings, finding: ev.Finding) -> Gap:
    command = findings.command(finding)
    failure = _failure(command) if command else None
    return Gap(reason=findings.reason(finding), blame=findings.blame(finding), failure=failure)


def _is_bypass(refusal: ev.EgressBlocked) -> bool:
    return refusal.reason == "docs_host_requires_read_docs" and not refusal.registry


def _blame(trail: Trail, verdict: Verdict) -> tuple[Blame | None, Command | None]:
    """The block at fault, and the command to show."""
    timeline, command = trail.timeline, verdict.command
    if verdict.classification != Classification.DOCS_GAP:
        return None, command
    if verdict.page:
        return Blame(url=verdict.page), None
    suspects = [command] if timeline.is_replay else trail.unresolved
    for suspect in suspects:
        if suspect and suspect.phase == "step" and (place := trail.place(suspect)):
            return blame_of(place), suspect
    if timeline.is_replay:
        return None, command
    guesses = [*(each.blame for each in trail.friction()), Blame(url=timeline.reads[-1].url)]
    return guesses[0].model_copy(update={"guess": True}), command


def _failure(command: Command) -> Failure:
    return Failure(
        phase=command.phase,
        number=None if command.phase == "check" else command.number,
        command=command.text or command.failing_text,
        line=command.outcome.line,
        exit_code=command.outcome.exit_code,
        output=command.outcome.output,
    )


def _notes(timeline: Timeline, verdict: Verdict, steps: list[Step]) -> Iterator[str]:
    yield from (note.text for note in timeline.all(ev.Note))
    yield from (f"The page {e.url} has changed." for e in timeline.all(ev.DocsChanged))
    unread = [failure for failure in timeline.docs_failures if failure.on_route]
    if timeline.start.mode == ev.Mode.LIST:
        for failure in unread:
            if failure.url not in verdict.reason:
                yield f"Judged on its commands alone, without {failure.url}: {failure.detail}."
        for command, step in zip(timeline.steps, steps, strict=True):
            if step.provenance == "improvised" and not unread:
                yield f"{command.name} does not appear in the docs that this task lists."
    elif not timeline.reads and verdict.classification == Classification.PASSED:
        yield "The reader passed without having read a page."
    refused = {entry(e) for e in timeline.all(ev.EgressBlocked) if not e.ignored}
    if refused and verdict.classification == Classification.DOCS_GAP:
        yield f"Refused, and not taken as the cause: {', '.join(sorted(refused)[:10])}."
