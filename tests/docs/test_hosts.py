"""Docs hosts that cut a page short, hide a missing one, or set rules for automated clients."""

import gzip

import pytest
import urllib3.connection

PAGE = "<html><h1>Start</h1>" + "".join(f"<pre>echo {n}</pre>" for n in range(300)) + "</html>"
HOME = '<link rel="canonical" href="/docs/"><h1>Acme</h1><a href="next">Next</a><pre>acme</pre>'


def until_closed(body, *headers):
    def answer(handler):
        head = ["HTTP/1.0 200 OK", "Content-Type: text/html", *headers, "", ""]
        handler.wfile.write("\r\n".join(head).encode() + body)

    return answer


@pytest.mark.parametrize("compressed", [True, False])
def test_half_a_page_without_a_length_is_an_outage(site, open_docs, compressed):
    body = gzip.compress(PAGE.encode()) if compressed else PAGE.encode()
    headers = ["Content-Encoding: gzip"] * compressed
    site.pages["/"] = until_closed(body[: len(body) // 2], *headers)
    docs, events = open_docs(site.url)
    assert docs.load(site.url) is None
    assert (events[0].kind, site.hits("/")) == ("unavailable", 3)
    site.pages["/"] = until_closed(body, *headers)
    assert len(docs.load(site.url).blocks) == 300


class Fallback(dict):
    def get(self, path, default):
        return super().get(path, HOME)


@pytest.mark.parametrize("path", ["/docs/page.md", "/docs/gone", "/docs/a/b/", "/docs/moved.md"])
def test_the_home_page_in_place_of_a_missing_one_is_not_found(site, open_docs, path):
    site.pages = Fallback({"/docs/moved.md": (302, {"Location": "/"}, "")})
    for offline in (False, True):
        docs, events = open_docs(site.url + path, offline=offline)
        assert docs.load(site.url + path) is None
        assert events[0].kind == "not_found"


def test_real_pages_of_a_site_with_a_fallback_are_read(site, open_docs):
    wrong_canonical = '<link rel="canonical" href="/docs/">' + PAGE
    site.pages = Fallback({"/docs/start.md": PAGE, "/docs/start": wrong_canonical})
    docs, _ = open_docs(site.url)
    for path in ("/docs/", "/docs/index.html", "/docs/start.md", "/docs/start"):
        assert docs.load(site.url + path), path


def test_a_failing_robots_txt_keeps_the_site_closed_until_it_answers(site, open_docs):
    site.pages |= {"/robots.txt": (503, {}, ""), "/": PAGE}
    docs, events = open_docs(site.url)
    assert "--ignore-robots" in docs.read(site.url)
    assert (events[0].kind, site.hits("/")) == ("unavailable", 0)
    site.pages["/robots.txt"] = (403, {}, "")
    assert docs.load(site.url)


@pytest.mark.parametrize(("redirects", "obeyed"), [(5, True), (6, False)])
def test_five_redirects_of_robots_txt_are_followed(site, open_docs, redirects, obeyed):
    paths = ["/robots.txt", *(f"/r{n}" for n in range(redirects))]
    site.pages |= {path: (301, {"Location": f"/r{n}"}, "") for n, path in enumerate(paths)}
    site.pages |= {paths[-1]: "User-agent: *\nDisallow: /", "/": PAGE}
    assert (open_docs(site.url)[0].load(site.url) is None) == obeyed


def test_a_refusal_suggests_a_contact_which_goes_into_the_user_agent(site, open_docs, monkeypatch):
    site.pages["/"] = (403, {}, "")
    monkeypatch.delenv("QUICKSTARTED_CONTACT", raising=False)
    assert "QUICKSTARTED_CONTACT" in open_docs(site.url)[0].read(site.url)
    monkeypatch.setenv("QUICKSTARTED_CONTACT", "docs@acme.test\r\nX: y")
    assert "QUICKSTARTED_CONTACT" not in open_docs(site.url)[0].read(site.url)
    assert site.requests[-1][1]["User-Agent"].endswith("; docs@acme.test%0D%0AX:%20y)")


@pytest.mark.parametrize("removed", [True, False])
def test_nothing_is_sent_if_urllib3_stops_calling_the_guard(site, open_docs, monkeypatch, removed):
    connection = urllib3.connection.HTTPConnection
    renamed = connection._new_conn
    monkeypatch.setattr(connection, "connect", lambda self: setattr(self, "sock", renamed(self)))
    if removed:
        monkeypatch.delattr(connection, "_new_conn")
    site.pages["/"] = PAGE
    assert "urllib3" in open_docs(site.url)[0].read(site.url)
    assert site.requests == []
