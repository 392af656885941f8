"""The success check. It alone decides, and a failure says what it saw."""

from __future__ import annotations

import dataclasses
import re
import time

from quickstarted.errors import HarnessError
from quickstarted.events import SuccessCheck
from quickstarted.sandbox.session.helpers import CheckContext, Helpers
from quickstarted.sandbox.session.instrument import Role
from quickstarted.sandbox.session.job import Job
from quickstarted.sandbox.session.shells import HARNESS, Shells
from quickstarted.sandbox.session.supervisor import write_file
from quickstarted.shell.syntax import Line, bash_only, simple_commands, unclosed_heredoc
from quickstarted.task.model import Task

# Tools that a check reaches for without the docs having promised them.
_CHECKING_TOOLS = frozenset(
    {"awk", "bc", "cmp", "curl", "diff", "file", "grep", "jq", "lsof", "nc", "netstat", "pgrep"}
    | {"ps", "sed", "sqlite3", "ss", "timeout", "wget", "xmllint", "xxd", "yq"}
)
_EXPANDED = re.compile(r"^\++@(\d+) (?!__qs_|case \$\? in|: |exit\b|set )(.*)", re.MULTILINE)
_OTHER_LANGUAGE = re.compile(r"#!(?!.*\b(?:ba|da|a|k|z)?sh\b).*")
_TRACE = "/tmp/.qs-trace"


def reads_output(task: Task) -> bool:
    return bool(task.success.expect_output) or "qs_expect_output" in (task.success.script or "")


def ensure_runnable(shells: Shells, script: str) -> None:
    """A check that cannot run is the task's fault, not the docs'."""
    supervisor = shells.supervisor
    if shebang := _OTHER_LANGUAGE.match(script):
        raise HarnessError(
            f"The check starts with `{shebang[0]}`, but a check is a shell script. Have it hand "
            "that program to its interpreter in a heredoc."
        )
    if not supervisor.has_bash and (piece := bash_only(script)):
        raise HarnessError(
            f"The check needs bash for `{piece}`, and the image has none. Write it in POSIX sh, "
            "or use an image with bash."
        )
    if unclosed := unclosed_heredoc(script):
        raise HarnessError(
            f"The check is not valid shell; fix `success` in the task. {unclosed[1]}"
        )
    path, options = f"{supervisor.folder}/check", "-O extglob" if supervisor.has_bash else ""
    said = supervisor.ask(
        f"{write_file(path, script)}\n"
        f'__qs_said=$("$__qs_shell" {options} -n {path} 2>&1) || __qs_row "$__qs_said"'
    )
    if said:
        message = said[0].replace(f"{supervisor.folder}/", "")
        raise HarnessError(f"The check is not valid shell; fix `success` in the task. {message}")


def run_check(context: CheckContext) -> SuccessCheck:
    """Run the check and stop all that it started."""
    task, shells = context.task, context.shells
    script, seconds = task.success.script or ":", task.budgets.max_command_seconds
    ensure_runnable(shells, f"{script}\n{task.success.serve or ''}")
    helpers = Helpers(context, time.monotonic() + seconds)
    prelude = [helpers.prelude(), *helpers.sections(), f"__qs_watch {_TRACE}"]
    # Sourced, so that a `serve` of several lines does not move the script's line numbers.
    path = f"{shells.supervisor.folder}/prelude"
    shells.supervisor.send(write_file(path, "\n".join(prelude)))
    job = shells.run(
        script,
        HARNESS,
        seconds,
        name="check",
        role=Role.CHECK,
        prelude=f". {path}; set -e",
        on_mark=helpers.on_mark,
    )
    shells.kill(job)
    missing = _missing_tools(job, shells)
    result = job.outcome(SuccessCheck, shells.supervisor.folder, missing_tools=missing)
    if result.ok:
        return dataclasses.replace(result, line=None, line_text="")
    if helpers.failed_section:
        return dataclasses.replace(result, line=None, line_text=helpers.failed_section)
    return _explained(result, job.failing_line or Line(1, script), job, shells)


def _missing_tools(job: Job, shells: Shells) -> tuple[str, ...]:
    # `! jq ...` passes without jq and proves nothing, but `jq ... || other` has a way out.
    needed = (tool for tool, line in _missing(job, shells) if job.failed or "||" not in line)
    return tuple(dict.fromkeys(tool for tool in needed if tool in _CHECKING_TOOLS))


def _missing(job: Job, shells: Shells) -> list[tuple[str, str]]:
    """What was not found, and on which line. Only bash tells; under sh, the failing line may."""
    if shells.supervisor.has_bash or not (job.failed and job.line):
        return job.missing
    called = _CHECKING_TOOLS.intersection(
        w for _, ws in simple_commands(job.line.text) for w in ws[:1]
    )
    asks = (f"command -v {tool} || __qs_row {tool}" for tool in called)
    return [(tool, job.line.text) for tool in shells.supervisor.ask("\n".join(asks))]


def _explained(result: SuccessCheck, line: Line, job: Job, shells: Shells) -> SuccessCheck:
    ending = "ran out of time" if result.timed_out else f"exited {result.exit_code}"
    first_row = line.text.partition("\n")[0]
    said = [result.output.rstrip(), f"line {line.number} {ending}: {first_row}"]
    if job.capture.size == job.line_printed_from:
        ask = shells.supervisor.ask
        trace = "\n".join(ask(f"tail -c 3000 {_TRACE} | __qs_rows"))
        ran = [
            text[:300] for number, text in _EXPANDED.findall(trace) if int(number) >= line.number
        ]
        said.append("It printed nothing.")
        if ran and ran[-1] != line.text:
            said.append(f"It ran: {'; '.join(ran[-3:])}")
        listing = ask("ls -Ap /workspace | head -n 30 | __qs_rows")
        said.append(f"The workspace holds: {'  '.join(listing) or '(nothing)'}")
    output = "\n".join(said).lstrip()
    return dataclasses.replace(result, output=output, line=line.number, line_text=line.text)
