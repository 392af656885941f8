"""Verdicts that turn on steps, checks and budgets, on real containers."""

import pytest

from tests.support import images

APP = """\
import http.server, os, sys
class App(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302 if self.path == "/old" else 200)
        self.send_header("Location", "/")
        self.end_headers()
        self.wfile.write(os.environ.get("BODY", sys.argv[1]).encode())
http.server.HTTPServer(("127.0.0.1", int(os.environ["QS_PORT"])), App).serve_forever()
"""
WRITE_APP = f"mkdir app\ncat > app/app.py <<'PY'\n{APP}PY"
SERVE = "qs_serve python3 -m http.server $QS_PORT"
MEGABYTE = "head -c 500000 /dev/zero | tr '\\0' x"
PASSED, GAP, BUDGET, HARNESS = "passed", "docs_gap", "budget_exhausted", "harness_error"


def served(body, **expected):
    wait = {"timeout": 3} | expected
    return {
        "replay": [WRITE_APP],
        "success": {"serve": f"cd app && python3 app.py '{body}'", "wait_http": wait},
    }


def printed(*steps, **expected):
    return {"replay": list(steps), "success": {"expect_output": expected}}


def checked(script, *steps, **fields):
    return {"replay": list(steps) or ["touch done"], "check": script} | fields


def steps(*commands, **fields):
    return {"replay": list(commands)} | fields


