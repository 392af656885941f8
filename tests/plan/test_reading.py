"""What a whole page means: which commands a newcomer types, and on what machine."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.markup.convert import convert
from quickstarted.plan.machine import machine_for
from quickstarted.plan.own_package import own_packages
from quickstarted.plan.planner import make_plan
from quickstarted.plan.steps import PlanError
from quickstarted.task.replay import PageReplay


def read(*pieces, suffix=".md"):
    """A piece that starts with `$` is a block of commands, and one with `>>>` is a session."""
    fenced = (f"```\n{x}\n```" if x.startswith(("$", ">>>")) else x for x in pieces)
    return convert("\n\n".join(fenced), "README.md", suffix)


def typed(*pieces, suffix=".md", **replay):
    plan = make_plan([read(*pieces, suffix=suffix)], PageReplay(**replay))
    return [step.typed for step in plan.steps]


@pytest.mark.parametrize(
    ("offered", "taken"),
    [
        ("$ yarn add a\n$ npm i a\n$ bun add a", ["npm i a"]),
        ("$ uv add a\n$ pip install a\n$ conda install a\n$ brew install a", ["pip install a"]),
        ("$ pip install a\n$ sudo apt install python3-a", ["pip install a"]),
        ("$ pip install a\n$ pip install git+https://git.test/a", ["pip install a"]),
        ("$ npm i a\n$ npm i a@next\n$ npm i a@2", ["npm i a"]),
        ("$ pip install a\n$ pip install 'a[plots]'", ["pip install a"]),
        ("$ pip install a\n$ git clone https://git.test/a\n$ cd a\n$ make", ["pip install a"]),
        ("$ pip install a\n$ curl https://a.test/a.sh | sh\n$ docker run x/a", ["pip install a"]),
        ("$ pnpm create a\n$ npx create-a", ["npx create-a"]),
        ("$ yarn add a\n$ npm i b", ["yarn add a", "npm i b"]),
        ("$ uv add a", ["uv init --bare", "uv add a"]),
        (
            "$ npm create a <project-name>\n$ cd <project-name>",
            ["npm create a my-project", "cd my-project"],
        ),
    ],
)
def test_of_several_ways_one_is_taken(offered, taken):
    assert typed(offered) == taken


def test_an_extra_is_installed_if_an_example_needs_it():
    steps = typed("$ pip install a", "Optionally:", "$ pip install 'a[yaml]'", ">>> import a, yaml")
    assert steps[1] == "pip install 'a[yaml]'"


def test_include_and_sections_overrule_a_guess():
    pieces = "# A", "$ a go", "## Contributing", "$ a lint"
    assert typed(*pieces) == ["a go"]
    assert typed(*pieces, include=["a lint"]) == ["a go", "a lint"]
    assert typed(*pieces, sections=["Contributing"]) == ["a lint"]
    assert typed("# Contributing", "$ a lint") == ["a lint"]


def test_the_task_has_the_same_corrections_as_comments():
    pieces = "## One", "$ a\n$ b\n$ c", "## Two", "$ d"
    steps = typed(*pieces, skip_line=["b"], skip_section=["Two"], run={"$ a": "cd app"})
    assert steps == ["cd app", "a", "c"]


@pytest.mark.parametrize(
    ("sentence", "steps"),
    [
        ("Then run `npm start`.", ["npm start"]),
        ("If you like, run `npm test`.", []),
        ("It is what `npm start` does.", []),
        ("Change into the new directory.", ["cd app"]),
        ("Open <http://127.0.0.1:5173/a>.", ["(open http://localhost:5173/a)"]),
        ("Stop the server.", ["(stop the server)"]),
        ("Press Ctrl-C to stop it.", []),
    ],
)
def test_a_sentence_gives_a_step_only_if_it_says_to_take_it(sentence, steps):
    assert typed("$ npm create a app", sentence)[1:] == steps


@pytest.mark.parametrize(
    ("component", "command"),
    [
        ('<PackageManagers pkg="a" dev />', "npm install -D a"),
        ('<PackageManagers type="create" pkg="a@latest" />', "npm create a@latest"),
        ('<PackageManagerTabs command="add a -D" />', "npm install a -D"),
        ('<PackageManagerCommand npm={["i a"]} pnpm={["add a"]} />', "npm install a"),
        ("```package-install\na b\n```", "npm install a b"),
        (':pm-install{name="a"}', "npm install a"),
    ],
)
def test_a_component_is_its_command_for_npm(component, command):
    assert typed(component, suffix=".mdx") == [command]


@pytest.mark.parametrize(
    ("pieces", "tools"),
    [
        (["Requires Python 3.11.", ">>> 1"], ["python@3.11"]),
        (["Requires Python 3.9 or later.", ">>> 1"], []),
        (["You need Node.js >= 24.", "$ npx a"], ["node@24"]),
        (["You need Node.js 18+.", "$ pnpm add a"], ["pnpm"]),
        (["$ pip install uv", "$ uv init"], []),
        (["$ cargo new a"], ["rust"]),
        (["$ python -m a", "$ cargo bench"], []),
    ],
)
def test_tools_come_from_the_prerequisites_and_the_commands(pieces, tools):
    assert list(machine_for(make_plan([read(*pieces)], PageReplay())).tools) == tools


def test_a_page_for_debian_gets_the_stock_image_and_one_for_docker_an_engine():
    def machine(text):
        return machine_for(make_plan([read(text)], PageReplay()))

    assert machine("$ sudo apt install a").image == "quickstarted-stock"
    assert machine("$ apt install a").image is None
    assert machine("$ docker run a").docker


def test_the_projects_package_is_named_by_its_manifest_and_not_by_an_import(tmp_path):
    page = read("# Start", "Use python-acme: acme is small, acme is quick.", ">>> import acme")
    assert own_packages([page], tmp_path) == []
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "python-acme"\n')
    assert [each.name for each in own_packages([page], tmp_path)] == ["python-acme"]


def test_cloudflares_disguise_and_a_starlight_title_are_read():
    page = convert(
        '<html><main><aside class="starlight-aside"><p class="starlight-aside__title" '
        'aria-hidden="true">Mind this</p></aside><pre>npm i <a data-cfemail="01604130">[email]</a>',
        "a.html",
        ".html",
    )
    assert (page.blocks[0].text, page.blocks[0].before) == ("npm i a@1", "**Mind this**")


_ROWS = ["import a from 'a'", "const {b, c: [d]} = require('a')", "a.b(", ")", "// => [1,", "# 2"]
_ROWS += [">>> x", "... y", "$ npm i a", "from a import *", "def f():", "    f(1)", "é", "", "..."]
_PROSE = ["Create `a.py`:", "Output:", "Or run `pip install a`.", "## Tests", "<!-- qs: skip -->"]
_BLOCK = st.tuples(
    st.sampled_from(_PROSE),
    st.sampled_from(["js", "ts", "python", "sh", "json", ""]),
    st.lists(st.sampled_from(_ROWS), min_size=1, max_size=5),
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(_BLOCK, min_size=1, max_size=4))
def test_no_block_vanishes_from_the_plan(blocks):
    page = read(*("{}\n```{}\n{}\n```".format(x, y, "\n".join(rows)) for x, y, rows in blocks))
    try:
        entries = make_plan([page], PageReplay()).entries
    except PlanError as error:
        entries = error.entries
    assert [entry.block for entry in entries] == list(range(len(page.blocks)))
    assert all(entry.reason for entry in entries)
