"""What happens to every command's flags before the command sees them."""

from __future__ import annotations

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from quickstarted.errors import UsageError

# Someone who gives one of these twice expects both values to be tried.
_GIVEN_ONCE = {
    "image": "To try several images, use --matrix image=A,B.",
    "model": "To compare models, give --agent NAME:MODEL for each.",
    "agent_version": "To compare versions, give --agent NAME@VERSION for each.",
}
_CONFIGURED = ("image", "cache_dir", "prices", "workers")
# Other commands have flags of these names for other files, as in `qs init --out`.
_ALSO_CONFIGURED = {"run": ("out", "junit"), "mcp": ("out",)}
_REPORT_BAD_CONFIG = ("validate", "doctor")  # as a finding of their own


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a repeated flag whose earlier value would be dropped."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for name, count in Counter(parameter.name for parameter in given).items():
            if count > 1 and name in _GIVEN_ONCE:
                flag = name.replace("_", "-")
                raise UsageError(f"--{flag} can be given only once. {_GIVEN_ONCE[name]}")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        self._apply_config(ctx)
        return super().invoke(ctx)

    def _apply_config(self, ctx: Any) -> None:
        """Fill each flag that was left out from `run:` in quickstarted.yaml."""
        names = (*_CONFIGURED, *_ALSO_CONFIGURED.get(self.name or "", ()))
        if unset := [name for name in names if ctx.params.get(name, "") is None]:
            from quickstarted.task.config import load_config

            try:
                defaults = load_config().run
                ctx.params |= {name: getattr(defaults, name) for name in unset}
            except UsageError:
                if self.name not in _REPORT_BAD_CONFIG:
                    raise
