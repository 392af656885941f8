import junitparser
import pytest

from quickstarted import api
from quickstarted.errors import UsageError
from quickstarted.selection import select

PAGE = """# Start

```sh
python -c 'import cgi; print(cgi.parse_header("a; b=c"))' && touch done
```
"""


def test_a_page_passes_on_python_3_12_and_fails_on_3_13_in_one_run(project):
    project.write("README.md", PAGE)  # 3.13 removed the module
    project.task("start", replay={"from": "docs"}, matrix={"python": ["3.12", "3.13"]})
    ran = project.run("--junit", "junit.xml")
    old, new = ran["start_python-3.12"], ran["start_python-3.13"]
    assert (ran.status, old["classification"], new["classification"]) == (1, "passed", "docs_gap")
    assert (new["matrix_task"], new["matrix"]) == ("start", {"python": "3.13"})
    assert new["blame"]["line"] == 4
    assert "Matrix of start: It fails with python 3.13, and passes otherwise." in ran.output
    suites = junitparser.JUnitXml.fromfile(str(project.root / "junit.xml"))
    assert [(suite.name, suite.failures) for suite in suites] == [
        (old["task"], 0),
        (new["task"], 1),
    ]


def test_combinations_of_tabs_are_split_over_shards_and_merged(project):
    tabs = {"make": "touch done", "break": "ls --no-such-flag"}
    blocks = (f'=== "{label}"\n\n    ```sh\n    {line}\n    ```\n' for label, line in tabs.items())
    project.write("README.md", "# Start\n\n" + "\n".join(blocks))
    project.task("start", replay={"from": "docs"})
    flags = ("run", "--matrix", "tabs=make", "--matrix", "tabs=break", "--shard")
    statuses = [project.qs(*flags, f"{n}/2", "--out", f"shards/{n}").status for n in (1, 2)]
    assert statuses == [1, 0]
    assert "It fails with tabs break" in project.qs("merge", "shards", "--out", "out").output


def test_pages_without_a_task_get_the_tabs_that_they_have_and_the_tools_of_each(project):
    tabs = {"pip": "pip install six", "uv": "uv venv"}
    blocks = (f'=== "{label}"\n\n    ```sh\n    {line}\n    ```\n' for label, line in tabs.items())
    page = project.write("start.md", "# Start\n\n" + "\n".join(blocks))
    tasks = api.load_pages([page, project.root / "README.md"])
    chosen = select(
        tasks, api.RunOptions(matrix={"tabs": list(tabs)}), {"replay": True}, print
    ).variants
    assert [(each.values, each.task.tools) for each in chosen.values()] == [
        ({"tabs": "pip"}, []),
        ({"tabs": "uv"}, ["uv"]),
        ({}, []),
    ]
    with pytest.raises(UsageError, match=r"no replayed page has `ux`. Their tabs are: pip, uv"):
        select(tasks, api.RunOptions(matrix={"tabs": ["pip", "ux"]}), {"replay": True}, print)
