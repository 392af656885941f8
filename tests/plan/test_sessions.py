import pytest

from quickstarted.plan.planner import make_plan
from quickstarted.task.replay import PageReplay
from tests.plan.conftest import page, plan_of, sh


def py(text):
    return sh(text, language="pycon")


def test_later_blocks_see_earlier_names_and_nothing_runs_twice(replay, tmp_path):
    first = py(">>> x = 20\n>>> open('log', 'a').write('once')\n4")
    second = py('>>> def f(n):\n...     return n + 1\n...\n>>> f(x) * 2\n0\n>>> print("$x \'`")')
    assert replay(plan_of(first, sh("echo between"), second)) == ("4\nbetween\n42\n$x '`\n", None)
    assert (tmp_path / "log").read_text(encoding="utf-8") == "once"


@pytest.mark.parametrize("broken", ["nosuch", "1 +", "os", "__import__('os')._exit(0)"])
def test_the_statement_that_fails_is_blamed(replay, broken):
    output, failed = replay(plan_of(py(f">>> 1\n1\n>>> {broken}\n>>> print('late')")))
    assert failed == (0, 3)
    assert "late" not in output


@pytest.mark.parametrize(("shown", "failed"), [("ZeroDivisionError", None), ("KeyError", (0, 1))])
def test_only_the_traceback_that_the_page_shows_is_allowed(replay, shown, failed):
    block = py(f">>> 1 / 0\nTraceback (most recent call last):\n  ...\n{shown}: no\n>>> 2")
    assert replay(plan_of(block))[1] == failed


@pytest.mark.parametrize(
    "text",
    [
        ">>> sum([\n    1,\n    2,\n])\n3",
        ">>> for n in [3]:\n>>>     n\n3",
        ">>> 3\n... and so on, it's long",
        "Python 3.13.0 on linux\n>>> # a comment\n>>> 3\n>>> exit()",
    ],
)
def test_sessions_as_people_write_them(replay, text):
    assert replay(plan_of(py(text))) == ("3\n", None)


@pytest.mark.parametrize(
    "blocks",
    [
        (sh("python"), py(">>> 6 * 7")),
        (sh("$ python\nPython 3.13.0\n>>> 6 * 7\n42\n$ true"),),
        (sh("python3\n>>> 6 * 7\n42"),),
    ],
)
def test_a_bare_python_opens_the_session(replay, blocks):
    assert replay(plan_of(*blocks)) == ("42\n", None)


def test_a_python_that_is_not_there_is_blamed(replay):
    assert replay(plan_of(sh("true\nvenv/bin/python"), py(">>> 1")))[1] == (0, 2)


def test_the_session_follows_the_terminal(replay):
    moves = sh("mkdir a && cd a\necho 'v = 1' > made.py\nexport WHO=me")
    asks = py(">>> import made, os\n>>> made.v, os.environ['WHO']")
    assert replay(plan_of(py(">>> pass"), moves, asks)) == ("(1, 'me')\n", None)


def test_each_page_starts_its_own_session(replay):
    pages = [page(py(">>> x = 1")), page(py(">>> x"), url="next.md")]
    assert "NameError" in replay(make_plan(pages, PageReplay()))[0]


def test_a_continuation_of_a_statement_that_ended_too_soon_fails(replay):
    assert replay(plan_of(sh(">>> max(1, 2)\n...     3)", language="pycon")))[1] == (0, 1)


def test_a_pycon_block_runs_even_if_it_does_not_start_with_a_prompt(replay):
    assert replay(plan_of(sh(">> a = 1\n>>> a", language="pycon")))[1] == (0, 2)
