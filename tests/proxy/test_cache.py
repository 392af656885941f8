import hashlib
import os
import secrets

import pytest

from quickstarted.events import Download, EgressAllowed
from quickstarted.proxy import registries
from quickstarted.proxy.cache import Cache, Draft
from tests.support.mock_hosts import Reply

HOST = registries.PYPI_FILES


@pytest.fixture
def path(mock):
    path = f"/packages/{secrets.token_hex(8)}/acme-1.0-py3-none-any.whl"
    mock.routes[path] = Reply(b"whole")
    return path


def fetch(bench, path, options="", **fields):
    return bench.begin(**fields).run(f"curl -s {options} https://{HOST}{path}")[1]


def test_a_large_file_is_downloaded_once(bench, mock, path):
    body = os.urandom(3_000_000)
    mock.routes[path] = Reply(body)
    bench.begin().output(f"curl -sS https://{HOST}{path} -o f")
    output = bench.begin().output(f"curl -sS https://{HOST}{path} https://{HOST}{path} | sha256sum")
    assert output.split()[0] == hashlib.sha256(body * 2).hexdigest()
    assert len(mock.requests) == 1
    assert bench.of(EgressAllowed, "host", "cached") == [(HOST, True)] * 2
    assert bench.of(Download, "name", "version") == [("acme", "1.0")]


def test_a_new_release_is_seen_at_once(bench, mock):
    for index in ("1.0", "1.0 1.1"):
        mock.routes["/simple/acme/"] = Reply(index.encode())
        assert bench.begin().output(f"curl -s https://{registries.PYPI}/simple/acme/") == index


def test_a_cached_file_is_served_only_where_the_policy_allows_its_host(bench, path):
    assert fetch(bench, path) == "whole"
    assert "not allowed" in fetch(bench, path, network={"only": []})


BAD_ANSWERS = {
    "cut off": b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwh",
    "cut off in chunks": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nwh\r\n",
    "without a length": b"HTTP/1.1 200 OK\r\n\r\nwh",
    "not found": b"HTTP/1.1 404 No\r\nContent-Length: 2\r\n\r\nno",
    "encoded": b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 2\r\n\r\nzz",
    "a login page": b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 2\r\n\r\nhi",
}


@pytest.mark.parametrize("answer", BAD_ANSWERS)
def test_only_a_whole_file_is_kept(bench, mock, path, answer):
    mock.routes[path] = lambda request: request.connection.sendall(BAD_ANSWERS[answer])
    fetch(bench, path)
    mock.routes[path] = Reply(b"whole")
    assert fetch(bench, path) == "whole"


@pytest.mark.parametrize(
    "options", ["-r 0-1", "-u me:x", "-H 'X-Variant: 2'", "-X GET -d x", "--url-query v=2", "-I"]
)
def test_nothing_that_one_attempt_sends_shapes_what_the_next_gets(bench, mock, path, options):
    def answer(request):
        marked = {"Range", "Authorization", "X-Variant"} & set(request.headers)
        return Reply(b"shaped" if marked or request.body or "?" in request.target else b"whole")

    mock.routes[path] = answer
    fetch(bench, path, options)
    assert fetch(bench, path) == "whole"


def test_another_gateway_shares_the_cache_unless_it_is_cold(bench, new_bench, hosts, mock, path):
    cold = new_bench(cold=True, hosts=hosts, trust=mock.certificate)
    assert fetch(cold, path) == "whole"
    mock.routes[path] = Reply(b"second")
    assert fetch(bench, path) == "second"
    mock.routes[path] = Reply(b"third")
    assert fetch(cold, path) == "third"
    assert fetch(new_bench(hosts=hosts, trust=mock.certificate), path) == "second"


def store(cache, name, size):
    place = cache.path_for("https", HOST, 443, f"/packages/{name}.whl")
    draft = Draft(cache, place)
    draft.write(b"x" * size)
    draft.keep()
    return place


def test_the_least_recently_used_files_go_when_the_cache_is_full(tmp_path):
    cache = Cache(tmp_path / "files", tmp_path, "", limit=1000)
    places = [store(cache, name, 200) for name in "abcd"]
    for age, place in enumerate(places):
        os.utime(place, (age, age))
    cache.read(places[0])[0].close()
    places += [store(cache, "e", 200), store(cache, "too-large", 300)]
    assert [place.exists() for place in places] == [True, False, True, True, True, False]
    assert [path.name for path in tmp_path.iterdir()] == ["files"]


def test_a_file_that_lost_its_end_is_not_served(tmp_path):
    cache = Cache(tmp_path / "files", tmp_path, "")
    place = store(cache, "a", 200)
    os.truncate(place, 100)
    assert cache.read(place) is None
