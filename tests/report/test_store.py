import json
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from quickstarted.errors import UsageError
from quickstarted.report.files import JOURNAL, append_line
from quickstarted.report.reading import load_results
from quickstarted.report.store import RunStore
from tests.report.samples import results, run, runs, sweep, usual_events, write_trace

OUT, RUNS = Path("out"), Path(".quickstarted/runs")


def tree(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def plant(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def test_a_run_leaves_results_a_page_and_a_folder_for_each_attempt():
    assert set(tree(sweep("one", runs("p")))) == {
        "results.json",
        "report.html",
        "a/trace.jsonl",
        "a/report.md",
    }
    two = sweep("two", runs("pg"))
    assert {"a/attempt-1/report.md", "a/attempt-2/trace.jsonl"} < set(tree(two))
    assert load_results(two).runs[1].trace == "a/attempt-2/trace.jsonl"


def test_runs_without_out_get_a_new_folder_each_which_git_ignores():
    subprocess.run(["git", "init", "-q"], check=True)
    folders = {sweep(None, runs("p")), sweep(None, runs("p"))}
    assert [folder.parent for folder in folders] == [RUNS.absolute()] * 2
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""


def test_results_exist_from_the_start_and_say_interrupted_until_the_end():
    with RunStore.open(OUT, tasks={"a": ""}, repeat=2) as store:
        assert load_results(OUT).interrupted
        store.add(run("p"))
        so_far = load_results(OUT)
        assert (so_far.interrupted, so_far.totals.runs) == (True, 1)
        store.add(run("g", attempt=2))
        finished = store.finish(False)
    assert not finished.interrupted
    assert load_results(OUT).model_dump() == finished.model_dump()


def test_results_are_whole_while_threads_add_to_them():
    attempts = runs("pg" * 15, "a") + runs("gp" * 15, "b")
    with RunStore.open(OUT, tasks={"a": "", "b": ""}, repeat=30) as store:

        def add_and_read(attempt):
            store.add(attempt)
            return load_results(OUT).totals.runs

        with ThreadPoolExecutor(8) as pool:
            assert max(pool.map(add_and_read, attempts)) == 60


@pytest.fixture
def killed(monkeypatch):
    """A long run that was killed after 150 of its 200 attempts, while it recorded the next."""
    monkeypatch.setattr("quickstarted.report.store._WRITING_SHARE", 1e-12)
    attempts = runs("pg" * 50, "a") + runs("pi" * 50, "b")
    with RunStore.open(OUT, tasks={"a": "fingerprint", "b": "fingerprint"}, repeat=100) as store:
        for attempt in attempts[:150]:
            store.add(attempt)
    append_line(OUT / JOURNAL, attempts[150].model_dump_json().encode()[:-9])
    return attempts


def test_a_long_run_stops_replacing_its_results_and_loses_none_when_killed(killed):
    assert json.loads((OUT / "results.json").read_bytes())["totals"]["runs"] == 100
    found, expected = load_results(OUT), results(killed[:150])
    assert found.interrupted
    assert (found.tasks, found.totals) == (expected.tasks, expected.totals)


def test_resume_takes_in_the_journal_and_leaves_none(killed):
    sweep(OUT, runs("h" * 100, "a") + runs("h" * 100, "b"), resume=True)
    tasks = json.loads((OUT / "results.json").read_bytes())["tasks"]
    classes = "".join(each["classification"][0] for task in tasks for each in task["runs"])
    assert classes == "pd" * 50 + "pi" * 25 + "h" * 50
    assert not (OUT / JOURNAL).exists()


def test_a_journal_moves_away_with_its_run(killed):
    assert load_results(sweep(OUT, runs("p"), stop_after=0)).totals.runs == 0
    assert [load_results(moved).totals.runs for moved in RUNS.iterdir()] == [150]


def test_an_attempt_that_is_in_both_files_counts_once(killed):
    append_line(OUT / JOURNAL, killed[0].model_dump_json().encode())
    append_line(OUT / JOURNAL, killed[151].model_dump_json().encode())
    assert load_results(OUT).totals.runs == 151


def test_a_write_that_fails_leaves_the_earlier_results():
    with RunStore.open(OUT, tasks={"a": ""}, repeat=2) as store:
        store.add(run("p"))
        before, limits = tree(OUT), resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
        try:
            with pytest.raises(OSError, match="too large"):
                store.add(run("g", attempt=2, reason="x" * 2**21))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert tree(OUT) == before
    assert load_results(OUT).totals.runs == 1


def test_an_earlier_run_moves_away_whole_and_other_files_stay():
    earlier = tree(sweep(OUT, runs("pg", "old") + runs("pp", "a")))
    mine = ["notes.txt", "a/notes.txt", "old/attempt-1/notes.txt", "other/report.md"]
    for name in mine:
        plant(OUT / name)
    sweep(OUT, runs("p", "a"))
    (moved,) = RUNS.iterdir()
    assert tree(moved) == earlier
    assert set(tree(OUT)) == {*mine, "results.json", "report.html", "a/trace.jsonl", "a/report.md"}
    assert not (OUT / "old/attempt-2").exists()


def test_a_kept_workspace_moves_with_its_run_and_a_folder_of_the_users_stays():
    sweep(OUT, runs("p", "a", sandbox="ab12") + runs("p", "b"))
    plant(OUT / "a/workspace/app.py")
    plant(OUT / "b/workspace/app.py")
    sweep(OUT, runs("p"))
    (moved,) = RUNS.iterdir()
    assert [name for name in tree(moved) if "app" in name] == ["a/workspace/app.py"]
    assert [name for name in tree(OUT) if "app" in name] == ["b/workspace/app.py"]


def test_an_earlier_run_moves_across_file_systems():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as far:
        assert Path(far).stat().st_dev != Path().stat().st_dev
        earlier = tree(sweep(far, runs("pg")))
        sweep(far, runs("p"))
    assert [tree(moved) for moved in RUNS.iterdir()] == [earlier]


def test_a_run_killed_before_its_first_result_moves_too():
    with RunStore.open(OUT, tasks={"old": ""}) as store:
        write_trace(store.attempt_dir("old", 1) / "trace.jsonl", usual_events(run()))
    sweep(OUT, runs("p"))
    assert [set(tree(moved)) for moved in RUNS.iterdir()] == [{"results.json", "old/trace.jsonl"}]


@pytest.mark.parametrize("name", ["results.json", JOURNAL, "report.html", "a", "a/report.md"])
def test_a_file_of_the_users_is_never_overwritten(name):
    plant(OUT / name, "{}")
    with pytest.raises(UsageError, match=f"out/{name} .*another --out"):
        sweep(OUT, runs("p"))
    assert tree(OUT) == {name: b"{}"}


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("out", "."),
        ("out/a", "."),
        ("out/a/trace.jsonl", "new"),
        ("out/a/report.md", "new"),
        ("out/results.json", "new"),
        ("out/report.html", "new"),
        (f"out/{JOURNAL}", "new"),
        (".quickstarted", "."),
        (".quickstarted/runs", "."),
        (".quickstarted/.gitignore", "new"),
    ],
)
def test_nothing_is_written_through_a_planted_link(tmp_path, link, target):
    outside = tmp_path / "outside"
    outside.mkdir()
    Path(link).parent.mkdir(parents=True, exist_ok=True)
    Path(link).symlink_to(outside / target)
    with pytest.raises(UsageError, match="symbolic link"):
        sweep(OUT if link.startswith("out") else None, runs("p"))
    assert list(outside.iterdir()) == []


