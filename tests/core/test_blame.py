"""Provenance, blame and friction, as functions of a trace."""

import pytest

from quickstarted import events as ev
from quickstarted.verdict.record import record

BLOCKS = (
    ev.Block(
        text="$ python3 -m venv .venv\n$ pip install acme", anchor="install", file="a.md", line=10
    ),
    ev.Block(text="acme new <your-name>\nIt's done!\nacme run app.py --debug", anchor="run"),
    ev.Block(text="import acme\nacme.go(1, 2)\nprint('all went well')", language="python"),
)


@pytest.mark.parametrize("prompt", ["$ ", "[me@box ~]$ ", "root@box:~# ", "(venv) % "])
def test_blame_reads_the_same_prompts_as_replay(prompt):
    block = ev.Block(text=f"{prompt}acme go", anchor="go")
    start = ev.RunStart(task="t", agent="replay")
    run = record([start, ev.DocsRead(url="one", blocks=(block,)), *ran("acme go", 1)])
    assert run.blame.url == "one#go"


def ran(command, status=0, *traffic, **outcome):
    call = ev.ToolCall(tool="bash", command=command)
    return [call, *traffic, ev.ToolResult(exit_code=status, **outcome)]


def judged(*steps, check=0):
    return record(
        [
            ev.RunStart(task="t", agent="claude", mode=ev.Mode.MODEL),
            ev.DocsRead(url="one", blocks=BLOCKS),
            ev.DocsRead(url="two"),
            *(event for step in steps for event in step),
            ev.AgentFinal(stop_reason=ev.Stop.COMPLETED),
            ev.CheckStart(),
            ev.SuccessCheck(exit_code=check),
        ]
    )


@pytest.mark.parametrize(
    ("command", "provenance"),
    [
        ("pip install acme", "documented"),
        ("cd /workspace && pip install 'acme' 2>&1 | tail -3", "documented"),
        ("acme run app.py --debug", "documented"),
        (f"cat > app.py <<'E'\n{BLOCKS[2].text}\nE", "documented"),
        (".venv/bin/pip install -q acme", "adapted"),
        ("python -m pip install acme", "adapted"),
        ("sudo A=1 pip3 install acme", "adapted"),
        ("acme new demo", "adapted"),
        ("timeout 5 acme run /workspace/app.py", "adapted"),
        ("pip install acme && make", "adapted"),
        ("pip install acme-cli", "improvised"),
        ("echo pip install acme", "improvised"),
        ("ls", "improvised"),
    ],
)
def test_provenance(command, provenance):
    assert judged(ran(command)).steps[0].provenance == provenance


def test_blame_skips_what_was_improvised_or_made_good():
    run = judged(
        ran("make", 2), ran("acme new a", 1), ran("acme new a"), ran("pip install acme", 1), check=1
    )
    assert (run.blame.url, run.blame.line, run.blame.guess) == ("one#install", 11, False)
    assert run.failure.command == "pip install acme"


def test_a_second_try_counts_though_something_else_on_its_line_failed():
    again = ran("pkill acme; acme new a", line=1, line_text="pkill acme")
    assert judged(ran("acme new a", 1), again, check=1).blame.guess


def test_with_no_documented_failure_the_last_page_is_a_guess():
    run = judged(ran("make", 2), check=1)
    assert (run.classification, run.blame.url, run.blame.guess) == ("docs_gap", "two", True)


def test_a_way_round_a_documented_failure_is_friction():
    steps = ["ls", "pip install acme-cli", "acme run app.py --debug", "make"]
    (friction,) = judged(ran("pip install acme", 1), *map(ran, steps)).friction
    assert (friction.blame.url, friction.way_round) == ("one#install", ["pip install acme-cli"])


def test_leaving_out_a_documented_command_that_fails_is_friction():
    (friction,) = judged(ran("pip install acme", 1), ran("acme run app.py --debug")).friction
    assert (friction.command, friction.way_round) == ("pip install acme", [])


def test_running_documented_steps_out_of_order_is_no_friction():
    run = "acme run app.py --debug"
    assert not judged(ran(run, 127), ran("pip install acme"), ran(run)).friction


def test_an_outage_behind_a_pipe_is_seen_unless_a_later_try_worked():
    outage = ev.EgressError(host="index.test", kind="status", status=503)
    piped = ran("pip install acme | tail", 0, outage, line=1, line_text="pip install acme | tail")
    assert judged(piped, check=1).classification == "infra_error"
    assert judged(piped, ran("pip install acme"), check=1).classification == "docs_gap"


def test_a_refusal_excuses_an_install_but_not_the_models_own_host():
    refusal = ev.EgressBlocked(host="cdn.test", reason="not_allowlisted")
    assert judged(ran("npm install x", 1, refusal), check=1).classification == "harness_error"
    own = ran("pip install -i https://cdn.test acme", 1, refusal)
    assert judged(own, check=1).classification == "docs_gap"
