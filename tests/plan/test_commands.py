import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.events import Block
from quickstarted.plan.steps import PlanError
from tests.plan.conftest import commands, plan_of, sh


def _lines(block):
    return [(step.origin.line, step.command) for step in plan_of(block).steps]


@pytest.mark.parametrize("language", ["sh", "console", "text", ""])
@pytest.mark.parametrize(
    "prompt",
    [
        "$ ",
        "% ",
        "> ",
        "\u276f ",
        "(venv) $ ",
        "(.venv)$ ",
        "me@box:~/app$ ",
        "root@box:/# ",
        "~ $ ",
    ],
)
def test_prompts_and_sample_output_are_left_out(prompt, language):
    text = f"{prompt}pip install acme\nIt's done (100%)\n\n{prompt}acme greet\nhello"
    assert _lines(sh(text, language=language)) == [(1, "pip install acme"), (4, "acme greet")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# first\nnosuch\n\ntouch done", [(2, "nosuch"), (4, "touch done")]),
        ("a \\\n  b\nc", [(1, "a \\\n  b"), (3, "c")]),
        ("a &&\n  b |\n  c\nd", [(1, "a &&\n  b |\n  c"), (4, "d")]),
        ("f() {\n  a\n}\nf", [(1, "f() {\n  a\n}"), (4, "f")]),
        ("cat <<EOF\n$ a\n# it's\nEOF\nb", [(1, "cat <<EOF\n$ a\n# it's\nEOF"), (5, "b")]),
        ("$ a \\\n    b\nout\n$ c", [(1, "a \\\n    b"), (4, "c")]),
        ("$ a \\\n> b\nout", [(1, "a \\\nb")]),
        ("$ for x in a; do\n> b\n> done\nout", [(1, "for x in a; do\nb\ndone")]),
        ("$ cat <<EOF\n> a\n> EOF\na\n$ b", [(1, "cat <<EOF\na\nEOF"), (5, "b")]),
        ("$ cat <<EOF\n> quote\n$ a\nEOF\nout", [(1, "cat <<EOF\n> quote\n$ a\nEOF")]),
        ("$ a '{\n  \"b\": 1\n}'\n{}", [(1, "a '{\n  \"b\": 1\n}'")]),
        ("$ echo 'open\nout\n$ b 'c'", [(1, "echo 'open"), (3, "b 'c'")]),
        ("$ npm test\n> app@1.0.0 test\n  % Total\n% x", [(1, "npm test")]),
        ("// Run it\n$ a\n// It works", [(2, "a")]),
        ("cd app\n$ a\nout", [(1, "cd app"), (2, "a")]),
        ("# apt-get install jq\nReading lists...", [(1, "apt-get install jq")]),
        ("# npm install works too\nyarn add acme", [(2, "yarn add acme")]),
        ("git clone <url>\ncd app", [(2, "cd app")]),
        ("a\nif b; then\nc", [(1, "a"), (2, "if b; then\nc")]),
        (". v/bin/activate\nv\\Scripts\\activate\na", [(1, ". v/bin/activate"), (3, "a")]),
    ],
)
def test_each_command_keeps_its_line(text, expected):
    assert _lines(sh(text)) == expected


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (sh("pip install acme\nacme greet", language=""), ["pip install acme", "acme greet"]),
        (sh("pipp install acme", language=""), ["pipp install acme"]),
        (sh("npn i acme", language=""), ["npn i acme"]),
        (sh("pyton app.py", language=""), ["pyton app.py"]),
        (sh("Pip install acme", language="console"), ["Pip install acme"]),
        (sh("pip install acme,", language=""), ["pip install acme,"]),
        (sh("ls\nCd a\nnpm run b\nDone.", language="console"), ["ls", "Cd a", "npm run b"]),
        (sh("$ Pytest\n1 passed", language="pytest"), ["Pytest"]),
        (sh("$ acme new\n    --name a\nmade"), ["acme new\n    --name a"]),
        (sh("$ acme --help\n    --name a"), ["acme --help"]),
        (sh("mkdirr a\ncd a", language=""), ["mkdirr a", "cd a"]),
        (sh("npm test\n\nAll good!", language="text"), ["npm test"]),
        (sh("acme greet", language="console"), ["acme greet"]),
        (sh("$ pytest\n1 passed", language="pytest"), ["pytest"]),
        (sh("pip install acme", language="python"), ["pip install acme"]),
        (sh("acme greet", title="Terminal"), ["acme greet"]),
        (sh("acme greet", before="This prints the output:"), ["acme greet"]),
        (sh("npx acme", language="npm"), ["npx acme"]),
        (sh("acme apply --yes", language=""), ["acme apply --yes"]),
        (sh("$ acme\nhello", title="Output"), ["acme"]),
        (sh("Acme greet"), ["Acme greet"]),
        (sh("node app.js", title="app.js"), ["node app.js"]),
    ],
)
def test_what_a_reader_would_type_is_run(block, expected):
    assert commands(block) == expected


def test_a_program_that_the_page_installed_is_plainly_a_command():
    bare = sh("acme greet", language="")
    assert commands(sh("ls"), bare) == ["ls"]
    assert commands(sh("pip install 'acme[cli]'"), bare)[-1] == "acme greet"


