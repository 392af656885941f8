"""The parts that need no container."""

import contextlib
import ipaddress
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.errors import HarnessError
from quickstarted.proxy import dns, registries
from quickstarted.proxy.archives import describe
from quickstarted.proxy.downloads import identify
from quickstarted.proxy.log import LIMIT, Log
from quickstarted.proxy.packages import Packages
from quickstarted.proxy.policy import (
    CALLER,
    Policy,
    covers,
    is_link_local,
    is_refused_address,
    parse_entry,
)
from quickstarted.proxy.upstream import bypasses, parse_proxy
from quickstarted.sandbox.egress.authority import make_authority, trusted_bundle
from tests.proxy.archives import npm_package, tarball, wheel

seeded = settings(derandomize=True, deadline=None)
labels = st.from_regex(r"[a-z][a-z0-9-]{0,8}", fullmatch=True)
DOCS = "docs_host_requires_read_docs"


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        (" Acme.TEST. ", "acme.test"),
        ("acme.test:8443", "acme.test:8443"),
        ("bücher.test", "xn--bcher-kva.test"),
        ("[2001:DB8:0::1]:80", "[2001:db8::1]:80"),
    ],
)
def test_an_entry_has_one_spelling(text, clean):
    assert str(parse_entry(text)) == clean


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("https://acme.test/docs", "as in 'acme.test'"),
        ("*.acme.test", "covers its subdomains"),
        ("acme.test:70000", "between 1 and 65535"),
        ("two words", "is not a host"),
        ("", "is not a host"),
    ],
)
def test_a_bad_entry_says_what_to_write(text, advice):
    with pytest.raises(ValueError, match=advice):
        parse_entry(text)


@seeded
@given(st.text())
def test_any_text_is_an_entry_or_a_value_error_and_is_refused_by_an_empty_policy(text):
    assert Policy(only=[]).connection(text, 443).refusal == "not_allowlisted"
    try:
        entry = parse_entry(text)
    except ValueError:
        return
    assert parse_entry(str(entry)) == entry


@seeded
@given(labels)
def test_an_entry_covers_its_subdomains_and_no_lookalike(label):
    assert covers("acme.test", f"{label}.ACME.test.", 443)
    assert not covers("acme.test", f"{label}acme.test", 443)
    assert not covers("acme.test", f"acme.test.{label}", 443)
    assert not covers("acme.test:8443", f"{label}.acme.test", 443)


@pytest.mark.parametrize(
    ("rules", "host", "port", "refusal"),
    [
        ({"docs": ["docs.a.test"], "allow": ["a.test"]}, "docs.a.test", 443, DOCS),
        ({"docs": ["a.test"], "allow": ["api.a.test"]}, "api.a.test", 443, None),
        ({"docs": ["a.test"], "allow": ["a.test"]}, "a.test", 443, None),
        ({"docs": ["a.test:8000"], "allow": ["a.test"]}, "a.test", 8000, DOCS),
        ({"docs": [registries.PYPI]}, registries.PYPI, 443, DOCS),
        ({"docs": [registries.PYPI], "allow": [registries.PYPI]}, registries.PYPI, 443, None),
        ({}, registries.PYPI, 443, None),
        ({}, registries.PYPI, 22, "not_allowlisted"),
        ({"only": ["a.test"]}, registries.PYPI, 443, "not_allowlisted"),
        ({"only": ["a.test"]}, "a.test", 80, None),
        ({"ignore": ["a.test"]}, "a.test", 443, "not_allowlisted"),
        ({"allow": [CALLER, "internal"]}, CALLER, 80, "not_allowlisted"),
        ({"allow": [f"{CALLER}:80"]}, CALLER, 80, None),
        ({"allow": ["127.0.0.1"]}, "0x7f.1", 80, "address_refused"),
    ],
)
def test_the_most_specific_entry_decides(rules, host, port, refusal):
    assert Policy(**rules).connection(host, port).refusal == refusal


@pytest.mark.parametrize(
    ("host", "method", "target", "refusal"),
    [
        (registries.NPM, "POST", "/-/npm/v1/security/advisories/bulk", None),
        (registries.NPM, "POST", "/-/npm/v1/security/../login", "download_only"),
        (registries.NPM, "DELETE", "/acme", "download_only"),
        (f"upload.{registries.PYPI}", "POST", "/legacy/", "download_only"),
        (registries.GITHUB, "GET", "/a/b/releases/download/v1/b.tgz", None),
        (registries.GITHUB, "GET", "/a/b/archive/refs/heads/main.zip", None),
        (registries.GITHUB, "POST", "/a/b.git/git-receive-pack", "download_only"),
        (registries.GITHUB, "GET", "/a/b", "not_allowlisted"),
        (registries.GITHUB, "GET", "/a/b/archive/%2E%2e/blob/main/README.md", "not_allowlisted"),
        (f"api.{registries.GITHUB}", "GET", "/repos/a/archive/readme", "not_allowlisted"),
    ],
)
def test_default_registries_are_for_downloads(host, method, target, refusal):
    assert Policy().request(host, 443, method, target).refusal == refusal
    assert Policy(allow=[host]).request(host, 443, method, target).refusal is None


@seeded
@given(st.sampled_from(["127.0.0.0/8", "169.254.0.0/16", "0.0.0.0/8"]), st.integers(0, 65535))
def test_loopback_and_link_local_addresses_are_refused_in_every_spelling(network, offset):
    address = ipaddress.ip_network(network)[offset]
    octal = ".".join(f"0{byte:o}" for byte in address.packed)
    numbers = [str(int(address)), hex(int(address)), octal]
    for text in [str(address), *numbers, f"[::ffff:{address}]", f"64:ff9b::{address}"]:
        assert is_refused_address(text)
        assert is_link_local(text) == address.is_link_local


