"""Flags and defaults that apply to more than one task or command."""

import subprocess
import sys

import pytest

from quickstarted import api
from quickstarted.docs.cache import Cache, Response
from quickstarted.selection import select
from tests.support.model_server import ModelServer, Say


def test_allow_adds_hosts_in_the_spelling_of_the_task_file(project):
    task = api.load_task(project.task(network={"allow": ["a.test"], "ignore": ["c.test"]}))
    options = api.RunOptions(allow=["https://B.test:8443/path", "*.a.test"])
    widened = select([task], options, {"replay": True}, print).task("task")
    assert widened.network.allow == ["a.test", "b.test:8443"]
    assert (widened.network.ignore, widened.file) == (["c.test"], task.file)
    assert task.network.allow == ["a.test"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--allow", "a.test/path"], "--allow: 'a.test/path' is not a host"),
        (["--image", "a", "--image=b"], "--image can be given only once"),
    ],
)
def test_bad_flags_stop_the_run_before_it_starts(project, flags, said):
    project.task(replay=["touch done"])
    ran = project.run(*flags)
    assert (ran.status, project.out.exists()) == (3, False)
    assert said in ran.output


def test_windows_gets_one_sentence():
    code = "import sys; from quickstarted.cli.main import main; sys.platform = 'win32'; main()"
    ran = subprocess.run(
        [sys.executable, "-c", code, "run"], capture_output=True, text=True, check=False
    )
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1)
    assert "WSL" in ran.stderr


@pytest.mark.parametrize("command", ["read", "init", "plan"])
def test_every_command_takes_the_cache_dir_from_the_config(project, command):
    url = "https://docs.acme.test/start"
    page = Response(status=200, content_type="text/html", body=b"<pre>pip install acme</pre>")
    Cache(project.root / "pages").put(url, page)
    project.write("quickstarted.yaml", "run: {cache_dir: pages}\n")
    task = project.task(docs={"entrypoint": url}, replay={"from": "docs"})
    ran = project.qs(command, task if command == "plan" else url, "--offline")
    assert (ran.status, "not in the cache" in ran.output) == (0, False), ran.output


@pytest.mark.parametrize("command", [["run", "--agent", "claude"], ["mcp"]])
def test_a_model_needs_an_explicit_check(project, command):
    with ModelServer([Say("Done.")]) as server:
        ran = project.qs(*command, "README.md", "--out", project.out, env=server.env)
    assert (ran.status, server.requests, project.out.exists()) == (3, [], False)
    assert "explicit check" in ran.output
