import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from quickstarted.events import Tokens
from quickstarted.report import text
from quickstarted.results import Sweep
from quickstarted.verdict.statistics import fisher, is_significant, smallest_p, wilson
from quickstarted.verdict.summary import exit_status, planned, summarize
from tests.report.samples import results, run, runs

quick = settings(derandomize=True, deadline=None, max_examples=100, database=None)
samples = st.integers(1, 400).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@quick
@given(samples)
def test_wilson_agrees_with_scipy(sample):
    expected = stats.binomtest(*sample).proportion_ci(method="wilson")
    assert wilson(*sample) == pytest.approx(tuple(expected), abs=1e-12)


def scipy_fisher(a, n, b, m):
    return stats.fisher_exact([[a, n - a], [b, m - b]]).pvalue


@quick
@given(samples, samples)
def test_fisher_agrees_with_scipy(a, b):
    assert fisher(*a, *b) == pytest.approx(scipy_fisher(*a, *b), rel=1e-8)


@pytest.mark.parametrize(("n", "m"), [(1, 1), (3, 3), (4, 4), (2, 7), (6, 5)])
def test_smallest_p_is_the_least_of_all_tables(n, m):
    tables = list(itertools.product(range(n + 1), [n], range(m + 1), [m]))
    expected = [scipy_fisher(*table) for table in tables]
    assert [fisher(*table) for table in tables] == pytest.approx(expected)
    assert smallest_p(n, m) == pytest.approx(min(expected))


def test_exactly_one_in_twenty_is_not_significant():
    assert not is_significant(fisher(1, 1, 0, 19))
    assert is_significant(fisher(1, 1, 0, 20))


def test_only_passes_and_gaps_count_in_the_rate():
    (task,) = summarize(runs("pppgbbihr"))
    assert (task.attempts, task.passes, task.evidential_runs, task.pass_rate) == (9, 3, 4, 0.75)
    assert task.pass_rate_interval == wilson(3, 4)
    assert task.discarded == {
        "agent_refusal": 1,
        "budget_exhausted": 2,
        "harness_error": 1,
        "infra_error": 1,
    }


def test_skips_are_counted_apart():
    (task,) = summarize(runs("ss"))
    assert (task.skipped, task.discarded, task.pass_rate) == (2, {}, None)


@pytest.mark.parametrize("field", ["agent", "model_reported", "image", "image_id"])
def test_rates_are_never_pooled(field):
    attempts = runs("pp", **{field: "one"}) + runs("g", first=3, **{field: "two"})
    assert [task.pass_rate for task in summarize(attempts)] == [1, 0]


def test_an_attempt_that_ended_before_it_knew_its_model_or_image_is_no_group():
    asked = {"agent": "claude", "model": "alias", "image": "python"}
    attempts = [
        run("h", attempt=1, **asked),
        run("i", attempt=2, image_id="sha256:1", **asked),
        run("p", attempt=3, image_id="sha256:1", model_reported="dated", **asked),
    ]
    for order in itertools.permutations(attempts):
        (task,) = summarize(order)
        assert (task.model, task.image_id) == ("dated", "sha256:1")
        assert [attempt.attempt for attempt in task.runs] == [1, 2, 3]


def test_our_image_is_one_image_wherever_it_was_built():
    built = [run("p", attempt=n, image_id=str(n), image_recipe="ours:1") for n in (1, 2)]
    assert [task.attempts for task in results(built).tasks] == [2]


def test_the_summary_tells_two_images_apart():
    shown = text.summary(results(runs("p", image_id="111") + runs("g", first=2, image_id="222")))
    assert "replay on 111" in shown
    assert "replay on 222" in shown


def test_the_summary_gives_the_rate_had_the_discarded_failed():
    shown = text.summary(results(runs("pppi", agent="claude")))
    assert "3/3 passed, 100% (95% interval 44% to 100%)" in shown
    assert "service unavailable (1). Had they failed, the rate would be 75%." in shown


def test_one_gap_in_many_attempts_is_not_rounded_to_all_passed():
    assert "299/300 passed, 99%" in text.summary(results(runs("g" + "p" * 299)))


@pytest.mark.parametrize(
    ("letters", "budget", "advice"),
    [
        ("bbp", "max_turns", "Raise max_turns under budgets"),
        ("bbp", "memory", "Raise --memory"),
        ("bbpp", "max_turns", None),
    ],
)
def test_a_budget_that_ended_most_attempts_is_named(letters, budget, advice):
    shown = text.summary(results(runs(letters, budget=budget)))
    assert advice in shown if advice else "Raise" not in shown


def test_totals_name_the_models_without_a_price():
    tokens = Tokens(input=10, cache_read=5)
    priced = runs("pp", "a", model_reported="dear", tokens=tokens, estimated_cost_usd=0.25)
    totals = results(priced + runs("p", "b", model_reported="local", tokens=tokens)).totals
    assert totals.tokens == Tokens(input=30, cache_read=15)
    assert (totals.estimated_cost_usd, totals.unpriced_models) == (0.5, ["local"])


@pytest.mark.parametrize(
    ("tasks", "status", "strict_status"),
    [
        (["p"], 0, 0),
        (["pi"], 0, 0),
        (["p", "s"], 0, 0),
        (["pg"], 1, 1),
        (["g", "h"], 1, 1),
        (["p", "h"], 2, 1),
        (["s"], 2, 1),
        ([], 2, 1),
    ],
)
def test_exit_status(tasks, status, strict_status):
    suite = results([a for n, letters in enumerate(tasks) for a in runs(letters, f"t{n}")])
    assert (exit_status(suite, False), exit_status(suite, True)) == (status, strict_status)


def test_an_interruption_outranks_a_gap():
    assert exit_status(results(runs("g"), interrupted=True), True) == 130


def test_a_task_that_the_suite_never_reached_gave_no_evidence():
    assert exit_status(results(runs("p", "a"), sweep=Sweep(tasks={"a": "", "b": ""}))) == 2


def test_a_shard_without_attempts_exits_0():
    assert exit_status(results([], sweep=Sweep(tasks={"a": ""}, shard=(2, 2))), True) == 0


@quick
@given(st.permutations("abcde"), st.integers(1, 6), st.integers(1, 40))
def test_shards_split_a_sweep_evenly_whatever_the_order_of_tasks(names, repeat, count):
    orders = itertools.cycle([names, names[::-1]])
    shards = [
        planned(Sweep(tasks=dict.fromkeys(next(orders), ""), shard=(i + 1, count)), repeat)
        for i in range(count)
    ]
    everything = list(itertools.product("abcde", range(1, repeat + 1)))
    assert sorted(itertools.chain(*shards)) == everything
    assert max(map(len, shards)) - min(map(len, shards)) <= 1
