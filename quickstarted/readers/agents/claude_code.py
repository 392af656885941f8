"""Anthropic's Claude Code."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Mapping

from quickstarted.readers.agents import formats, hooks
from quickstarted.readers.agents.agent import DUMMY_KEY, FOREVER_SECONDS, Agent, Step, Wrote
from quickstarted.readers.calls import Json
from quickstarted.sandbox.base import AgentHost, Launch

_PATH_OF = {"Write": "file_path", "Edit": "file_path", "NotebookEdit": "notebook_path"}
_MODEL_VARIABLES = [f"ANTHROPIC_DEFAULT_{name}_MODEL" for name in ("HAIKU", "SONNET", "OPUS")]
# A reply reaches it only once it is whole, and a page only when no command is at work.
_TIMEOUTS = (
    "API_TIMEOUT_MS",
    "CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS",
    "CLAUDE_STREAM_IDLE_TIMEOUT_MS",
    "MCP_TIMEOUT",
    "MCP_TOOL_TIMEOUT",
)


class ClaudeCode:
    format = formats.MESSAGES
    version = "2.1.358"
    model = "claude-sonnet-5-6"

    def npm(self, version: str) -> Mapping[str, str]:
        name = "@anthropic-ai/claude-code-linux"
        return {"amd64": f"{name}-x64@{version}", "arm64": f"{name}-arm64@{version}"}

    def launch(self, host: AgentHost, model: str, prompt: str) -> Launch:
        docs = {"type": "http", "url": f"{host.url}/mcp", "alwaysLoad": True}
        return Launch(
            command=[
                f"{host.package_folder}/claude",
                *("--print", "--output-format", "stream-json", "--verbose", "--model", model),
                "--dangerously-skip-permissions",
                *("--setting-sources", "user"),  # a project's settings could switch the hooks off
                *("--strict-mcp-config", "--mcp-config", f"{host.home}/mcp.json"),
                *("--disallowedTools", "WebSearch", "WebFetch"),
            ],
            stdin=prompt,
            variables={
                "ANTHROPIC_BASE_URL": host.url,
                "ANTHROPIC_API_KEY": DUMMY_KEY,
                "CLAUDE_CONFIG_DIR": host.home,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "IS_SANDBOX": "1",  # or it refuses to skip permissions as root
                "API_FORCE_IDLE_TIMEOUT": "0",
                **dict.fromkeys(_TIMEOUTS, str(FOREVER_SECONDS * 1000)),
                **dict.fromkeys([*_MODEL_VARIABLES, "CLAUDE_CODE_SUBAGENT_MODEL"], model),
            },
            files={
                "settings.json": json.dumps(hooks.settings(host.hook)),
                "mcp.json": json.dumps({"mcpServers": {"docs": docs}}),
            },
        )

    def step(self, hook: Json) -> Step | None:
        if hook["hook_event_name"] == hooks.AFTER and (tool := hook["tool_name"]) in _PATH_OF:
            return Wrote(tool, [posixpath.join(hook["cwd"], hook["tool_input"][_PATH_OF[tool]])])
        return hooks.step(hook)

    def run_instead(self, hook: Json, command: str) -> Json:
        return hooks.run_instead(hook, command)

    def error_in(self, event: Json) -> str | None:
        failed = event["type"] == "result" and event.get("is_error")
        return str(event.get("result") or event.get("errors")) if failed else None


AGENT: Agent = ClaudeCode()
