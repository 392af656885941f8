"""What `sandbox/base.py` promises, of every back end."""

import threading

import pytest

from quickstarted.errors import HarnessError
from quickstarted.events import Setup
from quickstarted.sandbox.base import PageCommand, SandboxSpec
from quickstarted.sandbox.docker.backend import DockerBackend
from quickstarted.sandbox.options import SandboxOptions
from tests.sandbox.helpers import SECONDS, eventually, make_task, replay
from tests.support.fake_backend import FakeBackend

SERVER = """\
import http.server, pathlib
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302)
        self.send_header("Location", "/next")
        self.end_headers()
        self.wfile.write(b"moved")
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
pathlib.Path("port").write_text(str(server.server_port))
server.serve_forever()
"""


@pytest.fixture(scope="module", params=["docker", "fake"])
def backend(request):
    return request.getfixturevalue("docker") if request.param == "docker" else FakeBackend()


@pytest.fixture(scope="module")
def sandbox(backend):
    task = make_task(env={"GREETING": "hello"}, budgets={"max_output_chars": 2000})
    with backend.open(SandboxSpec(task=task), lambda _: None) as opened:
        yield opened


@pytest.fixture(params=["fresh", "page", "model"])
def run(request, sandbox):
    """Each of the three ways to run a command."""
    terminal = sandbox.terminal()
    return {
        "fresh": lambda text, seconds=SECONDS: sandbox.run(text, seconds=seconds),
        "model": lambda text, seconds=SECONDS: terminal.run(text, seconds=seconds),
        "page": lambda text, seconds=SECONDS: terminal.replay(
            PageCommand(text=text), seconds=seconds
        ),
    }[request.param]


def test_output_has_both_streams_in_order(run):
    result = run("echo $GREETING; echo é😀 >&2; printf end")
    assert (result.ok, result.output, result.line) == (True, "hello\né😀\nend", None)


def test_a_failure_is_a_result_with_its_line(run):
    result = run("true\nsh -c 'exit 7'")
    assert (result.exit_code, result.line, result.line_text) == (7, 2, "sh -c 'exit 7'")


def test_a_missing_program_is_named(run):
    result = run("no-such-program --help")
    assert (result.exit_code, result.not_found) == (127, ("no-such-program",))


def test_output_is_text_without_colour_whatever_the_bytes(run):
    assert run(r"printf '\033[31mred\033[0m \377'").output == "red \ufffd"


def test_a_long_line_is_not_wrapped(run):
    assert run("printf '%0900d' 0").output == "0" * 900


def test_long_output_keeps_its_head_and_tail(run):
    output = run("seq 200000").output
    assert output.startswith("1\n2\n")
    assert output.endswith("199999\n200000\n")
    assert len(output) < 2100


def test_a_large_command_arrives_whole(run):
    rows = "".join(f"row {number} 'quoted' $HOME \\n\n" for number in range(3000))
    assert run(f"wc -c <<'END'\n{rows}END").output.strip() == str(len(rows))


def test_a_timeout_ends_the_command_and_not_the_sandbox(run):
    result = run("sleep 600", seconds=0.3)
    assert (result.timed_out, result.exit_code) == (True, 124)
    assert run("echo on").output == "on\n"


def test_a_script_stops_at_its_first_failing_line_and_a_model_does_not(sandbox):
    assert sandbox.run("false\necho on", seconds=SECONDS).output == ""
    assert sandbox.terminal().run("false\necho on", seconds=SECONDS).output == "on\n"


def test_each_script_has_a_fresh_shell(sandbox):
    sandbox.run("mkdir fresh; cd fresh; export KEPT=1", seconds=SECONDS)
    assert sandbox.run('test -d fresh && test -z "$KEPT"', seconds=SECONDS).ok


def test_the_terminal_keeps_its_state_even_past_exit(sandbox):
    assert sandbox.terminal() is sandbox.terminal()
    replay(sandbox, "mkdir kept && cd kept && export NAME='a b'; greet() { echo hi $NAME; }")
    assert replay(sandbox, "exit 3").exit_code == 3
    assert replay(sandbox, 'greet; basename "$PWD"; cd ..').output == "hi a b\nkept\n"


def test_a_stored_file_is_whole_and_outside_the_workspace(sandbox):
    text = "'é' \"$HOME\" \\n %s\n" * 20_000
    path = sandbox.terminal().store("large.txt", text)
    assert path.startswith("/")
    assert not path.startswith(sandbox.run("pwd", seconds=SECONDS).output.strip())
    assert replay(sandbox, f"wc -c <{path}").output.strip() == str(len(text.encode()))


def test_a_server_answers_until_it_is_stopped(sandbox):
    terminal = sandbox.terminal()
    started = replay(sandbox, f"python3 {terminal.store('server.py', SERVER)}", leave_running=True)
    assert (started.ok, started.server) == (True, True)
    port = eventually(lambda: replay(sandbox, "cat port 2>/dev/null || :").output)
    answer = sandbox.http_get(f"http://localhost:{port}/", seconds=SECONDS)
    assert (answer.status, answer.body, answer.location) == (302, b"moved", "/next")
    terminal.stop_servers()
    answer = sandbox.http_get(f"http://localhost:{port}/", seconds=SECONDS)
    assert (answer.status, bool(answer.error)) == (None, True)
    assert terminal.late_failure() is None


def test_a_late_failure_is_reported_once_with_all_its_output(sandbox):
    terminal = sandbox.terminal()
    text = "sh -c 'mkfifo go; echo up; read x <go; echo down; exit 5'"
    command = PageCommand(text=text, leave_running=True)
    assert terminal.replay(command, seconds=SECONDS).server
    assert terminal.late_failure() is None
    replay(sandbox, "until [ -p go ]; do sleep 0.05; done; echo >go")
    failed, result = eventually(terminal.late_failure)
    assert (failed, result.exit_code, result.output, result.late) == (
        command,
        5,
        "up\ndown\n",
        True,
    )
    assert terminal.late_failure() is None


def test_the_setup_runs_in_an_empty_workspace_and_the_check_sees_its_work(open_sandbox):
    sandbox = open_sandbox(setup=['test -z "$(ls -A)"', "touch made"])
    assert [each.ok for each in open_sandbox.events if isinstance(each, Setup)] == [True, True]
    failed = sandbox.check()
    assert (failed.ok, failed.line_text) == (False, "test -f done")
    replay(sandbox, "mv made done")
    assert sandbox.check().ok


def test_a_failed_setup_stops_there(open_sandbox):
    assert not open_sandbox(setup=["false", "true"]).info.set_up
    assert [each.command for each in open_sandbox.events if isinstance(each, Setup)] == ["false"]


@pytest.mark.parametrize("kind", ["docker", "fake"])
def test_abort_makes_a_running_call_raise(kind):
    backend = DockerBackend(SandboxOptions(), print) if kind == "docker" else FakeBackend()
    try:
        with (
            pytest.raises(HarnessError),
            backend.open(SandboxSpec(task=make_task()), lambda _: None) as sandbox,
        ):
            assert replay(sandbox, "true").ok
            threading.Timer(0.3, backend.abort).start()
            replay(sandbox, "sleep 600")
    finally:
        if kind == "docker":
            backend.close()
