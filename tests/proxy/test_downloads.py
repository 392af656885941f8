"""The addresses that ordinary installers and scaffolders ask for, under the default policy."""

import pytest

from quickstarted.events import EgressBlocked, EgressError
from quickstarted.proxy import registries as r
from quickstarted.proxy import telemetry
from quickstarted.proxy.policy import Policy
from quickstarted.run.notes import attribution_notes
from tests.proxy.conftest import make_task
from tests.support.mock_hosts import Reply

DOWNLOADS = [
    (r.GITHUB_API, "/repos/acme/starter/tarball/main"),
    (r.GITHUB_API, "/repos/acme/starter/contents/templates?ref=templates"),
    (r.GITHUB_API, "/repos/acme/kit/contents/examples/with-x"),
    (r.GITHUB_API, "/repos/acme/kit"),
    (r.GITHUB_API, "/repos/acme/kit/releases/latest"),
    (r.GITHUB_API, "/repositories/123/zipball/abc"),
    (r.GITHUB_RAW, "/acme/starter/templates/templates/v4.json"),
    (r.GITHUB_RAW, "/acme/kit/v1/install.sh"),
    (r.GITHUB, "/acme/kit/raw/main/requirements.txt"),
    (r.GITHUB, "/acme/kit/releases/tag/v1.2"),
    (r.GITHUB, "/acme/kit.git/info/refs?service=git-upload-pack"),
    (r.GITHUB_ARCHIVES, "/acme/kit/tar.gz/main"),
    (r.GO_STORAGE, "/proxy-golang-org-prod/ab-acme.test%2Fkit-v1.0.0.zip?Expires=1"),
    (r.UV_INSTALLER, "/uv/install.sh"),
    (r.UV_RELEASES, "/github/python-build-standalone/releases/download/1/cpython.tar.gz"),
    (r.RUSTUP, "/"),
    (r.RUST_RELEASES, "/dist/channel-rust-stable.toml"),
    (r.NODE, "/dist/index.json"),
    (r.NODE, "/download/release/v22.1.0/node-v22.1.0-headers.tar.gz"),
    (r.GRADLE, "/distributions/gradle-9.0-bin.zip"),
    (r.GRADLE_PLUGINS, "/m2/acme/kit/1.0/kit-1.0.pom"),
    (r.PACKAGIST_INDEX, "/p2/acme/kit.json"),
    (r.COMPOSER, "/download/2.8.0/composer.phar.sig"),
    (r.NUGET, "/v3/index.json"),
    (r.JSR, "/@acme/kit/meta.json"),
    (r.JSR, "/@acme/kit/1.0.0_meta.json"),
    (r.JSR, "/@acme/kit/1.0.0/mod.ts"),
    (r.JSR_NPM, "/@jsr/acme__kit"),
    (r.CONDA, "/conda-forge/linux-64/repodata.json.zst"),
    (r.CONDA, "/conda-forge/noarch/kit-1.0-py_0.conda"),
]
PAGES = [
    (r.GITHUB, "/acme/kit"),
    (r.GITHUB, "/acme/kit/wiki"),
    (r.GITHUB, "/acme/kit/raw/main/README.md"),
    (r.GITHUB_API, "/repos/acme/kit/readme"),
    (r.GITHUB_API, "/repos/acme/kit/contents/docs/start.MDX"),
    (r.GITHUB_API, "/repos/acme/kit/issues"),
    (r.GITHUB_RAW, "/acme/kit/main/README"),
    (r.GITHUB_RAW, "/acme/kit/main/README%2Emd"),
    (r.GO_STORAGE, "/acme-docs/start"),
    (r.UV_INSTALLER, "/blog"),
    (f"docs.{r.UV_INSTALLER}", "/uv/install.sh"),
    (r.NODE, "/en/learn"),
    (r.NODE, "/dist/latest/docs/api/fs.json"),
    (r.JSR, "/@acme/kit/doc"),
    (r.COMPOSER, "/doc/00-intro.md"),
    (r.PACKAGIST, "/packages/acme/kit"),
]


