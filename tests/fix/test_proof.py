"""Edits that would make a rerun pass, and that must be refused all the same."""

import pytest

from quickstarted.events import PlanEntry
from quickstarted.fix.edits import Edit
from quickstarted.fix.patch import Unfit
from quickstarted.fix.proof import require_honest, require_no_loss
from quickstarted.fix.trial import Trial
from quickstarted.results import Coverage
from tests.report.samples import run

PAGE = """\
```sh
pip install acme
npx acmee
acme build --fast
```

```pycon
>>> import acme
>>> acme.greet("you")
'Hello you'
>>> acme.count(1, 2)
3
```
"""


def judge(page, old, new, by_model=True):
    page = page(PAGE)
    block = page.block(old)
    edit = Edit(block, block.text.replace(old, new), "")
    after = page.load(page.patched(block, edit.text))
    require_honest(edit, page.load(), after, by_model=by_model)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("--fast", "--fast || true"),
        ("--fast", "--fast; true"),
        ("--fast", "--fast &"),
        ("--fast", "--help"),
        ("acme build --fast", "# acme build --fast"),
        ("acme build --fast", "echo acme build --fast"),
        ("acme build --fast", "pwd"),
        ("--fast", "--fast\necho Built"),
        (">>> acme.count(1, 2)\n3", ">>> acme.count(1, 2)\n3\n```\n\nOr:\n\n```toml\na = 1"),
        (">>> import acme", ">>> import acme\n>>> acme.greet = acme.other"),
        ("acme build --fast", "acme() { :; }\nacme build --fast"),
        ("acme build --fast", "```\n\n```text\nacme build --fast"),
        ("\nacme build --fast", ""),
        ('"you")', '"you")  # doctest: +SKIP'),
        (">>> import acme", ">>> import acme\n>>> acme.greet = lambda x: 'Hello you'"),
        ("acme.count(1, 2)", "acme.count and 3"),
        ("'Hello you'\n", ""),
        ("'Hello you'", "'...'"),
        ("'Hello you'", "None"),
        ("'Hello you'", "Traceback (most recent call last):\nAttributeError: greet"),
        ("count(1, 2)\n3", "count(1, 3)\n4"),
    ],
)
def test_an_edit_that_hides_a_failure_is_refused(page, old, new):
    with pytest.raises(Unfit):
        judge(page, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("--fast", "--quick"),
        ("acme build", "cd demo\nacme build"),
        ("pip install acme", "pip install acme acme-cli"),
        ("acme.greet", "acme.welcome"),
        ("'Hello you'", "'Hello, you'"),
    ],
)
def test_a_real_change_is_let_through_to_its_rerun(page, old, new):
    assert judge(page, old, new) is None


@pytest.mark.parametrize(("old", "new"), [("install acme", "install acme2"), ("acmee", "acmer")])
def test_no_rule_may_change_a_packages_name(page, old, new):
    with pytest.raises(Unfit, match="package's name"):
        judge(page, old, new, by_model=False)


def trial(classification, statuses, compared):
    plan = [
        PlanEntry(url="a", block=n, heading="", first_line="", action="run", reason="", status=x)
        for n, x in enumerate(statuses)
    ]
    coverage = Coverage(blocks=2, ran=2, compared=compared, not_tested=0, sentence="")
    return Trial(None, run(classification, plan=plan, coverage=coverage), None)


@pytest.mark.parametrize(
    ("statuses", "compared"),
    [(["passed", "not_tested"], 1), (["not_tested", "passed"], 1), (["passed", "passed"], 0)],
)
def test_a_rerun_that_passes_by_testing_less_is_refused(statuses, compared):
    before = trial("g", ["passed", "failed"], 1)
    require_no_loss(before, trial("p", ["passed", "passed"], 1))
    with pytest.raises(Unfit):
        require_no_loss(before, trial("p", statuses, compared))


@pytest.mark.parametrize(("before", "after"), [("p", "g"), ("g", "h")])
def test_a_worse_verdict_is_refused(before, after):
    with pytest.raises(Unfit, match="the rerun"):
        require_no_loss(trial(before, [], 0), trial(after, [], 0))
