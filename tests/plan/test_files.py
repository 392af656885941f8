import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.plan.conftest import commands, plan_of, sh


def py(text, **fields):
    return sh(text, language="python", **fields)


@pytest.mark.parametrize(
    ("block", "name"),
    [
        (py("x = 1", title="src/app.py"), "src/app.py"),
        (py("x = 1", title="File: app.py"), "app.py"),
        (py("x = 1", title="-n.py"), "-n.py"),
        (py("x = 1", tab="app.py", group=1), "app.py"),
        (py("# app.py\nx = 1"), "app.py"),
        (py("x = 1", before="Unlike b.py, it is short. Create `app.py` for Node.js:"), "app.py"),
        (py("x = 1", after="Save it as `app.py`. Never call it b.py."), "app.py"),
        (py("x = 1", before="Create `app.py`. This will hold the app:"), "app.py"),
        (py("x = 1", before="Here is the `app.py` file:"), "app.py"),
        (sh("a = 1", language="", before="Create `acme.toml`:"), "acme.toml"),
        (sh("FROM x", language="docker", title="Dockerfile"), "Dockerfile"),
        (sh("echo hi", title="run.sh"), "run.sh"),
        (sh("KEY=1", before="Create a `.env` file:"), ".env"),
    ],
)
def test_a_named_block_is_saved_in_the_current_folder(replay, tmp_path, block, name):
    plan = plan_of(sh("mkdir here && cd here"), block)
    assert (plan.entries[1].action, len(plan.steps)) == ("save", 2)
    assert replay(plan) == ("", None)
    assert (tmp_path / "here" / name).read_text(encoding="utf-8") == block.text + "\n"


@pytest.mark.parametrize(
    "block",
    [
        py("x = 1", title="Example"),
        py("x = 1", title="/etc/app.py"),
        py("x = 1", before="This is what `app.py` does:"),
        py("x = 1", before="Create `data.json` with this script:"),
        py("x = 1", before="Create `app.py`. Here is how the library does it:"),
        sh("Clock(1)", language="", before="Unlike `time.now`, it can create a date:"),
        sh("x()", language="js", title="Node.js"),
        sh("x: 1", language="", before="Add a key, e.g. this one, to `$HOME/.acmerc`:"),
    ],
)
def test_a_block_that_is_not_plainly_a_file_is_not_saved(block):
    assert plan_of(sh("ls"), block).entries[1].action != "save"


def test_the_command_that_makes_a_file_is_not_that_file():
    assert commands(sh("cp .env.example .env", before="Create `.env`:")) == ["cp .env.example .env"]


@settings(
    derandomize=True,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.sampled_from(["QS_EOF", "QS_EOF_", "EOF", "$(x) `y`", "a\\", "'", "\té", ""])))
def test_a_saved_file_has_exactly_the_block_s_text(replay, tmp_path, rows):
    text = "\n".join(["top", *rows])
    plan = plan_of(sh("true"), py(text), save={"top": "a b/$(x)'.py"})
    assert replay(plan) == ("", None)
    assert (tmp_path / "a b/$(x)'.py").read_text(encoding="utf-8") == text + "\n"


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (py("c = 3", title="a.py"), "c = 3\n"),
        (py("a = 1\nc = 3", title="a.py", before="Add c to it:"), "a = 1\nc = 3\n"),
        (py("c = 3", before="Add this to `a.py`:"), "a = 1\nb = 2\nc = 3\n"),
        (py("# ...\nc = 3", title="a.py"), "a = 1\nb = 2\n"),
        (py("    c = 3\nd = 4", title="a.py"), "a = 1\nb = 2\n"),
        (sh(" a = 1\n-b = 2\n+b = 5", language="diff", title="a.py"), "a = 1\nb = 5\n"),
        (sh("-z = 2\n+b = 5", language="diff", title="a.py"), "a = 1\nb = 2\n"),
    ],
)
def test_a_file_shown_again_is_replaced_extended_patched_or_kept(replay, second, expected):
    plan = plan_of(py("a = 1\nb = 2", title="a.py"), second, sh("cat a.py"))
    assert replay(plan) == (expected, None)


def test_an_excerpt_does_not_overwrite_what_a_tool_made(replay):
    excerpts = (py("# ...\nc = 3", title=name) for name in ("made.py", "new.py"))
    plan = plan_of(sh("echo whole > made.py"), *excerpts, sh("cat made.py new.py"))
    assert replay(plan) == ("whole\n# ...\nc = 3\n", None)


def test_a_file_that_the_page_only_shows_is_left_as_a_tool_made_it(replay):
    shown = py("c = 3", before="The result is in the `made.py` file:")
    assert replay(plan_of(sh("echo whole > made.py"), shown, sh("cat made.py"))) == (
        "whole\n",
        None,
    )


def test_comments_beside_keys_for_package_json_are_left_out():
    keys = sh('{"homepage": "http://a.test" // yours\n}', language="json", title="package.json")
    assert """npm pkg set --json -- 'homepage="http://a.test"')""" in commands(sh("ls"), keys)[1]


def test_keys_for_package_json_are_merged_into_it(replay):
    keys = sh('{"scripts": {"test:a": "b c"}}', language="json", title="package.json")
    fake_npm = sh('npm() { printf "%s\\n" "$@"; }')
    assert replay(plan_of(keys, sh("cat package.json")))[0] == keys.text + "\n"
    assert replay(plan_of(fake_npm, keys))[0].endswith('scripts[test:a]="b c"\n')
