"""An image without bash sees the same failures as one with it, in a terminal and a fresh shell."""

import pytest

from quickstarted.sandbox.base import SandboxSpec
from tests.sandbox.helpers import SECONDS, make_task, replay
from tests.support import images

# A text, and the line on which it fails.
FAILING = {
    "cat no | sort": 1,
    "true\necho a | cat no | sort": 2,
    "export A=$(cat no)": 1,
    'echo "$(cat no; true)"': 1,
    "export A=`cat no`": 1,
    'echo `true`\necho "`cat no | sort`"': 2,
    "(cd no; true)": 1,
    "{ false; true; }": 1,
    "for f in no .; do\n  ls $f\ndone": 2,
    "for f in $(cat no); do :; done": 1,
    "while true; do\n  ls no && true\n  break\ndone": 2,
    "if true; then\n  false\n  true\nfi": 2,
    "case a in\n  a) false; true ;;\nesac": 2,
    "build() { for n in 1; do false; done; true; }; build": 1,
    "false; cat <<END\ntext\nEND": 1,
    "cat no <<END | sort\ntext\nEND": 1,
    "nothing-here | head -1": 1,
    "cat no | head -1": 1,
}
PASSING = [
    "cat no | sort || true",
    "if cat no | grep a; then :; elif false; false; then :; fi",
    "while read -r row; do echo $row; done </etc/passwd; until ls /; do :; done",
    "for f in a b\ndo\n  [ -f $f ] && . ./$f\n  ls $f || :\ndone; true",
    "for f\ndo :; done",
    "A=$(cat no) || A=default",
    "A=`cat no | sort` || A=default # as `cat no` fails",
    '[ \'`a | b`\' = "\\`a | b\\`" ] && [ "`echo 1 | tr 1 2 | cat`" = 2 ] || exit 1',
    "echo '`' `ls -d / | cat`",
    "(false; false) || true",
    "{ false; echo $?; }",
    "! ls no",
    "has() { ls $1; ls $1; }; if has no; then false; fi",
    "has_no() { false; true; }\nouter() { has_no; }\nouter || :",
    "seq 500000 | head -1",
    "grep nothing /dev/null | wc -l; A=$(grep nothing /dev/null; true)",
    "case a in b) false ;; *) ;; esac; echo $((1 + 2))",
    "{ cd /tmp; A=1; }; [ $PWD$A = /tmp1 ]",
    "set +e; (false; true); cat no | sort",
]


@pytest.fixture(scope="module", params=["bash", "sh"])
def sandbox(request, docker):
    image = {"image": images.build(images.NO_BASH)} if request.param == "sh" else {}
    with docker.open(SandboxSpec(task=make_task(**image)), lambda _: None) as opened:
        yield opened


def both_ways(sandbox, text):
    return replay(sandbox, text), sandbox.run(text, seconds=SECONDS)


@pytest.mark.parametrize("text", FAILING)
def test_a_failure_is_seen_on_its_line(sandbox, text):
    for result in both_ways(sandbox, text):
        assert (result.ok, result.line) == (False, FAILING[text]), result
        assert "yntax error" not in result.output


@pytest.mark.parametrize("text", PASSING)
def test_a_failure_that_the_text_allows_for_does_not_count(sandbox, text):
    for result in both_ways(sandbox, text):
        assert result.ok, result
