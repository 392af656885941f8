"""Install one tool from conda-forge under /opt/tools. The argument describes it, in JSON.

Each tool has a prefix of its own, so that no two conflict, and only its own programs are linked
into /opt/tools/bin: the `openssl` or `clear` of a dependency must not hide the system's.
"""

import asyncio
import json
import platform
import re
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import rattler
from rattler import exceptions

CHANNEL = "conda-forge"
ROOT = Path("/opt/tools")
COMPILERS = ("cc", "c++", "gcc", "g++", "cpp", "ar", "as", "ld", "nm", "ranlib", "strip")


async def solve(package: str, version: str, constraint: str) -> list[Any]:
    """The packages to install. If there are none, print the versions that exist and exit."""
    system = rattler.VirtualPackage.detect()
    gateway = rattler.Gateway()
    spec = f"{package} {constraint}"
    try:
        return list(await rattler.solve([CHANNEL], [spec], gateway, virtual_packages=system))
    except exceptions.SolverError:
        subdirs = [rattler.Subdir.current(), "noarch"]
        found = await gateway.query([CHANNEL], subdirs, [package], recursive=False)
        versions = {str(record.version) for records in found for record in records}
        if any(f"{each}.".startswith(f"{version}.") for each in versions):
            raise
        print("Available versions:", *sorted(versions), flush=True)
        sys.exit(1)


def needed(records: list[Any], package: str, without: list[str]) -> list[Any]:
    """The package and its dependencies, less those that come from elsewhere."""
    by_name = {record.name.normalized: record for record in records}
    kept, waiting = {}, [package]
    while waiting:
        name = waiting.pop()
        if name in by_name and name not in kept and not any(fnmatch(name, p) for p in without):
            kept[name] = by_name[name]
            waiting += [re.split(r"[ =<>!~\[]", each)[0] for each in kept[name].depends]
    return list(kept.values())


def expose(prefix: Path, package: str) -> None:
    """Link the package's programs, and drop those of dependencies that the system has too."""
    (ROOT / "bin").mkdir(exist_ok=True)
    for listing in (prefix / "conda-meta").glob("*.json"):
        record = json.loads(listing.read_text(encoding="utf-8"))
        for path in (prefix / file for file in record["files"] if Path(file).parent.name == "bin"):
            if path.parent != prefix / "bin":
                continue
            if record["name"] == package:
                (ROOT / "bin" / path.name).symlink_to(path)
            elif Path("/usr/bin", path.name).exists() and not record["name"].startswith("python"):
                path.unlink(missing_ok=True)
    # Go, Ruby and others remember the name of the compiler that conda-forge built them with.
    for name in COMPILERS:
        alias = ROOT / "bin" / f"{platform.machine()}-conda-linux-gnu-{name}"
        alias.write_text(f'#!/bin/sh\nexec {name} "$@"\n', encoding="utf-8")
        alias.chmod(0o755)


async def install(tool: dict[str, Any]) -> None:
    prefix, package = ROOT / tool["name"], tool["package"]
    records = await solve(package, tool["version"], tool["constraint"])
    records = needed(records, package, tool["without"])
    await rattler.install(records, prefix, cache_dir=Path("/tmp/packages"), show_progress=False)
    for unused in ("/tmp/packages", prefix / "share/doc", prefix / "share/man"):
        shutil.rmtree(unused, ignore_errors=True)
    expose(prefix, package)
    subprocess.run(["sh", "-ec", tool["finish"]], cwd=prefix, check=True)
    (prefix / ".version").write_text(f"{tool['name']} {records[0].version}\n", encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(install(json.loads(sys.argv[1])))
