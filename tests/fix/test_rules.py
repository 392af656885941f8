"""What each rule proposes. The end-to-end tests show that reruns confirm it."""

# ruff: noqa: RUF001
import pytest

from quickstarted.fix import imports, names, outputs, spelling


def fenced(text, language="sh"):
    return f"```{language}\n{text}\n```\n\n"


@pytest.mark.parametrize(
    ("rule", "wrong", "right"),
    [
        (spelling.typography, "acme –port 1 —v", "acme --port 1 -v"),
        (spelling.typography, "acme “it’s” 'a – b'", "acme \"it’s\" 'a – b'"),
        (spelling.typography, "npm test — –watch", "npm test -- --watch"),
        (spelling.quoting, "pip install a>=1,<2 b[x] c==1", 'pip install "a>=1,<2" "b[x]" c==1'),
        (spelling.quoting, "curl localhost:80/?a=1&b=2", 'curl "localhost:80/?a=1&b=2"'),
        (spelling.quoting, "export A=x:1 y:2", 'export A="x:1 y:2"'),
        (spelling.quoting, "sudo echo x >> /etc/a", "echo x | sudo tee -a /etc/a"),
    ],
)
def test_a_command_is_spelt_as_a_shell_takes_it(page, rule, wrong, right):
    assert page(fenced(wrong)).proposals(rule, wrong, "not a valid identifier")[0] == fenced(right)


@pytest.mark.parametrize(
    ("wrong", "output", "right"),
    [
        ("pip instal a", 'ERROR: unknown command "instal" - maybe you meant "install"', "install"),
        ("acme --prot 1", "No such option: --prot (Possible options: --help, --port)", "--port"),
        (
            "git stats",
            "git: 'stats' is not a git command.\n\nThe most similar command is\n\tstatus",
            "status",
        ),
    ],
)
def test_the_tools_suggestion_replaces_the_word_that_it_names(page, wrong, output, right):
    expected = wrong.replace(wrong.split()[1], right)
    assert page(fenced(wrong)).proposals(names.suggestion, wrong, output) == [fenced(expected)]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [("python app.py", "python main.py"), ("uvicorn app:app", "uvicorn main:app")],
)
def test_a_command_gets_the_name_under_which_the_page_saves_the_file(page, wrong, right):
    start = "Create `main.py`:\n\n" + fenced("import os\napp = os.sep\nprint(app)", "python")
    found = page(start + fenced(wrong)).proposals(names.file_name, wrong, "Cannot find app")
    assert found == [start + fenced(right)]


def test_a_cd_gets_the_prompt_of_its_block(page):
    text = fenced("$ acme new demo\n$ acme build", "console")
    found = page(text).proposals(names.missing_cd, "acme build", "No project found")
    assert found == [text.replace("$ acme build", "$ cd demo\n$ acme build")]


@pytest.mark.parametrize(
    ("language", "wrong", "name", "right"),
    [
        ("python", "from acme import a\na(b())", "b", "from acme import a, b\na(b())"),
        (
            "pycon",
            ">>> import acme\n>>> Path()",
            "Path",
            ">>> from pathlib import Path\n>>> import acme\n>>> Path()",
        ),
        ("js", 'import { a } from "acme"\na(b())', "b", 'import { a, b } from "acme"\na(b())'),
        (
            "js",
            'import a from "acme"\na(path.sep)',
            "path",
            'import path from "node:path"\nimport a from "acme"\na(path.sep)',
        ),
    ],
)
def test_an_import_is_added_in_the_style_of_the_block(page, language, wrong, name, right):
    output = f"NameError: name '{name}' is not defined"
    output = f"ReferenceError: {name} is not defined" if language == "js" else output
    found = page(fenced(wrong, language)).proposals(
        imports.missing_import, wrong.split("\n")[1], output
    )
    assert found[0] == fenced(right, language)


def test_new_output_keeps_the_comment_and_the_quotes_around_it(page):
    text = fenced("import a from 'acme';\na('old'); //=> \"old\"", "js")
    found = page(text).proposals(outputs.shown_output, "//=>", shown='"old"', printed="'new'")
    assert found == [text.replace('"old"', '"new"')]


def test_the_name_that_is_imported_is_the_first_that_was_missing(page):
    text = fenced(">>> import acme\n>>> x = Path()\n>>> x", "pycon")
    first, last = (f"NameError: name '{name}' is not defined" for name in ("Path", "x"))
    output = f"Traceback (most recent call last):\n{last}"
    found = page(text).proposals(imports.missing_import, "Path()", output, error=first)
    assert "from pathlib import Path" in found[0]


@pytest.mark.parametrize(
    ("saved", "output"),
    [("print(1)", "ValueError in app.py"), ("PORT = 1", "can't open file 'app.py'")],
)
def test_a_failing_program_is_not_swapped_for_another_file(page, saved, output):
    text = "Create `main.py`:\n\n" + fenced(saved, "python") + fenced("python app.py")
    assert not page(text).proposals(names.file_name, "python app.py", output)


def test_a_check_that_finds_faults_is_not_moved_to_another_folder(page):
    text = fenced("mkdir empty\nacme lint")
    assert not page(text).proposals(names.missing_cd, "acme lint", "a.py:1: unused import")


def test_output_after_the_first_result_is_not_changed_on_a_doubt(page):
    text = fenced(">>> import acme\n>>> acme.users()\n['Ada']", "pycon")
    fields = {"shown": "['Ada']", "printed": "['Bob']"}
    assert page(text).proposals(outputs.shown_output, "['Ada']", **fields)
    assert not page(text).proposals(outputs.shown_output, "['Ada']", is_gap=False, **fields)
