"""The hook format that Claude Code introduced, and that Codex follows."""

from __future__ import annotations

from quickstarted.readers.agents.agent import FOREVER_SECONDS, Finished, Ran, Started, Step, WillRun
from quickstarted.readers.calls import Json

BEFORE, AFTER = "PreToolUse", "PostToolUse"
_PROMPTED, _STOP = "UserPromptSubmit", "Stop"


def settings(command: str) -> Json:
    hook = {"type": "command", "command": command, "timeout": FOREVER_SECONDS}
    events = (_PROMPTED, BEFORE, AFTER, _STOP)
    return {"hooks": {event: [{"matcher": "", "hooks": [hook]}] for event in events}}


def step(hook: Json) -> Step | None:
    """Any tool that takes a `command` counts as a shell, so that a new one is not missed."""
    event = hook["hook_event_name"]
    if event == _PROMPTED:
        return Started()
    if event == _STOP:
        running = [task for task in hook.get("background_tasks", ()) if task["status"] == "running"]
        return Finished([task.get("command", "") for task in running])
    command = hook["tool_input"].get("command")
    if not isinstance(command, str) or hook["tool_name"].startswith("mcp__"):
        return None
    return WillRun(command) if event == BEFORE else Ran(command)


def run_instead(hook: Json, command: str) -> Json:
    decision = {
        "hookEventName": BEFORE,
        "permissionDecision": "allow",
        "updatedInput": hook["tool_input"] | {"command": command},
    }
    return {"hookSpecificOutput": decision}
