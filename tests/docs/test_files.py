import subprocess
import sys

import pytest

from quickstarted.docs.options import DocsOptions
from quickstarted.docs.service import default_cache_dir, read_one
from quickstarted.errors import UsageError

PROD = "https://docs.test/v1"


def places(page):
    return [(block.file, block.line) for block in page.blocks]


def test_a_local_page_and_its_links_are_named_from_the_projects_root(write, open_docs, project):
    write("docs/start.md", "[a](more/two%20words.rst#x) [b](/faq)\n\n```sh\nls\n```")
    write("docs/more/two words.rst", "Second")
    write("docs/faq.md", "Third")
    docs, events = open_docs("docs/start.md")
    assert docs.display((project / "docs/start.md").as_uri()) == "docs/start.md"
    assert "(docs/more/two%20words.rst#x)" in docs.read("docs/start.md")
    assert docs.read("docs/more/two%20words.rst#x") == "Second\n"
    assert docs.read("faq") == "Third\n"
    assert places(events[0]) == [("docs/start.md", 4)]
    assert str(project) not in repr(events)


@pytest.fixture
def secrets(write, project):
    """Files that hold the check, or that are none of a reader's business."""
    text = "test -f the-hidden-check"
    for name in ("check.md", "out/t/report.md", "out/t/trace.jsonl", ".env", ".hidden/a.md"):
        write(name, text)
    write("other.yaml", f"success:\n  script: {text}")
    write("../outside.md", text)
    (project / "task.md").symlink_to("task.yaml")
    (project / "other.md").symlink_to("other.yaml")
    (project / "away.md").symlink_to("../outside.md")
    return [
        *("task.yaml", "task.md", "check.md", "other.yaml", "other.md", "out/t/report.md"),
        *(".env", ".hidden/a.md", "away.md", "../outside.md", "%2e%2e/outside.md"),
        *(str(project.parent / "outside.md"), (project / "task.yaml").as_uri(), "a%00.md"),
    ]


def test_no_link_leads_to_the_check_or_out_of_the_project(write, open_docs, secrets):
    write("README.md", " ".join(f"[x]({name})" for name in secrets))
    docs, events = open_docs("README.md", success={"file": "check.md"})
    docs.load("README.md")
    assert [name for name in secrets if "hidden-check" in docs.read(name)] == []
    assert {event.type for event in events} <= {"docs_read_blocked", "docs_read_error"}


def test_a_page_that_nothing_links_to_is_not_readable(write, open_docs):
    write("README.md", "Hello")
    write("NOTES.md", "The answer")
    assert open_docs("README.md")[0].read("NOTES.md").startswith("Refused")


@pytest.mark.parametrize(
    ("page", "include"),
    [
        ("a.md", '--8<-- "{}"'),
        ("a.md", '```\n--8<-- "{}"\n```'),
        ("a.md", "<<< {}"),
        ("a.rst", ".. include:: {}"),
        ("a.rst", ".. literalinclude:: {}"),
        ("a.rst", ".. raw:: html\n   :file: {}"),
        ("a.rst", ".. csv-table::\n   :file: {}"),
    ],
)
def test_no_include_leads_there_either(write, open_docs, secrets, page, include):
    write(page, "\n\n".join(["Hello", *map(include.format, secrets)]))
    text = open_docs(page, success={"file": "check.md"})[0].read(page)
    assert text.startswith("Hello")
    assert "hidden-check" not in text


def test_nor_does_a_docs_from_folder(open_docs, secrets, project):
    docs, _ = open_docs(PROD, success={"file": "check.md"}, docs_from=(f"{PROD}={project}",))
    assert [name for name in secrets if "hidden-check" in docs.read(f"{PROD}/{name}")] == []


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("a.md", '```py\n--8<-- "src/app.py:main"\n```'),
        ("a.md", "{* ../src/app.py ln[3:4] *}"),
        ("a.md", "```{literalinclude} ../src/app.py\n:lines: 3-4\n```"),
        ("a.rst", ".. literalinclude:: ../src/app.py\n   :pyobject: main"),
        ("a.rst", ".. literalinclude:: /src/app.py\n   :start-after: start\n   :end-before: end"),
    ],
)
def test_included_code_has_its_own_file_and_line(write, page, text):
    write(
        "src/app.py", "import a\n# --8<-- [start:main]\ndef main():\n    a()\n# --8<-- [end:main]"
    )
    (block,) = read_one(str(write(f"docs/{page}", text)), DocsOptions()).blocks
    assert (block.text, block.file, block.line) == ("def main():\n    a()", "src/app.py", 3)


