"""Verdicts that turn on the network and on the docs host, through the real gateway."""

import itertools

import pytest

from quickstarted.proxy import registries
from tests.support import images
from tests.support.mock_hosts import MockHost, Reply

PASSED, GAP, INFRA, HARNESS = "passed", "docs_gap", "infra_error", "harness_error"
PAGE = Reply(
    b"<main><h1>Start</h1><pre>$ touch done</pre></main>", headers={"Content-Type": "text/html"}
)
SHELL = b'<html><body><div id="root"></div><script src="/app.js"></script></body></html>'
INSTALL = "pip install -q --retries 0 six && touch done"
REQUESTS = (
    "python -c 'from pip._vendor import requests; requests.get(\"https://api.example.test\")'"
)
PAGE_REPLAY = {"from": "docs"}


def cases(api, docs):
    """name: (the task, its class, words of its reason, advice or notes)"""

    def calls(*steps, **network):
        return {"replay": list(steps), "network": {"allow": [api.entry]} | network}

    def route(path, replay=("touch done",)):
        return {"docs": {"entrypoint": docs.url(path, "http")}, "replay": replay}

    def curl(path):
        return f"curl -fsS {api.url(path)}"

    registry_as_docs = {"docs": {"entrypoint": "../README.md", "allow": [registries.PYPI]}}
    index = f"pip install --retries 0 --index-url {api.url('/down')} acme"
    return {
        "no-such-package": (calls("pip install qs-no-such-package-0"), GAP, "Step 1"),
        "not-found": (calls(curl("/none")), GAP, "Step 1"),
        "registry-503": (calls(index), INFRA, "answered 503"),
        "host-429": (calls(curl("/busy")), INFRA, "answered 429"),
        "host-hangs-up": (calls(curl("/mute")), INFRA, "gave no answer"),
        "retry-got-through": (calls(f"{curl('/flaky')} --retry 5 && false"), GAP, "Step 1"),
        "error-in-good-step": (calls(f"{curl('/busy')} || true", "false"), GAP, "Step 2"),
        "setup-503": (calls("true") | {"setup": [index]}, INFRA, "Setup step 1"),
        "refused": (calls("curl -f https://cdn.test/x"), HARNESS, "allow: [cdn.test]"),
        "refused-port": (calls("curl -f https://cdn.test:8443"), HARNESS, "[cdn.test:8443]"),
        "refused-without-proxy": (
            calls("curl --noproxy '*' https://cdn.test"),
            HARNESS,
            "cdn.test",
        ),
        "python-example": (calls(REQUESTS), HARNESS, "--allow api.example.test"),
        "node-example": (
            calls("node -e 'fetch(\"https://api.example.test\")'") | {"image": "quickstarted-node"},
            HARNESS,
            "allow: [api.example.test]",
        ),
        "direct-to-address": (
            calls(f"curl --noproxy '*' http://{api.address}:{api.port}/"),
            HARNESS,
            f"directly to {api.address}",
        ),
        "git-over-ssh": (calls("git clone git@code.test:acme/acme.git"), HARNESS, "HTTPS address"),
        "fell-back": (
            calls(f"(curl -f https://cdn.test/a.tgz || {curl('/a.tgz')}) && false"),
            GAP,
            "Step 1",
        ),
        "refused-in-pipe": (calls("curl -fs https://get.test | sh", "acme"), HARNESS, "get.test"),
        "refused-in-check": (calls("true") | {"check": "curl -f http://x.test"}, HARNESS, "x.test"),
        "telemetry": (calls("curl https://telemetry.test || true", "false"), GAP, "Step 2"),
        "ignored": (calls("curl -f https://telemetry.test", ignore=["telemetry.test"]), GAP, ""),
        "nothing-allowed": (calls(INSTALL, only=[]), HARNESS, registries.PYPI),
        "registry-as-docs": (calls(INSTALL) | registry_as_docs, HARNESS, "out of `docs.allow`"),
        "registry-as-both": (
            calls(INSTALL, allow=[registries.PYPI]) | registry_as_docs,
            PASSED,
            "not fully attributable",
        ),
        "passthrough": (calls(f"{curl('/')} -o done", passthrough=[api.entry]), PASSED, ""),
        "apt": (
            calls("apt-get update && apt-get install -y jq", "sudo apt-get install -y tree")
            | {"check": "jq --version && tree --version"},
            PASSED,
            "",
        ),
        "apt-without-update": (
            calls("sudo apt install jq")
            | {"check": "jq -V", "image": images.build(images.NOT_ROOT)},
            PASSED,
            "",
        ),
        "node-fetch": (
            calls(f"node -e 'fetch(\"{api.url()}\").then(r => process.exit(r.status - 200))' >done")
            | {"image": "quickstarted-node"},
            PASSED,
            "",
        ),
        "curls-the-docs": (
            route("/start", [f"curl -f {docs.url('/start', 'http')}"]),
            HARNESS,
            "docs host",
        ),
        "page-replay": (route("/start", PAGE_REPLAY), PASSED, ""),
        "page-404": (route("/none"), GAP, "does not exist"),
        "page-410": (route("/gone", PAGE_REPLAY), GAP, "does not exist"),
        "page-503-list": (route("/down"), PASSED, "Judged on its commands alone"),
        "page-503": (route("/down", PAGE_REPLAY), INFRA, "could not be fetched"),
        "robots": (route("/private", PAGE_REPLAY), HARNESS, "--ignore-robots"),
        "robots-list": (route("/private"), PASSED, "Judged on its commands alone"),
        "javascript": (route("/app", PAGE_REPLAY), GAP, "JavaScript"),
        "redirect-away": (route("/moved"), HARNESS, "elsewhere.test"),
    }


