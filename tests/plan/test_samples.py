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