def test_planted_results_cannot_have_files_moved_from_outside_their_folder():
    data = json.loads((sweep(OUT, runs("p")) / "results.json").read_bytes())
    data["sweep"]["tasks"]["../docs"] = ""
    plant(OUT / "results.json", json.dumps(data))
    plant(Path("docs/report.md"))
    with pytest.raises(UsageError, match="cannot be named"):
        sweep(OUT, runs("p"))
    assert Path("docs/report.md").exists()


@pytest.mark.parametrize("name", ["..", "results.json", "Report.html"])
def test_a_task_cannot_take_a_name_that_the_folder_needs(name):
    with pytest.raises(UsageError, match="cannot be named"):
        sweep(OUT, runs("p", name))


def test_a_second_process_is_kept_out_until_the_first_is_killed():
    hold = (
        "import pathlib; from quickstarted.report.store import RunStore\n"
        "with RunStore.open(pathlib.Path('out'), tasks={'a': ''}): input('held\\n')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], **pipes) as first:
        assert first.stdout.readline() == b"held\n"
        with pytest.raises(UsageError, match="Another qs"):
            sweep(OUT, runs("p"))
        first.kill()
    assert load_results(sweep(OUT, runs("p"))).totals.runs == 1


def test_resume_runs_only_what_is_left():
    sweep(OUT, runs("pgii"), stop_after=2)
    whole = load_results(sweep(OUT, runs("hhpp"), resume=True))
    assert [attempt.classification[0] for attempt in whole.runs] == list("pdpp")
    assert not whole.interrupted


@pytest.mark.parametrize(("letter", "stop"), [("b", "max_spend"), ("h", "api_rejected")])
def test_resume_repeats_an_attempt_that_the_suites_own_stop_cut_short(letter, stop):
    sweep(OUT, [run("g"), run(letter, attempt=2, stop_reason=stop)])
    (task,) = load_results(sweep(OUT, runs("pp"), resume=True)).tasks
    assert (task.attempts, task.passes, task.discarded) == (2, 1, {})


def test_resume_without_out_takes_the_latest_run():
    sweep(None, runs("pp", "old"), stop_after=1)
    latest = sweep(None, runs("pp"), stop_after=1)
    assert sweep(None, runs("pp"), resume=True) == latest


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tasks": {"a": "edited"}}, "model or image of 'a' differs"),
        ({"tasks": {"a": "fingerprint", "b": ""}}, "did not have the task 'b'"),
        ({"tasks": {"b": ""}}, "had the task 'a'"),
        ({"repeat": 3}, "--repeat 2"),
        ({"shard": (1, 2)}, "no shard"),
    ],
)
def test_resume_refuses_a_changed_sweep(change, message):
    before = tree(sweep(OUT, runs("pp"), stop_after=1))
    with pytest.raises(UsageError, match=message):
        sweep(OUT, runs("pp"), resume=True, **change)
    assert tree(OUT) == before


@pytest.mark.parametrize("out", [None, OUT])
def test_resume_needs_a_run(out):
    with pytest.raises(UsageError, match="no run"):
        sweep(out, runs("p"), resume=True)
