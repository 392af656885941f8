import json
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from quickstarted import events as e
from quickstarted.report.reading import load_results, read_trace
from quickstarted.report.timeline import transcript
from tests.report.samples import run, runs, sweep, usual_events, write_trace

# A run in each format that was released. Never edit these: add a folder.
FORMATS = [Path(__file__).with_name("formats") / version for version in ["2.0"]]
NO_TOKENS = {"input": 0, "output": 0, "cache_write": 0, "cache_read": 0}


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_every_released_format_still_opens(qs, folder):
    assert [attempt.classification for attempt in load_results(folder).runs] == ["docs_gap"]
    (trace,) = folder.glob("*/trace.jsonl")
    assert len(read_trace(trace)) == len(trace.read_bytes().splitlines())
    assert "Verdict: docs_gap" in qs("show", folder).out
    assert qs("report", folder, "--out", "report.html").status == 0
    assert "[unchanged]" in qs("diff", folder, folder).out
    shutil.copytree(folder, "out")
    assert load_results(sweep("out", runs("p"))).runs[0].passed


def shared_fields_only():
    """What the PyPI package `quickstarted` writes: none of the fields that we add."""
    attempt = {
        "task": "a",
        "attempt": 1,
        "agent": "replay",
        "model_reported": "",
        "classification": "docs_gap",
        "passed": False,
        "evidential": True,
        "stop_reason": "command_failed",
        "turns": 2,
        "duration_seconds": 0.5,
        "backend": "local",
        "enforced": False,
        "image": "",
        "docs_pages_read": ["https://docs.acme.test/"],
        "suspect_page": "https://docs.acme.test/",
        "docs_bypass_attempts": 0,
        "success_check": {"exit_code": 1, "output": "no greeting"},
        "tokens": NO_TOKENS,
    }
    counts = {"attempts": 1, "passes": 0, "evidential_runs": 1, "pass_rate": 0.0, "skipped": 0}
    task = {"task": "a", "agent": "replay", **counts, "discarded": {}, "runs": [attempt]}
    return {"schema_version": "2.0", "repeat": 1, "tasks": [task]}


def save(data, encoding="utf-8"):
    Path("other").mkdir(exist_ok=True)
    text = data if isinstance(data, str) else json.dumps(data, indent=1)
    Path("other/results.json").write_text(text, encoding=encoding, newline="\r\n")
    return "other"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_results_with_only_the_shared_fields_can_be_compared_and_reported(qs, encoding):
    other = save(shared_fields_only(), encoding)
    assert qs("diff", sweep("ours", runs("p")), other, "--fail-on-regression").status == 1
    assert qs("report", other).status == 0
    assert "no greeting" in Path("other/report.html").read_text(encoding="utf-8")


def test_an_unknown_model_or_image_is_written_as_an_empty_string():
    folder = sweep("out", runs("p", model_reported=None, image=None))
    (written,) = json.loads((folder / "results.json").read_bytes())["tasks"][0]["runs"]
    assert (written["model_reported"], written["image"]) == ("", "")


def test_fields_of_a_later_minor_version_are_kept():
    data = shared_fields_only() | {"schema_version": "2.7", "novelty": 1}
    assert load_results(Path(save(data))).model_dump()["novelty"] == 1


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "not whole JSON"),
        ('{"schema_version": "2.0", "tasks": [', "not whole JSON"),
        pytest.param("[" * 100_000, "not whole JSON", id="nested"),
        ([1], "not a results file"),
        ({"tests": []}, "not a results file"),
        ({"schema_version": "3.0", "tasks": []}, "newer release"),
        ({"schema_version": "1.0", "tasks": []}, "reads 2.x"),
        ({"schema_version": "2.0", "tasks": [{}]}, "damaged at 'tasks.0.task'"),
        (json.dumps(shared_fields_only()).replace('"passes": 0', '"passes": 5'), "do not agree"),
        (shared_fields_only() | {"repeat": 10**9, "sweep": {"tasks": {"a": ""}}}, "so many"),
    ],
)
@pytest.mark.parametrize("command", [["report"], ["diff", "other"], ["merge", "--out", "all"]])
def test_a_foreign_or_newer_file_gets_a_clear_message(qs, command, data, message):
    refused = qs(*command, save(data))
    assert refused.status == 3
    assert "other/results.json" in refused.err
    assert message in refused.err


def test_a_trace_reads_back_as_the_events_that_were_written():
    events = [
        e.RunStart(task="a", agent="claude", mode=e.Mode.MODEL, route=("u",)),
        e.DocsRead(url="u", blocks=(e.Block(text="ls", headings=("A", "B")),)),
        e.AgentTurn(turn=1, tokens=e.Tokens(input=3)),
        e.ToolCall(tool="bash", command="ls", origin=e.Origin(url="u", block=0, line=1)),
        e.ToolResult(exit_code=1, output="\0\udcff\u2028"),
        e.AgentFinal(stop_reason=e.Stop.MAX_TURNS),
    ]
    assert read_trace(write_trace(Path("trace.jsonl"), events)) == events


def test_unknown_types_and_fields_are_passed_over():
    lines = ['{"type": "novelty"}', "[]", "", '{"ts": 1, "type": "note", "text": "hi", "new": 1}']
    Path("trace.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert read_trace(Path("trace.jsonl")) == [e.Note(ts=1, text="hi")]


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.floats(0, 0.99))
def test_a_trace_cut_anywhere_is_shown_as_far_as_it_goes(share):
    events = usual_events(run("g"))
    path = write_trace(Path("trace.jsonl"), events)
    whole = path.read_bytes()
    path.write_bytes(kept := whole[: int(share * len(whole))])
    read = read_trace(path)
    assert read == events[: len(read)]
    assert len(read) >= kept.count(b"\n")
    assert "The trace ends here" in transcript(read)


def test_show_prints_the_output_of_failures_and_the_rest_when_verbose(qs):
    trace = sweep("out", runs("g")) / "a/trace.jsonl"
    shown = qs("show", trace).out
    assert "$ pip install acme-cli  (exit 1" in shown
    assert "| No acme-cli" in shown
    assert "telemetry.test:443  (not an allowed host, 2 times)" in shown
    assert "quiet success" not in shown
    assert "quiet success" in qs("show", trace, "--verbose").out


@pytest.mark.parametrize(
    ("path", "message"),
    [("out", "2 traces"), ("out/results.json", "no events"), ("missing", "Cannot read")],
)
def test_show_needs_one_trace(qs, path, message):
    sweep("out", runs("pp"))
    refused = qs("show", path)
    assert (refused.status, message in refused.err) == (3, True)
