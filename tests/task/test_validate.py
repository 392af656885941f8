import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from quickstarted.proxy import registries
from quickstarted.task.config import RunDefaults
from quickstarted.task.loading import EXAMPLES, example_files, load_task

DOCS = Path(__file__).parents[2] / "docs"
START = "entrypoint: 'https://docs.acme.test/start'"


def _script(*lines):
    return "\n  script: |\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"replay": None}, "skips it"),
        ({"success": _script("test -f out/result.txt")}, "depends on out/result.txt"),
        ({"success": _script("python3 main.py")}, "depends on main.py"),
        (
            {"replay": "[python3 -m venv .venv]", "success": _script(".venv/bin/acme")},
            "depends on .venv/bin/acme",
        ),
        ({"goal": "Write app.py", "success": _script("grep -q st.write app.py")}, "greps the"),
        ({"goal": "Call acme.greet() once."}, "hands over the API"),
        ({"goal": "Use from acme import greet."}, "hands over the API"),
        ({"docs": f"{{{START}, allow: [{registries.PYPI}]}}"}, "is a package registry"),
        ({"network": "{allow: [docs.acme.test]}"}, "not fully attributable"),
        ({"replay": "[cd app && npm install]"}, "uses npm"),
        ({"image": "python:3.12-slim", "setup": "[npx acme]"}, "uses npx"),
        ({"success": _script("if true; then", "echo")}, "does not parse"),
        ({"setup": "['echo \"a']"}, "does not parse"),
        ({"success": "\n  script: >\n    set -e\n    test 1 = 2"}, "joins these lines"),
        ({"success": _script('qs_fail "TODO"')}, "placeholder"),
    ],
)
def test_a_doubtful_task_gets_one_warning_and_is_valid(project, keys, said):
    project.task(**keys)
    status, text = project.qs("validate")
    [warning] = [line for line in text.splitlines() if line.startswith("warning")]
    assert status == 0
    assert said in warning
    assert re.search(r"tasks/acme\.yaml:\d+: ", warning)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"goal": "Save the file(s) as app.py (see Node.js, e.g. on docs.acme.test) and import it."},
        {
            "setup": "[python3 -m venv .venv]",
            "success": _script(".venv/bin/python -c 'import a.b'"),
        },
        {"goal": "Build it into dist.", "success": _script("test -s ./dist/index.html")},
        {"success": _script("acme > out.txt", "grep -q a.b out.txt", "cat /etc/os-release")},
        {"success": _script("if [ -x .venv/bin/python ]; then P=.venv/bin/python; fi", "$P -V")},
        {"success": _script("python3 -m acme.cli", "test -d node_modules/acme")},
        {"goal": "Write app.py", "success": _script("grep -Eq 'st.write|st.text' app.py")},
        {"success": "\n  script: >\n    acme greet\n    | grep -q hello"},
        {"network": "{allow: [acme.test]}"},
        {"docs": f"{{entrypoint: 'https://{registries.GITHUB}/acme/acme'}}"},
        {"image": "node:22-slim", "replay": "[npm install]"},
        {"setup": "[apt-get install -y nodejs npm]", "replay": "[npm install]"},
        {"replay": "[echo npm, pip install node-thing]"},
    ],
)
def test_a_good_task_gets_no_warning(project, keys):
    project.task(**keys)
    assert project.qs("validate") == (0, "ok       tasks/acme.yaml (acme, replay list)\n")


def test_a_path_that_the_page_names_is_no_luck(project):
    project.task(docs="{entrypoint: ../README.md}", success=_script("test -f site/index.html"))
    project.write("README.md", "It builds the pages.")
    assert "depends on site/index.html" in project.qs("validate")[1]
    project.write("README.md", "It builds the pages into `site`.")
    assert "warning" not in project.qs("validate")[1]


def test_one_invalid_task_exits_1_and_the_others_are_still_listed(project):
    project.task()
    project.task("tasks/bad.yaml", name="bad", goal=None)
    status, text = project.qs("validate", "tasks", "missing.yaml")
    assert status == 1
    assert [line.split()[0] for line in text.splitlines()] == ["ok", "INVALID", "INVALID", "1"]


def test_an_invalid_config_exits_1(project):
    project.task()
    project.write("quickstarted.yaml", "rum: {}")
    assert project.qs("validate")[0] == 1


def test_check_urls_reads_the_route_and_plans_it(project):
    project.write("site/start.md", "# Install\n\n```sh\nnpm install acme\n```\n")
    flags = ["validate", "--check-urls", "--docs-from", "https://docs.acme.test/=site"]
    project.task(replay="{from: docs}", docs="{entrypoint: 'https://docs.acme.test/start.md'}")
    status, text = project.qs(*flags)
    assert status == 0
    assert "uses npm" in text
    project.task(replay="{sections: [Instal]}", docs="{path: ['https://docs.acme.test/start.md']}")
    status, text = project.qs(*flags)
    assert status == 1
    assert "Nearest: 'Install'" in text
    project.task(docs="{entrypoint: 'https://docs.acme.test/gone'}")
    status, text = project.qs(*flags)
    assert status == 1
    assert "Cannot read https://docs.acme.test/gone" in text


def test_validate_loads_nothing_heavy(project):
    project.task()
    code = (
        "import sys; from quickstarted.cli.main import _dispatch; _dispatch(['validate']);"
        "print({'docker', 'rich', 'requests', 'markdown_it', 'regex'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "set()"


def test_the_examples_are_listed_and_get_no_warning(project):
    listed = project.qs("examples")[1]
    assert all(name in listed for name in example_files())
    status, text = project.qs("validate", str(EXAMPLES))
    assert (status, "warning" in text) == (0, False)


def _keys(schema, node, prefix=""):
    """Each dotted key of the format, with its default."""
    if "$ref" in node:
        yield from _keys(schema, schema["$defs"][node["$ref"].rpartition("/")[2]], prefix)
    for member in (*node.get("anyOf", ()), *node.get("oneOf", ())):
        yield from _keys(schema, member, prefix)
    if isinstance(node.get("additionalProperties"), dict):
        yield from _keys(schema, node["additionalProperties"], f"{prefix}NAME.")
    for name, child in node.get("properties", {}).items():
        assert "description" in child or "$ref" in child
        below = list(_keys(schema, child, f"{prefix}{name}."))
        yield from below or [(prefix + name, child.get("default"))]


def test_the_reference_has_every_key_with_its_default_and_no_other(project):
    schema = json.loads(project.qs("schema")[1])
    keys = dict(_keys(schema, schema)) | {f"run.{name}": None for name in RunDefaults.key_names()}
    text = (DOCS / "task-reference.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"(?m)^\| `([\w.]+)` \|([^|]*)\|.*\|$", text))
    assert rows.keys() == keys.keys()
    for key, default in keys.items():
        assert default in (None, [], {}) or rows[key].strip(" `") == str(default), key


@pytest.mark.parametrize("page", ["task-reference.md", "page-replay.md"])
def test_the_manual_s_task_is_valid(project, page):
    text = re.search(r"```yaml\n(name:.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)[1]
    project.write("README.md")
    assert load_task(project.write("tasks/a.yaml", text)).replay
