"""The cases of cases.yaml as tasks. `benchmarks/terminal_soak.py` runs them too."""

from pathlib import Path

import yaml

CASES = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))


def write_task(project, name, case):
    project.write(f"docs/{name}.md", case["page"])
    replay = {"from": "docs", **case.get("replay", {})}
    project.task(
        name, case.get("check", "ls"), docs={"entrypoint": f"../docs/{name}.md"}, replay=replay
    )


def is_right(case, run):
    wanted = "docs_gap" if "gap" in case else "harness_error" if "untested" in case else "passed"
    line = (run["blame"] or {}).get("line")
    return (
        run["classification"] == wanted
        and case.get("untested", "") in run["reason"]
        and case.get("gap", "") in (case["page"].split("\n")[line - 1] if line else "")
    )
