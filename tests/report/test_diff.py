import pytest

from quickstarted.results import Package
from quickstarted.verdict.diff import Change, compare
from tests.report.samples import results, runs, sweep


@pytest.mark.parametrize(
    ("agent", "before", "after", "change", "tested"),
    [
        ("replay", "p", "g", Change.REGRESSION, False),
        ("replay", "ppp", "ppg", Change.REGRESSION, False),
        ("replay", "g", "p", Change.IMPROVEMENT, False),
        ("replay", "p", "pi", Change.UNCHANGED, False),
        ("replay", "s", "s", Change.UNCHANGED, False),
        ("replay", "p", "i", Change.NO_EVIDENCE, False),
        ("replay", "pppg", "ppgg", Change.NOISE, True),
        ("claude", "ppp", "ggg", Change.TOO_FEW, True),
        ("claude", "pppp", "gggi", Change.REGRESSION, True),
        ("claude", "gggg", "pppp", Change.IMPROVEMENT, True),
        ("claude", "p" * 10, "pppppppggg", Change.NOISE, True),
    ],
)
def test_what_counts_as_a_change(agent, before, after, change, tested):
    (found,) = compare(results(runs(before, agent=agent)), results(runs(after, agent=agent)))
    assert (found.change, found.p is not None) == (change, tested)


def test_each_model_is_compared_with_itself():
    def suite(**models):
        made = (runs(letters, agent="claude", model_reported=m) for m, letters in models.items())
        return results([attempt for attempts in made for attempt in attempts])

    found = compare(suite(x="ppppp", y="ggggg"), suite(z="p", y="ggggg", x="ggggg"))
    assert [(c.after.model, c.change) for c in found] == [
        ("x", Change.REGRESSION),
        ("y", Change.NOISE),
        ("z", Change.NEW),
    ]


def test_a_regression_fails_only_when_asked(qs):
    good, bad = sweep("a", runs("p")), sweep("b", runs("g"))
    assert qs("diff", good, bad).status == 0
    assert qs("diff", bad, good, "--fail-on-regression").status == 0
    failed = qs("diff", good / "results.json", bad, "--fail-on-regression")
    assert failed.status == 1
    assert "[regression] a (replay): 1/1 passed -> 0/1 passed" in failed.out
    assert "docs/start.md:12" in failed.out


def test_it_says_when_the_samples_could_never_have_shown_a_difference(qs):
    a, b = sweep("a", runs("ppp", agent="claude")), sweep("b", runs("ggg", agent="claude"))
    assert "No outcome of 3 against 3 attempts could have shown" in qs("diff", a, b).out


def met(page, version, *more):
    packages = [("dep", version), ("steady", "1"), *((name, "1") for name in more)]
    return {
        "page_hashes": {"start.md": page, "steady.md": "0"} | dict.fromkeys(more, "1"),
        "downloads": [Package(ecosystem="pypi", name=n, version=v) for n, v in packages],
    }


def test_changed_docs_and_a_moved_dependency_are_told_apart(qs):
    before = sweep("before", runs("p", **met("1", "1.0", "not-reached")))
    edited = qs("diff", before, sweep("edited", runs("g", **met("2", "1.0")))).out
    moved = qs("diff", before, sweep("moved", runs("g", **met("1", "2.0")))).out
    assert "docs changed: start.md" in edited
    assert "dependency moved" not in edited
    assert "dependency moved: dep (pypi) 1.0 -> 2.0" in moved
    assert "No page that both runs read has changed" in moved
    assert not any(word in edited + moved for word in ("steady", "not-reached"))


def test_other_conditions_are_named(qs):
    a, b = sweep("a", runs("p", image="node:20")), sweep("b", runs("g", image="node:22"))
    assert "conditions differ: image node:20 -> node:22" in qs("diff", a, b).out
