"""Small real packages."""

import io
import json
import tarfile
import zipfile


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
