from quickstarted import api


def test_a_task_is_loaded_run_and_read_from_python(project):
    task = api.load_task(project.task(replay=["touch done"]))
    finished = api.run([task], api.RunOptions(repeat=2, out=project.out))
    assert finished.results.tasks[0].pass_rate == 1
    assert api.load_results(finished.directory).runs == finished.results.runs


def test_a_crash_in_one_attempt_costs_that_attempt_alone(project):
    class Crashing(api.Watcher):
        def event(self, task, attempt, event):
            if attempt == 1 and event.type == "check_start":
                raise ZeroDivisionError

    task = api.load_task(project.task(replay=["touch done"]))
    finished = api.run([task], api.RunOptions(repeat=2, out=project.out), Crashing())
    assert [run.classification for run in finished.results.runs] == ["harness_error", "passed"]
    assert (project.out / "report.html").exists()


def test_shards_and_a_resumed_run_add_up_to_the_whole(project):
    project.task(replay=["sleep 1", "touch done"])
    flags = ("--repeat", "4", "--workers", "1", "--shard")
    assert project.qs("run", *flags, "1/2", "--out", "one").status == 0
    with project.start("run", *flags, "2/2", "--out", "two") as qs:
        next(line for line in qs.stdout if "[PASS]" in line)
        qs.terminate()
        qs.communicate()
    assert qs.returncode == 130
    assert project.qs("run", *flags, "2/2", "--out", "two", "--resume").output.count("[PASS]") == 1
    assert project.qs("merge", "one", "two", "--out", "out").results["tasks"][0]["passes"] == 4
    resume = ("run", *flags, "2/2", "--out", "two", "--resume")
    assert project.qs(*resume).status == 0
    assert project.qs(*resume, "--docs-from", "https://docs.acme.test/=tasks").status == 3
    page = (project.root / "README.md").read_text(encoding="utf-8")
    project.write("README.md", page + "More.\n")
    assert project.qs(*resume).status == 3
    project.write("README.md", page)
    project.task(replay=["true"])
    assert project.qs(*resume).status == 3


def test_a_page_is_run_from_python_with_no_task_file(project):
    page = project.write("start.md", "# Start\n\n```console\n$ expr 1 + 1\n2\n```\n")
    (run,) = api.run(api.load_pages([page]), api.RunOptions(out=project.out)).results.runs
    assert (run.classification, run.coverage.compared) == ("passed", 1)
