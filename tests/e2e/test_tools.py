"""Toolchains, what every developer's machine has, and Debian as it is shipped."""

import re

import pytest

from quickstarted.sandbox.docker.recipes import PYTHON, recipe_of
from tests.support.mock_hosts import MockHost, Reply

TOOLS = ["rust", "java", "go", "python@3.11", "ruby", "pnpm", "uv"]  # all in one image
PAGES = {
    "go": """\
```sh
go mod init example.test/hello
```
Save this as `main.go`:
```go
package main

func main() { println("Hello from", "go") }
```
```sh
go build && ./hello
```
""",
    "rust": """\
```sh
cargo new hello && cd hello
```
Replace the contents of `src/main.rs` with:
```rust
fn main() { println!("Hello from {}", "rust"); }
```
```sh
cargo run
```
""",
    "java": """\
Save this as `Hello.java`:
```java
public class Hello {
    public static void main(String[] args) { System.out.println("Hello from " + "java"); }
}
```
```sh
javac Hello.java && java Hello
```
""",
}
# Each asks the mock host for a path of its own, over TLS.
REQUESTS = {
    "python": """python -c "import urllib.request as r; r.urlopen('$URL/python')" """,
    "node": """node -e "fetch('$URL/node')" """,
    "ruby": """ruby -ropen-uri -e "URI.open('$URL/ruby')" """,
    "java": """echo "new java.net.URL(\\"$URL/java\\").openStream()" | jshell -s -""",
    "go": "GOPROXY=$URL/go go list -m -versions example.test/m",
    "cargo": "cargo search --index sparse+$URL/cargo/ anything",
    "pnpm": "pnpm view --registry $URL/pnpm anything",
    "uv": "uv pip install --system --default-index $URL/uv anything",
    "sudo-node": """sudo node -e "fetch('$URL/sudo-node')" """,
    "sudo-pip": "sudo pip download --index-url $URL/sudo-pip anything",
}
LISTS = {
    "versions": {
        "tools": TOOLS,
        "replay": ["python -m venv v; v/bin/python -c 'import imp'; pip -V | grep 3.11; >done"],
    },
    "desk": {
        "replay": [
            "test ! -e /usr/bin/gcc; echo '{}' | jq . >c; zip c.zip c; tree; less c",
            "printf '#include <Python.h>\\nint main() {}' >a.c; cp a.c b.cc",
            "make -j2 a b CPPFLAGS=-I/usr/include/python3.13 >log 2>&1; ./a && ./b",
            "test $(wc -l <log) = 2; touch done",  # the two commands, and nothing of apt
        ]
    },
    "pip": {
        "replay": [
            "pip check && pip3 --version && pip3.13 --version",
            "pip install --upgrade pip && pip install six",
            "test $(ls -d /usr/local/lib/python3*/dist-packages/pip-* | wc -l) = 1; touch done",
        ]
    },
    "no-debian": {"network": {"only": []}, "replay": ["cc --version"]},
    "corepack": {
        "image": "quickstarted-node",
        "replay": ["yarn --version", "corepack enable", "pnpm --version", "touch done"],
    },
    "stock-pip": {"image": "quickstarted-stock", "replay": ["pip install six"]},
    "stock-npm": {"image": "quickstarted-stock", "tools": "node", "replay": ["npm i -g semver"]},
    "stock": {
        "image": "quickstarted-stock",
        "tools": "node",
        "replay": [
            "test $(id -u) != 0; ! command -v python",
            "python3 -m venv v && v/bin/pip install six",
            "sudo npm install -g semver && semver 1.2.3 >done",
        ],
    },
    "foreign": {"image": "other.test/image", "tools": "go", "replay": ["true"]},
}


@pytest.fixture(scope="module")
def mock():
    with MockHost() as host:
        host.routes |= {f"/{name}": Reply(b"ok") for name in REQUESTS}
        yield host


@pytest.fixture(scope="module")
def ran(module_project, mock):
    for name, page in PAGES.items():
        module_project.write(f"{name}.md", page)
        module_project.task(
            name,
            tools=TOOLS,
            docs={"entrypoint": f"../{name}.md"},
            replay={"from": "docs"},
            success={"expect_output": {"contains": f"Hello from {name}"}},
        )
    for name, fields in LISTS.items():
        module_project.task(name, **fields)
    module_project.task(
        "trust",
        tools=TOOLS,
        network={"allow": [mock.entry]},
        env={"URL": mock.url("")},
        replay=[f"{line} || true" for line in REQUESTS.values()],
    )
    bundle = mock.write_bundle(module_project.root / "ca.pem")
    return module_project.run("--workers", "2", env={"SSL_CERT_FILE": str(bundle)})


@pytest.mark.parametrize("name", [*PAGES, "versions", "desk", "pip", "corepack", "stock"])
def test_what_the_machine_should_have_is_there(ran, name):
    assert ran[name]["classification"] == "passed", ran[name]


@pytest.mark.parametrize("client", REQUESTS)
def test_each_toolchain_trusts_the_gateway(ran, mock, client):
    assert client in {request.target.split("/")[1] for request in mock.requests}


def test_the_exact_versions_are_recorded(ran):
    versions = ran["versions"]["tools"]
    assert versions.keys() == {*(t.partition("@")[0] for t in TOOLS), "gcc", "node"}
    assert all(re.fullmatch(r"\d+\.\d+\.\d+", version) for version in versions.values())
    assert versions["python"].startswith("3.11.")


@pytest.mark.parametrize(
    ("name", "error"), [("stock-pip", "externally-managed-environment"), ("stock-npm", "EACCES")]
)
def test_a_global_install_fails_on_the_stock_image(ran, name, error):
    assert ran[name]["classification"] == "docs_gap"
    assert error in ran.trace(name, "tool_result")[0]["output"]


def test_a_compiler_that_cannot_be_fetched_is_no_gap(ran):
    assert ran["no-debian"]["classification"] == "harness_error"


def test_tools_on_another_image_are_refused_before_it_is_pulled(ran):
    assert "work only with quickstarted-python" in ran["foreign"]["reason"]


def test_an_unknown_version_stops_the_run_and_names_the_nearest(project):
    project.task("a-fine", replay=["touch done"])
    project.task("b-wrong", tools=["python@3.99"], replay=["touch done"])
    ran = project.run()
    assert ran.status == 3
    assert re.search(r"no python@3\.99\. The nearest are python@3\.1\d, python@3\.1\d", ran.output)
    assert not list(project.root.rglob("trace.jsonl"))


def test_tasks_that_mean_the_same_tools_share_an_image():
    def tag(name, *tools):
        return recipe_of(name, tools).tag

    assert tag(PYTHON, "go", "node") == tag(PYTHON, "node@22", "gcc", "go")
    assert tag("quickstarted-node") == tag(PYTHON, "node") != tag(PYTHON, "node@20")
    assert tag(PYTHON, "python") == tag(PYTHON)
