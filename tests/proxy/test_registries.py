"""Real installers, unchanged, against the real registries."""

from quickstarted.events import Download, EgressAllowed
from tests.proxy.archives import npm_package, wheel


def downloads(bench):
    return set(bench.of(Download, "ecosystem", "name", "version", "given"))


def test_pip_installs_and_the_next_attempt_gets_the_file_but_not_the_index_from_the_cache(online):
    for _ in range(2):
        online.begin().output("pip install --no-cache-dir --target . six==1.16.0; test -f six.py")
    assert downloads(online) == {("pypi", "six", "1.16.0", False)}
    cached = dict(online.of(EgressAllowed, "path", "cached"))
    assert cached["/simple/six/"] is False
    assert [hit for path, hit in cached.items() if path.endswith(".whl")] == [True]


def test_pip_and_uv_get_a_given_wheel_in_place_of_every_release(online, tmp_path):
    online.begin(packages=[wheel(tmp_path, "IDNA", "0.0.1.dev1", ["six==1.16.0"])])
    output = online.output(
        "pip install -q --target tools uv\n"
        "pip install -q --target a idna; (cd a; python -c 'import idna, six')\n"
        "tools/bin/uv init -q --bare b; cd b; ../tools/bin/uv add -q idna\n"
        ".venv/bin/python -c 'import idna, six'"
    )
    assert output.count("from the branch") == 2
    assert {("pypi", "idna", "0.0.1.dev1", True), ("pypi", "six", "1.16.0", False)} < downloads(
        online
    )
    assert online.run("pip download idna==3.7")[0] != 0


def test_npm_gets_given_tarballs_and_their_dependencies_from_the_registry(online, tmp_path):
    given = [
        npm_package(tmp_path, "is-odd", "0.0.1-next.1", dependencies={"is-number": "7.0.0"}),
        npm_package(tmp_path, "@quickstarted-test/kit", "1.2.0"),
    ]
    output = online.begin(packages=given).output(
        "npm install is-odd @quickstarted-test/kit\n"
        "node -r is-odd -r @quickstarted-test/kit -r is-number -e 0"
    )
    assert output.count("from the branch") == 2
    assert "Warning" not in output
    assert downloads(online) == {
        ("npm", "is-odd", "0.0.1-next.1", True),
        ("npm", "@quickstarted-test/kit", "1.2.0", True),
        ("npm", "is-number", "7.0.0", False),
    }
    assert online.blocked == []


def test_apt_downloads(online):
    online.begin().output("apt-get update; apt-get download hello; test -s hello_*.deb")
    assert online.of(Download, "ecosystem", "name") == [("deb", "hello")]
    assert online.blocked == []
