import pytest

from quickstarted.report.grid import grids
from tests.report.samples import matrix_runs, results, run

AXES = {"python": ["3.12", "3.13"], "tabs": ["npm", "pnpm"]}


@pytest.mark.parametrize(
    ("letters", "said"),
    [
        ("pgpg", "It fails with tabs pnpm, and passes otherwise."),
        ("pppg", "It fails with python 3.13 and tabs pnpm, and passes otherwise."),
        ("pggg", "It fails with python 3.13, or with tabs pnpm, and passes otherwise."),
        (
            "pigg",
            "It fails with python 3.13, and passes otherwise. 1 combination gave no evidence.",
        ),
        ("piig", "No value of the matrix explains the failures by itself. 2 combinations gave no"),
        ("pppp", "Every combination passes."),
        ("gggh", "Every combination that gave evidence fails. 1 combination gave no evidence."),
        ("hhhh", "No combination gave evidence."),
    ],
)
def test_only_a_value_that_makes_the_difference_is_blamed(letters, said):
    (grid,) = grids(results(matrix_runs(letters, **AXES)))
    assert grid.explanation.startswith(said)


def test_a_flaky_combination_blames_no_value():
    attempts = matrix_runs("ppgg", **AXES)
    again = run("g", attempts[0].task, 2, matrix=attempts[0].matrix, matrix_task="start")
    assert grids(results([*attempts, again]))[0].explanation.startswith("No value")
