"""The manual's examples run, and its reference is the program's."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
import yaml

from quickstarted.cli.app import build_app
from quickstarted.proxy import registries

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)


def test_each_example_of_writing_tasks_passes_and_fails_without_the_work(project):
    head, *examples = map(yaml.safe_load, blocks("docs/writing-tasks.md", "yaml"))
    assert len(examples) > 5
    for number, example in enumerate(examples):
        idle = yaml.safe_load(
            yaml.safe_dump(example).replace("qs_wait_http /", "qs_wait_http --timeout 1 /")
        )
        idle["success"].get("wait_http", {})["timeout"] = 1
        for name, task in {
            f"good{number}": example,
            f"idle{number}": idle | {"replay": ["true"]},
        }.items():
            project.write(f"{name}.yaml", yaml.safe_dump(head | task | {"name": name}))
    ran = project.run("--workers", "3")
    assert len(ran.runs) == 2 * len(examples)
    for run in ran.runs:
        assert run["classification"] == ("passed" if "good" in run["task"] else "docs_gap"), run


def test_the_python_example_runs(project):
    project.task("start", replay=["touch done"])
    (example,) = blocks("docs/commands.md", "python")
    subprocess.run([sys.executable, "-c", example], cwd=project.root, env=project.env, check=True)


def test_the_reference_has_every_command_and_flag_and_no_other():
    table, rest = text("docs/commands.md").split("## Flags of")
    flags = re.compile(r"`(--[a-z-]+)")
    docs_flags = flags.findall(rest.split("| Docs flags")[1].split("\n\n")[0])
    documented = {}
    for name, row in re.findall(r"^\| `qs (\w+)(.*)", table, re.MULTILINE):
        documented[name] = {*flags.findall(row), *(docs_flags if "docs flags" in row else ())}
    documented["run"] |= set(flags.findall(rest.split("## From Python")[0]))
    commands = typer.main.get_command(build_app()).commands
    assert documented == {
        name: {flag for option in command.params for flag in option.opts if flag.startswith("--")}
        for name, command in commands.items()
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", text(page), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_only_the_allowlist_names_a_registrys_host():
    patterns = [word for host in registries.HOSTS for word in ("-e", host)]
    found = subprocess.run(
        ["git", "grep", "-lFw", *patterns], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert found.stdout.split() == ["proxy/registries.py"]