NAMES = [
    "no-such-package",
    "not-found",
    "registry-503",
    "host-429",
    "host-hangs-up",
    "retry-got-through",
    "error-in-good-step",
    "setup-503",
    "refused",
    "refused-port",
    "refused-without-proxy",
    "python-example",
    "node-example",
    "direct-to-address",
    "git-over-ssh",
    "fell-back",
    "refused-in-pipe",
    "refused-in-check",
    "telemetry",
    "ignored",
    "nothing-allowed",
    "registry-as-docs",
    "registry-as-both",
    "passthrough",
    "apt",
    "apt-without-update",
    "node-fetch",
    "curls-the-docs",
    "page-replay",
    "page-404",
    "page-410",
    "page-503-list",
    "page-503",
    "robots",
    "robots-list",
    "javascript",
    "redirect-away",
]


@pytest.fixture(scope="module")
def suite(module_project):
    with MockHost() as api, MockHost() as docs:
        tries = itertools.count()
        api.routes = {
            "/": Reply(b"hi"),
            "/a.tgz": Reply(b"hi"),
            "/down/acme/": Reply(status=503),
            "/busy": Reply(status=429),
            "/mute": lambda _: None,
            "/flaky": lambda _: Reply(status=503 if next(tries) < 4 else 200),
        }
        docs.routes = {
            "/robots.txt": Reply(b"User-agent: *\nDisallow: /private\n"),
            "/start": PAGE,
            "/private": PAGE,
            "/gone": Reply(status=410),
            "/down": Reply(status=503),
            "/app": Reply(SHELL, headers={"Content-Type": "text/html"}),
            "/moved": Reply(status=301, headers={"Location": "https://elsewhere.test/"}),
        }
        docs.url = lambda path, scheme: f"{scheme}://{docs.address}:{docs.port}{path}"
        expected = cases(api, docs)
        assert list(expected) == NAMES
        for name, (fields, _, _) in expected.items():
            module_project.task(name, **fields)
        trust = {"SSL_CERT_FILE": str(api.write_bundle(module_project.root / "trust.pem"))}
        yield module_project.run("--workers", "4", "--rate-limit", "0", env=trust), expected


@pytest.mark.parametrize("name", NAMES)
def test_verdict(suite, name):
    ran, expected = suite
    _, classification, words = expected[name]
    run = ran[name]
    said = f"{run['reason']} {run['advice']} {run['notes']}"
    assert run["classification"] == classification, (said, run["failure"])
    assert words in said


def test_a_missing_page_is_blamed_and_nothing_is_run(suite):
    run = suite[0]["page-410"]
    assert run["suspect_page"].endswith("/gone")
    assert run["steps"] == []


def test_a_bypass_is_counted_and_told_to_use_read_docs(suite):
    assert suite[0]["curls-the-docs"]["docs_bypass_attempts"] == 1
    (refusal,) = suite[0].trace("curls-the-docs", "egress_blocked")
    assert refusal["reason"] == "docs_host_requires_read_docs"


def test_downloads_are_listed(suite):
    assert "six" in [each["name"] for each in suite[0]["registry-as-both"]["downloads"]]


def test_an_offline_miss_is_no_evidence_for_page_replay(project):
    project.task(docs={"entrypoint": "https://docs.test/start"}, replay=PAGE_REPLAY)
    ran = project.run("--offline")
    assert (ran.status, ran["task"]["classification"]) == (2, INFRA)
