"""Whether a step uses what the page is about, so that it can count as a result."""

from __future__ import annotations

from quickstarted.plan.commands import INTERPRETERS, LOCAL_URL, calls, meaning, words_of
from quickstarted.plan.package_names import is_built_in, telling_words
from quickstarted.plan.steps import Step
from quickstarted.shell.effects import LOOKING_PROGRAMS

_HELPERS = LOOKING_PROGRAMS | words_of("xargs sed awk sort jq less kill date whoami env seq")
_FETCHES_A_TOOL = ("npx", "pnpx", "bunx", "uvx")


class Subject:
    def __init__(self, packages: frozenset[str]) -> None:
        self._packages = packages
        self._words = telling_words(packages)
        self._names: set[str] = set()  # that come from a library, directly or not

    def is_named_in(self, text: str) -> bool:
        return any(word in text.lower() for word in self._words)

    def is_used_by(self, step: Step) -> bool:
        """A page that installs nothing is about whatever it shows."""
        if example := step.example:
            others = (x for x in example.modules if not is_built_in(x, example.language))
            is_a_sample = example.may_be_input and not self.is_named_in(example.source)
            uses_it = not is_a_sample and bool(
                any(others) or example.prelude or example.uses & (self._names | self._packages)
            )
            if uses_it:
                self._names |= example.defines
            is_starred = "*" in self._names and bool(step.session)
            return uses_it or is_starred or not self._packages
        if step.kind != "command" or not self._packages:
            return True
        means = meaning(step.typed)
        if any(words[0] in _FETCHES_A_TOOL for words in calls(step.typed)):
            return self.is_named_in(step.typed)
        if means.program == "pre-commit":  # which most tools' pages mention in passing
            return self._packages == {"pre-commit"}
        if step.samples and means.program in INTERPRETERS:  # which runs only our own file
            return False
        if means.program in ("curl", "wget"):
            return bool(LOCAL_URL.search(step.typed))
        return bool(means.manager) or means.program not in _HELPERS
