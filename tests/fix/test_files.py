"""A patch keeps a file's markup, and a task's comments."""

import json
import random
import subprocess

import pytest
import yaml

from quickstarted.errors import UsageError
from quickstarted.fix.patch import Patch, Unfit
from quickstarted.fix.yaml_edit import with_value

MARKUPS = {
    "list.md": "1. Run:\n\n   ```sh\n   acme old\n   acme run\n   ```\n",
    "quoted.md": "> ```sh\n> acme old\n> acme run\n> ```",
    "my tabs.md": "Run:\n\n\tacme old\n\tacme run",
    "directive.rst": "Run:\n\n.. code-block:: sh\n   :linenos:\n\n   acme old\n   acme run\n",
    "literal.rst": "Title\n=====\n\nRun it, in\ntwo steps::\n\n    acme old\n    acme run\n",
}


@pytest.mark.parametrize("name", MARKUPS)
@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_git_applies_the_diff_and_the_markup_stays(page, name, mark, end):
    text = mark + MARKUPS[name].replace("\n", end)
    page = page(text, name)
    patch = page.patched(page.block("acme old"), "acme new\ncd demo\nacme run")
    assert page.load(patch).pages[0].blocks[0].text == "acme new\ncd demo\nacme run"
    assert page.path.read_bytes() == text.encode()
    subprocess.run(["git", "apply"], input=patch.diff().encode(), check=True)
    margin = text[: text.index("acme run")].rpartition("\n")[2]
    assert page.path.read_bytes() == text.replace("old", f"new{end}{margin}cd demo").encode()


@pytest.mark.parametrize("name", MARKUPS)
def test_a_comment_lands_where_the_plan_reads_it(page, name):
    page = page(MARKUPS[name], name)
    block = page.block("acme old")
    comment = ".. qs: run cd demo" if name.endswith("rst") else "<!-- qs: run cd demo -->"
    after = page.load(Patch().with_comment(page.path.parent, block.file, block.line, comment))
    assert after.pages[0].blocks[0].text == block.text
    assert after.plan.steps[0].command == "cd demo"


def test_writing_keeps_the_mode_and_never_loses_an_edit_made_meanwhile(page):
    page = page(MARKUPS["list.md"])
    page.path.chmod(0o640)
    patch = page.patched(page.block("acme old"), "acme new\nacme run")
    patch.write()
    assert (page.path.stat().st_mode & 0o777, page.path.read_text().count("new")) == (0o640, 1)
    with pytest.raises(UsageError, match="changed meanwhile"):
        patch.write()


def test_a_file_outside_the_project_is_never_patched(page, tmp_path):
    page = page(MARKUPS["list.md"])
    (root := tmp_path.resolve() / "project").mkdir()
    (root / "README.md").symlink_to(page.path)
    with pytest.raises(Unfit, match="not inside the project"):
        Patch().with_block(root, page.block("acme old"), "acme new")


def test_a_tasks_comments_and_line_ends_stay():
    text = "# A\r\nreplay:\r\n  from: docs  # B\r\n  # C\r\n\r\nbudgets: {max_turns: 2}  # D\r\n"
    text = with_value(text, ["replay", "run", "acme: x"], "cd demo")
    assert with_value(text, ["budgets", "max_seconds"], 9) == (
        "# A\r\nreplay:\r\n  from: docs  # B\r\n  run: {'acme: x': cd demo}\r\n  # C\r\n\r\n"
        "budgets: {max_turns: 2, max_seconds: 9}  # D\r\n"
    )


def test_any_value_can_be_set_in_any_layout():
    chance = random.Random(1)
    values = [1, "a", "a: b", "x\ny\n", "# no", "é", ["a", "b"], {"k": "v"}, [], None]
    for _ in range(300):
        tree = {a: {b: chance.choice(values) for b in chance.sample("xyz", 2)} for a in "ab"}
        style = {"default_flow_style": chance.choice([True, False, None])}
        text = yaml.safe_dump(json.loads(json.dumps(tree)), indent=chance.choice([2, 4]), **style)
        top, key, value = chance.choice("abc"), chance.choice("xyz"), chance.choice(values)
        wanted = tree | {top: tree.get(top, {}) | {key: value}}
        assert yaml.safe_load(with_value(text, [top, key], value)) == wanted, text