# name: (the task, its class, words of its reason or of its check's output)
CASES = {
    "all-well": (steps("touch done"), PASSED, ""),
    "late-step-fails": (steps("touch done", "false"), GAP, "Step 2 (`false`) exited 1"),
    "first-line-fails": (steps("nosuchcmd\ntouch done"), GAP, "line 1 (`nosuchcmd`)"),
    "and-list-fails": (steps("cd nowhere && ls\ntouch done"), GAP, "line 1 (`cd nowhere"),
    "heredoc-then-fail": (steps("cat >done <<E\nfalse\nE\nfalse\ntrue"), GAP, "line 4"),
    "source-in-a-traceback-is-no-output": (
        printed("echo 'print(\"Ready\", total)' > a.py", "python3 a.py || true", contains="Ready"),
        GAP,
        "",
    ),
    "fails-before-pipe": (steps("cat no | sort\ntouch done"), GAP, "line 1 (`cat no"),
    "fails-in-loop": (steps("for f in no .; do\n  ls $f\ndone; touch done"), GAP, "line 2"),
    "job-fails-late": (steps("(sleep 1; exit 3) &", "touch done"), GAP, "Step 1 (`(sleep"),
    "server-then-client": (
        steps("(sleep 1; python3 -m http.server) &", "curl -fs localhost:8000 >done"),
        PASSED,
        "",
    ),
    "setup-hides-failure": (steps("touch done", setup=["cat no | wc; true"]), HARNESS, "Setup"),
    "setup-job-fails": (steps("touch done", setup=["sh -c 'exit 3' &"]), HARNESS, "Setup"),
    "check-job-fails": (checked("sh -c 'exit 3' &\ntrue"), GAP, "line 1"),
    "check-before-semicolon": (checked("test -f no && test -s no; true"), GAP, "line 1"),
    "check-before-pipe": (checked("cat no | sort"), GAP, "line 1"),
    "check-negates-error": (checked("! grep -q ERROR no.log"), GAP, "line 1"),
    "check-own-server": (
        checked("python3 -m http.server &\ncurl -fs localhost:8000\nkill $!"),
        PASSED,
        "",
    ),
    "output-is-source": (printed("echo '# needle' >a.py", "cat a.py", contains="needle"), GAP, ""),
    "step-opts-out": (steps("set +e\nfalse\ntouch done"), PASSED, ""),
    "step-with-condition": (steps("[ -f .env ] && source .env\ntouch done"), PASSED, ""),
    "last-argument": (steps("mkdir -p a/b\ncd $_\ntouch ../../done"), PASSED, ""),
    "fresh-shells": (steps("cd /tmp; export A=1", 'test -z "$A" && touch done'), PASSED, ""),
    "stdin-closed": (steps("cat && touch done"), PASSED, ""),
    "empty-workspace": (steps('test -z "$(ls -A)" && ls -d "$HOME" "$TMPDIR" >done'), PASSED, ""),
    "kills-its-group": (steps("kill 0"), GAP, "Step 1"),
    "kills-everything": (steps("kill -9 -1; sleep 5"), GAP, "exited 137"),
    "interrupt-works": (
        steps("timeout -k 5 -s INT 0.2 sh -c 'sleep 9'; [ $? = 124 ] && touch done"),
        PASSED,
        "",
    ),
    "check-first-line": (checked("test -f missing\ntrue"), GAP, "line 1 exited 1: test -f"),
    "check-silent": (checked("set -e\ntrue\nn=41\n[ $n = 42 ]"), GAP, "It ran: '[' 41 = 42"),
    "check-and-list": (checked("test -f no && test -f done\ntrue"), GAP, "line 1"),
    "check-negation": (checked("! test -f done\ntrue"), GAP, "line 1"),
    "check-in-loop": (checked("for f in no done; do\n  test -f $f\ndone"), GAP, "line 2"),
    "check-own-trap": (checked("trap 'echo bye' EXIT\nfalse\ntrue"), GAP, "line 2"),
    "check-guard-quiet": (checked("grep -q bad done && qs_fail bad"), PASSED, ""),
    "check-guard-fires": (checked("test -f done && qs_fail it is there\ntrue"), GAP, "it is there"),
    "check-opts-out": (checked("set +e\nfalse\n[ $? = 1 ]"), PASSED, ""),
    "check-grep-decides": (checked("yes | grep -q y\n(echo a; false) | grep a"), PASSED, ""),
    "check-pipestatus": (checked("false | true\n[ ${PIPESTATUS[0]} = 0 ]"), GAP, ""),
    "check-leaves-server": (checked("sleep 500 &\nfalse\nkill $!"), GAP, "line 2"),
    "check-syntax": (checked("if true; then\necho"), HARNESS, "not valid shell"),
    "check-lacks-tool": (checked("yq . done"), HARNESS, "calls yq"),
    "check-lacks-product": (checked("acme --version"), GAP, "acme: command not found"),
    "check-misuses-helper": (checked("qs_wait_http / --bogus 1"), HARNESS, "qs_wait_http wrongly"),
    "check-is-hidden": (
        checked(
            "test -f done # marker-1234",
            "! grep -rqs 'marker-123[4]' /dev/shm /tmp /proc/1/environ && touch done",
        ),
        PASSED,
        "",
    ),
    "check-strict-mode": (
        checked(f"set -euo pipefail\nIFS=$'\\n\\t'\n{SERVE}\nqs_wait_http /done"),
        PASSED,
        "",
    ),
    "check-own-fd-and-path": (
        checked(f"exec 9>lock\n{SERVE}\nPATH=/none\nqs_wait_http /done"),
        PASSED,
        "",
    ),
    "check-opts-out-among-flags": (checked("set -u +e\nfalse\ntrue"), PASSED, ""),
    "check-early-pass": (checked("test -f no && exit 0\ntest -f done"), PASSED, ""),
    "check-fails-in-subshell": (checked("qs_fail why | cat\ntrue"), GAP, "line 1"),
    "check-trap-exits-0": (checked("trap 'exit 0' EXIT\nfalse\ntrue"), GAP, "line 2"),
    "check-trap-fails": (checked("trap 'rm no' EXIT\ntest -f done"), PASSED, ""),
    "check-trap-fails-on-exit": (checked("trap 'rm no' EXIT\nexit 0"), PASSED, ""),
    "check-negates-lacking-tool": (checked("! yq -e .error done"), HARNESS, "calls yq"),
    "check-falls-back": (checked("yq . done || test -f done"), PASSED, ""),
    "check-in-python": (checked("#!/usr/bin/env python3\nimport os"), HARNESS, "a shell script"),
    "sh-lacks-tool": (checked("curl localhost", image=images.NO_BASH), HARNESS, "calls curl"),
    "workspace-replaced": (steps("rm -r $PWD; mkdir $PWD; touch $PWD/done"), PASSED, ""),
    "no-room-for-the-check": (
        checked("false", "cat /dev/zero >/dev/shm/x || true"),
        HARNESS,
        "it is full",
    ),
    "own-path-and-home": (
        steps(
            '[ "$HOME ${PATH%%:*}" = "/opt/me /opt/bin" ] && touch done ~/x',
            env={"PATH": "/opt/bin:$PATH", "HOME": "/opt/me"},
        ),
        PASSED,
        "",
    ),
    "command-budget": (
        steps("sleep 60", budgets={"max_command_seconds": 2}),
        BUDGET,
        "max_command",
    ),
    "phase-budget": (steps("sleep 60", budgets={"max_seconds": 2}), BUDGET, "out of max_seconds"),
    "check-budget": (checked("sleep 60", budgets={"max_command_seconds": 2}), BUDGET, "The check"),
    "wait-budget": (
        checked("qs_wait_http /", budgets={"max_command_seconds": 2}),
        BUDGET,
        "The check",
    ),
    "setup-fails": (steps("touch done", setup=["true", "false"]), HARNESS, "Setup step 2"),
    "no-replay": ({}, "skipped", "no replay"),
    "json-prefix": (served('{"id": 421}', json={"id": 42}), GAP, "id = 421, not 42"),
    "json-nested": (
        served('{"status": "down", "db": {"status": "ok"}}', json={"status": "ok"}),
        GAP,
        'status = "down"',
    ),
    "json-values": (
        served(
            '{"up": true, "cc": "C (gcc)", "a": {"b": [7]}}',
            timeout=40,
            json={"up": True, "cc": "C (gcc)", "a.b.0": 7},
        ),
        PASSED,
        "",
    ),
    "http-redirect": (
        served("hello", path="/old", timeout=40, matches="^h[[:alpha:]]+$"),
        PASSED,
        "",
    ),
    "serve-variable": (
        {
            "replay": [WRITE_APP],
            "success": {"serve": "BODY=hi python3 app/app.py no", "wait_http": {"contains": "hi"}},
        },
        PASSED,
        "",
    ),
    "serve-then-script": (
        {
            "replay": [WRITE_APP],
            "success": {"serve": "python3 app/app.py hi", "script": "curl -f localhost:$QS_PORT"},
        },
        PASSED,
        "",
    ),
    "serve-crashes": (
        {"replay": ["true"], "success": {"serve": "python3 no.py", "wait_http": {"timeout": 200}}},
        GAP,
        "The server exited 2",
    ),
    "serve-is-not-the-readers": (
        {
            "replay": ["python3 -m http.server 8000 &", "until curl -s localhost:8000; do :; done"],
            "success": {"serve": "python3 no.py", "wait_http": {"url": "http://localhost:8000"}},
        },
        GAP,
        "The server exited 2",
    ),
    "helpers": (
        checked(
            "qs_serve python3 app/app.py '{\"n\": 1}'\n"
            "qs_wait_http / --json n=1 --contains n --status 200\n"
            "qs_expect_output --contains --made --matches 'ma[d]e$'",
            WRITE_APP,
            "echo --made",
        ),
        PASSED,
        "",
    ),
    "output-traced": (printed("sh -xc ': needle'", contains="needle"), GAP, ""),
    "output-beside-a-trace": (printed("sh -xc 'echo needle'", contains="needle"), PASSED, ""),
    "output-middle": (
        printed(f"{MEGABYTE}; echo needle; {MEGABYTE}", contains="needle"),
        PASSED,
        "",
    ),
    "output-coloured": (
        printed(r"printf 'all \033[32mgood\033[0m'", contains="all good"),
        PASSED,
        "",
    ),
    "output-reopened": (printed("echo one; echo two >/dev/stderr", contains="one"), PASSED, ""),
    "output-heredoc": (printed("cat >f <<E\nneedle\nE", contains="needle"), GAP, "not contain"),
    "output-of-setup": (
        printed("sleep 0.5", contains="needle")
        | {"setup": ["while :; do echo needle; sleep 0.1; done &"]},
        GAP,
        "not contain",
    ),
    "odd-bytes": (steps(r"printf 'a\0b\377\036\037'; touch done"), PASSED, ""),
    "odd-bytes-fail": (steps(r"printf 'a\0b\377\036'; false"), GAP, "Step 1"),
    "others-files": (
        steps(
            "touch done && tar cf /tmp/a.tar --owner=1234 --group=1234 done && rm done",
            'tar xf /tmp/a.tar && [ "$(stat -c %u done)" = 1234 ]',
            '[ "$(sudo echo hi 2>&1)" = hi ]',
        ),
        PASSED,
        "",
    ),
    "no-new-privileges": (steps("grep 'NoNewPrivs:.1' /proc/self/status >done"), PASSED, ""),
    "sh-passes": (checked("true\ntest -f done", image=images.NO_BASH), PASSED, ""),
    "sh-step-fails": (steps("false\ntouch done", image=images.NO_BASH), GAP, "line 1"),
    "sh-check-fails": (checked("true\nfalse\ntrue", image=images.NO_BASH), GAP, "line 2"),
    "sh-helpers": (printed("echo hi", contains="hi") | {"image": images.NO_BASH}, PASSED, ""),
    "sh-needs-bash": (
        checked("if [[ -f done ]]; then qs_fail no; fi", image=images.NO_BASH),
        HARNESS,
        "needs bash",
    ),
    "not-root": (
        steps(
            "touch done ~/x && sudo touch /root/x && rm copied",
            image=images.NOT_ROOT,
            files={"copied": "../README.md"},
        ),
        PASSED,
        "",
    ),
    "not-root-timeout": (
        steps("sudo sleep 60", image=images.NOT_ROOT, budgets={"max_command_seconds": 1}),
        BUDGET,
        "",
    ),
    "no-such-image": (steps("true", image="registry.test/none:1"), HARNESS, "could not pull"),
}


