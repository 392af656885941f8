"""The `tools` key, and other values that the machine must be able to take."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.sandbox.docker.toolchains import TOOLCHAINS
from quickstarted.task import tools
from quickstarted.task.document import TaskError
from quickstarted.task.loading import load_task

START = "name: a\ngoal: g\ndocs: {entrypoint: 'https://docs.test/'}\nsuccess: {script: ls a}\n"


def load(project, text):
    return load_task(project.write("tasks/a.yaml", START + text))


def test_versions_stay_as_typed(project):
    assert load(project, "tools: [Python@3.10, go]").tools == ["python@3.10", "go"]
    assert load(project, "tools: uv").tools == ["uv"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("tools: [pyhton@3.11]", "Did you mean `python`?"),
        ("tools: [nodejs]", "Did you mean `node`?"),
        ("tools: [cargo]", "Did you mean `rust`?"),
        ("tools: [python3.11]", "Did you mean `python@3.11`?"),
        ("tools: [docker]", "write `docker: true`"),
        ("tools: [fortran]", "The tools are bun, cmake"),
        ("tools: ['node>=20']", "Write `node@20`"),
        ("tools: [node@lts]", "Write `node@22`"),
        ("tools: [gcc@12]", "takes no version"),
        ("tools: {python: 3.11}", "`tools: [python@3.11]`"),
        ("tools: [node@20, node@22]", "listed twice"),
        ("image: [a, b]", "`matrix: {image: [a, b]}`"),
        ("docker: please", "expected true or false"),
        pytest.param(f"env: {{A: {'é' * 100_000}}}", "env.A: is 200,000 bytes", id="long value"),
        pytest.param(
            f"env: {{A: &a {'x' * 120_000}, {', '.join(f'B{n}: *a' for n in range(8))}}}",
            "more than 1,000,000 bytes",
            id="many values",
        ),
        pytest.param(
            f"services: {{db: {{image: a, command: [{'x' * 200_000}]}}}}", "130,000", id="argument"
        ),
    ],
)
def test_a_wrong_value_says_what_to_write(project, text, said):
    with pytest.raises(TaskError) as error:
        load(project, text)
    assert said in str(error.value)


@settings(derandomize=True, max_examples=300, database=None)
@given(st.text() | st.from_regex(r"(node|go|python)[@ =]?[\d.v]{0,6}\s?", fullmatch=True))
def test_an_entry_is_refused_or_comes_out_in_its_normal_form(typed):
    try:
        entry = tools.checked(typed)
    except ValueError:
        return
    name, version = tools.split(entry)
    assert name in tools.TOOLS
    assert set(version) <= set("0123456789.")
    assert tools.checked(entry) == entry


def test_a_program_leads_to_its_tool():
    wanted = {"cargo": "rust", "npx": "node", "yarn": "yarn", "python3.11": "python@3.11"}
    wanted |= dict.fromkeys(["python3", "python3.13", "pip", "make", "acme"])
    assert {program: tools.tool_for(program) for program in wanted} == wanted


def test_the_nearest_versions_are_as_long_as_the_wanted_one():
    available = ["8.0.1", "11.0.2", "11.0.9", "17.0.1", "21.0.3", "22.0.0rc1", "25.0.1"]
    assert tools.nearest_versions("18", available) == ["11", "17", "21", "25"]
    assert tools.nearest_versions("1.8", available) == ["8.0", "11.0"]


def test_every_tool_can_be_installed():
    assert tools.TOOLS.keys() == {*TOOLCHAINS, "gcc"}
