"""The pages that a task lists, fetched while its sandbox starts."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from concurrent.futures import wait

from quickstarted.background import in_background
from quickstarted.docs.service import DocsSession
from quickstarted.errors import HarnessError
from quickstarted.markup.page import Page


class Route:
    def __init__(
        self, docs: DocsSession, urls: Sequence[str], stopping: threading.Event, *, probe: bool
    ) -> None:
        def load() -> list[Page]:
            pages = [page for page in map(docs.load, urls) if page]
            if probe:
                docs.probe_affordances()
            return pages

        self._wanted = len(urls)
        self._stopping = stopping
        self._loading = in_background(load)

    def pages(self) -> list[Page]:
        """Wait for the pages. One that could not be read is left out, and the trace says why."""
        while not wait([self._loading], timeout=0.1).done:
            if self._stopping.is_set():
                raise HarnessError("The run was interrupted.")
        return self._loading.result()

    def is_complete(self) -> bool:
        return len(self.pages()) == self._wanted
