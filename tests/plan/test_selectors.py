import json

import pytest

from quickstarted.plan.steps import PlanError
from tests.plan.conftest import commands, plan_of, sh


def tabs(group, *labels):
    return [sh(f"echo '{label}'", tab=label, group=group) for label in labels]


def taken(*blocks, **selectors):
    return [command[6:-1] for command in commands(*blocks, **selectors)]


@pytest.mark.parametrize(
    ("labels", "selectors", "expected"),
    [
        (["npm", "yarn"], [], ["npm"]),
        (["Windows", "macOS", "Linux"], [], ["Linux"]),
        (["Windows", "macOS/Linux"], [], ["macOS/Linux"]),
        (["Windows", "macOS"], [], ["macOS"]),
        (["Fedora Linux", "Debian"], [], ["Debian"]),
        (["Linux", "macOS"], ["macos"], ["macOS"]),
        (["pnpm", "npm"], ["npm"], ["npm"]),
        (["pipx", "uv pip", "pip"], ["pip"], ["pip"]),
        (["Windows / pip", "Linux / uv", "Linux / pip"], [], ["Linux / uv"]),
        (["Windows / pip", "Linux / uv", "Linux / pip"], ["pip"], ["Linux / pip"]),
        (["A / x", "A / y", "A / x", "A / y", "B / x"], ["y"], ["A / y", "A / y"]),
    ],
)
def test_a_tab_is_the_selected_one_else_linux_else_the_first(labels, selectors, expected):
    assert taken(*tabs(1, *labels), tabs=selectors) == expected


def test_later_groups_keep_to_the_tab_taken_before():
    assert taken(*tabs(1, "npm", "yarn"), *tabs(2, "yarn", "npm")) == ["npm", "npm"]


def test_tabs_that_are_files_are_all_saved_but_for_other_languages():
    files = [sh("x", language="js", tab=name, group=1) for name in ("a.js", "a.ts", "b.js")]
    actions = [entry.action for entry in plan_of(*files, sh("ls")).entries]
    assert actions == ["save", "skip", "save", "run"]


SECTIONED = (
    sh("a", headings=("Acme", "1. Install")),
    sh("b", headings=("Acme", "1. Install", "On Linux")),
    sh("c", headings=("Acme", "Install from source")),
    sh("d", headings=("Acme", "🚀 Run it now")),
)


def test_sections_take_their_subsections_in_the_page_s_order():
    assert commands(*SECTIONED, sections=["run it", "Install"]) == ["a", "b", "d"]


def test_skip_leaves_out_a_block_and_says_so():
    plan = plan_of(sh("brew install a"), sh("ls"), skip=["brew install"])
    assert [(e.action, e.reason) for e in plan.entries] == [
        ("skip", "`skip` has 'brew install'"),
        ("run", "1 command"),
    ]


def test_save_names_the_first_block_of_code_with_the_text():
    blocks = sh("pip install acme"), sh("acme()", language="js"), sh("acme(2)", language="js")
    actions = [entry.action for entry in plan_of(*blocks, save={"acme": "a.js"}).entries]
    assert actions == ["run", "save", "run"]


def test_replace_works_once_and_keeps_the_page_s_lines():
    plan = plan_of(sh("a <x>\nb\nc\nd"), replace={"<x>": "1\nnew d", "b\nc": "e", "d": "f"})
    steps = [(step.origin.line, step.command) for step in plan.steps]
    assert steps == [(1, "a 1"), (1, "new d"), (2, "e"), (4, "f")]


@pytest.mark.parametrize(
    ("selectors", "said"),
    [
        ({"sections": ["Instal"]}, "Nearest: '1. Install'"),
        ({"tabs": ["conda"]}, "There are: 'pip'"),
        ({"skip": ["echo 'pipp'"]}, "Nearest: \"echo 'pip'\""),
        ({"save": {"zzz": "a.py"}}, "replay.save: 'zzz' matches no block"),
        ({"save": {"echo": "a.py"}, "sections": ["Install"]}, "left out"),
        ({"replace": {"<name>": "x"}}, "replay.replace"),
        ({"skip": list("abcd")}, "nothing that can be run"),
    ],
)
def test_a_selector_that_does_not_fit_is_a_harness_error(selectors, said):
    with pytest.raises(PlanError) as caught:
        plan_of(*SECTIONED, *tabs(1, "pip"), **selectors)
    assert said in str(caught.value)
    assert len(caught.value.entries) == 5


PAGE = """\
# Acme

1. Install it:

   ~~~ console
   $ pip install acme \x1b[2J
   Done.
   ~~~

```python title="app.py"
import acme
```

```json
{}
```
"""


def test_qs_plan_lists_every_block(project):
    project.write("README.md", PAGE)
    project.task(docs="{entrypoint: ../README.md}", replay="{from: docs}")
    status, text = project.qs("plan", "tasks/acme.yaml")
    assert status == 0
    assert "Blocks: 1 run, 1 saved, 1 skipped." in text
    assert "\x1b" not in text
    plan = json.loads(project.qs("plan", "--json")[1])
    assert [block["action"] for block in plan["blocks"]] == ["run", "save", "skip"]
    assert plan["steps"][1]["origin"] == {"url": "README.md", "block": 1, "line": 1}


def test_qs_plan_shows_a_list_and_names_a_page_that_it_cannot_read(project):
    project.task()
    assert "$ acme" in project.qs("plan")[1]
    project.task(replay="{from: docs}")
    status, text = project.qs("plan", "--offline", "--cache-dir", "cache")
    assert status == 2
    assert "Cannot read https://docs.acme.test/start" in text
