"""Under stock mitmproxy, treat every client as one attempt and print its events as JSON lines."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from mitmproxy import connection, ctx, exceptions

from .. import wire
from ..state import AttemptState
from ..upstream import Upstream
from .client import Client, register


class StandaloneAddon:
    def __init__(self) -> None:
        self._attempt: AttemptState | None = None

    def load(self, loader: Any) -> None:
        text = "A JSON file with an attempt's `policy`, `secrets` and `packages`."
        loader.add_option("quickstarted", str, "", text)

    def configure(self, updated: set[str]) -> None:
        if "quickstarted" not in updated:
            return
        path = ctx.options.quickstarted
        try:
            settings = json.loads(Path(path).read_bytes()) if path else {"policy": {}}
            self._attempt = AttemptState.create(
                lambda kind, fields: wire.send(event=kind, fields=fields),
                Upstream({}, trust="", direct=[]),
                cache=None,
                **settings,
            )
        except (OSError, TypeError, ValueError) as error:
            raise exceptions.OptionsError(f"Cannot use {path}: {error}") from error

    def client_connected(self, client_conn: connection.Client) -> None:
        if not self._attempt:
            client_conn.error = "The option `quickstarted` is not valid."
            return
        # By default mitmproxy connects before a request is judged, and forwards other protocols.
        if ctx.options.rawtcp or ctx.options.connection_strategy != "lazy":
            ctx.options.update(rawtcp=False, connection_strategy="lazy")
        register(client_conn, Client(self._attempt))