def test_a_page_that_includes_itself_is_refused(write):
    with pytest.raises(UsageError, match="nested too deeply"):
        read_one(str(write("a.md", '--8<-- "a.md"\n--8<-- "a.md"')), DocsOptions())


def test_docs_from_serves_a_folder_under_production_urls(write, open_docs, project):
    write("site/index.html", "<p>Home")
    write("site/guide/index.html", '<a href="../faq">FAQ</a><pre>ls</pre>')
    write("site/faq.html", "<p>Answers")
    write("src/README.md", "API")
    write("src/calls.rst", "Calls::\n\n    acme call")
    mappings = (f"{PROD}/={project}/site", f"{PROD}/api={project}/src")
    docs, events = open_docs(PROD, docs_from=mappings, offline=True)
    assert [docs.read(PROD + path) for path in ("", "/faq", "/api/")] == [
        "Home\n",
        "Answers\n",
        "API\n",
    ]
    guide = docs.load(f"{PROD}/guide")
    assert (guide.url, guide.links, places(guide)) == (
        f"{PROD}/guide",
        {f"{PROD}/faq"},
        [(None, None)],
    )
    assert places(docs.load(f"{PROD}/api/calls.html")) == [("src/calls.rst", 3)]
    docs.load(f"{PROD}/apiary")
    docs.load(f"{PROD}0")
    assert [event.kind for event in events[-2:]] == ["not_found", "offline_miss"]


def test_without_affordances_a_source_is_a_page_and_a_twin_is_not(write, open_docs, project):
    for name in ("source.md", "built.md", "built.html"):
        write(f"site/{name}", "Text")
    docs, events = open_docs(PROD, docs_from=(f"{PROD}={project}/site",), affordances="none")
    docs.read(f"{PROD}/source.md")
    docs.read(f"{PROD}/built.md")
    assert [event.type for event in events] == ["docs_read", "affordance_withheld"]


def test_a_preview_keeps_production_urls_and_stays_out_of_the_cache(site, open_docs):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    site.pages["/pr/a"] = (301, {"Location": "/pr/a/"}, "")
    site.pages["/pr/a/"] = '<a href="b">next</a>'
    page = open_docs(PROD, docs_from=(f"{PROD}={site.url}/pr",))[0].load(f"{PROD}/a")
    assert (page.resolved_to, page.links) == (f"{PROD}/a/", {f"{PROD}/a/b"})
    assert not default_cache_dir().exists()


def test_docs_source_finds_the_best_file_and_repeats_in_order(site, write, open_docs):
    write("docs/a.md", "```\nmake\n```")
    write(
        "docs/z.md",
        "<!--\n```\nmake\n```\n-->\n\n1. A\n\n   ```\n   make\n   ```\n\n```\nrun\n```\n"
        "```\nmake\n```",
    )
    write("docs/shared.rst", "::\n\n  shared")
    site.pages["/"] = "".join(
        f"<pre>{text}</pre>" for text in ("make", "run", "make", "shared", "new")
    )
    page = open_docs(site.url, docs={"source": "docs"})[0].load(site.url)
    z = "docs/z.md"
    assert places(page) == [(z, 10), (z, 14), (z, 17), ("docs/shared.rst", 3), (None, None)]


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_bom_and_other_line_ends_change_nothing(write, line_end):
    text = "---\ntitle: A\n---\n```sh\na \\\n b\n```\n"
    clean = read_one(str(write("a.md", text)), DocsOptions())
    assert (
        read_one(str(write("a.md", "\ufeff" + text.replace("\n", line_end))), DocsOptions())
        == clean
    )


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_refused_by_name(project, encoding):
    (project / "a.md").write_bytes("café".encode(encoding))
    with pytest.raises(UsageError, match="UTF-8"):
        read_one(str(project / "a.md"), DocsOptions())


def test_qs_read_prints_a_markdown_page_without_loading_other_parsers(write):
    page = write("a.md", '<!-- note -->\n\n<div align="center">\n\n[Next](b)\n\n</div>')
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from quickstarted.cli.main import *; main()",
    ]
    done = subprocess.run(
        [*command, "read", page, "--base", f"{PROD}/a"], capture_output=True, text=True, check=True
    )
    assert done.stdout == f"[Next]({PROD}/b)\n"
    assert [name for name in ("selectolax", "docutils", "requests") if name in done.stderr] == []
