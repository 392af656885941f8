"""The verdict: one pure function of a finished trace."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from quickstarted import events as ev
from quickstarted.events import Mode, Stop
from quickstarted.results import Classification as Class
from quickstarted.verdict.blame import Trail
from quickstarted.verdict.excuses import Verdict, excuse
from quickstarted.verdict.findings import Findings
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
    "not_found": (Class.DOCS_GAP, "does not exist", "Restore the page, or correct its address."),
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
_INSTALLS = frozenset({"install", "add", "ci", "sync", "create", "update", "get", "clone"})


def classify(trail: Trail, findings: Findings) -> Verdict:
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
        verdict = _page(timeline, findings) if timeline.start.mode == Mode.PAGE else _list(trail)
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
    advice = f"Raise `{name}` under `budgets` in the task."
    return Verdict(Class.BUDGET_EXHAUSTED, f"{what} ran out of {name}.", advice, command, name)


def _failure(command: Command, budget: str = "max_command_seconds") -> Verdict:
    if verdict := excuse(command):
        return verdict
    if command.outcome.timed_out:
        return _budget(budget, command.name, command)
    reason = f"{command.name} exited {command.outcome.exit_code}."
    if command.phase == "check" and command.outcome.line is None:
        reason = f"{command.name} failed."  # a key such as `wait_http` has no exit status
    if command.phase == "setup":
        return Verdict(Class.HARNESS_ERROR, reason, "Fix `setup` in the task.", command)
    advice = {
        "step": "Fix the docs that give this command.",
        "check": "The docs do not lead to what the check expects. Fix the docs or the check.",
    }
    return Verdict(Class.DOCS_GAP, reason, advice[command.phase], command)


def _setup(timeline: Timeline) -> Verdict | None:
    return next((_failure(step) for step in timeline.setup if not step.outcome.ok), None)


def _route(timeline: Timeline) -> Verdict | None:
    """A listed page that cannot be read. A replay list does without it, unless it is gone."""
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


def _budget_that_ended_it(timeline: Timeline) -> str | None:
    return _BUDGETS.get(timeline.final.stop_reason) if timeline.final else None


def _list(trail: Trail) -> Verdict | None:
    failed = next((step for step in trail.unresolved if not step.outcome.ok), None)
    budget = _budget_that_ended_it(trail.timeline) or "max_command_seconds"
    return _failure(failed, budget) if failed else None


def _page(timeline: Timeline, findings: Findings) -> Verdict | None:
    verdict, budget = findings.verdict(), _budget_that_ended_it(timeline)
    command = verdict.command if verdict else None
    if (
        verdict
        and findings.obstacle
        and not findings.gaps
        and command
        and command.outcome.timed_out
    ):
        ran_out = _failure(command, budget or "max_command_seconds")
        other_way = f"If the step never ends by itself, do this instead. {verdict.advice}"
        return (
            replace(ran_out, advice=f"{ran_out.advice} {other_way}") if ran_out.budget else ran_out
        )
    if verdict or budget:
        return verdict or _budget(budget or "", "The replay")
    if timeline.start.page_is_check:
        return Verdict(Class.PASSED, "The page's examples ran, and printed what it shows.")
    check, doubt = timeline.check, findings.doubt_of_the_check
    if check and doubt and check_verdict(check).classification == Class.DOCS_GAP:
        reason = f"The check failed, perhaps because {doubt.reason}."
        return Verdict(Class.HARNESS_ERROR, reason, findings.advice(doubt), check)
    return None


def _model(trail: Trail) -> Verdict | None:
    """Whatever kept a model from having a fair try."""
    timeline = trail.timeline
    for command in trail.unresolved:
        if verdict := _model_excuse(trail, command):
            return verdict
    if timeline.final and (budget := _BUDGETS.get(timeline.final.stop_reason)):
        return replace(_budget(budget, "The reader"), advice=timeline.final.detail)
    for command in trail.unresolved:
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
