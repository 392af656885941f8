"""One HTTP request and its answer: the policy, the packages, the cache and the secrets."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from mitmproxy import http
from mitmproxy.net.http.url import hostport, parse_authority

from . import wire
from .attempt import Attempt
from .cache import Draft
from .downloads import Package, identify
from .packages import Archive, Document
from .policy import Entry, Reason, normal_host
from .vault import Scrubber

# Seconds of silence that count against a server.
_GAVE_UP = 0.75
_GAVE_UP_WHILE_BUSY = 10
_STILL_WAITING = 3
_PERSONAL = ("authorization", "cookie", "range", "if-range", "if-none-match", "if-modified-since")


class Client(Protocol):
    """The connection that a request came in on."""

    @property
    def seconds_hungry(self) -> float: ...
    def offer(self, file: BinaryIO, size: int) -> tuple[str, int]: ...
    def abort(self) -> None: ...


class Exchange:
    def __init__(self, attempt: Attempt, client: Client, flow: Any) -> None:
        self._attempt = attempt
        self._client = client
        self._flow = flow
        request = flow.request
        self._host, self._port = normal_host(request.host), request.port
        self._scheme: str = request.scheme
        self._path: str = request.path.partition("?")[0]
        self._secrets = attempt.vault.for_host(self._host, self._port)
        self._heard = time.monotonic()
        self._logged = self._cached = self._proxied = False
        self._given: Archive | None = None
        self._place: Path | None = None
        self._draft: Draft | None = None
        self._scrubber: Scrubber | None = None

    async def request(self) -> None:
        request = self._flow.request
        if reason := self._refusal():
            return self._refuse(reason)
        if request.method in ("GET", "HEAD") and (self._serve_given() or self._serve_cached()):
            return None
        self._attempt.exchanges.add(self)
        if await self._attempt.upstream.refuses(self._host):
            return self._refuse("address_refused")
        request.data.host = self._host
        request.headers.pop("proxy-connection", None)
        request.headers.pop("proxy-authorization", None)
        self._note_stray_placeholders()
        if self._secrets:
            self._add_secrets()
        return self._address_proxy()

    def _refusal(self) -> Reason | None:
        request = self._flow.request
        policy = self._attempt.policy
        if refusal := policy.request(self._host, self._port, request.method, request.path).refusal:
            return refusal
        claims = [*request.headers.get_all("host"), request.authority]
        names = [parse_authority(claim, check=False)[0] for claim in claims if claim]
        is_path = request.path.startswith("/") or request.path == "*"
        if not is_path or any(normal_host(name) != self._host for name in names):
            return "host_mismatch"
        return None

    def _refuse(self, reason: Reason) -> None:
        self._logged = True
        message = self._attempt.refuse(self._host, self._port, reason)
        request = self._flow.request
        response = http.Response.make(403, message + "\n", {"Content-Type": "text/plain"})
        response.reason = message
        if request.headers.get("user-agent", "").startswith("curl/") and not request.is_http2:
            # curl takes a 403 for success and saves it. An answer cut short makes it print the
            # message and fail, in the command that was refused and not in a later one.
            response.headers["Content-Length"] = str(len(response.raw_content) + 1)
            response.headers["Connection"] = "close"
        self._respond(response)

    def _respond(self, response: Any) -> None:
        if self._flow.request.method == "HEAD":
            response.raw_content = b""
        self._flow.response = response

    def _serve_file(self, file: BinaryIO, size: int) -> None:
        request = self._flow.request
        request.scheme = "http"
        request.data.host, request.data.port = self._client.offer(file, size)

    def _serve_given(self) -> bool:
        request = self._flow.request
        default = self._port == (443 if self._scheme == "https" else 80)
        origin = f"{self._scheme}://{Entry(self._host, None if default else self._port)}"
        accept, agent = request.headers.get("accept", ""), request.headers.get("user-agent", "")
        answer = self._attempt.packages.answer(origin, self._path, accept, agent)
        if isinstance(answer, Document):
            if answer.status == 404:
                self._attempt.log.note(f"{self._path} was withheld: `packages` replaces that name.")
            headers = {"Content-Type": answer.content_type, "Cache-Control": "no-store"}
            self._respond(http.Response.make(answer.status, answer.body.encode(), headers))
        elif answer and request.method == "HEAD":
            self._flow.response = http.Response.make(200)
            self._flow.response.headers["Content-Length"] = str(answer.size)
        elif answer:
            self._given = answer
            self._serve_file(Path(wire.PACKAGES, answer.sha256).open("rb"), answer.size)  # noqa: SIM115
        return answer is not None

    def _serve_cached(self) -> bool:
        request, cache = self._flow.request, self._attempt.cache
        personal = self._secrets or any(name in request.headers for name in _PERSONAL)
        if not cache or personal or request.method != "GET" or request.raw_content:
            return False
        place = cache.place(self._scheme, self._host, self._port, request.path)
        if place and (found := cache.read(place)):
            self._cached = True
            self._serve_file(*found)
        elif place and request.is_http11:
            # Others will get this answer, so nothing of this client's may shape it.
            self._place = place
            closes = request.headers.get("connection", "").lower() == "close"
            request.headers = http.Headers(
                host=self._host,
                user_agent="quickstarted",
                accept="*/*",
                accept_encoding="identity",
                connection="close" if closes else "keep-alive",
            )
        return self._cached

    def _note_stray_placeholders(self) -> None:
        request = self._flow.request
        for secret in self._secrets:
            placeholder = secret.placeholder.encode()
            in_clear = self._scheme != "https" and placeholder in bytes(request.headers)
            if in_clear or placeholder in request.data.path or placeholder in request.raw_content:
                self._attempt.log.note(
                    f"{self._host} got the placeholder of {secret.name}: the real value goes "
                    "into the headers of https requests only."
                )

    def _add_secrets(self) -> None:
        headers, vault = self._flow.request.headers, self._attempt.vault
        headers["accept-encoding"] = "identity"
        if self._scheme == "https":
            headers.fields = tuple((k, vault.reveal(v, self._secrets)) for k, v in headers.fields)

    def _address_proxy(self) -> None:
        request = self._flow.request
        proxy = self._attempt.upstream.proxy_for(self._scheme, self._host, self._port)
        if proxy and self._scheme == "http":
            self._proxied = True
            request.authority = hostport("http", self._host, self._port)
            if proxy.authorization:
                request.headers["Proxy-Authorization"] = proxy.authorization

    def response_headers(self) -> None:
        self._heard = time.monotonic()
        response = self._flow.response
        status = response.status_code
        if status >= 500 or status == 429 or (status == 407 and self._proxied):
            self._fail("status", f"HTTP {status}", status)
        response.stream = self._pass_on
        if self._secrets and response.raw_content is None:
            self._scrub_response()
        elif self._place and self._attempt.cache and self._is_whole_file():
            self._draft = Draft(self._attempt.cache, self._place)

    def _is_whole_file(self) -> bool:
        """Whether it is the file itself, framed so that a cut would show."""
        response = self._flow.response
        headers = response.headers
        return (
            response.status_code == 200
            and "content-encoding" not in headers
            and "html" not in headers.get("content-type", "")
            and ("content-length" in headers or headers.get("transfer-encoding") == "chunked")
        )

    def _scrub_headers(self, headers: Any) -> None:
        scrub = self._attempt.vault.scrub
        headers.fields = tuple((scrub(name), scrub(value)) for name, value in headers.fields)

    def _scrub_response(self) -> None:
        request, response = self._flow.request, self._flow.response
        headers = response.headers
        response.data.reason = self._attempt.vault.scrub(response.data.reason)
        self._scrub_headers(headers)
        if self._given or request.method == "HEAD" or response.status_code in (101, 204, 304):
            return
        codings = [headers.pop("content-encoding", ""), headers.pop("transfer-encoding", "")]
        encoding = "".join(codings).lower().removesuffix("chunked").strip(", ")
        try:
            self._scrubber = Scrubber(self._attempt.vault, encoding)
        except ValueError as error:
            self._attempt.log.fault(f"{self._host}: {error}.")
            self._client.abort()
        headers.pop("content-length", None)
        if request.is_http11 and response.is_http11:
            headers["Transfer-Encoding"] = "chunked"

    def _pass_on(self, data: bytes) -> list[bytes]:
        self._heard = time.monotonic()
        if self._draft:
            self._draft.write(data)
        if self._scrubber:
            data = self._scrubber.feed(data)
        return [data] if data else []  # an empty chunk would end the body

    def response(self) -> None:
        self._attempt.last_answer = time.monotonic()
        if self._secrets and self._flow.response.trailers:
            self._scrub_headers(self._flow.response.trailers)
        if self._draft:
            self._draft.keep()
        self._log_answer()
        given = self._given
        package = Package(*given[:3]) if given else identify(self._path)
        if (
            package
            and self._flow.response.status_code == 200
            and self._flow.request.method == "GET"
        ):
            self._attempt.log.download(*package, given=bool(given))
        self._end()

    def _log_answer(self) -> None:
        if not self._logged:
            self._logged = True
            method, status = self._flow.request.method, self._flow.response.status_code
            self._attempt.log.allowed(
                self._host,
                self._port,
                self._path,
                method=method,
                status=status,
                cached=self._cached,
            )

    def server_failed(self, message: str) -> None:
        """The client's connection breaks, as it would with no gateway in between."""
        if "Certificate verify failed" in message:
            self._fail("upstream_certificate", message)
        else:
            # The message may quote the server, in a form that scrubbing does not know.
            self._fail("no_answer", "no valid answer" if self._secrets else message)
        self._end()
        self._client.abort()

    def client_left(self) -> None:
        """An installer that gets a 404 drops its other requests, which is no server's fault."""
        busy = time.monotonic() - self._attempt.last_answer < _GAVE_UP
        self._report_silence(_GAVE_UP_WHILE_BUSY if busy else _GAVE_UP)
        if self._flow.response:
            self._log_answer()
        self._end()

    def report_long_silence(self) -> None:
        if self._report_silence(_STILL_WAITING):
            self._logged = False  # a late answer makes it good

    def _report_silence(self, seconds: float) -> bool:
        silence = min(time.monotonic() - self._heard, self._client.seconds_hungry)
        waits = self in self._attempt.exchanges
        # An event stream may rest for as long as it likes; a file may not.
        response = self._flow.response
        rests = response and "event-stream" in response.headers.get("content-type", "")
        if self._logged or not waits or rests or silence < seconds:
            return False
        self._fail("no_answer", f"silent for {silence:.0f} s")
        self._attempt.exchanges.discard(self)
        return True

    def _fail(self, kind: str, detail: str, status: int | None = None) -> None:
        if not self._logged:
            self._logged = True
            self._attempt.fail(self._host, self._port, self._path, kind, detail, status)

    def _end(self) -> None:
        self._attempt.exchanges.discard(self)
        if self._draft:
            self._draft.discard()
