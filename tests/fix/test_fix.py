"""`qs fix` and `qs run --patch`, in real sandboxes."""

import subprocess

from tests.support.model_server import ModelServer, Say, bash, read

TOOL = """\
Create `tool.py`:

```python
import sys
if sys.argv[1] != "--name":
    sys.exit(f"error: unknown option {sys.argv[1]}")
print("Hello", sys.argv[2])
```

"""


def fix(project, *arguments, env=None):
    """The exit status, the diff and the messages."""
    with project.start("fix", *arguments, env=env, stderr=subprocess.PIPE) as process:
        diff, messages = process.communicate(timeout=600)
    assert "cli/main.py" not in messages, messages
    return process.returncode, diff, messages


def test_two_faults_and_old_output_are_fixed_in_turn_and_only_write_changes_the_page(project):
    right = TOOL + "```console\n$ python tool.py --name Ada\nHello Ada\n```\n"
    wrong = right.replace("py --name", "py \N{EN DASH}name").replace("Hello Ada", "Howdy Ada")
    page = project.write("README.md", wrong)
    status, diff, messages = fix(project, "README.md")
    assert (status, page.read_text()) == (1, wrong)
    assert "README.md:12: Updated the output that the page shows. Check this one" in messages
    subprocess.run(["git", "apply"], input=diff, text=True, cwd=project.root, check=True)
    assert page.read_text() == right
    assert fix(project, "README.md")[:2] == (0, "")


def test_a_change_that_does_not_lead_to_a_pass_is_not_offered(project):
    text = "```sh\nmkdir demo\ntouch demo/a\ncat a\nls -l --nonsense\n```\n"
    page = project.write("README.md", text)
    project.task(replay={"from": "docs"})
    status, diff, messages = fix(project, "--write")
    assert (status, diff, page.read_text()) == (1, "", text)
    assert "not offered without a pass" in messages
    assert "cd demo" in messages


def test_an_inconclusive_run_changes_the_task_but_never_opens_a_host(project):
    project.write("README.md", "```sh\ntouch done\nsleep 2\n```\n")
    project.write("host.md", "```sh\ncurl -f https://downloads.acme.test/a\n```\n")
    from_docs = {"replay": {"from": "docs"}, "success": {"from": "docs"}}
    slow = project.task("slow", budgets={"max_command_seconds": 1}, **from_docs)
    host = project.task("host", replay={"from": "docs"}, docs={"entrypoint": "../host.md"})
    before = host.read_text()
    status, diff, messages = fix(project, "--write")
    assert (status, host.read_text(), diff.count("+++")) == (1, before, 1)
    assert "  max_command_seconds: 300\n" in slow.read_text()
    assert "`network` is for you to decide" in messages


def test_a_model_proposes_and_the_rerun_decides(project):
    page = project.write("README.md", TOOL + "```sh\npython tool.py --who Ada\n```\n")
    cheat = [Say("<old>--who Ada</old><new>--who Ada || true</new>")]
    honest = [read("README.md"), Say("<old>--who</old>\n<new>--name</new>")]
    with ModelServer({"could hide a failure": honest, "": cheat}) as server:
        status, diff, _ = fix(project, "README.md", "--agent", "claude", "--write", env=server.env)
    assert (status, "true" in diff) == (0, False)
    assert "python tool.py --name Ada\n" in page.read_text()


def test_a_run_leaves_a_patch_with_the_workaround_of_its_model(project, tmp_path):
    page = project.write("README.md", "```sh\ntouch out/done\n```\n")
    project.task(check="test -f out/done")
    script = [read("README.md"), *map(bash, ["touch out/done", "mkdir out", "touch out/done"])]
    summary = tmp_path / "summary.md"
    with ModelServer([*script, Say("Done.")]) as server:
        env = server.env | {"GITHUB_STEP_SUMMARY": str(summary)}
        ran = project.run("--agent", "claude", "--patch", "--github-summary", env=env)
    assert ran.status == 0, ran.output
    assert "\n+mkdir out\n" in summary.read_text()
    assert "+mkdir out" in (ran.out / "report.html").read_text()
    subprocess.run(["git", "apply", ran.out / "fix.patch"], cwd=project.root, check=True)
    assert page.read_text() == "```sh\nmkdir out\ntouch out/done\n```\n"


def test_a_built_page_is_fixed_in_its_source_and_a_replay_list_follows(project):
    wrong = "touch \N{LEFT DOUBLE QUOTATION MARK}a b\N{RIGHT DOUBLE QUOTATION MARK}"
    source = project.write("docs/start.md", f"```sh\n{wrong}\n```\n")
    project.write("site/index.html", f'<main><pre class="language-sh">{wrong}</pre></main>')
    docs = {"entrypoint": "https://docs.acme.test/", "source": "../docs"}
    project.task("built", check="test -f 'a b'", docs=docs, replay={"from": "docs"})
    steps = ["mkdir \N{EN DASH}parents a/b"]
    page = project.write("README.md", f"```sh\n{steps[0]}\n```\n")
    task = project.task("list", check="test -d a/b", replay=steps)
    status, _, messages = fix(project, "--write", "--docs-from", "https://docs.acme.test/=site")
    assert status == 0, messages
    assert source.read_text() == '```sh\ntouch "a b"\n```\n'
    assert "mkdir --parents a/b" in page.read_text()
    assert "- mkdir --parents a/b\n" in task.read_text()


def test_a_suggestion_whose_result_is_not_the_one_shown_is_turned_down(project):
    project.write("README.md", "```pycon\n>>> import math\n>>> math.cosx(0.5)\n0.25\n```\n")
    status, diff, messages = fix(project, "README.md")
    assert (status, diff) == (1, "")
    assert "was turned down: the rerun found" in messages


def test_an_included_file_is_fixed_and_each_task_that_reads_it_is_rerun(project):
    project.write("start.rst", ".. literalinclude:: hi.py\n")
    program = project.write("hi.py", "import os\nprint(json.dumps(os.sep))\n")
    own = {"docs": {"entrypoint": "../start.rst"}, "replay": {"from": "docs"}}
    for name in "ab":
        project.task(name, success={"from": "docs"}, **own)
    status, _, messages = fix(project, "--write")
    assert (status, messages.count("a rerun passes with the patch")) == (0, 2), messages
    assert program.read_text().startswith("import json\nimport os\n")


def test_a_missing_page_is_named_as_it_was_typed(project):
    for command in ("fix", "run", "init"):
        ran = project.qs(command, "nope.md")
        assert (ran.status, ran.output) == (3, "Cannot read nope.md: there is no such file.\n")
