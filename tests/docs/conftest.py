import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from quickstarted.docs import fetcher
from quickstarted.docs.options import DocsOptions
from quickstarted.docs.service import DocsService
from quickstarted.task.loading import load_task


class Site(ThreadingHTTPServer):
    """A docs host. `pages` maps a path to HTML, to (status, headers, body), or to a function."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.requests = []

    def hits(self, path):
        return sum(asked == path for asked, _ in self.requests)

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        answer = self.server.pages.get(self.path, (404, {}, "gone"))
        if callable(answer) and (answer := answer(self)) is None:
            return
        status, headers, body = (200, {}, answer) if isinstance(answer, str) else answer
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in (
            {"Content-Type": "text/html", "Content-Length": len(body)} | headers
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_CONNECT = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture
def make_site():
    sites = []

    def make(tls=None):
        sites.append(Site(tls))
        threading.Thread(target=sites[-1].serve_forever, args=(0.01,), daemon=True).start()
        return sites[-1]

    yield make
    for site in sites:
        site.shutdown()
        site.server_close()


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture(autouse=True)
def _own_cache_and_short_waits(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user-cache"))
    monkeypatch.setattr(fetcher, "BACKOFF_SECONDS", (0, 0))


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "project"
    (root / ".git").mkdir(parents=True)
    return root


@pytest.fixture
def write(project):
    def write(name, text):
        path = project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write


@pytest.fixture
def open_docs(write):
    """A session for a task with this route, and the list that its events go to."""

    def open_docs(*route, docs=None, success=None, service=None, **options):
        task = {
            "name": "t",
            "goal": "Follow the docs.",
            "docs": {"path": list(route), **(docs or {})},
            "success": success or {"script": "test -f the-hidden-check"},
        }
        events = []
        service = service or DocsService(DocsOptions(**options))
        return service.session(
            load_task(write("task.yaml", json.dumps(task))), events.append
        ), events

    return open_docs
