import pytest

from quickstarted.errors import UsageError
from quickstarted.task.loading import load_task
from quickstarted.task.variants import expand


@pytest.fixture
def make(tmp_path):
    (tmp_path / ".git").mkdir()

    def make(matrix, more="replay: {from: docs, tabs: Linux}"):
        head = "name: start\ngoal: Go.\ndocs: {entrypoint: 'https://docs.acme.test/'}"
        path = tmp_path / "task.yaml"
        path.write_text(f"{head}\nsuccess: {{script: ls}}\n{more}\nmatrix: {matrix}\n", "utf-8")
        return load_task(path)

    return make


def test_each_combination_is_a_named_task_with_its_values_applied(make):
    task = make(
        "{tabs: [npm, Yarn 2], python: [3.9, 3.10], image: 'acme/base:1'}",
        "tools: [python@3.13, uv]\nreplay: {from: docs, tabs: Linux}",
    )
    variants = expand([task])
    last = variants[-1].task
    assert (len(variants), last.name) == (4, "start_image-acme-base-1_python-3.10_tabs-Yarn-2")
    assert (last.tools, last.image) == (["python@3.10", "uv"], "acme/base:1")
    assert (last.replay.tabs, last.file) == (["Yarn 2", "Linux"], task.file)


def test_the_flag_replaces_a_key_and_a_model_has_no_tabs(make):
    task = make("{node: [20, 22], tabs: [npm, pnpm]}")
    variants = expand([task], {"node": ["24"]}, replay=False)
    assert [variant.values for variant in variants] == [{"node": "24"}]


def test_names_stay_distinct_and_short(make):
    task = make(f"{{tabs: [C, C++, 'C#', 中文, 日本語, {'x' * 200}a, {'x' * 200}b]}}")
    names = {variant.task.name.lower() for variant in expand([task])}
    assert (len(names), max(map(len, names))) == (7, 100)


@pytest.mark.parametrize(
    ("matrix", "said"),
    [
        ("{pyhton: [3.12]}", "Did you mean `python`?"),
        ("{python: [3.12, latest]}", "`latest` is not a version"),
        ("{python: '3.12, 3.13'}", "Write a list: [3.12, 3.13]"),
        ("{python: [3.12, 3.12]}", "listed twice"),
        ("{python: []}", "has no values"),
        ("{image: [a b]}", "Name an image"),
        ("{exclude: [a]}", "is not supported"),
        (f"{{node: {list(range(20))}, go: {list(range(13))}}}", "260 combinations"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_line(make, matrix, said):
    with pytest.raises(UsageError) as refusal:
        make(matrix)
    assert "task.yaml:6" in str(refusal.value)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        ({"nod": ["20"]}, "--matrix nod: .* Did you mean `node`"),
        ({"go": list(map(str, range(200)))}, "start has 400 combinations, and the limit is 256"),
        ({"tabs": ["npm"]}, "only page replay chooses tabs"),
    ],
)
def test_a_bad_flag_is_refused(make, overrides, said):
    with pytest.raises(UsageError, match=said):
        expand([make("{node: [20, 22]}", "replay: [ls]")], overrides, replay=False)
