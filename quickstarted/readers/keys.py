"""API keys: where they come from, and how they are kept out of what we record."""

from __future__ import annotations

import os
import re

from quickstarted.errors import UsageError

KEY_VARIABLES: dict[str, tuple[str, ...]] = {
    "claude": ("QUICKSTARTED_ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY"),
    "openai": ("QUICKSTARTED_OPENAI_API_KEY", "OPENAI_API_KEY"),
    "gemini": ("QUICKSTARTED_GEMINI_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY"),
}

_HIDDEN = "[key]"
_SHORTEST_REAL_KEY = 20  # a shorter one is a local server's placeholder, and may be any word


class MissingKey(UsageError):
    pass


class Key:
    """The first of a vendor's variables that is set. `agent` is the one that needs it."""

    def __init__(self, vendor: str, agent: str) -> None:
        names = KEY_VARIABLES[vendor]
        found = [name for name in names if os.environ.get(name, "").strip()]
        if not found:
            raise MissingKey(
                f"--agent {agent} needs an API key: set {' or '.join(names)}. "
                "For a local server that checks no key, any text will do."
            )
        self.variable = found[0]
        self.value = os.environ[self.variable].strip()
        if not re.fullmatch(r"[!-~]+", self.value):
            raise UsageError(
                f"{self.variable} holds a space, a line break or a character outside ASCII. "
                "Set it to the key alone."
            )

    def out_of_reply(self, text: str) -> str:
        return text.replace(self.value, _HIDDEN) if len(self.value) >= _SHORTEST_REAL_KEY else text

    def out_of_error(self, text: str) -> str:
        """Also hides a placeholder, and the starred form in which APIs quote a key's ends."""
        whole_word = rf"(?<!\w){re.escape(self.value)}(?!\w)"
        words = re.sub(whole_word, _HIDDEN, self.out_of_reply(text)).split()
        return " ".join(_HIDDEN if "***" in word else word for word in words)
