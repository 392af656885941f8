"""The verdict: one pure function of a finished trace."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from quickstarted import events as ev
from quickstarted.events import Mode, Stop
from quickstarted.results import Classification as Class
from quickstarted.verdict.blame import Trail
from quickstarted.verdict.excuses import Verdict, excuse
from quickstarted.verdict.provenance import calls
from quickstarted.verdict.timeline import Command, Timeline

_STOPS = {
    Stop.SKIPPED: (Class.SKIPPED, "The task has no replay."),
    Stop.REFUSAL: (Class.AGENT_REFUSAL, "The model declined the task."),
    Stop.API_UNAVAILABLE: (Class.INFRA_ERROR, "The model's API failed."),
    Stop.API_REJECTED: (Class.HARNESS_ERROR, "The model's API refused the key or the model."),
    Stop.API_ERROR: (Class.HARNESS_ERROR, "The model's API refused a request."),
}
_BUDGETS = {
    Stop.MAX_TURNS: "max_turns",
    Stop.MAX_SECONDS: "max_seconds",
    Stop.MAX_COMMAND_SECONDS: "max_command_seconds",
    Stop.MAX_TOKENS: "max_tokens",
    Stop.MAX_SPEND: "max_spend",
    Stop.CONTEXT_FULL: "context",
}
_ROUTE: dict[ev.DocsFailure, tuple[Class, str, str]] = {
    "not_found": (Class.DOCS_GAP, "does not exist", "Restore the page, or mend its address."),
    "needs_javascript": (
        Class.DOCS_GAP,
        "has no text without JavaScript",
        "Render it on the server, or publish it as Markdown too.",
    ),
    "unavailable": (Class.INFRA_ERROR, "could not be fetched", "Run it again later."),
    "forbidden": (Class.INFRA_ERROR, "was refused to us", "Let qs in, or use --docs-from."),
    "offline_miss": (Class.INFRA_ERROR, "is not in the cache", "Run once without --offline."),
    "robots": (
        Class.HARNESS_ERROR,
        "is forbidden by robots.txt, which --ignore-robots overrides",
        "Pass --ignore-robots if the site is yours.",
    ),
    "unreadable": (Class.HARNESS_ERROR, "cannot be read", "Name another page, or use --docs-from."),
}
_FEEDS_A_PROGRAM = re.compile(r"(?<!\|)\|(?!\|)[^|]*\b(?:(?:ba|z)?sh|python3?|node|tar|gpg|tee)\b")
_INSTALLS = frozenset({"install", "add", "ci", "sync", "create", "update", "get", "clone"})


def classify(trail: Trail) -> Verdict:
    timeline = trail.timeline
    if fault := timeline.last(ev.Fault):
        return Verdict(Class.HARNESS_ERROR, fault.detail)
    final = timeline.final
    if final and final.stop_reason in _STOPS:
        classification, reason = _STOPS[final.stop_reason]
        return Verdict(classification, final.detail or reason)
    verdict = _lacks_tool(timeline.check, trail.pages.installs)
    verdict = verdict or _setup(timeline) or _route(timeline)
    if verdict is None and timeline.is_replay:
        verdict = _replay(trail)
    if verdict:
        return verdict
    if timeline.check is None:
        return Verdict(Class.HARNESS_ERROR, "The attempt ended before its check.")
    if not timeline.check.outcome.ok and not timeline.is_replay:
        verdict = _model(trail)
    return verdict or check_verdict(timeline.check, trail.pages.installs)


def _lacks_tool(check: Command | None, docs_install: Callable[[str], bool]) -> Verdict | None:
    """A check that lacks a tool says nothing, unless it failed for one that the docs install."""
    if check and isinstance(check.outcome, ev.SuccessCheck):
        for tool in check.outcome.missing_tools:
            if check.outcome.ok or not docs_install(tool):
                return Verdict(
                    Class.HARNESS_ERROR,
                    f"The check calls {tool}, which the image lacks. Install it in `setup`, or use "
                    "`wait_http` or `expect_output`, which need no tools.",
                )
    return None


def check_verdict(check: Command, docs_install: Callable[[str], bool] = lambda _: False) -> Verdict:
    if verdict := _lacks_tool(check, docs_install):
        return verdict
    return Verdict(Class.PASSED, "The check passed.") if check.outcome.ok else _failure(check)


def _budget(name: str, what: str, command: Command | None = None) -> Verdict:
    advice = f"Raise `budgets.{name}` in the task."
    return Verdict(Class.BUDGET_EXHAUSTED, f"{what} ran out of {name}.", advice, command, name)


def _failure(command: Command, budget: str = "max_command_seconds") -> Verdict:
    if verdict := excuse(command):
        return verdict
    if command.outcome.timed_out:
        return _budget(budget, command.name, command)
    reason = f"{command.name} exited {command.outcome.exit_code}."
    if command.phase == "setup":
        return Verdict(Class.HARNESS_ERROR, reason, "Mend `setup` in the task.", command)
    advice = {
        "step": "Mend the docs that give this command.",
        "check": "The docs do not lead to what the check expects: mend them, or the check.",
    }
    return Verdict(Class.DOCS_GAP, reason, advice[command.phase], command)


def _setup(timeline: Timeline) -> Verdict | None:
    return next((_failure(step) for step in timeline.setup if not step.outcome.ok), None)


def _route(timeline: Timeline) -> Verdict | None:
    """A page of the route that cannot be had. A replay list does without it, unless it is gone."""
    for failure in timeline.docs_failures:
        if not failure.on_route:
            continue
        if isinstance(failure, ev.DocsReadBlocked):
            return Verdict(
                Class.HARNESS_ERROR,
                f"The page {failure.url} was not fetched: {failure.detail}.",
                "If the docs have moved, name their address or add their host to `docs.allow`.",
            )
        if timeline.start.mode != Mode.LIST or failure.kind == "not_found":
            classification, what, advice = _ROUTE[failure.kind]
            reason = f"The page {failure.url} {what} ({failure.detail})."
            return Verdict(classification, reason, advice, page=failure.url)
    return None


def _replay(trail: Trail) -> Verdict | None:
    timeline = trail.timeline
    failed = next((step for step in trail.unmended if not step.outcome.ok), None)
    stop = timeline.final.stop_reason if timeline.final else Stop.COMPLETED
    verdict = _failure(failed, _BUDGETS.get(stop, "max_command_seconds")) if failed else None
    culprit = failed or timeline.check
    if culprit is None or culprit.outcome.ok:
        return None
    if (verdict or _failure(culprit)).classification == Class.DOCS_GAP:
        # `curl URL | sh` exits 0 when curl fails, and the damage shows later.
        piped = (step for step in trail.unmended if _FEEDS_A_PROGRAM.search(step.failing_text))
        hidden = (excuse(step) for step in piped if step.outcome.ok)
        return next(filter(None, hidden), verdict)
    return verdict


def _model(trail: Trail) -> Verdict | None:
    """Whatever kept a model from having a fair try."""
    timeline = trail.timeline
    for command in trail.unmended:
        if verdict := _model_excuse(trail, command):
            return verdict
    if timeline.final and (budget := _BUDGETS.get(timeline.final.stop_reason)):
        return replace(_budget(budget, "The reader"), advice=timeline.final.detail)
    for command in trail.unmended:
        if command.outcome.timed_out and trail.place(command):
            return _budget("max_command_seconds", command.name, command)
    if not timeline.reads:
        return Verdict(
            Class.HARNESS_ERROR,
            "The reader failed without having read a page, which says nothing about the docs.",
            "Use a model that calls tools well, and a goal that sends it to the docs.",
        )
    for failure in timeline.docs_failures:
        if isinstance(failure, ev.DocsReadError) and failure.kind in (
            "unavailable",
            "offline_miss",
        ):
            _, what, advice = _ROUTE[failure.kind]
            return Verdict(Class.INFRA_ERROR, f"The page {failure.url} {what}.", advice)
    return None


def _model_excuse(trail: Trail, command: Command) -> Verdict | None:
    """A refusal counts if the docs or an install led to that host, not the model's own idea."""
    documented = trail.place(command) is not None
    installs = any(_INSTALLS.intersection(call.operands[:2]) for call in calls(command.text))

    def counts(refusal: ev.EgressBlocked) -> bool:
        own_idea = refusal.host in command.text and not trail.pages.mention(refusal.host)
        return (documented or installs) and not own_idea

    return excuse(command, counts)
