# ruff: noqa: RUF001 (wizards draw with these characters)
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.sandbox.base import PageCommand
from quickstarted.sandbox.session.questions import Answers, find_question
from quickstarted.sandbox.session.screen import Screen, render

PIECES = ["a", "é", "😀", "\ufe0f", "\r", "\r\n", "\b", "\t", "\x1b", "[", ";", "9999999", "2"]
PIECES += [f"\x1b[{code}" for code in ("", "A", "2J", "H", "K", "?1049h", "31m", "99999B", "9;9r")]
PIECES += [*"ABCGHJKLMPX@78c"]


def shown(data, size):
    texts = []
    screen = Screen(texts.append)
    for start in range(0, len(data), size):
        screen.feed(data[start : start + size])
    screen.flush()
    return "".join(texts)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.integers(1, 9))
def test_any_output_gives_the_same_small_text_however_it_is_cut(raw, size):
    text = shown(raw.encode(), size)
    assert text == shown(raw.encode(), 1000)
    assert "\r" not in text
    assert len(text) < 20_000


@pytest.mark.parametrize(
    ("raw", "rows"),
    [
        ("⠋ wait\r\x1b[K⠙ wait\r\x1b[K⚠️ done\r\n", ["⚠️ done", ""]),
        ("one\r\n\x1b[H\x1b[2Jtwo", ["one", "two"]),
        ("a\r\n\x1b7\x1b[50;0fProgress: 5%\x1b8b\r\n", ["a", "b", ""]),
        ("In [1]: \r\n\r\n\x1b[2A\x1b[8C", ["In [1]: "]),
        ("\x1b]8;;https://a.test\x1b\\link\x1b]8;;\x1b\\", ["link"]),
    ],
)
def test_the_screen_is_what_a_person_saw(raw, rows):
    assert render(raw) == rows


def test_no_row_is_lost_around_a_redraw_in_long_output():
    rows = [f"row {number}" for number in range(60_000)]
    raw = "\r\n".join(rows).replace("row 30000", "working\r\x1b[Krow 30000")
    assert shown(raw.encode(), 4096).split("\n") == rows


@pytest.mark.parametrize(
    ("screen", "page", "answer"),
    [
        ("package name: (demo) ", "package name: (my-app) rocket", "rocket"),
        ("> Author name(s): ", "> Author name(s): Ada", "Ada"),
        ("Version [0.1.0]: ", "Version [0.1.0]:\nAdd tests? y", ""),
        ("Name: ", "Name of the file: x", None),
        ("◆  Project name:\n│  demo\n└\n", "◇  Project name:\n│  site", "site"),
        ("? Project name: › demo", "✔ Project name: … site", "site"),
        ("◆  Pick:\n│  ● A\n│  ○ B\n└\n", "? Pick: › - Use arrow-keys.\n    A\n❯   B", "B"),
        ("▲  Folder:\n│  demo\n└  Required!\n", "◇  Folder:\n│  site", "site"),
        ("   dir   Where to?\n         ./demo", "dir   Where to? ./site", "./site"),
    ],
)
def test_an_answer_is_read_from_the_transcript(screen, page, answer):
    question = find_question(screen.split("\n"), surely_reads=False)
    assert Answers(PageCommand(text="", shown=(page,))).to(question) == answer
