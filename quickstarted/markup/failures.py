"""Why a page was not read."""

from __future__ import annotations

from quickstarted.events import DocsFailure


class ReadError(Exception):
    """Its text is a clause about the page, fit for a model and for a report."""

    def __init__(self, kind: DocsFailure, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.kind: DocsFailure = kind
        self.status = status


class Blocked(Exception):
    """The address is one that this task may not read."""

    def __init__(self, detail: str, redirected_to: str | None = None) -> None:
        super().__init__(detail)
        self.redirected_to = redirected_to


class Withheld(Exception):
    """The address is an affordance, and the run is without them."""


def too_large() -> ReadError:
    return ReadError("unreadable", "it is larger than 10 MB")


def too_deep() -> ReadError:
    return ReadError("unreadable", "its markup is nested too deeply")
