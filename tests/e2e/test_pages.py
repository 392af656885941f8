"""Page replay and blame, on real containers."""

import pytest

from tests.support import images

SERVER = "python3 -m http.server 8000"
GET = "curl -fsS localhost:8000/ -o done"
WORKS_WITH_A_PORT = """\
python3 -c 'import socket, time
s = socket.create_server(("", 8001)); end = time.time() + 3
while time.time() < end: pass
open("built", "w")'"""


def page(*blocks):
    return "".join(f"## Part {n}\n\n```sh\n{block}\n```\n\n" for n, block in enumerate(blocks, 1))


# name: (the page, its class, the line that is blamed)
CASES = {
    "state-carries-over": (
        page("mkdir app\ncd app\nA=done", "make_it() { touch ../$A; }\nalias m=make_it", "m"),
        "passed",
        None,
    ),
    "failure-then-success": (page("true", "true\nnosuchcmd\ntouch done"), "docs_gap", 11),
    "prompts": (page("$ echo a \\\n    b\na b\n$ false\n$ touch done"), "docs_gap", 7),
    "server-in-front": (
        page(f"A=1\nmkdir w\ncd w && {SERVER}", f"cd ..\n[ $A = 1 ]\n{GET}"),
        "passed",
        None,
    ),
    "server-twice": (page(SERVER, f"{SERVER} --bind 127.0.0.1", GET), "passed", None),
    "server-behind": (page(f"{SERVER} & sleep 3; {GET}", "kill %1"), "passed", None),
    "server-fails-late": (
        page(
            f"timeout 4 {SERVER}",
            "sleep 5\ntouch done",
        ),
        "docs_gap",
        4,
    ),
    "busy-with-a-port": (page(WORKS_WITH_A_PORT, "mv built done"), "passed", None),
    "shell-restarts": (
        page(
            "cd /tmp\nexport A=1\nexec $0 </dev/null".replace("$0", "bash"),
            "[ $A$PWD = 1/tmp ]\ntouch /workspace/done",
        ),
        "passed",
        None,
    ),
    "typo-in-a-pipe": (page("touch done\nnosuchcmd | cat"), "docs_gap", 5),
    "typo-in-the-background": (page("nosuchcmd &\ntouch done"), "docs_gap", 4),
    "tool-that-may-be-missing": (page("nosuchcmd || touch done"), "passed", None),
    "strict-mode": (
        page("set -euo pipefail\n[ -f .env ] && source .env\ntouch done"),
        "passed",
        None,
    ),
    "python-session": ("```pycon\n>>> a = 1\n>>> a + 'b'\n2\n```\n", "docs_gap", 3),
    "nothing-to-run": ("# Start\n\nJust words.\n", "harness_error", None),
}


@pytest.fixture(scope="module")
def ran(module_project):
    for name, (text, _, _) in CASES.items():
        module_project.write(f"docs/{name}.md", text)
        module_project.task(
            name, docs={"entrypoint": f"../docs/{name}.md"}, replay={"from": "docs"}
        )
    module_project.write(
        "docs/sh.md", page("mkdir a\ncd a\nA=done\necho : >rc", "source ./rc\nexit", "touch ../$A")
    )
    module_project.task(
        "sh",
        docs={"entrypoint": "../docs/sh.md"},
        replay={"from": "docs"},
        image=images.build(images.NO_BASH),
    )
    for number in (1, 2, 3):
        module_project.write(
            f"docs/{number}.md", f"# Page {number}\n\n## Do\n\n```sh\nacme{number} go\n```\n"
        )
    three = {"path": [f"../docs/{number}.md" for number in (1, 2, 3)]}
    module_project.task("first-of-three", docs=three, replay=["./bin/acme1 --quiet go", "acme3 go"])
    module_project.task("on-no-page", docs=three, replay=["false"])
    return module_project.run("--workers", "3")


@pytest.mark.parametrize("name", CASES)
def test_verdict_and_line(ran, name):
    _, classification, line = CASES[name]
    run = ran[name]
    assert run["classification"] == classification, (run["reason"], run["failure"])
    assert (run["blame"] or {}).get("line") == line


def test_a_python_statement_is_reported_as_the_page_gives_it(ran):
    assert "(`>>> a + 'b'`)" in ran["python-session"]["reason"]


def test_the_terminal_works_under_plain_sh(ran):
    assert ran["sh"]["passed"], ran["sh"]["reason"]


def test_the_page_of_the_failing_step_is_blamed(ran):
    run = ran["first-of-three"]
    blamed = {key: run["blame"][key] for key in ("url", "heading", "block", "file", "line")}
    assert blamed == {
        "url": "docs/1.md#do",
        "heading": "Do",
        "block": "acme1 go",
        "file": "docs/1.md",
        "line": 6,
    }
    assert run["steps"][0]["provenance"] == "adapted"


def test_a_step_on_no_page_blames_none_and_is_noted(ran):
    run = ran["on-no-page"]
    assert (run["classification"], run["blame"], run["suspect_page"]) == ("docs_gap", None, None)
    assert "does not appear in the docs" in run["notes"][0]


def test_a_pull_requests_docs_are_judged_under_their_production_address(project):
    project.write("site/start.md", page("nosuchcmd"))
    project.task(docs={"entrypoint": "https://docs.test/start"}, replay={"from": "docs"})
    blame = project.run("--docs-from", "https://docs.test/=site")["task"]["blame"]
    assert (blame["url"], blame["file"], blame["line"]) == (
        "https://docs.test/start#part-1",
        "site/start.md",
        4,
    )


def test_the_hello_example_passes(project):
    assert project.run("--example", "hello").status == 0
