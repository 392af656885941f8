"""The HTML report, in Chromium."""

from pathlib import Path

import pytest

from quickstarted.events import Tokens
from quickstarted.results import Blame
from tests.report.hostile import hostile_sweep
from tests.report.samples import FRICTION, dated_sweeps, run, runs, sweep


def test_it_opens_with_the_worst_block_beside_its_error_and_the_way_round(visit):
    lesser = Blame(url="https://docs.acme.test/next", heading="Deploy", block="acme up")
    rough = FRICTION.model_copy(update={"blame": Blame(url="faq.md", heading="Questions")})
    attempts = runs("g", "b", blame=lesser) + runs("pp", "b", first=2, friction=[rough])
    attempts += [*runs("gg"), run("p", attempt=3, friction=[FRICTION])]
    page = visit(sweep("out", attempts) / "report.html")
    assert page.locator("h2").first.inner_text() == "What to fix"
    assert page.locator(".fix h3").all_inner_texts() == ["Install", "Deploy", "Questions"]
    first = page.locator(".fix").first
    assert first.locator(".hit > *").all_inner_texts() == ["12", "pip install acme-cli"]
    assert first.locator("pre.way").inner_text().strip() == "pip install acme"
    for part in ("docs/start.md:12", "Install the acme command:", "No acme-cli", "2 attempts"):
        assert part in first.inner_text()
    first.locator(".links a").first.click()
    timeline = page.locator("#run-a-1 li:visible > b")
    assert timeline.all_inner_texts() == ["page", "step 1", "refused", "step 2"]


def test_the_chart_draws_the_rate_and_its_interval_to_scale(visit):
    spent = {"tokens": Tokens(input=1000), "estimated_cost_usd": 0.5}
    page = visit(sweep("out", runs("pppgi", **spent)) / "report.html")
    track, bar, dot = (page.locator(name).bounding_box() for name in (".track", ".range", ".dot"))
    ends = bar["x"], dot["x"] + dot["width"] / 2, bar["x"] + bar["width"]
    shares = [(x - track["x"]) / track["width"] for x in ends]
    assert shares == pytest.approx([0.30, 0.75, 0.954], abs=0.01)
    assert "It ended as infra_error." in page.locator("#fix").inner_text()
    assert "$2.50" in page.locator("#cost tfoot").inner_text()


def test_several_runs_draw_a_trend_in_the_order_of_time(qs, visit):
    dated_sweeps([runs("pp"), runs("pg"), runs("gg")])
    assert qs("report", "runs", "--out", "trend.html").status == 0
    page = visit("trend.html")
    points = [point.bounding_box() for point in page.locator("#trend circle").all()]
    for axis in "xy":
        assert points[0][axis] < points[1][axis] < points[2][axis]
    assert page.locator(".figure strong").inner_text() == "0/2 passed"


def test_hostile_text_stays_text_and_fits_a_phone(qs, visit):
    qs("report", hostile_sweep("one"), hostile_sweep("two"), "--out", "hostile.html")
    page = visit("hostile.html")
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.locator("script, img, a:not([href^='#'], [href^='https://'])").count() == 0
    for section in ("fix", "rates", "trend", "pages", "matrix", "cost", "attempts"):
        assert "<script>document.title='run'</script>" in page.locator(f"#{section}").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_it_follows_the_readers_colour_scheme(visit):
    page = visit(sweep("out", runs("p")) / "report.html")
    reds = {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours = "[getComputedStyle(document.body)].flatMap(s => [s.color, s.backgroundColor])"
        reds[scheme] = [int(rgb[4:].split(",")[0]) for rgb in page.evaluate(colours)]
    assert reds["light"][0] < 60 < 200 < reds["light"][1]
    assert reds["dark"][1] < 60 < 200 < reds["dark"][0]


def test_a_run_without_evidence_does_not_say_that_all_is_well(visit):
    page = visit(sweep("out", runs("i")) / "report.html")
    assert "did not count" in page.locator("#fix").inner_text()


def test_a_linked_trace_from_outside_the_run_is_not_shown(qs):
    trace = sweep("out", runs("p")) / "a/trace.jsonl"
    trace.symlink_to(trace.rename(Path("private.jsonl").absolute()))
    assert qs("report", "out").status == 0
    assert "telemetry.test" not in Path("out/report.html").read_text(encoding="utf-8")


def test_the_page_never_replaces_the_results(qs):
    assert qs("report", sweep("out", runs("p")), "--out", "out/results.json").status == 3


def test_the_latest_run_is_the_one_in_the_configured_folder(qs):
    Path("quickstarted.yaml").write_text("run: {out: results}\n", encoding="utf-8")
    sweep("results", runs("g")), sweep("results", runs("p"))
    assert qs("report").out.strip().endswith("results/report.html")


def test_output_that_an_earlier_attempt_printed_is_a_link_to_it(visit):
    page = visit(sweep("out", runs("pgg")) / "report.html")
    printed = [page.locator(f"#run-a-{n} pre").all_text_contents() for n in (1, 2, 3)]
    assert printed == [["quiet success", "No acme-cli"], ["No acme-cli"], ["No acme-cli"]]
    assert page.locator("#run-a-3 .timeline a").get_attribute("href") == "#run-a-1"
