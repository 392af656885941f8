"""Requests to the servers that a page starts."""

from __future__ import annotations

import time
from collections.abc import Callable
from urllib.parse import urljoin

from quickstarted.plan.commands import LOCAL_URL
from quickstarted.sandbox.base import HttpAnswer, PageCommand, Sandbox

_START_SECONDS = 30
_OTHER_PORT_SECONDS = 8  # where it has opened a port, and has not named this one
_RELOAD_SECONDS = 8
_NOTICE_SECONDS = 2  # for a server that reloads to see that a file has changed
_MOST_REDIRECTS = 5


class Localhost:
    def __init__(self, sandbox: Sandbox, seconds: float) -> None:
        self.may_reload = False  # a file was saved while a server was running
        self._sandbox = sandbox
        self._seconds = seconds
        self._headers = ""
        self._given_up: set[str] = set()

    def get(
        self, url: str, is_good: Callable[[int], bool] = lambda status: status < 400
    ) -> HttpAnswer:
        """Ask as a browser does. A server that is reloading gets a few seconds."""
        time.sleep(_NOTICE_SECONDS * self.may_reload)
        deadline = time.monotonic() + _RELOAD_SECONDS * self.may_reload
        self.may_reload = False
        while True:
            answer = self._follow(url)
            if (answer.status and is_good(answer.status)) or time.monotonic() > deadline:
                return answer
            time.sleep(0.3)

    def await_port(self, port: str, said: str, *, is_visit: bool) -> None:
        """A server may fall idle, or open another port, well before it opens this one.

        Before a command, the terminal gives it more time by itself.
        """
        started = time.monotonic()
        while (waited := time.monotonic() - started) < min(_START_SECONDS, self._seconds):
            ports = self._sandbox.open_ports()
            has_had_time = not is_visit or waited > _OTHER_PORT_SECONDS or port in self._given_up
            if int(port) in ports:
                return
            if ports and port not in said and has_had_time:
                self._given_up.add(port)
                return
            time.sleep(0.2)

    def _follow(self, url: str) -> HttpAnswer:
        for _ in range(_MOST_REDIRECTS):
            answer = self._sandbox.http_get(url, seconds=self._seconds)
            url = urljoin(url, answer.location or "")
            if not answer.location or not LOCAL_URL.match(url):
                break
        return answer

    def before_curl(self, port: str) -> None:
        """Have curl keep the answer's status, which it does not otherwise show."""
        terminal = self._sandbox.terminal()
        is_first, self._headers = not self._headers, terminal.store("headers", "")
        if is_first:
            settings = terminal.store(".curlrc", f"dump-header = {self._headers}\n")
            home = PageCommand(text=f"export CURL_HOME={settings.rpartition('/')[0]}")
            terminal.replay(home, seconds=self._seconds)
        if self.may_reload:
            self.get(f"http://localhost:{port}/", lambda _: True)

    def after_curl(self) -> str:
        return self._sandbox.run(f"cat {self._headers}", seconds=self._seconds).output
