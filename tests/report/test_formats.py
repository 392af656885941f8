import re
import unicodedata
from pathlib import Path

import junitparser
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from quickstarted.errors import UsageError
from quickstarted.events import PlanEntry
from quickstarted.report import github, text
from quickstarted.report.junit import write_junit
from quickstarted.report.markdown import run_markdown, suite_markdown
from quickstarted.report.reading import load_results
from quickstarted.report.wording import one_line
from quickstarted.results import Blame, Package, Step
from tests.report.hostile import TEXT, hostile_sweep
from tests.report.samples import (
    FRICTION,
    NO_PACKAGE,
    PIP_FAILURE,
    matrix_runs,
    replayed,
    results,
    run,
    runs,
    sweep,
)

quick = settings(derandomize=True, deadline=None, database=None)
NOISE = "noise\n" * 50
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def has_controls(shown):
    return any(unicodedata.category(c) in ("Cc", "Cs") for c in shown if c not in "\n\t")


def test_a_failure_is_described_with_all_that_it_takes_to_fix_it():
    long = NO_PACKAGE.model_copy(update={"output": f"bad flag\n{NOISE}middle\n{NOISE}the error"})
    fields = {"notes": ["A note."], "advice": "Fix it.", "sandbox": "ab12", "task_file": "a.yaml"}
    shown = text.describe_run(run("g", failure=long, **fields))
    assert shown.startswith("[FAIL] a (replay")
    assert "middle" not in shown
    for part in [
        "It ended as docs_gap.",
        "step 2, exit status 1:\n    $ pip install acme-cli",
        "| bad flag",
        "| the error",
        'https://docs.acme.test/start#install, under "Install", docs/start.md:12',
        "note: A note.",
        "next: Fix it.",
        "qs shell ab12",
        "qs check a.yaml --sandbox ab12",
    ]:
        assert part in shown


def test_a_key_of_the_check_is_not_shown_as_a_command():
    failure = NO_PACKAGE.model_copy(update={"phase": "check", "command": "expect_output"})
    assert "$ " not in text.describe_run(run("g", failure=failure))


def test_the_summary_of_several_attempts_says_what_to_fix():
    assert "docs/start.md:12 (a: 2 attempts failed)" in text.summary(results(runs("gpg")))


def test_a_pass_takes_one_line_unless_it_had_friction():
    assert "\n" not in text.describe_run(run("p"))
    rough = text.describe_run(run("p", friction=[FRICTION]))
    assert "passed with friction" in rough
    assert "1 task passed (1 with friction)" in text.summary(
        results(runs("p", friction=[FRICTION]))
    )
    assert "what worked instead:\n    $ pip install acme" in rough


@quick
@given(st.text(st.characters() | st.sampled_from("\x1b[]\x07\r\n\ud800m;0")))
def test_printable_text_has_no_control_characters(anything):
    assert not has_controls(text.printable(anything))


def test_colours_are_dropped_and_other_scripts_are_kept():
    assert text.printable("\x1b[1;31m失敗\x1b[0m\r\né\t✓") == "失敗\né\t✓"


