"""OpenAI's Codex."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Mapping

from quickstarted.readers.agents import formats, hooks
from quickstarted.readers.agents.agent import DUMMY_KEY, FOREVER_SECONDS, Agent, Step, Wrote
from quickstarted.readers.calls import Json
from quickstarted.sandbox.base import AgentHost, Launch

_CONFIG = """\
model_provider = "qs"
web_search = "disabled"
allow_login_shell = false  # a login shell loses the image's PATH
check_for_update_on_startup = false
analytics = {{enabled = false}}
features = {{plugins = false, apps = false}}

[model_providers.qs]
name = "qs"
base_url = "{url}/v1"
env_key = "QS_AGENT_KEY"
wire_api = "responses"

[mcp_servers.docs]
url = "{url}/mcp"
required = true
startup_timeout_sec = {forever}
tool_timeout_sec = {forever}
omit_tools_from = ["deferred"]
"""
# The folder inside the package is named after the architecture.
_START = 'exec "$0"/vendor/*/bin/codex "$@"'
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)
# Codex applies a command of this form itself, as it does a call of its apply_patch tool.
_PATCH_COMMAND = re.compile(
    r"""\s*(?:cd +['"]?([^'"&\n]+?)['"]? *&& *)?apply_patch +<< *['"]?(\w+)['"]?\n.*\n\2\s*""",
    re.DOTALL,
)


class Codex:
    format = formats.RESPONSES
    version = "0.177.4"
    model = "gpt-6.3-astra"

    def npm(self, version: str) -> Mapping[str, str]:
        name = f"@openai/codex@{version}-linux"
        return {"amd64": f"{name}-x64", "arm64": f"{name}-arm64"}

    def launch(self, host: AgentHost, model: str, prompt: str) -> Launch:
        return Launch(
            command=[
                *("bash", "-c", _START, host.package_folder),
                *("exec", "--json", "--skip-git-repo-check", "--model", model),
                "--dangerously-bypass-hook-trust",
                "--dangerously-bypass-approvals-and-sandbox",
                "-",
            ],
            stdin=prompt,
            variables={"CODEX_HOME": host.home, "QS_AGENT_KEY": DUMMY_KEY},
            files={
                "config.toml": _CONFIG.format(url=host.url, forever=FOREVER_SECONDS),
                "hooks.json": json.dumps(hooks.settings(host.hook)),
            },
        )

    def step(self, hook: Json) -> Step | None:
        text = str(hook.get("tool_input", {}).get("command"))
        in_shell = _PATCH_COMMAND.fullmatch(text)
        if hook.get("tool_name") != "apply_patch" and not in_shell:
            return hooks.step(hook)
        folder = posixpath.join(hook["cwd"], (in_shell and in_shell[1]) or "")
        paths = [posixpath.join(folder, path) for path in _PATCHED.findall(text)]
        return Wrote("apply_patch", paths) if hook["hook_event_name"] == hooks.AFTER else None

    def run_instead(self, hook: Json, command: str) -> Json:
        return hooks.run_instead(hook, command)

    def error_in(self, event: Json) -> str | None:
        return str(event["error"]["message"]) if event["type"] == "turn.failed" else None


AGENT: Agent = Codex()
