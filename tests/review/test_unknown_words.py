"""Which errors say that an option or a subcommand does not exist."""

import pytest

from quickstarted.events import ToolResult
from quickstarted.review.observed import Observed
from quickstarted.review.unknown_words import unknown_word
from tests.plan.conftest import plan_of, sh


@pytest.mark.parametrize(
    ("typed", "said", "word"),
    [
        ("acme --fast a.py", "Invalid value for option --fast", None),
        ("acme make site", "I can't find action 'make'.", "make"),
        ("acme launch a.js", "[acme][ERROR] Command not found", "launch"),
        ("acme launch a.js", "sh: helper: command not found", None),
        ("acme --to pdf2 a.md", 'Unknown format "pdf2", did you mean pdf?', "pdf2"),
        ("acme docs", 'Unable to read file "docs"', None),
    ],
)
def test_a_word_is_unknown_only_if_the_program_says_so(typed, said, word):
    (step,) = plan_of(sh(typed)).steps
    cause = unknown_word(Observed(step, 1, ToolResult(exit_code=2, output=said)))
    assert (cause and cause.name) == word
