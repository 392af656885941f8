"""Which network events excuse a failed command, and what the advice says."""

import re

import pytest
import yaml

from quickstarted import events as ev
from quickstarted.proxy import registries
from quickstarted.task.model import Network
from quickstarted.verdict.excuses import excuse
from quickstarted.verdict.timeline import Command

BAD_FLAG = "acme: error: unrecognized arguments: --fast"


def failed(text, output, *traffic):
    return Command("step", 1, text, ev.ToolResult(exit_code=1, output=output), traffic)


def refused(host="cdn.test", path="", reason="not_allowlisted", **fields):
    return ev.EgressBlocked(host=host, path=path, reason=reason, **fields)


def got(path, host="mirror.test", status=200):
    return ev.EgressAllowed(host=host, path=path, status=status)


def incomplete(kind, host=""):
    return ev.EgressIncomplete(kind=kind, host=host, port=443 if kind == "tls_dropped" else 0)


UV_FALLBACK = got("/acme/python/releases/download/1/cpython.tgz", registries.GITHUB, 302)
NOT_EXCUSED = {
    "uv falls back": failed("uv run a.py", "boom", refused(registries.UV_RELEASES), UV_FALLBACK),
    "the same file from a mirror": failed("make", "", refused(path="/a.tgz"), got("/x/a.tgz")),
    "a mirror after an outage": failed(
        "make", "", ev.EgressError(host="cdn.test", path="/a.tgz"), got("/a.tgz")
    ),
    "a download, then a wrong flag": failed("make", BAD_FLAG, refused(), got("/a.tgz")),
    "telemetry": failed("acme build", "boom", refused("telemetry.acme.test")),
    "an analytics service": failed("python a.py", "boom", refused("us.i.posthog.com")),
    "a look at its own address": failed("acme serve", "boom", incomplete("no_route")),
    "the same, then a closed port of its own": failed(
        "./try", "Failed to connect to 127.0.0.1 port 81", incomplete("no_route")
    ),
    "a spare connection": failed("npm i x", "404", incomplete("tls_dropped", "cdn.test")),
}
EXCUSED = {
    "a silent refusal": failed("python a.py", "NameError: name 'r'", refused()),
    "a wrong flag and no other source": failed("make", BAD_FLAG, refused()),
    "an unrelated download": failed("make", "No such file", refused(), got("/six.whl")),
    "a download before it": failed("make", "", got("/a.tgz"), refused(path="/a.tgz")),
    "a mirror without the file": failed(
        "make", "", refused(path="/a.tgz"), got("/a.tgz", status=404)
    ),
    "two scripts of one name": failed(
        "curl https://cdn.test/i.sh | sh; curl https://mirror.test/i.sh | sh; acme",
        "acme: not found",
        refused(path="/i.sh"),
        got("/i.sh"),
    ),
    "the error names the host": failed(
        "make", "cannot reach cdn.test", refused(path="/a.tgz"), got("/a.tgz")
    ),
    "an example of an analytics API": failed(
        "python a.py", "ProxyError: host='us.i.posthog.com'", refused("us.i.posthog.com")
    ),
    "a real refusal beside telemetry": failed("make", "", refused("telemetry.a.test"), refused()),
}


@pytest.mark.parametrize("case", NOT_EXCUSED)
def test_an_event_that_did_no_harm_excuses_nothing(case):
    assert excuse(NOT_EXCUSED[case]) is None


@pytest.mark.parametrize("case", EXCUSED)
def test_a_refusal_that_may_be_the_cause_excuses_the_failure(case):
    verdict = excuse(EXCUSED[case])
    assert verdict.classification == "harness_error"
    assert "telemetry" not in verdict.reason + verdict.advice


def test_a_direct_connection_that_the_caller_does_not_count_excuses_nothing():
    command = failed("ping 192.0.2.1", "", incomplete("no_route"))
    assert excuse(command)
    assert excuse(command, lambda refusal: refusal.host != "192.0.2.1") is None


@pytest.mark.parametrize(
    "command",
    [
        failed("git pull", "", refused(port=22)),
        failed("git pull", "ssh: Could not resolve hostname cdn.test: unknown", refused()),
        failed("git pull", "error: cannot run ssh: No such file or directory"),
    ],
)
def test_git_over_ssh_is_told_to_use_https(command):
    assert "HTTPS address" in excuse(command).advice


def pasted(advice):
    """The first line of YAML in the advice, as a task would read it."""
    line = re.search(r"`(network: .*?)`", advice)[1]
    return Network(**yaml.safe_load(line)["network"]).model_dump(exclude_defaults=True)


@pytest.mark.parametrize(
    ("traffic", "network"),
    [
        ([refused(), refused("b.test", port=81), refused()], {"allow": ["cdn.test", "b.test:81"]}),
        ([refused("2001:db8::1", port=81)], {"allow": ["[2001:db8::1]:81"]}),
        ([refused("host.docker.internal", port=80)], {"allow": ["host.docker.internal:80"]}),
        ([refused(port=5432, not_http=True)], {"passthrough": ["cdn.test:5432"]}),
    ],
)
def test_the_advice_can_be_pasted(traffic, network):
    advice = excuse(failed("make", "", *traffic)).advice
    assert pasted(advice) == network
    assert advice.count("--allow ") == len(network.get("allow", ()))
