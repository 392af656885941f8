"""Score `qs fix PAGE` on real quickstarts that were broken on purpose.

Usage: python -m benchmarks.fixes ROTS.yaml PAGES OUT [NUMBER...]

ROTS.yaml is a list of {kind, folder, old, new}. `folder` lies under PAGES and has a label.yaml that
names its `page`, as for benchmarks.pages. The first `old` in that page becomes `new`.

  restored    the patch gives back the original page, byte for byte
  repaired    a rerun passes with another text; read its diff to see that it hides nothing
  not fixed   qs saw the problem, and offered no patch
  not seen    the broken page passes
"""

import difflib
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import yaml

QS = Path(sys.executable).with_name("qs")


def score(rot, source, copy):
    name = yaml.safe_load((source / "label.yaml").read_text())["page"]
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns("label.yaml"))
    original = (copy / name).read_bytes()
    rotted = original.replace(rot["old"].encode(), rot["new"].encode(), 1)
    assert rotted != original, f"{name} does not have {rot['old']!r}"
    (copy / name).write_bytes(rotted)
    with (copy / "console.log").open("w") as log:
        command = [QS, "fix", name, "--write"]
        status = subprocess.run(command, cwd=copy, stdout=log, stderr=log, check=False).returncode
    fixed = (copy / name).read_bytes()
    if fixed == rotted:
        return "not fixed" if status else "not seen", []
    rows = difflib.unified_diff(*(x.decode().splitlines() for x in (original, fixed)), n=0)
    return "restored" if fixed == original else "repaired", [x for x in rows if x[0] != "@"][2:]


def main():
    rots, pages, out, *numbers = sys.argv[1:]
    counts = Counter()
    for number, rot in enumerate(yaml.safe_load(Path(rots).read_text()), 1):
        if numbers and str(number) not in numbers:
            continue
        started = time.monotonic()
        outcome, diff = score(rot, Path(pages, rot["folder"]), Path(out, str(number)).resolve())
        counts[outcome] += 1
        seconds = time.monotonic() - started
        print(f"{number:>2} {outcome:<10}{rot['kind']:<12}{rot['folder']:<24}{seconds:4.0f} s")
        print("".join(f"     {row}\n" for row in diff), end="", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))


if __name__ == "__main__":
    main()
