"""What the HTML report tells a writer about an attempt, a page, a matrix and a trend."""

from pathlib import Path

from quickstarted import events as e
from quickstarted.report import html
from quickstarted.report.reading import StoredRun, load_results
from quickstarted.results import Blame, TaskEdit
from tests.report.samples import (
    FRICTION,
    INSTALL,
    NO_PACKAGE,
    PIP_FAILURE,
    dated_sweeps,
    matrix_runs,
    page_events,
    replayed,
    run,
    runs,
    sweep,
    usual_events,
)


def test_an_attempt_has_numbered_steps_whose_output_opens(visit):
    page = visit(sweep("out", runs("g")) / "report.html")
    attempt = page.locator("#run-a-1")
    assert attempt.locator("li > b").all_inner_texts() == ["page", "step 1", "refused", "step 2"]
    assert attempt.get_by_text("No acme-cli").is_visible()
    assert not attempt.get_by_text("quiet success").is_visible()
    attempt.locator("summary").first.click()
    assert attempt.get_by_text("quiet success").is_visible()


def test_the_real_error_of_a_failed_install_is_on_the_card_and_all_output_is_a_click_away(visit):
    def events(attempt):
        return [*usual_events(attempt)[:-2], e.ToolResult(exit_code=1, output=PIP_FAILURE)]

    failure = NO_PACKAGE.model_copy(update={"output": PIP_FAILURE})
    page = visit(sweep("out", runs("g", failure=failure), events=events) / "report.html")
    card = page.locator("#fix-1")
    errors = card.locator("mark:visible").all_inner_texts()
    assert list(map(str.strip, errors)) == ["Error: acme-config executable not found."]
    assert "copying module 20" not in card.inner_text()
    card.locator("summary").click()
    assert PIP_FAILURE.strip() in card.inner_text()
    assert PIP_FAILURE.strip() in page.locator("#run-a-1").inner_text()


def test_an_attempt_links_back_to_its_card(visit):
    page = visit(sweep("out", runs("gi")) / "report.html")
    for attempt, title in [(1, "Install"), (2, "a: service unavailable")]:
        page.locator(f"#run-a-{attempt}").evaluate("each => each.parentNode.open = true")
        page.locator(f"#run-a-{attempt} .back a").click()
        assert page.locator(":target h3").inner_text() == title


def test_a_long_sweep_keeps_the_output_of_rare_endings():
    def events(attempt):
        return [e.ToolResult(exit_code=0, output=f"quiet success {attempt.attempt}")]

    folder = sweep("out", runs("p" * 30 + "g"), events=events)
    html = (folder / "report.html").read_text(encoding="utf-8")
    assert html.count("quiet success") == 21


def test_an_attempt_that_did_not_count_is_a_card_with_yaml_to_paste(visit):
    edit = TaskEdit(
        file="tasks/a.yaml", now="`max_turns` is now 20.", yaml="budgets:\n  max_turns: 40"
    )
    correction = e.Correction(yaml="", comment="<!-- qs: skip -->", file="README.md", line=7)
    attempts = runs("bb", task_edit=edit, task_file="tasks/a.yaml", corrections=[correction])
    card = visit(sweep("out", attempts) / "report.html").locator("#fix .fix")
    for part in ("2 attempts did not count", "tasks/a.yaml", "max_turns is now 20.", "README.md:7"):
        assert part in card.inner_text()
    assert card.locator(".paste").all_inner_texts() == [edit.yaml, correction.comment]


def test_a_command_that_was_worked_around_is_blamed_instead_of_the_last_page(visit):
    last_page = Blame(url="https://docs.acme.test/about", guess=True)
    attempts = [run("g", agent="claude", blame=last_page, friction=[FRICTION])]
    card = visit(sweep("out", attempts) / "report.html").locator(".fix")
    assert card.locator(".hit code").inner_text() == "pip install acme-cli"
    assert "The model worked around it" in card.inner_text()
    assert card.locator("pre.way").inner_text().strip() == "pip install acme"
    assert "/about" not in card.inner_text()