@pytest.mark.parametrize(("host", "target"), DOWNLOADS)
def test_a_download_is_open_and_an_upload_is_not(host, target):
    assert Policy().request(host, 443, "GET", target).refusal is None
    assert Policy().request(host, 443, "PUT", target).refusal == "download_only"
    assert Policy(only=[]).request(host, 443, "GET", target).refusal == "not_allowlisted"
    if host in r.ONLY_PATHS:
        assert Policy(docs=[host]).request(host, 443, "GET", target).refusal is None


@pytest.mark.parametrize(("host", "target"), PAGES)
def test_a_page_on_a_download_host_is_closed(host, target):
    assert Policy().request(host, 443, "GET", target).refusal == "not_allowlisted"
    refusal = Policy(docs=[host]).request(host, 443, "GET", target).refusal
    assert refusal == "docs_host_requires_read_docs"


@pytest.mark.parametrize(
    ("host", "method", "target", "refusal"),
    [
        (r.DOCKER_HUB, "HEAD", "/v2/library/redis/manifests/8", None),
        (r.QUAY, "GET", "/v2/auth?scope=repository:acme/kit:pull", None),
        (f"cdn01.{r.QUAY}", "GET", "/sha256/ab/abc", None),
        (r.QUAY, "GET", "/repository/acme/kit", "not_allowlisted"),
        (r.DOCKER_HUB, "POST", "/v2/acme/kit/blobs/uploads/", "download_only"),
    ],
)
def test_image_registries_are_open_for_pulls_in_a_task_with_docker(host, method, target, refusal):
    assert Policy(images=True).request(host, 443, method, target).refusal == refusal
    for closed in (Policy(), Policy(images=True, only=[])):
        assert closed.request(host, 443, method, target).refusal == "not_allowlisted"


def test_a_readme_on_github_leaves_downloads_open_and_the_docs_closed(bench, mock):
    mock.fallback = Reply(b"file\n")
    url = f"https://{r.GITHUB}/acme/kit"
    docs = {"path": [url, f"{url}/raw/main/guide.txt"]}
    assert bench.begin(docs=docs).output(f"curl -fsS {url}/releases/download/v1/kit") == "file\n"
    bench.run(f"git clone {url}")
    assert mock.seen("/acme/kit/info/refs")
    assert bench.blocked == []
    for page in docs["path"]:
        assert "read_docs" in bench.run(f"curl -s {page}")[1]
    assert (
        bench.of(EgressBlocked, "reason", "registry")
        == [("docs_host_requires_read_docs", False)] * 2
    )
    assert list(attribution_notes(make_task(docs=docs))) == []


def test_a_refused_path_fails_a_client_that_does_not_look_at_the_status(bench, mock):
    url = f"https://{r.GITHUB}/acme/kit"
    for script in [
        f"python -c \"import http.client as h; c = h.HTTPSConnection('{r.GITHUB}'); "
        "c.request('GET', '/acme/kit'); c.getresponse().read()\"",
        f"node -e \"fetch('{url}').then(r => r.text())\"",
    ]:
        assert bench.begin().run(script)[0] != 0
        assert bench.of(EgressBlocked, "path") == [("/acme/kit",)]


def test_a_403_for_a_rate_limit_is_an_outage(bench, mock):
    mock.routes["/limit"] = Reply(status=403, headers={"X-RateLimit-Remaining": "0"})
    mock.routes["/private"] = Reply(status=403, headers={"X-RateLimit-Remaining": "59"})
    bench.begin(network={"allow": ["api.test"]}).run("curl -s 'https://api.test/{limit,private}'")
    assert bench.of(EgressError, "path", "status") == [("/limit", 403)]


def test_telemetry_is_refused_and_ignored():
    for host in telemetry.TOOL_HOSTS:
        assert Policy().connection(host, 443).refusal == "not_allowlisted"
        assert Policy().ignores(host, 443)
    assert Policy().ignores(r.PACKAGIST, 443, "/downloads/")
    assert not Policy().ignores(r.PACKAGIST, 443, "/packages.json")