@pytest.fixture(scope="module")
def ran(module_project):
    built = {each: images.build(each) for each in (images.NO_BASH, images.NOT_ROOT)}
    for name, (fields, _, _) in CASES.items():
        image = {"image": built[fields["image"]]} if fields.get("image") in built else {}
        module_project.task(name, **fields | image)
    return module_project.run("--workers", "3")


@pytest.mark.parametrize("name", CASES)
def test_verdict(ran, name):
    _, classification, words = CASES[name]
    run = ran[name]
    said = f"{run['reason']}\n{(run['success_check'] or {}).get('output')}"
    assert run["classification"] == classification, said
    assert words in said


def test_a_gap_anywhere_makes_the_exit_status_1(ran):
    assert ran.status == 1


def test_a_budget_ends_the_command_not_the_command_the_budget(ran):
    (result,) = ran.trace("command-budget", "tool_result")
    assert result["timed_out"]
    assert result["exit_code"] == 124


def test_shown_output_is_its_head_and_tail(ran):
    (result,) = ran.trace("output-middle", "tool_result")
    assert len(result["output"]) < 20100
    assert "needle" not in result["output"]


def test_a_wait_without_an_answer_lists_the_open_ports(ran):
    assert "Ports open in the sandbox: none." in ran["serve-crashes"]["success_check"]["output"]
    assert "Ports open" not in ran["json-prefix"]["success_check"]["output"]


def test_results_name_the_image_by_id(ran):
    assert ran["all-well"]["image_id"].startswith("sha256:")


def test_a_failed_setup_exits_2_beside_a_passing_task(project):
    project.task("good", replay=["touch done"])
    project.task("bad", replay=["touch done"], setup=["false"])
    assert project.run().status == 2
    assert project.run("--strict-inconclusive").status == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ["--backend", "local"],
        ["--shard", "3/2"],
        ["--memory", "lots"],
        ["--nope"],
        ["--repeat", "0"],
    ],
)
def test_bad_usage_exits_3_before_anything_runs(project, arguments):
    project.task(replay=["touch done"])
    assert project.run(*arguments).status == 3
    assert not project.out.exists()


def test_a_negative_budget_is_an_invalid_task(project):
    project.task(replay=["touch done"], budgets={"max_seconds": -1})
    ran = project.run()
    assert ran.status == 3
    assert "task.yaml:" in ran.output
