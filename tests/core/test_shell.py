import itertools
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.sandbox.session.instrument import Role, instrument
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
    "true; echo é # a comment",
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
    'echo "$(echo ")" \'"\')" "${x:-a b}" $((1 << 2)) ${#x} a#b',
    "case done in\n  (if) ;;\n  for|done) echo d\nesac",
    "g()\n{\n  set +e\n}",
    "if (true) then echo a; fi",
    "true && echo a; false && echo b; echo $?",
    "mkdir -p . && echo ${BASH_VERSION:+$_}",
    "if false | cat && false; then echo no; elif ! grep -qs a /none; then echo yes; fi",
    "while false && true; do :; done; until true | true; do :; done",
    "false && echo no || echo handled",
    "[ -f /none ] && echo no; echo on",
    "for i in 1 2; do [ $i = 3 ] && break; done",
    "case b in a|b) true && echo c | cat ;; *) false ;; esac",
    "(true && echo a) | { cat && echo b; }",
    "echo $(echo a | tr a b && echo c)",
    "cat <<E | tr a b && echo c\na\nE",
    "true | # a comment\n  cat &&\n  echo d",
    "seq 100000 | head -1",
    "true & wait",
    "h() { false && true; }; h || echo handled",
]
BAD = ["false", "false && echo no", "! true", "true | false", "(exit 3)", "true | true | false"]
FILLER = st.sampled_from(["", "\n", "# false\n"])


def run(text, shell):
    done = subprocess.run([shell, "-c", text], capture_output=True, text=True, check=False)
    return done.returncode, done.stdout


@pytest.fixture(scope="module")
def instrumented(tmp_path_factory):
    """Runs a text as a fresh shell of a sandbox does, with nobody listening to its reports."""
    folder = tmp_path_factory.mktemp("instruments")
    for name in ("errors", "statuses"):
        (folder / name).write_text(script(f"{name}.sh"))
    (folder / "instrument").write_text(f"{script('instrument.sh')}\n__qs_await() {{ return $2; }}")
    ids = itertools.count()

    def run_as(role, text, shell="bash"):
        made = instrument(text, role, bash=shell == "bash")
        start = (
            f"exec 9>/dev/null; __qs_dir={folder}; . {folder}/instrument; __qs_job={next(ids)} "
            f"__qs_file={folder}/step __qs_own='{' '.join(made.cuts.functions)}'; "
        )
        if role != Role.MODEL:
            start += "__qs_strict=1; " + "__qs_watch_errors; " * (shell == "bash")
        (folder / "step").write_text(start + made.body)
        return run(f"exec {shell} {folder}/step", "sh")

    return run_as


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.tuples(FILLER, st.sampled_from(GOOD + BAD[:1] + BAD)), min_size=2, max_size=6),
    st.sampled_from(["bash", "sh"]),
)
def test_a_script_runs_as_written_up_to_its_first_failing_line(instrumented, parts, shell):
    text = "".join(f"{filler}{line}\n" for filler, line in parts)
    lines = [line for _, line in parts]
    assert [line.text for line in split_lines(text)] == lines
    failing = next((index for index, line in enumerate(lines) if line in BAD), len(lines))
    status, output = run("\n".join(lines[: failing + 1]), shell)
    expected = status if failing < len(lines) else 0
    assert instrumented(Role.STEP, text, shell) == (expected, output)
    assert instrumented(Role.MODEL, text, shell) == run(text, shell)


@pytest.mark.parametrize("good", GOOD)
def test_rewriting_changes_no_output(instrumented, good):
    assert instrumented(Role.STEP, good) == (0, run(good, "bash")[1])


@pytest.mark.parametrize("failure", ["(exit 3)", "sh -c 'exit 3' && true", "sh -c 'exit 3' | cat"])
@pytest.mark.parametrize("role", [Role.STEP, Role.CHECK])
def test_a_failure_counts_wherever_it_stands(instrumented, role, failure):
    places = [
        "@; true",
        "@ && true; true",
        "for i in 1; do @; true; done",
        "f() { @; true; }; f && true",
        "if true; then @; true; fi",
        "case a in a) @; true ;; esac",
        "export A=$( @; true)",
        "cat <( @; true)",
        "{ @; true; } | cat",
        "false || @; true",
        "a=(select if)\n@\ntrue",
    ]
    passed = [each for each in places if not instrumented(role, each.replace("@", failure))[0]]
    assert not passed


@pytest.mark.parametrize(
    "rest", ["echo 'a", 'echo "a', "cat <<E\na", "if a; then", "a &&", "a $(", "a \\", "f()"]
)
def test_a_command_that_is_left_open_does_not_hide_the_lines_before_it(rest):
    assert not is_complete(f"false\n{rest}")
    assert [line.text for line in split_lines(f"false\n{rest}")] == ["false", rest]


@pytest.mark.parametrize(
    ("line", "in_step", "in_check"),
    [
        ("grep -q error /dev/null && exit 1", True, True),
        ("grep -q error /dev/null && { echo bad; qs_fail why; }", True, True),
        ("[ -f /none ] && source /none", True, True),
        ("test -f /none && echo found", True, False),
        ("command -v none && none", True, False),
        ("false; echo $?", True, False),
        ("false | grep -c a || true", True, True),
        ("sh -c 'echo usage; exit 2' | grep usage", False, True),
        ('[ "$(grep -c error /dev/null)" = 0 ]', True, True),
        ("! grep -q error /dev/null", True, True),
        ("! grep -q error /none", False, False),
        ("set +e; false; true", True, True),
        ("cd /none && source .env", False, False),
        ("test -f /none && test -s /none", False, False),
        ("false && exit 0", False, False),
        ("test -f /none || exit 1", False, False),
    ],
)
def test_only_a_condition_may_be_false(instrumented, line, in_step, in_check):
    passes = [instrumented(role, line)[0] == 0 for role in (Role.STEP, Role.CHECK)]
    assert passes == [in_step, in_check]


@pytest.mark.parametrize(
    "text", ["[[ -f a ]]", "a=(1 2)", "diff <(a) b", "cat <<<x", "[ a == b ]", "echo ${a//b/c}"]
)
def test_what_needs_bash_is_found(text):
    assert bash_only(f"true\n{text}")


def test_posix_sh_does_not_need_bash():
    assert bash_only('a=$((1 + (2))); [ "$a" = 3 ] && echo "${a%/*} [[" >&2') is None
