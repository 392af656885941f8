"""Which files are the reader's own, and how a synopsis becomes a command."""

import pytest

from quickstarted.plan.planner import make_plan
from quickstarted.task.replay import PageReplay
from tests.plan.test_reading import read


def last_step(*pieces, **options):
    page = read("$ pip install acme-css", *pieces)
    return make_plan([page], PageReplay(), **{"is_check": True, **options}).steps[-1]


@pytest.mark.parametrize(
    ("typed", "command", "samples"),
    [
        ("acme in.md -o out.html", "acme in.md -o out.html", ["in.md"]),
        ("cat a.json | acme > b.json", "cat a.json | acme > b.json", ["a.json"]),
        ("acme /path/to/a.md", "acme path/to/a.md", ["path/to/a.md"]),
        ("acme path/to/project", "acme path/to/project", ["path/to/project/sample.css"]),
        ("acme 'lib/**/*.ts'", "acme 'lib/**/*.ts'", ["lib/sample.ts"]),
        ("acme [options] <file>...", "acme  sample.css", ["sample.css"]),
        ("acme <input.svg> <output>", "acme <input.svg> <output>", None),
        ("acme --config acme.config.js", "acme --config acme.config.js", []),
        ("python -m acme.server 80", "python -m acme.server 80", []),
        ("./acme.py", "./acme.py", []),
        ("python app.py", "python app.py", []),
    ],
)
def test_a_command_gets_samples_of_what_it_reads(typed, command, samples):
    step = last_step(f"$ {typed}")
    if samples is None:
        assert step.role == "install"
    else:
        assert (step.command, list(step.samples)) == (command, samples)


@pytest.mark.parametrize(
    "before",
    [
        "Create `a.md` with a heading in it.",
        "$ echo hi > a.md",
        "$ acme init site",
        "Save this as `b.md`:\n\n```md\n# Hi\n```",
    ],
)
def test_no_sample_hides_a_file_that_the_page_should_supply(before):
    assert last_step(before, "$ acme a.md").samples == ()


@pytest.mark.parametrize("options", [{"is_check": False}, {"prepared": True}])
def test_a_task_with_its_own_check_or_files_gets_no_samples(options):
    assert last_step("$ acme a.md", **options).samples == ()


def test_a_tool_that_scans_the_folder_finds_a_sample_there():
    assert last_step("$ acme .").samples == ("sample.css",)


def typed_by(*pieces):
    return [step.typed for step in make_plan([read(*pieces)], PageReplay(), is_check=True).steps]


@pytest.mark.parametrize(
    ("pieces", "has_one"),
    [
        (["$ npm i -D acme", "$ npx acme --fix"], True),
        (["$ pip install acme", "Run it in your project:", "$ acme init"], True),
        (["$ pip install acme", "$ acme check"], False),
        (["$ npm i -D acme", "$ echo a | npx acme"], False),
        (["$ npm i -D acme", "$ npx acme a.md"], False),
        (["$ mkdir site", "$ npm i -D acme", "$ npx acme"], False),
        (["$ pip install acme", "Start your project:", "$ acme new site", "$ acme build"], False),
    ],
)
def test_only_a_tool_with_nothing_else_to_work_on_gets_a_project(pieces, has_one):
    assert ("sample project" in typed_by(*pieces)[0]) == has_one


@pytest.mark.parametrize(
    ("code", "prelude"),
    [
        ("acme.go(my_text)", 'my_text = "Hello"'),
        ("acme.go(cssFilename)", 'cssFilename = "sample.css"'),
        ("acme.go(yaml_string)", 'yaml_string = "---\\nname: Ada"'),
        ("acme.go(str, input)", ""),
        ("acme.go(json.loads(other))", ""),
        ("acme.go(text)  # => 3", ""),
    ],
)
def test_an_example_gets_the_values_that_it_only_names(code, prelude):
    assert last_step(f"```python\nimport acme\n{code}\n```").example.prelude == prelude


def test_a_script_that_no_command_runs_is_run():
    scripts = '```json\n{"scripts": {"lint": "acme --fix src"}}\n```'
    assert typed_by("$ npm i acme", scripts)[-1] == "acme --fix src"
    assert "acme --fix src" not in typed_by("$ npm i acme", scripts, "$ npm run lint")


def test_an_input_that_stands_below_its_command_is_saved_first():
    steps = typed_by("$ pip install acme", "$ acme in.json", "`in.json`:\n\n```json\n{}\n```")
    assert steps[1:] == ["(save in.json)", "acme in.json"]


def test_uv_gets_an_environment_unless_the_page_makes_one():
    assert typed_by("$ uv pip install acme")[0].startswith("uv venv")
    assert typed_by("$ uv venv env", "$ uv pip install acme")[1] == "uv pip install acme"


def test_a_pre_release_in_a_sentence_is_not_the_install():
    steps = typed_by("Try `npm install acme@9.0.0-beta`!", "```js\nrequire('acme').go()\n```")
    assert not any("beta" in each for each in steps)


@pytest.mark.parametrize(
    ("prose", "code", "installs"),
    [
        ("A middleware for Koa.", "js\nrequire('koa')(require('acme'))", ["npm install koa"]),
        ("It needs Flask.", "python\nimport acme, flask\nacme.go()", ["pip install flask"]),
        ("It needs yaml.", "python\nimport acme, yaml\nacme.go()", []),
        ("It is small.", "js\nrequire('koa')(require('acme'))", []),
        ("You need acme-core.", "js\nrequire('acme-core')()", []),
    ],
)
def test_only_a_package_that_the_page_builds_on_is_installed(prose, code, installs):
    manager = "npm" if code.startswith("js") else "pip"
    assert typed_by(prose, f"$ {manager} install acme", f"```{code}\n```")[1:-1] == installs


def test_a_local_tool_is_found_and_its_bare_name_is_a_mistake():
    plan = make_plan([read("$ npm i acme", "$ echo a | acme")], PageReplay(), is_check=True)
    assert "node_modules/.bin" in plan.steps[1].typed
    assert "npx" in plan.steps[2].mistake


@pytest.mark.parametrize(
    "pieces",
    [
        ["$ acme publish"],
        ["If you are on Python 2:", "$ pip install other==0.3"],
        ["On macOS:", "```pycon\n>>> acme.home()\n'/Users/a'\n```"],
        ["```text\nacme v1 (beta)\n\nSyntax: acme FILE\n```"],
        ["## Performance", "```sh\nother 12 ms\n```"],
    ],
)
def test_what_a_newcomer_would_not_type_is_left_out(pieces):
    assert typed_by("$ pip install acme", "$ echo a | acme", *pieces)[2:] == []


def test_a_table_of_pyproject_is_added_once():
    table = "```toml\n[tool.acme]\nlevel = 1\n```"
    assert typed_by("$ pip install acme", table, table).count("(save pyproject.toml)") == 1
