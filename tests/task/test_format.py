import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.task.document import parse_document
from quickstarted.task.loading import TaskError, load_task
from quickstarted.task.model import Task
from quickstarted.task.problems import validated
from quickstarted.task.replay import PageReplay

FULL = """\
name: acme
goal: >
  Install Acme at the café.
image: node:22-slim
docs:
  path: ["https://Docs.acme.test/start", "http://docs.acme.test:8443/next", ../README.md]
  allow: [acme.test]
  source: ..
network: {allow: [cdn.acme.test], only: [], ignore: [t.acme.test], passthrough: [p.acme.test]}
env: {MODE: demo}
files: {people.csv: data/people.csv}
packages: [../dist/*]
secrets: {ACME_KEY: {hosts: [api.acme.test]}}
services:
  db: {image: "postgres:16", env: {discovery.type: one}, command: null, ready: pg_isready}
setup:
  - |
    python3 -m venv .venv
    touch ready
replay: {from: docs, sections: [Install], save: {"from acme": app.py}, replace: {<name>: demo}}
success:
  file: check.sh
  serve: acme serve
  wait_http: {path: /, url: null, status: 200, contains: [], matches: null, json: {}, timeout: 40}
budgets: {max_turns: 5, max_seconds: 1.5}
"""


@pytest.fixture
def full(project):
    for name in ("README.md", "tasks/data/people.csv", "dist/acme-1.0.tar.gz", "dist/.gitignore"):
        project.write(name)
    project.write("tasks/check.sh", b"\xef\xbb\xbftest -f a\r\ntest -f b\r\n")
    return project.write("tasks/acme.yaml", FULL)


def test_every_key_loads_with_absolute_paths(project, full):
    task = load_task(full)
    assert (task.file, task.root) == (full, project.root)
    assert task.docs.route[2] == (project.root / "README.md").as_uri()
    assert task.docs_hosts == ["docs.acme.test", "docs.acme.test:8443", "acme.test"]
    assert task.files == {"people.csv": project.root / "tasks/data/people.csv"}
    assert task.packages == [project.root / "dist/acme-1.0.tar.gz"]
    assert task.success.script == "test -f a\ntest -f b\n"
    assert task.network.only == []
    assert task.replay.save == {"from acme": "app.py"}
    assert task.services["db"].command is None
    assert (task.budgets.max_seconds, task.budgets.max_command_seconds) == (1.5, 300)


def test_a_dumped_task_comes_back_without_its_files(project, full):
    task = load_task(full)
    task.success.file.unlink()
    again = Task.model_validate_json(task.model_dump_json(by_alias=True))
    assert again.located(task.file, task.root) == task


@pytest.mark.parametrize(
    "saved",
    [
        FULL.encode("utf-8-sig"),
        FULL.encode("utf-16"),
        FULL.replace("\n", "\r\n").encode(),
        FULL.replace("\n", "\r").encode(),
        f"---\n{FULL}---\n".encode(),
        FULL.rstrip().encode(),
    ],
    ids=["bom", "utf-16", "crlf", "cr", "markers", "no-last-newline"],
)
def test_a_file_as_editors_save_it_is_the_same_task(full, saved):
    clean = load_task(full)
    full.write_bytes(saved)
    assert load_task(full) == clean


def test_scalars_stay_as_typed(project):
    task = project.load(
        env="{A: 3.10, B: no, C: 010, D: null, E: , F: 1:30}",
        replay="[true, null]",
        success="{wait_http: {contains: 3.10, json: {id: 42, a: null, b: {c: [true]}}}}",
    )
    assert task.env == {"A": "3.10", "B": "no", "C": "010", "D": "null", "E": "", "F": "1:30"}
    assert task.replay == ["true", "null"]
    assert task.success.wait_http.contains == ["3.10"]
    assert task.success.wait_http.json_values == {"id": "42", "a": "null", "b": {"c": ["true"]}}


@pytest.mark.parametrize("null", ["", "~", "null"])
def test_null_means_unset(project, null):
    task = project.load(image=null, setup=null, replay=null, budgets=f"\n  max_turns: {null}")
    assert (task.image, task.setup, task.replay, task.budgets.max_turns) == (None, [], None, 20)


def test_anchors_and_merge_keys_work(project):
    task = project.load(services="{a: &db {image: pg, ready: up}, b: {ready: ok, <<: *db}}")
    assert (task.services["b"].image, task.services["b"].ready) == ("pg", "ok")


def test_forms_that_the_pypi_package_accepts_load(project):
    task = project.load(
        replay="[]",
        network="{allow: ['*.a.test', .b.test, 'https://C.test/x']}",
        success=r"{wait_http: {path: health, matches: ['\d+', b]}}",
    )
    assert task.replay is None
    assert task.network.allow == ["a.test", "b.test", "c.test"]
    assert task.success.wait_http.path == "/health"
    assert task.success.wait_http.patterns == [r"\d+", "b"]
    by_url = project.load(success="{wait_http: {path: 'http://localhost:81/'}}").success.wait_http
    assert (by_url.url, by_url.path) == ("http://localhost:81/", "/")


def test_page_replay_needs_no_selectors(project):
    assert project.load(replay="{from: docs}").replay.model_dump() == PageReplay().model_dump()


