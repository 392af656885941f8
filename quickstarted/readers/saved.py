"""`--save-replay`: the commands of a model's one terminal, as a list that passes without it."""

from __future__ import annotations

import math
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import yaml

from quickstarted.events import Event, ToolCall, ToolResult
from quickstarted.shell import effects
from quickstarted.shell.syntax import is_complete, simple_commands, split_lines
from quickstarted.task.model import Task

# A step ends at its first failing line anyway, and these options would outlive the command.
_STRICT_MODE = re.compile(r"\Aset( +-[euxo]+| +pipefail)+ *(;|&&|\Z) *")
_EXEC = re.compile(r"(\A|&& |; )exec +(?=[a-zA-Z./$\"])")
_EXIT = re.compile(r"((?:^|[;&|{()]|\b(?:then|else|do))\s*)exit\b")
_KILL_BY_NUMBER = re.compile(r"\Akill((?: +-\w+)?) +\d+\b")
_SHORTEST_PAUSE, _LONGEST_PAUSE = 2, 10


def _commands(events: Iterable[Event]) -> Iterator[tuple[str, ToolResult]]:
    command = None
    for event in events:
        if isinstance(event, ToolCall):
            command = event.command
        elif isinstance(event, ToolResult) and command and not event.late:
            yield command, event


def _then(text: str, operator: str) -> str:
    if re.search(r"[\n#;]|&\s*$", text):
        return f"{{ {text}\n}} {operator}"
    return f"{text} {operator}"


def _tolerated(text: str) -> str:
    return _then(text, "|| true")


def _cut_before_last_program(text: str) -> tuple[str, str]:
    """Part what prepares from what keeps running, so that a `cd` stays in this shell."""
    for cut in reversed(list(re.finditer(r"&&|;|\n", text))):
        head, tail = text[: cut.start()].strip(), text[cut.end() :].strip()
        in_comment = cut[0] != "\n" and " #" in head.rpartition("\n")[2]
        if is_complete(head) and is_complete(tail) and not (in_comment or effects.only_looks(tail)):
            return head, tail
    return "", text


def _return_for_exit(lines: list[str], result: ToolResult) -> str | None:
    """A function in which `exit` ends the command and not the step, if it may have been reached."""
    rows = "\n".join(lines).split("\n")
    exits = {
        number - 1
        for number, words in simple_commands("\n".join(rows))
        if words[0] == "exit" and not (result.ok and re.fullmatch(r"[1-9]\d*", words[-1]))
    }
    for index in exits:
        rows[index] = _EXIT.sub(r"\1return", rows[index])
    return "\n".join(["may_exit() {", *rows, "}", "may_exit || true"]) if exits else None


def _lines_that_ran(command: str, result: ToolResult) -> list[tuple[str, bool]]:
    """Each line, and whether it is known to have succeeded."""
    lines = split_lines(command)
    ran = []
    for line in lines:
        if not result.ok and result.line and line.number > result.line:
            break
        if re.fullmatch(r"\s*exit( +\S+)?\s*", line.text):
            break
        # A command that succeeded names the first line that failed on the way, if any did.
        sure = result.ok and (line.number < (result.line or math.inf) or line is lines[-1])
        if text := _EXEC.sub(r"\1", _STRICT_MODE.sub("", line.text.strip())):
            ran.append((text, sure))
    return ran


def _rewrite(command: str, result: ToolResult) -> list[str]:
    """Lines that do what the command did, and end in success."""
    ran = _lines_that_ran(command, result)
    if not ran or (result.exit_code == 2 and not is_complete(command)):
        return []
    if result.server:
        head, server = _cut_before_last_program("\n".join(text for text, _ in ran))
        before = [line.text for line in split_lines(head)]
        before = [_tolerated(text) for text in before] if result.line else before
        return [*before, _then(server, "&"), f"sleep {math.ceil(result.duration) + 1}"]
    if function := _return_for_exit([text for text, _ in ran], result):
        return [function]
    if result.timed_out:
        head, slow = _cut_before_last_program(ran.pop()[0])
        bounded = f"timeout {math.ceil(result.duration)} bash -c {shlex.quote(slow)}"
        ran += [(head, False)] if head else []
        ran += [] if effects.only_looks(slow) else [(bounded, False)]
    elif not result.ok and effects.failed_cleanly(ran[-1][0], result.exit_code):
        ran.pop()
    return [text if sure else _tolerated(text) for text, sure in ran]


