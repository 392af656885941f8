"""Score `qs run PAGE` on real quickstarts, with no task file and no edits.

Usage: python -m benchmarks.pages FOLDER OUT [WORD...]

FOLDER has one folder for each page, with a label.yaml in it:
  page      the page's path
  fault     only if the page is broken: {text: text on the faulty line}, or a list of those
  rot       {old: TEXT, new: TEXT}: one realistic break of the main example
  rot_file  the file with that text, if it is not the page

A page is right if it passes and its rotted copy is a gap, or if it is blamed for its fault.
The pages are strangers', so only PyPI, npm and Debian's packages are open to them.
"""

import json
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from proxy.registries import REGISTRIES

QS = Path(sys.executable).with_name("qs")
HOSTS = [host for name in ("PyPI", "npm and Yarn", "Debian") for host in REGISTRIES[name]]


def attempt(source, label, copy, rotted=False):
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns("label.yaml"))
    (copy / "quickstarted.yaml").write_text(json.dumps({"tasks": {"network": {"only": HOSTS}}}))
    if rotted:
        file = copy / label.get("rot_file", label["page"])
        old, new = (str(label["rot"][key]).encode() for key in ("old", "new"))
        file.write_bytes(file.read_bytes().replace(old, new, 1))
    with (copy / "console.log").open("w") as log:
        command = [QS, "run", label["page"], "--out", "out", "--quiet"]
        subprocess.run(command, cwd=copy, stdout=log, stderr=log, check=False)
    if not (copy / "out/results.json").exists():
        return {"classification": "no result", "reason": (copy / "console.log").read_text()[-200:]}
    return json.loads((copy / "out/results.json").read_text())["tasks"][0]["runs"][0]


def blames_the_fault(run, label):
    faults = label.get("fault") or []
    blamed = [run["blame"], *(gap["blame"] for gap in run["other_gaps"])]
    texts = [str(each["text"]) for each in (faults if isinstance(faults, list) else [faults])]
    return all(any(text in ((x or {}).get("block") or "") for text in texts) for x in blamed)


def score(source, out):
    label = yaml.safe_load((source / "label.yaml").read_text())
    run = attempt(source, label, out / source.name)
    if run["classification"] == "docs_gap":
        return "right" if blames_the_fault(run, label) else "unlabelled gap", run["reason"]
    if run["classification"] != "passed":
        return "inconclusive", run["reason"]
    rotted = attempt(source, label, out / f"{source.name}-rot", rotted=True)
    if rotted["classification"] == "docs_gap":
        return "right", "passed, though labelled broken" if label.get("fault") else "passed"
    missed = rotted["classification"] == "passed"
    return "missed rot" if missed else "rot inconclusive", rotted["reason"]


def main():
    folder, out, *words = sys.argv[1:]
    sources = sorted(label.parent for label in Path(folder).glob("*/label.yaml"))
    sources = [each for each in sources if any(word in each.name for word in words or [""])]
    counts = Counter()
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda source: score(source, Path(out).resolve()), sources)
        for source, (outcome, why) in zip(sources, results, strict=True):
            counts[outcome] += 1
            print(f"{outcome:<17}{source.name:<22} {why[:200]}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))


if __name__ == "__main__":
    main()
