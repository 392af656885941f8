import gzip
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import trustme

from quickstarted.docs import fetcher, transport
from quickstarted.docs.address import parse
from quickstarted.docs.cache import Cache, Response
from quickstarted.docs.options import DocsOptions
from quickstarted.docs.service import DocsService, default_cache_dir
from quickstarted.errors import UsageError
from quickstarted.markup.failures import Blocked

PAGE = "<h1>Start</h1><pre>pip install acme</pre>"


def moved(location):
    return 302, {"Location": location}, ""


def test_a_read_is_logged_with_its_blocks_once_and_loading_logs_nothing(site, open_docs):
    site.pages["/"] = PAGE
    docs, events = open_docs(site.url)
    assert docs.load(site.url).blocks[0].text == "pip install acme"
    assert events == []
    assert "pip install acme" in docs.read(site.url + "/#start")
    docs.read(site.url)
    assert [(e.url, len(e.blocks)) for e in events] == [(site.url + "/", 1), (site.url + "/", 0)]
    assert site.hits("/") == 1
    assert site.requests[-1][1]["User-Agent"].startswith("quickstarted/")


def test_threads_of_many_attempts_share_one_fetch_and_one_conversion(site, open_docs):
    site.pages["/"] = PAGE
    service = DocsService(DocsOptions())
    sessions = [open_docs(site.url, service=service)[0] for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        pages = list(pool.map(lambda docs: docs.load(site.url), sessions))
    assert all(page is pages[0] for page in pages)
    assert (site.hits("/"), site.hits("/robots.txt")) == (1, 1)


@pytest.mark.parametrize("how", ["direct", "header", "meta"])
def test_a_host_off_the_allowlist_is_never_asked(make_site, open_docs, how):
    site, other = make_site(), make_site()
    other.pages["/"] = PAGE
    meta = f'<meta http-equiv="Refresh" content="0; URL=\'{other.url}/\'">'
    site.pages |= {
        "/header": moved(other.url + "/"),
        "/meta": meta,
        "/robots.txt": moved(other.url),
    }
    docs, events = open_docs(f"{site.url}/{how}")
    assert docs.load(other.url if how == "direct" else f"{site.url}/{how}") is None
    assert other.requests == []
    assert (events[0].type, events[0].on_route) == ("docs_read_blocked", how != "direct")
    assert events[0].redirected_to == (None if how == "direct" else other.url + "/")


def test_a_redirect_that_one_task_may_follow_stays_shut_to_another(make_site, open_docs):
    site, other = make_site(), make_site()
    site.pages["/"], other.pages["/"] = moved(other.url + "/"), PAGE
    service = DocsService(DocsOptions())
    page = open_docs(site.url, other.url, service=service)[0].load(site.url)
    assert (page.url, page.resolved_to) == (site.url + "/", other.url + "/")
    assert open_docs(site.url, service=service)[0].load(site.url) is None


@pytest.mark.parametrize(
    "url",
    [
        "http://a.test\\@b.test/",
        "http://u:p@a.test/",
        "ftp://a.test/",
        "http://[",
        "http://a.test:x",
    ],
)
def test_an_address_that_parsers_could_read_differently_is_refused(url):
    with pytest.raises(Blocked):
        parse(url)


def test_a_name_with_a_link_local_address_is_refused(monkeypatch):
    answers = [(0, 0, 0, "", (ip, 80)) for ip in ("192.0.2.1", "169.254.7.7")]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: answers)
    with pytest.raises(Blocked, match="link-local"):
        transport.resolve("docs.test", 80)


def test_the_connection_goes_to_the_address_that_was_checked(site, open_docs, monkeypatch):
    site.pages["/"] = PAGE
    names, lookup = [], socket.getaddrinfo
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda name, *a, **k: names.append(name) or lookup("127.0.0.1", *a, **k),
    )
    url = f"http://host.docker.internal:{site.server_port}/"
    assert open_docs(url, ignore_robots=True)[0].load(url)
    assert names == ["localhost", "127.0.0.1"]


SHELL = '<html><body><noscript>Enable JavaScript</noscript><div id="root"></div><script></script>'
BOMB = gzip.compress(b" " * (11 * 2**20))


