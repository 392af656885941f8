import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.task.patterns import compile_ere

LINES = ["", "ab", "a b", "aab1", "b]", "a\\b", "a{e}", "[a", "B.1", "ba ab"]
_ATOMS = ["a", "b", ".", " ", "[ab]", "[^a]", "[]b]", "[[:digit:]]", "[[:upper:][:space:]]"]
_ATOMS += [r"[\b]", "[[a]", r"\.", "(a|b1)", "a{e}"]
_PIECE = st.tuples(st.sampled_from(_ATOMS), st.sampled_from(["", "", "*", "+", "?", "{2}"]))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(["", "^", r"\<"]),
    st.lists(_PIECE.map("".join), min_size=1, max_size=3).map("".join),
    st.sampled_from(["", "$", r"\>"]),
)
def test_a_pattern_matches_the_lines_that_grep_matches(start, middle, end):
    pattern = start + middle + end
    text = "\n".join(LINES) + "\n"
    grep = subprocess.run(
        ["grep", "-E", "--", pattern], input=text, capture_output=True, text=True, check=False
    )
    assert [line for line in LINES if compile_ere(pattern).search(line)] == grep.stdout.splitlines()


@pytest.mark.parametrize("pattern", ["(a", "[a", "a{2,1}", "((a{999}){999}){999}", "(" * 5000])
def test_a_bad_pattern_is_a_value_error(pattern):
    with pytest.raises(ValueError, match=r"regular expression|too large"):
        compile_ere(pattern)
