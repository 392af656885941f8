"""One response for an address: from memory, from the cache or, politely, from its host."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from quickstarted.docs.address import Address, parse
from quickstarted.docs.cache import USER_CACHE_BYTES, Cache, Response, default_cache_dir
from quickstarted.docs.options import CONTACT_VARIABLE, DocsOptions
from quickstarted.docs.single_flight import SingleFlight
from quickstarted.markup.failures import Blocked, ReadError

if TYPE_CHECKING:
    from protego import Protego

Allows = Callable[[Address], bool]

GONE = (404, 410)
BACKOFF_SECONDS = (0.25, 1.0)  # before the second and the third try
MAX_RETRY_AFTER = 10.0
REQUEST_SECONDS = 20.0
RETRY_WITHIN_SECONDS = 30.0
ROBOTS_REDIRECTS = 5


def is_redirect(response: Response) -> bool:
    return 300 <= response.status < 400 and bool(response.location)


def describe_status(status: int) -> str:
    """Hosts such as Read the Docs are quicker to block a client that gives no contact."""
    if status in (403, 429) and not os.environ.get(CONTACT_VARIABLE):
        return f"HTTP {status}; setting {CONTACT_VARIABLE} to your domain or email may help"
    return f"HTTP {status}"


def join(address: Address, location: str) -> str:
    try:
        return urljoin(address.url, location)
    except ValueError:
        raise ReadError("unreadable", "it redirects to an invalid address") from None


def retry_wait(retry_after: str, backoff: float) -> float:
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    try:
        return max(backoff, min(Retry().parse_retry_after(retry_after), MAX_RETRY_AFTER))
    except (InvalidHeader, ValueError, OverflowError):
        return backoff


class Fetcher:
    def __init__(self, options: DocsOptions) -> None:
        self._options = options
        self._cache = (
            Cache(options.cache_dir)
            if options.cache_dir
            else Cache(default_cache_dir(), USER_CACHE_BYTES)
        )
        self._responses: SingleFlight[Response] = SingleFlight()
        self._robots: SingleFlight[Protego] = SingleFlight()
        self._next_turn: dict[str, float] = {}
        self._turn_lock = threading.Lock()

    def get(self, address: Address, allows: Allows) -> Response:
        """`allows` confines the redirects of robots.txt."""
        return self._responses.get(address, lambda: self._get(address, allows))

    def preview(self, address: Address) -> Response:
        """A preview is the caller's own and short-lived, so robots.txt and the cache stay out."""
        return self._responses.get(("preview", address), lambda: self._download(address))

    def _get(self, address: Address, allows: Allows) -> Response:
        options = self._options
        wanted = options.offline or options.cache_dir or options.refresh
        stored = self._cache.get(address.url) if wanted else None
        if options.offline:
            if stored is None:
                raise ReadError("offline_miss", "it is not in the cache, and --offline is set")
            return stored
        if stored and not options.refresh and stored.status not in GONE:
            return stored
        if not options.ignore_robots:
            rules = self._robots.get(address.origin, lambda: self._rules(address, allows))
            if not rules.can_fetch(address.url, "quickstarted"):
                raise ReadError("robots", "robots.txt forbids it; --ignore-robots reads it anyway")
        response = self._download(address)
        if response.status < 400 or response.status in GONE:
            self._cache.put(address.url, response)
        return replace(response, previous=stored if stored and stored.status < 300 else None)

    def _rules(self, address: Address, allows: Allows) -> Protego:
        """As RFC 9309 says: a missing file forbids nothing, and an unreachable one everything."""
        from protego import Protego

        address, body = address._replace(path="/robots.txt", query=""), b""
        try:
            for _ in range(ROBOTS_REDIRECTS + 1):
                response = self._download(address)
                body = response.body
                address = parse(join(address, response.location))
                if not is_redirect(response) or not allows(address):
                    break
        except Blocked:
            pass
        except ReadError as error:
            if error.kind == "unavailable":
                hint = "; --ignore-robots reads the page without it" if error.status else ""
                detail = f"the request for robots.txt failed first: {error}{hint}"
                raise ReadError("unavailable", detail, error.status) from None
        return Protego.parse(body.decode("utf-8-sig", errors="replace"))

    def _download(self, address: Address) -> Response:
        give_up = time.monotonic() + RETRY_WITHIN_SECONDS
        for backoff in (*BACKOFF_SECONDS, None):
            retry_after = ""
            try:
                response = self._request(address)
            except ReadError as error:
                if error.kind != "unavailable":
                    raise
                failure = error
            else:
                if response.status < 500 and response.status not in (408, 429):
                    return response
                retry_after = response.retry_after
                failure = ReadError(
                    "unavailable", describe_status(response.status), response.status
                )
            if backoff is None or time.monotonic() > give_up:
                break
            time.sleep(retry_wait(retry_after, backoff))
        raise failure

    def _request(self, address: Address) -> Response:
        from quickstarted.docs import transport

        gap = self._options.rate_limit
        if gap is None:
            gap = 0 if address.is_loopback else 1
        with self._turn_lock:
            now = time.monotonic()
            turn = max(now, self._next_turn.get(address.host, now))
            self._next_turn[address.host] = turn + gap
        time.sleep(turn - now)
        return transport.get(address, REQUEST_SECONDS)
