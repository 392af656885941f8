import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.review.causes import Kind, diagnose
from quickstarted.review.output import TERMINAL, Match, Varies, compare

SAME, DIFFERS, UNLIKE = Match.SAME, Match.DIFFERS, Match.UNLIKE


@pytest.mark.parametrize(
    ("shown", "actual", "match"),
    [
        ('{"a": 1, "b": [true]}', "{ b: [ true ], a: 1 }", SAME),
        ("u'text'", "'text'", SAME),
        ("'a b'", "a b", SAME),
        ("3.14", "3.141592653589793", SAME),
        ("[1, 2, ..., 9]", "[1, 2, 3, 4, 9]", SAME),
        ("<Job at 0x7f3a2c1d4e50>", "<Job at 0x10a2c1d4e5>", SAME),
        ("'/Users/me/a.txt'", "'/workspace/a.txt'", SAME),
        ("true, since it is set", "true", SAME),
        ("[1.0, 2.5]", "[np.float64(1.0), np.float64(2.5)]", SAME),
        ("<Size(3, 'm')>", 'Size(3, "m")', SAME),
        ("'1\\u00A0kB'", "'1\xa0kB'", SAME),
        ("'a\ufe0f'", "'a'", SAME),
        ("{'added': [root[4][2]], 'n': 1}", "{'added': ['root[4][2]'], 'n': 1}", UNLIKE),
        ("3.15", "3.141592653589793", DIFFERS),
        ("'1.2.4'", "'1.2.3'", DIFFERS),
        ("True", "False", DIFFERS),
        ("['a', 'b']", "['a,b']", DIFFERS),
        ("[(1, 2), (3,)]", "[1, 2, 3]", DIFFERS),
        ("[1, 2]", "[2, 1]", DIFFERS),
        ("[1, 2]", "[1, 2, 3]", DIFFERS),
        ("User(id=1, name='Ada')", "User(id=2, name='Ada')", DIFFERS),
        ("'a-b'", "'a_b'", DIFFERS),
        ("{on: 'true'}", "{ on: true }", DIFFERS),
        ("{'1': 2}", "{ 1: 2 }", SAME),
        ("9.09494701773e-08 TiB", "9.094947017729282e-08 TiB", SAME),
        ("'a \\0'", "'a \\x00'", SAME),
        ("'/Users/me/Application Support/a'", "'/root/.local/a'", SAME),
        ("Rows:\n2005-04-04 noon", "Rows:\n20050404", DIFFERS),
        ("({a}) => {}", "\x1b[36m[Function (anonymous)]\x1b[39m", UNLIKE),
        ("{a: 1}", "{ a: 1, b: 2 }", UNLIKE),
        ("[1, 2]", "2", UNLIKE),
    ],
)
def test_values(shown, actual, match):
    assert compare(shown, actual, Varies()).match == match


@pytest.mark.parametrize(
    ("shown", "actual", "match"),
    [
        ("Built in 1.2s", "Built in 340 ms", SAME),
        ("acme v1.0.2 (2021-03-04)", "acme v3.1.0 (2027-01-01)", SAME),
        ("name  size\n----  ----\na     1", "\x1b[1mname\x1b[0m | size\na | 1", SAME),
        ("first\n...\nlast", "first\nsecond\nlast", SAME),
        ("Done", "warning: old\nDone", SAME),
        ("Items: 3\nTotal: 10", "Items: 3\nTotal: 9", DIFFERS),
        ("Hello, Ada!", "Hi, Ada!", DIFFERS),
        ("Created the project\nNow run it", "A wholly new banner", UNLIKE),
    ],
)
def test_a_terminals_text(shown, actual, match):
    assert compare(shown, actual, TERMINAL).match == match


def test_a_sets_members_may_come_in_any_order_even_inside_a_string():
    shown, actual = """'{"tags":["a","b"]}'""", """'{"tags":["b","a"]}'"""
    assert compare(shown, actual, Varies()).match == DIFFERS
    assert compare(shown, actual, Varies(order=True)).match == SAME


def test_the_row_that_differs_is_named():
    found = compare("a: 1\nb: 2\nc: 3", "a: 1\nb: 5\nc: 3", TERMINAL)
    assert (found.row, found.printed) == (1, "b: 5")


_TEXT = st.lists(st.sampled_from([*"a1 \n'\"[]{}(),:.", "...", "true", "0x7f3a2c", "é"])).map(
    "".join
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(_TEXT, _TEXT, st.sampled_from([Varies(), TERMINAL]))
def test_any_text_can_be_compared_and_is_the_same_as_itself(text, other, varies):
    assert compare(text, other, varies).match in Match
    assert compare(text, text, varies).match == SAME


@pytest.mark.parametrize(
    ("message", "kind", "name"),
    [
        ("ImportError: cannot import name 'a' from 'b'", Kind.API, "a"),
        ("AttributeError: 'Client' object has no attribute 'send'", Kind.API, "send"),
        ("AttributeError: 'NoneType' object has no attribute 'send'", Kind.OTHER, ""),
        ("TypeError: acme.go is not a function", Kind.API, "go"),
        ("TypeError: Cannot read properties of undefined (reading 'a')", Kind.OTHER, ""),
        ("usage: acme\nacme: error: unrecognized arguments: --fast", Kind.API, "--fast"),
        ('npm error Missing script: "serve"', Kind.API, "serve"),
        ("ModuleNotFoundError: No module named 'yaml'", Kind.MODULE, "yaml"),
        ("Error: Cannot find module './config'", Kind.FILE, "./config"),
        ("cat: a.txt: No such file or directory", Kind.FILE, "a.txt"),
        ("No tests found", Kind.PROJECT, ""),
        ("Error: connect ECONNREFUSED", Kind.MACHINE, ""),
        ("NameError: name 'rows' is not defined", Kind.NAME, "rows"),
    ],
)
def test_an_error_says_what_is_missing(message, kind, name):
    cause = diagnose(message)
    assert (cause.kind, cause.name) == (kind, name)
