"""Whether a request to localhost got the answer that the page leads its reader to expect."""

from __future__ import annotations

import re

from quickstarted.events import Finding
from quickstarted.plan import cues
from quickstarted.plan.commands import LOCAL_URL, named_files
from quickstarted.plan.steps import Step
from quickstarted.review.causes import Cause, Kind, diagnose
from quickstarted.review.observed import Observed
from quickstarted.review.output import TERMINAL, Match, compare
from quickstarted.review.progress import Progress, fix, page_says

_STATUS = re.compile(r"^HTTP/[\d.]+ (\d{3})", re.MULTILINE)
_SHOWN_STATUS = re.compile(r"(?i)(?:HTTP/[\d.]+|error|status\w*|code)\W{1,4}([45]\d\d)\b")
_TOO_FAST = 429  # a replay types faster than a reader
_CLIENT = re.compile(r"\b(?:curl|wget|https?) ")
_HANDLER = re.compile(r"""\b(?:get|route)\(\s*["'](/[\w/.-]*)["']|createServer|\.use\(.*ctx""")


def judge(progress: Progress, observed: Observed) -> Finding | None:
    """None if the step makes no request to localhost, or gets a good answer."""
    step, result = observed.step, observed.result
    url, is_visit = LOCAL_URL.search(step.command), step.kind == "visit"
    if not url or observed.serves or not (is_visit or _CLIENT.search(step.command)):
        return None
    status = int([0, *_STATUS.findall(observed.headers or result.output)][-1])
    no_answer = not (status or result.ok) and (
        is_visit or diagnose(result.output).kind == Kind.MACHINE
    )
    if status < 400 and not no_answer:
        return None
    if step.may_fail or status == _TOO_FAST or (status and _is_shown(observed, status)):
        return progress.finding("worked", observed)
    what = f"{url[0]} answered {status}" if status else f"nothing answers at {url[0]}"
    ended = progress.ended_server
    if (
        ended
        and no_answer
        and not (progress.has_server or step.guess or progress.doubt_about(Cause(Kind.OTHER)))
    ):
        said = diagnose(ended.result.output)
        if said.kind != Kind.MACHINE:
            return progress.finding("broken", ended, f"it ended at once, so {what}")
    if not progress.has_server and (progress.page_is_check or is_visit):
        start = fix(step, "run", "COMMAND THAT STARTS THE SERVER")
        return progress.unproven(observed, f"{what}, and no step left a server running", [start])
    if doubt := progress.doubt_about(Cause(Kind.OTHER)):
        return progress.unproven(observed, f"{what}, and {doubt.what}", doubt.corrections)
    if status and progress.server_is_unsure:
        return progress.unproven(observed, f"{what}, and it may need the reader's own files")
    if step.guess or (
        progress.has_answered and progress.page_is_check and not progress.is_near(step)
    ):
        return progress.unproven(observed, f"{what}, and it may be meant for another server")
    return progress.finding("broken", observed, what)


def _is_shown(observed: Observed, status: int) -> bool:
    step = observed.step
    shown = "\n".join(step.shown)
    if shown and compare(shown, observed.result.output, TERMINAL).match == Match.SAME:
        return True
    said = f"{shown}\n{step.block.text if step.kind == 'visit' else ''}"
    if statuses := _SHOWN_STATUS.findall(shown):
        return str(status) in statuses
    is_said = re.search(rf"\b{status}\b", said) or cues.FAILURE.search(said)
    return bool(is_said) or page_says(step, cues.FAILURE)


def path_to_try(progress: Progress, step: Step) -> str | None:
    """A path that the step's server has a handler for, if the page's code shows one.

    A project that is still as its scaffolder made it has a front page, and so has a lone file.
    """
    names = named_files(step.typed) if step.kind == "command" else []
    saved = [progress.saved[name][-1] for name in names if name in progress.saved]
    session = [x for x in progress.labels.values() if step.session and x.session == step.session]
    match = _HANDLER.search("\n".join(each.block.text for each in [step, *saved, *session]))
    is_generated = progress.made_a_folder and not progress.saved
    finds_its_file = step.kind == "command" and not names and len(progress.saved) == 1
    has_a_front = (is_generated or finds_its_file) and not progress.server_is_unsure
    return (match[1] or "/") if match else "/" if has_a_front else None