def test_all_errors_come_at_once_each_with_its_line(project):
    text = project.error(budgets="\n  max_turn: 3\n  max_seconds: -1\nname: again\nfiles: {a: b}")
    assert [line.split(": ")[0] for line in text.split("\n")] == [
        f"tasks/acme.yaml:{line}" for line in (7, 8, 9, 10)
    ]
    assert "Did you mean `max_turns`?" in text
    assert "also on line 1" in text


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"goal": None}, "`goal` is missing"),
        ({"goal": "' '"}, "goal: is empty"),
        ({"script": "x"}, "belong under `success`"),
        ({"services": "{db: {image: pg, redy: x}}"}, "Did you mean `ready`?"),
        ({"secrets": "{KEY: {hosts: []}}"}, "Name the host"),
        ({"secrets": "{KEY: {hosts: [a.test]}}", "env": "{KEY: x}"}, "under `secrets` too"),
        ({"replay": "\n  - echo a: b"}, "Quote it: 'echo a: b'"),
        ({"replay": "\n  - [ -f x ]"}, "reads this as a list"),
        ({"replay": "\n  - ! grep x log"}, "drops a leading `!`"),
        ({"replay": "docs"}, "`from: docs`"),
        ({"replay": "{from: readme}"}, "should be 'docs'"),
        ({"replay": "{section: [A]}"}, "Did you mean `sections`?"),
        ({"replay": "{skip: ['']}"}, "is empty"),
        ({"docs": "{allow: [a.test]}"}, "names no page"),
        ({"docs": "{entrypoint: 'http://a.test', path: ['http://a.test']}"}, "not both"),
        ({"docs": "{entrypoint: docs.acme.test/start}"}, "Give an https:// URL"),
        ({"docs": "{entrypoint: 'http://a.test:port/'}"}, "not a valid URL"),
        ({"docs": "{entrypoint: 'ftp://a.test/'}"}, "not an http://"),
        ({"network": "{allow: [a b]}"}, "is not a host"),
        ({"env": "{A-B: x}"}, "`A-B` is not valid"),
        ({"env": r'{A: "\0"}'}, "NUL"),
        ({"budgets": "{max_seconds: 5m}"}, "number of seconds"),
        ({"budgets": "{max_seconds: nan}"}, "max_seconds"),
        ({"budgets": "{max_tokens: 1.5}"}, "whole number"),
        ({"budgets": "\n\tmax_turns: 1"}, "not tabs"),
        ({"image": "\u201cnode\u201d"}, "curly quotes"),
        ({"image": "*missing"}, "names no anchor"),
        ({"image": "node\n---\nname: b"}, "second YAML document"),
        ({"success": "{wait_http: {json_values: {}}}"}, "unknown key"),
        ({"success": "{expect_output: {matches: '(a'}}"}, "not a regular expression"),
        ({"success": "{script: x, file: acme.yaml}"}, "not both"),
    ],
)
def test_a_mistake_gets_its_mend(project, keys, said):
    assert said in project.error(**keys)


@pytest.mark.parametrize("name", [".", "..", ".git", "a/b", "a b", "results.json", "Report.html"])
def test_a_name_must_be_safe_as_a_folder(project, name):
    assert "name: " in project.error(name=name)


@pytest.mark.parametrize(
    "success",
    [
        "{}",
        "{script: ''}",
        r'{script: "# soon\n\nset -euo pipefail\n"}',
        "{serve: acme serve}",
        "{expect_output: {}}",
        "{expect_output: {contains: []}}",
        "{script: x, expect_output: {matches: null}}",
    ],
)
def test_a_check_must_assert_something(project, success):
    assert "asserts nothing" in project.error(success=success)


def test_waiting_for_a_server_is_an_assertion(project):
    assert project.load(success="{wait_http: {}}").success.wait_http.status == 200


def test_only_an_unconditional_todo_is_the_placeholder(project):
    assert project.load(success="{script: 'qs_fail \"TODO: x\"'}").success.is_placeholder
    assert not project.load(success="{script: 'test -f a || qs_fail TODO'}").success.is_placeholder


def _laughs():
    rows = (f"  &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12))
    return "[&a0 x,\n" + ",\n".join(rows) + "]"


@pytest.mark.parametrize(
    ("setup", "said"),
    [
        ("[x]\n#" + "x" * 2**20, "limit of 1 MB"),
        ("[" * 400_000, "nested more than"),
        (_laughs(), "too many values"),
        (f"[&a {'x' * 500_000}{', *a' * 100}]", "too many values"),
        ("[&a0 x" + "".join(f", &a{n + 1} [*a{n}]" for n in range(99)) + "]", "nested more than"),
        ("&a [*a]", "names no anchor"),
    ],
    ids=["size", "nesting", "aliases", "long-alias", "alias-chain", "loop"],
)
def test_explosions_are_refused(project, setup, said):
    assert said in project.error(setup=setup)


def test_other_encodings_and_empty_files_are_named(project):
    with pytest.raises(TaskError, match=r"a\.yaml:2: .*UTF-8"):
        load_task(project.write("a.yaml", "name: a\ngoal: café x\n".encode("cp1252")))
    with pytest.raises(TaskError, match="is empty"):
        load_task(project.write("a.yaml", "# nothing\n"))


def test_control_codes_and_ci_commands_stay_text(project):
    text = project.error(name=r'"\e[2J\n::error::x ##[error]"')
    assert "\x1b" not in text and "\n" not in text and "##[" not in text


_PIECES = [*Task.key_names(), *["script", "path", "json", "hosts", "from", "wait_http", "<<"]]
_PIECES += [
    ": ",
    ":\n  ",
    "\n",
    "- ",
    "[",
    "]",
    "{",
    "}",
    ", ",
    "&a ",
    "*a",
    "|\n ",
    "'",
    "? ",
    "~",
]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(_PIECES), max_size=14).map("".join))
def test_any_text_is_a_task_or_a_task_error(tmp_path_factory, text):
    root = tmp_path_factory.getbasetemp()
    with contextlib.suppress(TaskError):
        data, problems = parse_document(root / "a.yaml", text.encode())
        assert validated(Task, data, root, problems).name