@pytest.mark.parametrize(
    ("path", "answer", "kind", "hits"),
    [
        ("/a", (404, {}, ""), "not_found", 1),
        ("/a", (410, {}, ""), "not_found", 1),
        ("/a", (403, {}, ""), "forbidden", 1),
        ("/a", (503, {}, ""), "unavailable", 3),
        ("/a", (429, {}, ""), "unavailable", 3),
        ("/a", (200, {"Content-Length": 999}, PAGE), "unavailable", 3),
        ("/a", lambda handler: None, "unavailable", 3),
        ("/a", moved("/a"), "unreadable", 1),
        ("/a", moved("http://["), "unreadable", 1),
        ("/a", (200, {"Content-Type": "image/png"}, "x"), "unreadable", 1),
        ("/a", (200, {"Content-Encoding": "gzip"}, BOMB), "unreadable", 1),
        ("/a", SHELL, "needs_javascript", 1),
        ("/a.md", SHELL, "not_found", 1),
        ("/a.md", "<title>Page Not Found | Acme</title><p>Try the search.", "not_found", 1),
        ("/a.md", (200, {"Content-Type": "text/markdown"}, "# Page not found\n"), "not_found", 1),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_each_failure_has_its_kind(site, open_docs, path, answer, kind, hits):
    site.pages[path] = answer
    docs, events = open_docs(site.url + path)
    assert docs.read(site.url + path).startswith("Could not read")
    assert [(e.type, e.kind, e.on_route) for e in events] == [("docs_read_error", kind, True)]
    assert site.hits(path) == hits


def test_a_page_about_errors_and_a_short_page_with_a_script_are_pages(site, open_docs):
    site.pages["/a.md"] = "<h1>Command not found</h1><p>Check your PATH."
    site.pages["/b"] = "<h1>Acme</h1><p>Run <code>acme</code>.</p><script></script>"
    docs, _ = open_docs(site.url)
    assert docs.load(site.url + "/a.md")
    assert docs.load(site.url + "/b")


def test_an_outage_is_not_remembered(site, open_docs):
    site.pages["/"] = (503, {}, "")
    docs, _ = open_docs(site.url)
    assert docs.load(site.url) is None
    site.pages["/"] = PAGE
    assert docs.load(site.url)


@pytest.mark.parametrize(
    ("header", "wait"), [("2", 2), ("86400", 10), ("", 1), ("soon", 1), ("-5", 1)]
)
def test_retry_after_is_honoured_up_to_a_cap(header, wait):
    assert fetcher.retry_wait(header, 1) == wait


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_slow_drip_meets_the_deadline(site, open_docs, monkeypatch, start):
    def drip(handler):
        handler.wfile.write(start)
        for _ in range(300):
            handler.wfile.write(b"x")
            time.sleep(0.01)

    site.pages["/"] = drip
    monkeypatch.setattr(fetcher, "REQUEST_SECONDS", 0.2)
    docs, events = open_docs(site.url)
    assert docs.load(site.url) is None
    assert "no whole answer" in events[0].detail


def test_a_read_ends_with_the_attempts_time(site, open_docs):
    answer = threading.Event()
    site.pages["/"] = lambda handler: answer.wait(5) and PAGE
    docs, _ = open_docs(site.url)
    assert "time ran out" in docs.read(site.url, seconds=0.05)
    answer.set()
    assert "pip install acme" in docs.read(site.url, seconds=30)


def test_requests_to_a_host_take_turns(site, open_docs, monkeypatch):
    waits = []
    monkeypatch.setattr(fetcher, "time", SimpleNamespace(monotonic=lambda: 0, sleep=waits.append))
    docs, _ = open_docs(site.url, rate_limit=2, ignore_robots=True)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(docs.load, [f"{site.url}/{n}" for n in range(3)]))
    assert sorted(waits) == [0, 2, 4]


def test_robots_txt_is_obeyed_on_every_hop_unless_ignored(site, open_docs):
    rules = "User-agent: quickstarted\nDisallow: /private"
    site.pages |= {"/robots.txt": rules, "/": moved("/private"), "/private": PAGE}
    docs, events = open_docs(site.url)
    assert "--ignore-robots" in docs.read(site.url)
    assert (events[0].kind, site.hits("/private")) == ("robots", 0)
    assert open_docs(site.url, ignore_robots=True)[0].load(site.url)


def test_netrc_is_not_sent(site, open_docs, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret", encoding="utf-8")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    site.pages["/"] = PAGE
    assert open_docs(site.url)[0].load(site.url)
    assert not any("Authorization" in headers for _, headers in site.requests)


def test_a_private_authority_is_trusted_through_ssl_cert_file(
    make_site, open_docs, tmp_path, monkeypatch
):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    site = make_site(context)
    site.pages["/"] = PAGE
    assert "untrusted certificate" in open_docs(site.url)[0].read(site.url)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert open_docs(site.url)[0].load(site.url)


def test_the_callers_proxy_is_used_but_for_no_proxy(make_site, open_docs, monkeypatch):
    proxy, site = make_site(), make_site()
    lookup = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: lookup("127.0.0.1", *a, **k))
    for name, value in {
        "http_proxy": proxy.url,
        "https_proxy": proxy.url,
        "no_proxy": "near.test",
    }.items():
        monkeypatch.setenv(name, value)
    proxy.pages["http://far.test/"] = site.pages["/"] = PAGE
    route = ["http://far.test/", f"http://near.test:{site.server_port}/", "https://far.test/"]
    docs, _ = open_docs(*route, ignore_robots=True, rate_limit=0)
    assert [bool(docs.load(url)) for url in route] == [True, True, False]
    assert {path for path, _ in proxy.requests} == {"http://far.test/", "far.test:443"}


def test_by_default_a_run_sees_todays_page_and_offline_sees_the_last_one(site, open_docs):
    site.pages["/"] = moved("/a")
    for text in ("yesterday", "today"):
        site.pages["/a"] = f"<p>{text}"
        assert open_docs(site.url)[0].read(site.url) == text + "\n"
    site.requests.clear()
    docs, events = open_docs(site.url, offline=True)
    assert docs.read(site.url) == "today\n"
    docs.read(site.url + "/other")
    assert (events[0].from_cache, events[1].kind, site.requests) == (True, "offline_miss", [])


def test_a_cache_dir_is_reused_until_refresh_which_logs_a_change(site, open_docs, tmp_path):
    def read(html, **options):
        site.pages["/"] = html
        docs, events = open_docs(site.url, cache_dir=tmp_path / "c", **options)
        return docs.read(site.url).strip(), [event.type for event in events]

    assert read((404, {}, ""))[1] == ["docs_read_error"]
    assert read("<p>old") == read("<p>new") == ("old", ["docs_read"])
    assert read("<p>new", refresh=True) == ("new", ["docs_changed", "docs_read"])
    assert read("<p>new<!-- built again -->", refresh=True) == ("new", ["docs_read"])
    assert not default_cache_dir().exists()


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda data: b"[]\n", lambda data: b"\xff"]
)
def test_a_damaged_cache_entry_is_a_miss(tmp_path, damage):
    cache = Cache(tmp_path)
    cache.put("u", Response(status=200, body=b"text"))
    assert cache.get("u").body == b"text"
    (entry,) = (tmp_path / "v1").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.get("u") is None