@pytest.mark.parametrize(
    ("block", "reason"),
    [
        (sh("hello world", language=""), "not plainly commands"),
        (sh("npm notice created a lockfile", language=""), "not plainly commands"),
        (sh("export default {\n}", language=""), "not plainly commands"),
        (sh("tests run: 5", language=""), "not plainly commands"),
        (sh("Please install acme first", language=""), "not plainly commands"),
        (sh("Done. Now:\nnpm run dev", language=""), "not plainly commands"),
        (sh("python = 3", language="text"), "not plainly commands"),
        (sh("> app@1.0.0 dev\n> vite", language="console"), "sample output"),
        (sh("Hello, World!", before="You should see:"), "sample output"),
        (sh("hello", title="Output"), "sample output"),
        (sh("pod/acme created", before="Apply it.\n**Result**"), "sample output"),
        (sh("app\n├── a.py"), "sample output"),
        (sh("Server started", language="console"), "sample output"),
        (sh("pip install acme", language="powershell"), "for Windows"),
        (sh("C:\\> pip install acme", language=""), "for Windows"),
        (sh("> mkdir a\n> py -3 -m venv v", language="text"), "for Windows"),
        (sh(".venv\\Scripts\\activate"), "for Windows"),
        (sh("source v/bin/activate.fish", language="fish"), "not bash"),
        (sh("puts 1", language="ruby"), "no file name"),
        (sh("# nothing to do"), "only comments"),
    ],
)
def test_other_blocks_are_skipped_with_the_reason(block, reason):
    entry = plan_of(block, sh("ls")).entries[0]
    assert entry.action == "skip"
    assert reason in entry.reason


def test_an_unfilled_placeholder_is_named_and_html_is_not():
    [entry] = plan_of(sh('acme "<b>x</b>" <in.txt >out\nacme <your-name>')).entries
    assert entry.reason == "1 command; 1 left out: it has the placeholder <your-name>"


def test_the_terminal_s_state_carries_over_and_the_first_failure_stops(replay):
    blocks = sh("mkdir a\ncd a\nf() { basename $PWD; }"), sh("$ f\na\n$ false\n$ echo late")
    assert replay(plan_of(*blocks)) == ("a\n", (1, 3))


_ROWS = ["$ a", "a \\", "> b", "cat <<E", "E", "'", "if a; then", "fi", "", "# c", ">>> x", "... y"]
_ROWS += ["python", "$", "  $ b", "% c", "é {", "}", "# apt install x", "$ python"]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.lists(st.sampled_from(_ROWS), min_size=1, max_size=8),
    st.sampled_from(["sh", "", "console", "python"]),
)
def test_any_block_is_listed_and_its_steps_stand_on_their_lines(rows, language):
    try:
        plan = plan_of(sh("\n".join(rows), language=language))
    except PlanError as error:
        assert [entry.action for entry in error.entries] == ["skip"]
        return
    lines = [step.origin.line for step in plan.steps if step.kind == "command"]
    assert lines == sorted(lines)
    for step in plan.steps:
        if step.kind == "command":
            assert step.typed.split("\n")[0].strip() in rows[step.origin.line - 1]


def test_a_manager_that_the_page_has_worked_with_is_kept():
    blocks = sh("poetry add acme"), sh("poetry run acme go"), sh("pip install acme")
    assert "poetry run acme go" in commands(*blocks)


def test_two_spellings_of_an_option_are_a_synopsis():
    assert commands(sh("acme go"), sh("acme --fast/--no-fast")) == ["acme go"]


def test_an_import_that_only_a_bundler_resolves_is_not_run():
    example = Block(text='import Job from "acme/job?worker";\nnew Job();', language="js")
    assert "needs a bundler" in plan_of(sh("acme go"), example).entries[1].reason


def test_a_generator_that_reads_a_file_makes_no_project():
    assert plan_of(sh("acme generate --path ./api.json")).steps[0].role == "use"


def test_an_install_with_an_unknown_manager_is_an_alternative():
    assert commands(sh("pip install acme\nzorpm install acme")) == ["pip install acme"]


def test_an_extra_is_installed_if_a_name_in_an_example_has_it():
    example = Block(text="import acme\nacme.ImageWriter()", language="python")
    blocks = sh("pip install acme"), sh("pip install 'acme[images]'"), example
    assert "pip install 'acme[images]'" in commands(*blocks)


def test_zsh_names_what_a_continuation_prompt_waits_for():
    assert commands(sh("% cat <<EOF\nheredoc> a\nheredoc> EOF\na")) == ["cat <<EOF\na\nEOF"]


def test_the_release_is_installed_where_it_is_the_alternative_to_a_beta():
    blocks = sh("pip install wheel"), sh("pip install acme==2.0b1")
    assert "pip install acme==1.0" in commands(*blocks, sh("pip install acme==1.0", before="or"))


def test_a_bare_or_between_two_installs_is_no_command():
    assert commands(sh("npm install acme\n\nor\n\nyarn add acme")) == ["npm install acme"]


def test_an_extra_that_is_offered_with_or_is_installed_for_its_command():
    extra = sh("pip install 'acme[standard]'", before="or, with the command:")
    assert extra.text in commands(sh("pip install acme"), extra, sh("acme run"))


@pytest.mark.parametrize("name", ["acme-NAME", "PACKAGE"])
def test_a_name_in_capitals_is_not_installed_since_it_may_be_a_strangers(name):
    assert commands(sh("pip install Flask-WTF"), sh(f"pip install {name}")) == [
        "pip install Flask-WTF"
    ]


def test_a_clone_of_the_installed_package_is_an_alternative():
    clone = sh("git clone https://git.test/acme-python.git\npip install acme-python/")
    assert commands(sh("pip install acme"), clone) == ["pip install acme"]


def test_a_first_comment_may_give_the_file_name_in_brackets():
    data = Block(text="# Data file (data.yaml)\n- a", language="yaml")
    assert plan_of(data).steps[0].file == "data.yaml"
