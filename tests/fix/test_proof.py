"""Edits that would make a rerun pass, and that must be refused all the same."""

import pytest

from quickstarted.fix.edits import Edit
from quickstarted.fix.patch import Unfit
from quickstarted.fix.proof import require_honest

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