def _pieces(events: Iterable[Event]) -> Iterator[str]:
    """One piece of script for each command that is worth keeping."""
    commands = list(_commands(events))
    has_job = False
    for index, (command, result) in enumerate(commands):
        lines = _rewrite(command, result)
        if has_job:  # process numbers differ from run to run
            lines = [_KILL_BY_NUMBER.sub(r"kill\1 $!", line) for line in lines]
        if lines and not result.server and effects.starts_background(command):
            # The job had the model's thinking time in which to start.
            later = (r.ts - r.duration for _, r in commands[index + 1 :] if r.ok)
            pause = math.ceil(next(later, result.ts) - result.ts)
            lines.append(f"sleep {min(max(pause, _SHORTEST_PAUSE), _LONGEST_PAUSE)}")
        has_job = has_job or result.server or effects.starts_background(command)
        if lines:
            yield "\n".join(lines)


def replay_list(events: Iterable[Event]) -> list[str]:
    """One step for each command, except that commands which share a shell's state share a step."""
    pieces = list(_pieces(events))
    last_job_use = max((i for i, text in enumerate(pieces) if effects.uses_jobs(text)), default=-1)
    steps: list[str] = []
    elsewhere = has_state = has_job = False
    for index, piece in enumerate(pieces):
        elsewhere = elsewhere and not effects.starts_afresh(piece)
        if elsewhere or has_state or (has_job and index <= last_job_use):
            steps[-1] += f"\n{piece}"
        else:
            steps.append(piece)
        elsewhere = elsewhere or effects.moves(piece)
        has_state = has_state or effects.sets_state(piece)
        has_job = has_job or effects.starts_background(piece)
    return steps


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _portable(value: Any, folder: Path) -> Any:
    """Plain data, with paths relative to the new file."""
    if isinstance(value, dict):
        return {str(key): _portable(item, folder) for key, item in value.items()}
    if isinstance(value, list):
        return [_portable(item, folder) for item in value]
    if isinstance(value, Path):
        return Path(os.path.relpath(value, folder)).as_posix()
    return str(value) if isinstance(value, str) else value


def _whole_task(task: Task, seconds: float) -> dict[str, Any]:
    data = task.model_dump(by_alias=True, exclude_unset=True, exclude_none=True)
    data["name"] = f"{task.name}-replay"
    data["docs"].pop("entrypoint", None)
    data["docs"]["path"] = [
        Path(url2pathname(urlsplit(url).path)) if url.startswith("file://") else url
        for url in task.docs.route
    ]
    if task.success.file:
        del data["success"]["script"]
    # A step may hold many commands, each of which had the time of one.
    for budget in ("max_seconds", "max_command_seconds"):
        if seconds > getattr(task.budgets, budget):
            data.setdefault("budgets", {})[budget] = math.ceil(seconds)
    return data


def write_replay(events: Sequence[Event], path: Path, task: Task | None = None) -> None:
    """Write a `replay:` list. Given the task, write a copy of it that runs as it stands."""
    steps = replay_list(events)
    data = {}
    if task:
        ran = sum(result.duration for _, result in _commands(events))
        pauses = sum(map(int, re.findall(r"^sleep (\d+)$", "\n".join(steps), re.MULTILINE)))
        data = _portable(_whole_task(task, 2 * ran + pauses), path.resolve().parent)
    text = yaml.dump(
        data | {"replay": steps}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")