def test_the_page_is_shown_with_what_came_of_each_block(visit):
    page = visit(sweep("out", [replayed()], events=page_events) / "report.html")
    blocks = page.locator("#pages .marked")
    labels = ["passed", "assumed", "sample output", "failed", "not tested"]
    assert blocks.locator(".pill").all_inner_texts() == labels
    assert blocks.nth(1).locator("pre").inner_text() == "import acme\nacme.greet()"
    for part in ("Ran 3 of 4 blocks", "Saved the second block as hi.py.", "It is for macOS."):
        assert part in page.locator("#pages").inner_text()
    assert page.locator(".fix h3").all_inner_texts() == ["Install", "Deploy", "Options"]
    assert "curly quotes" in page.locator("#fix-3").inner_text()


def test_replays_that_all_agree_have_no_interval(visit):
    attempts = runs("ppp", "same") + runs("pgp", "flaky") + runs("ppp", "model", agent="claude")
    page = visit(sweep("out", attempts) / "report.html")
    with_bar = page.locator("#rates .rate:has(.range) .name strong")
    assert with_bar.all_inner_texts() == ["flaky", "model"]


def test_a_matrix_is_a_grid_that_names_the_cause(visit):
    attempts = matrix_runs("ppgg", python=["3.12", "3.13"], tabs=["npm", "pnpm"])
    grid = visit(sweep("out", attempts) / "report.html").locator("#matrix")
    assert [row.split() for row in grid.locator("tr").all_inner_texts()] == [
        ["python", "tabs", "npm", "tabs", "pnpm"],
        ["3.12", "1/1", "passed", "1/1", "passed"],
        ["3.13", "0/1", "passed", "0/1", "passed"],
    ]
    assert "It fails with python 3.13, and passes otherwise." in grid.inner_text()


def test_the_trend_is_at_the_top_with_dates_and_says_when_a_task_changed(qs, visit):
    old, new = {"page_hashes": {"start.md": "1"}}, {"page_hashes": {"start.md": "2"}}
    days = [runs("p", **old), runs("i"), runs("g", **new), runs("g", **new)]
    dated_sweeps([runs("p", "steady") + attempts for attempts in days])
    assert qs("report", "runs", "--out", "trend.html").status == 0
    page = visit(Path("trend.html"))
    assert page.locator("h2").first.inner_text() == "Trend"
    changed, steady = page.locator("#trend figure").all()
    assert changed.locator("figcaption p").all_inner_texts() == [
        "Started failing on 2027-01-03 00:00 UTC, from 1/1 passed to 0/1 passed. "
        "What changed: start.md."
    ]
    assert "Passed in every judged run since 2027-01-01" in steady.inner_text()
    dates = [date.strip() for date in changed.locator("time").all_inner_texts()]
    assert dates == [f"2027-01-0{day}" for day in (1, 2, 3, 4)]
    chart, mark = (changed.locator(each).bounding_box() for each in ("svg", ".unjudged span"))
    assert mark["y"] >= chart["y"] + chart["height"]


def test_an_attempt_shows_prompts_late_failures_and_what_a_step_revealed(visit):
    origin = e.Origin(url="start.md", block=0, line=1)
    events = [
        e.ToolCall(tool="bash", command="acme init"),
        e.ToolResult(exit_code=0, answered=(("Name?", ""),)),
        e.Finding(kind="friction", origin=origin, reason="It has curly quotes."),
        e.ToolResult(exit_code=1, line_text="acme serve", output="crashed", late=True),
    ]
    attempt = visit(sweep("out", runs("g"), events=lambda _: events) / "report.html").locator("ol")
    assert attempt.locator("li > b").all_inner_texts() == ["step 1", "friction", "step 2"]
    for part in ('answered "Name?" with Enter', "curly quotes", "in the background", "crashed"):
        assert part in attempt.inner_text()


def test_a_program_is_not_repeated_beside_itself_as_a_shell_command(visit):
    failure = NO_PACKAGE.model_copy(update={"command": INSTALL.block})
    card = visit(sweep("out", runs("g", failure=failure)) / "report.html").locator(".fix")
    assert card.locator(".terminal").inner_text() == "No acme-cli"


def test_the_patch_of_a_run_is_shown_as_text(visit):
    folder = sweep("out", runs("g"))
    (folder / "fix.patch").write_text("# Why\n-old\n+<b>new</b>\n", encoding="utf-8")
    page = html.render([StoredRun(load_results(folder), folder / "results.json")])
    Path("patched.html").write_text(page, encoding="utf-8")
    patch = visit("patched.html").locator("#patch")
    assert patch.locator("pre").inner_text() == "# Why\n-old\n+<b>new</b>\n"
    assert patch.locator(".good").all_inner_texts() == ["+<b>new</b>"]
