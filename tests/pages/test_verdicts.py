"""`qs run` on a folder of pages, with no task file, in real containers."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

CASES = {
    name: case
    for file in sorted(Path(__file__).parent.glob("*.yaml"))
    for name, case in yaml.safe_load(file.read_text(encoding="utf-8")).items()
}


@pytest.fixture(scope="module")
def ran(module_project):
    for name, case in CASES.items():
        module_project.write(f"docs/{name}{Path(case.get('file', 'a.md')).suffix}", case["page"])
    module_project.write("docs/only-words.md", "# About\n\nNothing to run.\n")
    module_project.write("docs/mkdocs.yml", "site_name: Acme\n")
    return module_project.run("docs", "--workers", "3")


@pytest.mark.parametrize("name", CASES)
def test_page(ran, name):
    case, run = CASES[name], ran[f"docs-{name}"]
    lines = case["page"].split("\n")
    wanted = "docs_gap" if "gap" in case else "harness_error" if "untested" in case else "passed"
    assert run["classification"] == wanted, (run["reason"], run["notes"], run["failure"])
    assert case.get("untested", "") in run["reason"]
    if "gap" in case:
        blamed = [run["blame"], *(gap["blame"] for gap in run["other_gaps"])]
        for text, blame in zip([case["gap"], *case.get("other_gaps", [])], blamed, strict=True):
            assert text in lines[blame["line"] - 1]
    friction = [lines[each["blame"]["line"] - 1] for each in run["friction"]]
    assert len(friction) == ("friction" in case), run["friction"]
    assert case.get("friction", "") in "".join(friction)
    assert case.get("paste", "") in (run["advice"] or "")
    assert case.get("assumes", "") in " ".join(run["assumptions"])
    assert case.get("coverage", "") in run["coverage"]["sentence"], run["notes"]
    assert case.get("compared", run["coverage"]["compared"]) == run["coverage"]["compared"]


def test_a_page_with_nothing_to_run_is_left_out_and_named(ran):
    assert len(ran.runs) == len(CASES)
    assert "nothing to run: docs/only-words.md" in ran.output


def test_no_step_or_traceback_shows_how_examples_are_run(ran):
    shown = str([(run["steps"], run["failure"], run["reason"]) for run in ran.runs])
    assert "<example at docs/" in shown
    assert not any(word in shown for word in ("_runner", "__qs", ".qs-example", "CURL_HOME"))


def test_pasting_the_line_that_qs_prints_makes_the_page_testable(project):
    page = "```sh\npython -c \"assert input('Team: ')\"\n```\n"
    project.write("README.md", page)
    (correction,) = project.run("README.md")["README"]["corrections"]
    project.write("README.md", f"{correction['comment']}\n{page}")
    project.write("plain.md", page)
    project.task(
        docs={"entrypoint": "../plain.md"},
        replay={"from": "docs", **yaml.safe_load(correction["yaml"])},
        success={"from": "docs"},
    )
    again = project.run("README.md", "tasks")
    assert [run["classification"] for run in again.runs] == ["passed", "passed"]


def test_a_check_that_fails_after_a_skipped_edit_is_inconclusive(project):
    project.write("README.md", "Put this in your settings:\n```ini\na = 1\n```\n```sh\ntrue\n```\n")
    project.write("files.md", "Create `a.ini`:\n```ini\na = 1\n```\n")
    project.task("skipped", "test -f a.ini", replay={"from": "docs"})
    project.task(
        "saved", "test -f a.ini", replay={"from": "docs"}, docs={"entrypoint": "../files.md"}
    )
    ran = project.run()
    assert ran["saved"]["passed"]
    assert ran["skipped"]["classification"] == "harness_error"
    assert 'save: {"a = 1": "FILE"}' in ran["skipped"]["advice"]


def test_the_reader_that_the_architecture_page_shows_works(project):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
    project.task("start")
    example = page.partition("```python\n")[2].partition("```")[0]
    subprocess.run([sys.executable, "-c", example], cwd=project.root, env=project.env, check=True)
