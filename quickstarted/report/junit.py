"""JUnit XML: a docs gap is a failure, and an attempt that did not count is an error."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from quickstarted.report import files, wording
from quickstarted.report.pages import mark, why
from quickstarted.report.text import details
from quickstarted.results import Classification, Results, Run
from quickstarted.verdict.summary import unfinished

_TAGS = {
    Classification.PASSED: "system-out",
    Classification.DOCS_GAP: "failure",
    Classification.SKIPPED: "skipped",
}


def _add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    known = {name: str(value) for name, value in attributes.items() if value is not None}
    return ElementTree.SubElement(parent, tag, {k: wording.plain(v) for k, v in known.items()})


def _blocks(run: Run) -> list[str]:
    lines = (f"{mark(e)[0]}: {e.first_line} ({why(e)})" for e in run.plan if not e.is_output)
    return ["  blocks:", *(f"    {wording.one_line(line)}" for line in lines)] if run.plan else []


def _add_case(suite: ElementTree.Element, run: Run) -> None:
    case = _add(
        suite,
        "testcase",
        classname=f"quickstarted.{run.task}",
        name=f"{run.agent} attempt {run.attempt}",
        time=f"{run.duration_seconds:.2f}",
        file=run.blame and run.blame.file,
        line=run.blame and run.blame.line,
    )
    tag = _TAGS.get(run.classification, "error")
    text = "\n".join([*details(run), *_blocks(run)])
    if not run.passed:
        message = wording.one_line(run.reason or run.classification)
        _add(case, tag, type=run.classification, message=message).text = text
    elif text:
        _add(case, tag).text = text


def _add_counts(element: ElementTree.Element, seconds: float) -> None:
    tags = Counter(child.tag for child in element.iter())
    names = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    element.attrib |= {name: str(tags[tag]) for name, tag in names.items()}
    element.set("time", f"{seconds:.2f}")


def write_junit(results: Results, path: Path) -> None:
    root = ElementTree.Element("testsuites", name="quickstarted")
    for task in results.tasks:
        suite = _add(root, "testsuite", name=task.task)
        if task.runs and (values := task.runs[0].matrix):
            properties = _add(suite, "properties")
            for name, value in values.items():
                _add(properties, "property", name=name, value=value)
        for run in task.runs:
            _add_case(suite, run)
        _add_counts(suite, sum(run.duration_seconds for run in task.runs))
    # Without this, the file of a run that was cut off would show nothing but passes.
    if results.interrupted or unfinished(results):
        suite = _add(root, "testsuite", name="quickstarted")
        case = _add(suite, "testcase", classname="quickstarted", name="every attempt ran")
        _add(case, "error", type="interrupted", message=wording.progress(results))
        _add_counts(suite, 0)
    _add_counts(root, results.duration_seconds)
    ElementTree.indent(root)
    body = ElementTree.tostring(root, encoding="unicode")
    files.write_text(path, f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n')
