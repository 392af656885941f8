from pathlib import Path

import pytest

from quickstarted.events import Tokens
from quickstarted.report.reading import load_results
from tests.report.samples import runs, sweep

SPENT = {"tokens": Tokens(input=7, output=3), "estimated_cost_usd": 0.1}
ATTEMPTS = runs("pgp", "b", **SPENT) + runs("ipp", "a", **SPENT)


def shard(index, count, name=None, **options):
    return sweep(f"shards/{name or index}", ATTEMPTS, shard=(index, count), **options)


@pytest.mark.parametrize("count", [1, 4, 8])
def test_merged_shards_equal_one_run(qs, count):
    shards = [shard(index, count) for index in range(count, 0, -1)]
    assert qs("merge", *shards, "--out", "all").status == 0
    merged, whole = load_results(Path("all")), load_results(sweep("whole", ATTEMPTS))
    timing = {"generated_at", "duration_seconds"}
    assert merged.model_dump(exclude=timing) == whole.model_dump(exclude=timing)
    assert all(Path("all", run.trace).is_file() for run in merged.runs)
    assert "telemetry.test" in Path("all/report.html").read_text(encoding="utf-8")


def test_a_folder_of_shards_can_be_merged_and_judged(qs):
    shard(1, 2), shard(2, 2)
    flags = ["--exit-status", "--junit", "junit.xml", "--github-summary"]
    for _ in range(2):
        merged = qs("merge", "shards", "--out", "shards/all", *flags)
        assert merged.status == 1
    assert "::error file=docs/start.md" in merged.out
    assert Path("junit.xml").is_file()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"index": 3, "count": 3}, "missing: 2/3"),
        ({"index": 1, "count": 3, "name": "again"}, "1/3 is repeated"),
        ({"index": 2, "count": 2}, "one of 2 shards"),
        ({"index": 2, "count": 3, "repeat": 2}, "--repeat 2"),
        ({"index": 2, "count": 3, "tasks": {"a": "edited", "b": "fingerprint"}}, "'a' differs"),
    ],
)
def test_shards_that_make_no_whole_are_refused(qs, options, message):
    refused = qs("merge", shard(1, 3), shard(**options), "--out", "all")
    assert refused.status == 3
    assert message in refused.err
    assert not Path("all").exists()


def test_a_whole_run_is_no_shard(qs):
    assert "not a shard" in qs("merge", sweep("whole", ATTEMPTS), "--out", "all").err


def test_a_shard_is_not_overwritten(qs):
    assert "one of the shards" in qs("merge", shard(1, 2), shard(2, 2), "--out", "shards/1").err


def test_a_cut_off_shard_makes_an_interrupted_run_that_can_be_resumed(qs):
    merged = qs("merge", shard(1, 2), shard(2, 2, stop_after=1), "--out", "all")
    assert merged.status == 130
    assert "2 attempts to go" in merged.out
    assert load_results(sweep("all", ATTEMPTS, resume=True)).totals.runs == 6


def test_shards_that_read_different_versions_of_a_page_get_a_rate_each(qs):
    old, new = {"start": "1111111", "faq": "0"}, {"start": "2222222"}
    attempts = runs("gg", page_hashes=old) + runs("pp", first=3, page_hashes=new)
    shards = [sweep(f"shards/{index}", attempts, shard=(index, 2)) for index in (1, 2)]
    merged = qs("merge", *shards, "--out", "all")
    assert [task.pass_rate for task in load_results(Path("all")).tasks] == [0, 1]
    assert "a (replay, version 2222222 of start)  2/2 passed" in merged.out


def test_shards_of_a_run_in_which_nothing_changed_merge_to_a_pass(qs):
    options = {"tasks": {}, "left_out": ["a"]}
    merged = qs(
        "merge", shard(1, 2, **options), shard(2, 2, **options), "--out", "all", "--exit-status"
    )
    assert merged.status == 0
    assert "left out 1 unchanged task: a." in Path("all/report.html").read_text(encoding="utf-8")