def test_private_addresses_and_names_are_not_refused():
    assert all(map(is_refused_address, ["::1", "::", "fe80::1%eth0"]))
    assert not any(map(is_refused_address, ["10.1.2.3", "fd12::1", "a.test", "1e100.test"]))


@pytest.mark.parametrize(
    ("no_proxy", "host", "expected"),
    [
        ("*", "a.test", True),
        ("x.test, .A.test", "b.a.test", True),
        ("*.a.test", "ba.test", False),
        ("a.test:443", "a.test", True),
        ("a.test:80", "a.test", False),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("", "a.test", False),
    ],
)
def test_no_proxy_is_read_as_clients_read_it(no_proxy, host, expected):
    assert bypasses(no_proxy, host, 443) == expected


def test_a_proxy_on_the_callers_loopback_is_sought_on_the_callers_machine():
    assert parse_proxy("localhost:3128")[:2] == (CALLER, 3128)


def test_a_bad_proxy_is_refused_without_its_password():
    with pytest.raises(ValueError, match="must look like") as error:
        parse_proxy("socks5://me:hunter2@proxy.test")
    assert "hunter2" not in str(error.value)


def test_the_trusted_bundle_leaves_keys_behind(tmp_path, monkeypatch):
    authority = make_authority()
    monkeypatch.setenv("SSL_CERT_FILE", str(path := tmp_path / "both.pem"))
    with pytest.raises(HarnessError, match="Cannot read SSL_CERT_FILE"):
        trusted_bundle()
    path.write_text(authority.key + authority.certificate, encoding="utf-8-sig", newline="\r\n")
    assert trusted_bundle() == authority.certificate


@seeded
@given(st.binary(max_size=40))
def test_any_packet_is_a_value_error_or_gets_its_question_back(tail):
    packet = b"id\1\0\0\1" + bytes(6) + b"\1a" + tail
    with contextlib.suppress(ValueError):
        answer = dns.Query(packet).answer(dns.NO_SUCH_NAME)
        assert answer[:2] == b"id"
        assert packet[12:].startswith(answer[12:])


@pytest.mark.parametrize(
    ("path", "package"),
    [
        ("/packages/aa/Acme_Kit-1.0-1-py3-none-any.whl", ("pypi", "acme-kit", "1.0")),
        ("/packages/aa/acme-1.0-py3-none-any.whl.metadata", None),
        ("/packages/aa/acme-2-kit-1.0.tar.gz", ("pypi", "acme-2-kit", "1.0")),
        ("/mirror/@acme%2fkit/-/kit-1.0.0-rc.1.tgz", ("npm", "@acme/kit", "1.0.0-rc.1")),
        ("/debian/pool/main/j/jq/jq_1.7-6%2bb1_amd64.deb", ("deb", "jq", "1.7-6+b1")),
        ("/crates/serde-json/serde-json-1.0.0.crate", ("crates", "serde-json", "1.0.0")),
        ("/crates/serde/1.0.0/download", ("crates", "serde", "1.0.0")),
        ("/simple/acme/", None),
    ],
)
def test_a_download_is_named_by_its_address(path, package):
    assert identify(path) == package


def test_errors_past_the_limit_are_kept_unless_they_are_made_good():
    failing = set()

    def send(kind, fields):
        (failing.add if kind == "egress_error" else failing.discard)(fields["path"])

    events = Log(send)
    for number in range(5 * LIMIT):
        events.error("a.test", 443, f"/{number}", ignored=False)
        events.allowed("a.test", 443, f"/{number}")
    events.error("a.test", 443, "/down", ignored=False)
    events.flush()
    assert failing == {"/down"}


def test_a_mirror_serves_given_packages_where_its_index_is_recognisable(tmp_path):
    sdist = tarball(tmp_path / "a_b-2.0.tar.gz", {"a_b-2.0/PKG-INFO": "Name: A.B\nVersion: 2.0\n"})
    npm = [npm_package(tmp_path, "kit", version) for version in ("1.9.0", "1.10.0", "1.10.0-rc.1")]
    packages = Packages(map(describe, [wheel(tmp_path, "a_b", "2.0"), sdist, *npm]))

    def answer(path, agent=""):
        return packages.answer("https://m.test", path, "*/*", agent)

    index = answer("/repo/simple/A_b/").body
    assert index.count("#sha256=") == 2
    assert 'data-requires-python="&gt;=3.9"' in index
    assert len(json.loads(answer("/pypi/a-b/2.0/json").body)["urls"]) == 2
    packument = json.loads(answer("/repo/npm/kit", "pnpm/9").body)
    assert packument["dist-tags"] == {"latest": "1.10.0"}
    link = packument["versions"]["1.9.0"]["dist"]["tarball"]
    assert answer(link.removeprefix("https://m.test")).version == "1.9.0"
    assert answer("/repo/npm/kit/-/kit-0.1.0.tgz").status == 404
    assert answer("/repo/npm/@other/kit", "pnpm/9") is answer("/api/kit", "curl/8") is None


@pytest.mark.parametrize("name", ["a.whl", "a.tgz", "a.tar.gz"])
def test_a_file_that_is_no_package_is_named(tmp_path, name):
    (path := tmp_path / name).write_text("text", encoding="utf-8")
    with pytest.raises(ValueError, match=f"{name} is not a wheel"):
        describe(path)
