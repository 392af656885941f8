"""Real installers, unchanged, against the real registries."""

import io
import json
import tarfile
import zipfile

from quickstarted.events import Download, EgressAllowed


def wheel(folder, name, version, requires=()):
    stem = f"{name}-{version}"
    needs = "".join(f"Requires-Dist: {need}\n" for need in requires)
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{name.lower()}.py", "print('from the branch')")
        archive.writestr(
            f"{stem}.dist-info/METADATA",
            f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            f"Requires-Python: >=3.9\n{needs}",
        )
        archive.writestr(
            f"{stem}.dist-info/WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        )
        archive.writestr(f"{stem}.dist-info/RECORD", "")
    return path


def tarball(path, files):
    with tarfile.open(path, "w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return path


def npm_package(folder, name, version, **manifest):
    files = {
        "package/package.json": json.dumps({"name": name, "version": version, **manifest}),
        "package/index.js": "console.log('from the branch')",
    }
    return tarball(folder / f"{name.replace('/', '-')}-{version}.tgz", files)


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
        """node -e 'for (const n of ["is-odd", "@quickstarted-test/kit", "is-number"]) require(n)'"""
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
