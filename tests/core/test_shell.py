import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.sandbox.session.instrument import instrument
from quickstarted.sandbox.session.supervisor import script
from quickstarted.shell.syntax import bash_only, is_complete, split_lines

GOOD = [
    "echo a",
    "echo 'two\nrows'",
    "echo a \\\n  b",
    "cat <<'E'\nfalse\n$x\nE",
    "cat <<E | tr a b\na\nE",
    "for i in 1 2; do\n  echo $i\ndone",
    "if false; then\n  echo no\nelse\n  echo yes\nfi",
    "f() {\n  echo f\n}",
    "true &&\n  echo and",
    "echo p |\n  cat",
    "false; echo é # a comment",
    "x=$(\n  echo x\n)",
    "case a in\n  a) echo c ;;\nesac",
    "cat <<END\nENDPOINT=1\n  END\nset +e\nEND",
    "cat <<A && cat <<-'B'; echo c\na\nA\n\tb\n\tB",
    "cat /dev/stdin <<'E' 2>&1 | cat\n'\nE",
    "echo a >/dev/null",
    "\\echo b",
    "a=1 b=2",
    "echo \\\\",
    "echo done if { # it's C:\\",
    'echo "$(echo ")" \'"\')" "${x:-it\'s}" $((1 << 2)) ${#x} a#b',
    "case done in\n  (if) ;;\n  for|done) echo d\nesac",
    "g()\n{\n  set +e\n}",
    "if (true) then echo a; fi",
    "true && echo a; false && echo b; echo $?",
]
BAD = ["false", "false && echo no", "! true", "true | false", "(exit 3)", "true | true | false"]
FILLER = st.sampled_from(["", "\n", "# false\n"])


def run(text, shell):
    done = subprocess.run([shell, "-c", text], capture_output=True, text=True, check=False)
    return done.returncode, done.stdout


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.tuples(FILLER, st.sampled_from(GOOD + BAD[:1] + BAD)), min_size=2, max_size=6),
    st.sampled_from(["bash", "sh"]),
)
def test_a_script_runs_as_written_up_to_its_first_failing_line(parts, shell):
    text = "".join(f"{filler}{line}\n" for filler, line in parts)
    lines = [line for _, line in parts]
    assert [line.text for line in split_lines(text)] == lines
    failing = next((index for index, line in enumerate(lines) if line in BAD), len(lines))
    body, _ = instrument(text, strict=True, bash=shell == "bash")
    instrumented = f"exec 9>/dev/null\n{script('instrument.sh')}\n{body}"
    assert run(instrumented, shell) == run("\n".join(lines[: failing + 1]), shell)
    body, _ = instrument(text, strict=False, bash=shell == "bash", by_part=True)
    assert run(f"exec 9>/dev/null\n{script('instrument.sh')}\n{body}", shell) == run(text, shell)


@pytest.mark.parametrize(
    "rest", ["echo 'a", 'echo "a', "cat <<E\na", "if a; then", "a &&", "a $(", "a \\", "f()"]
)
def test_a_command_that_is_left_open_does_not_hide_the_lines_before_it(rest):
    assert not is_complete(f"false\n{rest}")
    assert [line.text for line in split_lines(f"false\n{rest}")] == ["false", rest]


@pytest.mark.parametrize(
    ("line", "guard"),
    [
        ("grep -q error log && exit 1", True),
        ("grep -q error log && { echo bad; qs_fail why; }", True),
        ("[ -f .env ] && source .env", True),
        ("cd app && source .env", False),
        ("test -f out && exit 0", False),
        ("test -f out && exit", False),
        ("test -f out && echo fine", False),
        ("test -f a || exit 1", False),
    ],
)
def test_only_a_guard_may_be_false(line, guard):
    assert split_lines(line)[0].guard is guard


@pytest.mark.parametrize(
    "text", ["[[ -f a ]]", "a=(1 2)", "diff <(a) b", "cat <<<x", "[ a == b ]", "echo ${a//b/c}"]
)
def test_what_needs_bash_is_found(text):
    assert bash_only(f"true\n{text}")


def test_posix_sh_does_not_need_bash():
    assert bash_only('a=$((1 + (2))); [ "$a" = 3 ] && echo "${a%/*} [[" >&2') is None