def test_a_cache_in_format_v1_still_opens(tmp_path, open_docs):
    """Users keep such folders, so this sample never changes."""
    (tmp_path / "v1").mkdir()
    (tmp_path / "v1/14c471c249b5939f0443c0c04adc34fe319d10b5a6b5f2773af90dbc29947a65").write_bytes(
        b'{"url": "https://docs.test/start", "status": 200, "content_type": "text/html", '
        b'"location": "", "length": 14}\n<h1>Start</h1>'
    )
    docs, _ = open_docs("https://docs.test/start", cache_dir=tmp_path, offline=True)
    assert docs.read("https://docs.test/start").strip() == "# Start"


def test_a_bounded_cache_stays_within_its_size(tmp_path):
    cache = Cache(tmp_path, max_bytes=3500)
    for url in "abcdef":
        cache.put(url, Response(status=200, body=b"x" * 1000))
    assert sum(cache.get(url) is not None for url in "abcdef") == 3


@pytest.mark.parametrize(
    "options",
    [
        {"offline": True, "refresh": True},
        {"rate_limit": -1},
        {"rate_limit": float("nan")},
        {"docs_from": ("site",)},
        {"docs_from": ("https://docs.test=no-such-folder",)},
    ],
)
def test_bad_options_are_usage_errors(options):
    with pytest.raises(UsageError):
        DocsService(DocsOptions(**options))


def test_a_long_page_comes_in_parts_cut_between_blocks(site, open_docs):
    site.pages["/"] = "".join(f"<p>Step {n}<pre>{'echo a<br><br>' * 300}</pre>" for n in range(30))
    docs, events = open_docs(site.url)
    page = docs.load(site.url)
    assert len(page.parts) == 3
    assert "".join(page.parts) == page.markdown
    assert all(part.count("```") % 2 == 0 for part in page.parts)
    assert docs.read(site.url).endswith("part=2.]")
    assert docs.read(site.url, 3) == page.parts[2]
    assert "last part is 3" in docs.read(site.url, 4)
    assert [(e.part, e.truncated) for e in events[:2]] == [(1, True), (3, True)]


def test_without_affordances_only_a_markdown_page_of_the_route_is_read(site, open_docs):
    site.pages |= dict.fromkeys(["/route.md", "/a.md", "/llms.txt", "/a"], PAGE)
    site.pages["/hop"] = moved("/a.md")
    docs, events = open_docs(site.url + "/route.md", affordances="none")
    for path in ("/route.md", "/a", "/a.md", "/a%2Emd?x", "/llms.txt", "/hop"):
        docs.read(site.url + path)
    assert [e.type for e in events] == ["docs_read"] * 2 + ["affordance_withheld"] * 4


def test_probing_finds_real_affordances_only(site, open_docs):
    site.pages["/llms.txt"] = (200, {"Content-Type": "text/plain"}, "# Acme")
    site.pages["/start.md"] = "<html><h1>Home</h1>"
    docs, events = open_docs(site.url + "/start")
    docs.probe_affordances()
    found = {url.removeprefix(site.url): exists for url, exists in events[0].found.items()}
    assert found == {"/llms.txt": True, "/llms-full.txt": False, "/start.md": False}