def test_hostile_text_gives_no_order_to_a_terminal_or_a_runner(qs, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    one, two = hostile_sweep("one"), hostile_sweep("two")
    suite = load_results(one)
    for shown in [
        text.printable(TEXT),
        text.summary(suite),
        *map(text.describe_run, suite.runs),
        qs("show", one / "a/attempt-1", "--verbose").out,
        qs("diff", one, two).out,
    ]:
        assert "<script>" in shown
        assert not has_controls(shown)
        assert not re.search(r"^\s*::|##\[", shown, re.MULTILINE)


def test_report_md_has_the_plan_the_steps_the_downloads_and_the_refused_hosts():
    entry = PlanEntry(url="u", block=0, heading="H", first_line="brew", action="skip", reason="mac")
    attempt = run(
        "g",
        plan=[entry],
        steps=[Step(command="ls", exit_code=0, provenance="adapted")],
        downloads=[Package(ecosystem="npm", name="left", version="v2")],
    )
    report = (sweep("out", [attempt]) / "a/report.md").read_text(encoding="utf-8")
    assert "| u | H | brew | not tested | mac |" in report
    assert "| 1 | ls | 0 | adapted |" in report
    assert "| npm | left | v2 | registry |" in report
    assert "| telemetry.test:443 | not_allowlisted | 2 |" in report


def test_hostile_text_stays_text_in_markdown():
    folder = hostile_sweep("out")
    report = (folder / "a/attempt-1/report.md").read_text(encoding="utf-8")
    for document in (report, suite_markdown(load_results(folder))):
        tokens = MARKDOWN.parse(document)
        assert not has_controls(document)
        assert {child.type for token in tokens for child in token.children or ()} == {"text"}
        assert "html_block" not in {token.type for token in tokens}
        assert [token.tag for token in tokens].count("h1") == 2  # one heading: its start and end


@quick
@given(st.text("a1 \n\\`*_[]()<>|~&#;!-+=.:/", min_size=1).filter(str.strip))
def test_any_reason_reads_the_same_in_markdown(reason):
    tokens = MARKDOWN.parse(run_markdown(run("p", reason=reason)))
    assert tokens[3].type == "paragraph_open"
    assert [(child.type, child.content) for child in tokens[4].children] == [
        ("text", one_line(reason))
    ]


def junit_of(suite):
    write_junit(suite, Path("new/junit.xml"))
    return junitparser.JUnitXml.fromfile("new/junit.xml")


def test_junit_makes_a_gap_a_failure_no_evidence_an_error_and_a_skip_a_skip():
    xml = junit_of(results(runs("pgbihr", "a") + runs("s", "b")))
    kinds = [[type(r).__name__ for r in case.result] for suite in xml for case in suite]
    assert kinds == [[], ["Failure"], *[["Error"]] * 4, ["Skipped"]]
    assert (xml.tests, xml.failures, xml.errors, xml.skipped) == (7, 1, 4, 1)


def test_junit_of_an_interrupted_run_is_not_all_green():
    assert junit_of(load_results(sweep("out", runs("pp"), stop_after=1))).errors == 1


def test_junit_is_valid_whatever_was_printed():
    suite, _ = junit_of(load_results(hostile_sweep("out")))
    assert "</pre></title></code><script>" in next(iter(suite)).result[0].text
    assert junit_of(results([run("g", reason=TEXT, agent=TEXT)])).failures == 1


def test_junit_is_not_written_through_a_planted_link(tmp_path):
    Path("new").symlink_to(tmp_path)
    with pytest.raises(UsageError, match="symbolic link"):
        junit_of(results(runs("p")))


def test_github_gets_a_summary_and_one_annotation_for_each_place(monkeypatch, capsys):
    Path("summary.md").write_text("An earlier step's.", encoding="utf-8")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    github.publish(results(runs("ggp", "a") + runs("i", "b")))
    gap, unjudged = capsys.readouterr().out.splitlines()
    assert gap.startswith("::error file=docs/start.md,line=12,title=Docs gap%3A Install::")
    assert unjudged == "::warning title=No evidence%3A b::It ended as infra_error."
    summary = Path("summary.md").read_text(encoding="utf-8")
    assert summary.startswith("An earlier step's.\n# quickstarted: 1 task with a docs gap")
    assert "No acme-cli" in summary


def test_a_guess_annotates_no_file():
    guess = Blame(url="docs/start.md", file="docs/start.md", guess=True)
    (command,) = github.workflow_commands(results(runs("g", blame=guess)))
    assert command.startswith("::error title=")


def test_hostile_text_stays_inside_its_annotation(capsys):
    github.publish(load_results(hostile_sweep("out")))
    error, warning, *others = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in others] == ["::warning", "::notice"]
    _, head, message = error.split("::", 2)
    assert [field.split("=")[0] for field in head.split(",")] == ["error file", "line", "title"]
    assert "forged %250A" in message
    assert warning.startswith("::warning title=Friction")
    assert not has_controls("".join([error, warning, *others]))
    assert not re.search(r"##\[|%0A *::", "".join([error, warning, *others]))


def test_a_commands_output_gives_no_order_to_a_runner_that_was_not_detected():
    failure = NO_PACKAGE.model_copy(update={"output": "##[error]a\n##vso[task.complete]"})
    assert not re.search(r"##\w*\[", text.describe_run(run("g", failure=failure)))


def test_a_short_excerpt_keeps_an_error_from_the_middle():
    failure = NO_PACKAGE.model_copy(update={"output": PIP_FAILURE})
    assert "acme-config executable not found" in text.describe_run(run("g", failure=failure))


def test_every_format_says_what_a_page_replay_tested_assumed_and_found():
    suite = results([replayed()])
    formats = {
        "terminal": text.describe_run(suite.runs[0]),
        "report.md": run_markdown(suite.runs[0]),
        "summary": suite_markdown(suite),
        "junit": next(iter(next(iter(junit_of(suite))))).result[0].text,
        "annotations": "\n".join(github.workflow_commands(suite)),
    }
    for name, shown in formats.items():
        for part in ("3 of 4 blocks", "as hi.py", "the page shows 4", "curly quotes"):
            assert part in shown, name
    assert "| brew install acme | not tested | It is for macOS. |" in formats["summary"]
    assert "assumed: import acme (A later command runs hi.py.)" in formats["junit"]
    assert "::error file=start.md,line=30," in formats["annotations"]


def test_the_job_summary_has_the_grid_and_stays_within_githubs_limit():
    summary = suite_markdown(results(matrix_runs("pg", python=["3.12", "3.13"])))
    assert "| python 3.12 | python 3.13 |\n| --- | --- |\n| 1/1 passed | 0/1 passed |" in summary
    wordy = [replayed(task=f"t{n}", assumptions=["é" * 900] * 100) for n in range(20)]
    summary = suite_markdown(results(wordy))
    assert len(summary.encode()) < 2**20
    assert summary.endswith("The rest is in report.html.\n")


def test_a_python_session_shows_what_was_typed_and_a_local_page_is_named_once():
    failure = NO_PACKAGE.model_copy(update={"command": ">>> 2 + 2\n5", "output": "4"})
    blame = Blame(url="start.md#sums", file="start.md", line=7, heading="Sums")
    shown = text.describe_run(run("g", failure=failure, blame=blame))
    assert '\n    >>> 2 + 2\n    | 4\n  page: start.md:7, under "Sums"\n' in shown
