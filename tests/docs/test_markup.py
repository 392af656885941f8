import html
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.markup.convert import convert
from quickstarted.markup.failures import ReadError
from quickstarted.markup.markdown_inline import inline, parsed
from quickstarted.markup.outline import Outline
from quickstarted.markup.project import Project

URL = "https://docs.test/guide/start"
ROOT = Path("/no-such-project")
seeded = settings(derandomize=True, deadline=None, max_examples=300)


def read(text, suffix):
    return convert(text, URL, suffix, Project(ROOT), ROOT / f"page{suffix}")


def summary(page):
    return [(block.text, block.language, block.title, block.tab) for block in page.blocks]


def check(text, suffix, expected):
    """The blocks are as expected, stand on their lines, and survive the way back."""
    page = read(text, suffix)
    assert summary(page) == [(*block, "", "", "")[:4] for block in expected]
    assert summary(convert(page.markdown, URL, ".md")) == summary(page)
    for block in page.blocks if suffix != ".html" else ():
        assert block.text.split("\n")[0] in text.split("\n")[block.line - 1]
    return page


def fenced(text, info="sh", indent=0):
    return "".join(f"{' ' * indent}{line}\n" for line in (f"```{info}", text, "```"))


A, B = fenced("one"), fenced("two")
TABS = [("one", "sh", "", "pip"), ("two", "sh", "", "uv")]
FILE = [("one", "py", "app.py")]

MARKDOWN = {
    "tildes": ("~~~ Bash\none\n~~~", [("one", "bash")]),
    "nested fence": ("````md\n```\none\n```\n````", [("```\none\n```", "md")]),
    "list and quote": (
        "> 1. Do\n>\n>    ```\n>    one\n>      \ttwo \n>    ```",
        [("one\n  \ttwo ",)],
    ),
    "indented": ("Run\n\n    one", [("one",)]),
    "placeholder before indented": ("<Your key> goes here\n\n    one", [("one",)]),
    "admonition": ('!!! note "Hi"\n    Text\n' + fenced("one", indent=4), [("one", "sh")]),
    "mkdocs tabs": (
        f'=== "pip"\n{fenced("one", indent=4)}=== "uv"\n\n{fenced("two", indent=4)}',
        TABS,
    ),
    "nested tabs": (
        f'=== "Linux / macOS"\n    === "pip"\n{fenced("one", indent=8)}',
        [("one", "sh", "", "Linux/macOS / pip")],
    ),
    "slash tabs": (f"//// tab | pip\n/// tip\nHi\n///\n{A}////\n\n//// tab | uv\n{B}////", TABS),
    "code group": (
        f"::: code-group\n{fenced('one', 'sh [pip]')}{fenced('two', 'sh [uv]')}:::",
        TABS,
    ),
    "plugin tabs": (f":::tabs\n== pip\n{A}== uv\n{B}:::", TABS),
    "gitbook": (f'{{% tab title="pip" %}}\n{A}{{% endtab %}}\n{{% tab title="uv" %}}\n{B}', TABS),
    "hugo": (f'{{{{< tab "pip" >}}}}\n{A}{{{{< /tab >}}}}\n{{{{% tab "uv" %}}}}\n{B}', TABS),
    "jekyll": ("{% highlight sh %}\none\n{% endhighlight %}\nText", [("one", "sh")]),
    "myst tabs": (
        f"::::{{tab-set}}\n:::{{tab-item}} pip\n:sync: a\n{A}:::\n:::{{tab-item}} uv\n{B}:::\n::::",
        TABS,
    ),
    "myst code": ("```{code-block} py\n:caption: app.py\n\none\n```", FILE),
    "myst rst": ("```{eval-rst}\n.. code:: sh\n\n   one\n```", [("one", "sh")]),
    "title": (fenced("one", 'py title="app.py" hl_lines="1"'), FILE),
    "brackets": (fenced("one", "py{1} [app.py]"), FILE),
    "filename": (fenced("one", "py filename=app.py"), FILE),
    "colon": (fenced("one", "py:app.py"), FILE),
    "bare name": (fenced("one", "py app.py lines"), FILE),
    "braces": (fenced("one", "{ .py title='app.py' }"), FILE),
    "caption": ("**`app.py`**:\n" + fenced("one", "py"), FILE),
    "header": ("### app.py\n" + fenced("one", "py"), FILE),
    "header of commands": ("### setup.py\n" + A, [("one", "sh")]),
    "product": ("### Node.js\n" + fenced("one", "js"), [("one", "js")]),
    "front matter": ("---\ntitle: A\nlist:\n\n    b: c\n---\n" + A, [("one", "sh")]),
    "comment": (f"<!--\n\n{B}\n-->\n{A}", [("one", "sh")]),
    "comment in html": (f"<div>\n<!-- old\n\n{B}\n-->\n</div>\n\n{A}", [("one", "sh")]),
    "details": (f"<details>\n<summary>More</summary>\n{A}</details>", [("one", "sh")]),
    "pre": ('Hi\n\n<div>\n<pre lang="sh">\none\n\n&lt;b</pre></div>', [("one\n\n<b", "sh")]),
    "many containers without an end": ("::: acme.module\n\n" * 200 + A, [("one", "sh")]),
}

MDX = {
    "docusaurus": (
        "import Tabs from '@theme/Tabs';\n\n<Tabs\n  values={[{label: 'pip', value: 'a'}, "
        "{label: 'uv', value: 'b'}]}>\n  <TabItem value=\"a\">\n      Text\n"
        f'{fenced("one", indent=6)}  </TabItem><TabItem value="b">\n\n{B}\n</TabItem>\n</Tabs>',
        TABS,
    ),
    "nextra": (
        f"<Tabs items={{['pip', 'uv']}}>\n<Tabs.Tab>\n{A}</Tabs.Tab>\n<Tabs.Tab>\n"
        f"{B}</Tabs.Tab></Tabs>",
        TABS,
    ),
    "mintlify": (
        '<Steps>\n  <Step title="Go">\n\n    Indented prose\n\n    <CodeGroup>\n'
        f"{fenced('one', 'sh pip', 6)}{fenced('two', 'sh uv', 6)}    </CodeGroup>\n"
        f"  </Step>\n</Steps>",
        TABS,
    ),
    "tab on one line": (f'<Tab title="pip">Nothing to do.</Tab>\n\n{A}', [("one", "sh")]),
    "comment": (f"{{/*\n{B}*/}}\n{A}", [("one", "sh")]),
    "code block": ('<CodeBlock language="py" title="app.py">\n{`one`}\n</CodeBlock>', FILE),
    "code": ('<Code lang="py" title="app.py" code={`one`} />', FILE),
}

RST = {
    "literal": ("Run::\n\n    one\n\n.. highlight:: sh\n\n::\n\n  two", [("one",), ("two", "sh")]),
    "doctest": ("Try\n\n>>> 1\n1\n\n- a\n\n  >>> 2", [(">>> 1\n1", "pycon"), (">>> 2", "pycon")]),
    "caption": (".. code-block:: py\n   :caption: ``app.py``\n   :linenos:\n\n   one", FILE),
    "tab characters": (".. code:: make\n\n   all:\n   \tone \n", [("all:\n\tone ", "make")]),
    "sphinx-tabs": (
        ".. tabs::\n\n   .. group-tab:: pip\n\n      .. code:: sh\n\n         one\n\n"
        "   .. code-tab:: sh uv\n\n      two",
        TABS,
    ),
    "sphinx-design": (
        ".. highlight:: sh\n.. tab-set::\n\n  .. tab-item:: pip\n    :sync: a\n\n    ::\n"
        "\n      one\n\n"
        "  .. tab-item:: uv\n\n    ::\n\n      two",
        TABS,
    ),
    "inline tabs": (
        ".. tab:: pip\n\n  .. code:: sh\n\n    one\n\n.. tab:: uv\n\n  .. code:: sh\n\n    two",
        TABS,
    ),
    "note": ("#. A\n\n   .. note:: Run\n      this::\n\n         one", [("one",)]),
    "own directive": (".. console::\n\n   $ one", [("$ one",)]),
    "unknown directive": (".. acme:: x\n\n   ::\n\n      one", [("one",)]),
    "comment": ("..\n   .. code:: sh\n\n      two\n\n.. testsetup::\n\n   two", []),
}

P, Q = (f'<pre><code class="language-sh">{text}</code></pre>' for text in ("one", "two"))
LINES = [("a\n\n b",)]
HTML = {
    "br": ("<pre>a<br><br> b</pre>", LINES),
    "div": ("<pre><div><div>a</div><div></div><div> b</div></div></pre>", LINES),
    "div and br": ("<pre><div>a<br></div><div><br></div><div> b<br></div></pre>", LINES),
    "span": ("<pre><i class=line>a</i><i class=line></i><i class=line> b</i></pre>", LINES),
    "span and newline": (
        "<pre><i class=line>a</i>\n<i class=line></i>\n<i class=line> b</i></pre>",
        LINES,
    ),
    "inline numbers": (
        '<pre><i class=linenos>1</i>a\n<i style="user-select:none">2</i>\n b</pre>',
        LINES,
    ),
    "number column": (
        "<code><table><td class=gutter><pre>1</pre><td><pre>a</pre></table></code>",
        [("a",)],
    ),
    "pop-up": (
        "<pre>a<b class=twoslash-popup-container><pre>x</pre></b><button>Copy</button></pre>",
        [("a",)],
    ),
    "cell": (f"<table><tr><td>Linux<td>{P}</table>", [("one", "sh")]),
    "comment": (f"<!-- {Q} -->{P}", [("one", "sh")]),
    "termynal": (
        '<div class=termy><pre>$ &lt;font color="red"&gt;a&lt;/font&gt;</pre></div>',
        [("$ a",)],
    ),
    "caption": (
        "<figure><figcaption>app.py</figcaption><pre data-language=py>one</pre></figure>",
        FILE,
    ),
    "header": (
        "<div class=highlight-py><div>app.py<button>Copy</button></div><pre>one</pre></div>",
        FILE,
    ),
    "aria tabs": (
        "<ul role=tablist><li role=tab>pip<li role=tab>uv</ul>"
        f"<div><div role=tabpanel>{P}</div><div role=tabpanel hidden>{Q}</div></div>",
        TABS,
    ),
    "tabs out of order": (
        "<nav><a role=tab href=#u>uv</a><a role=tab id=p>pip</a></nav>"
        f"<div role=tabpanel aria-labelledby=p>{P}</div><div role=tabpanel id=u>{Q}</div>",
        TABS,
    ),
    "radio tabs": (
        f"<div class=tab-set><input><label>pip</label><div class=tab-content>{P}</div>"
        f"<input><label>uv</label><div class=tab-content>{Q}</div></div>",
        TABS,
    ),
    "code group": (
        "<div class=vp-code-group><div class=tabs><label>pip</label><label>uv</label></div>"
        f"<div class=blocks><div>{P}</div><div>{Q}</div></div></div>",
        TABS,
    ),
    "tabs without panels": (
        f"<div><p><b role=tab>pip</b><b role=tab aria-selected=true>uv</b></p>{P}{Q}</div>",
        TABS,
    ),
    "large drawing": ("<svg>" + "<path/>" * 13_000 + "</svg>" + P, [("one", "sh")]),
    "deep": ("<div>" * 1500 + P, [("one", "sh")]),
}


@pytest.mark.parametrize(
    ("suffix", "text", "expected"),
    [
        pytest.param(suffix, *case, id=f"{suffix[1:]} {name}")
        for suffix, cases in ((".md", MARKDOWN), (".mdx", MDX), (".rst", RST), (".html", HTML))
        for name, case in cases.items()
    ],
)
def test_each_kind_of_markup_gives_its_blocks(suffix, text, expected):
    check(text, suffix, expected)


def test_termynal_colours_are_not_part_of_a_command():
    text = '<div class="termy">\n\n```\n$ <b>a</b>\n```\n\n</div>\n\n```\n<b>\n```'
    assert [block.text for block in read(text, ".md").blocks] == ["$ a", "<b>"]


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (
            ".md",
            "# Top\n## Old\n## Set `up` {#set-up}\nSee [x][r].\n\n```\na\n```\nThen.\n"
            "## End\nNo\n\n[r]: ../x",
        ),
        (
            ".rst",
            "Top\n===\nOld\n---\nSet ``up``\n----------\nSee x_.\n\n::\n\n a\n\nThen.\n\n"
            "End\n---\nNo\n\n.. _x: ../x",
        ),
        (
            ".html",
            "<h1>Top</h1><h2>Old</h2><section id=set-up><h2>Set <code>up</code>"
            "<a href=#set-up>¶</a>"
            "</h2><p>See <a href=../x>x</a>.<pre>a</pre><p>Then.</section><h2>End</h2><p>No",
        ),
    ],
)
def test_a_block_knows_its_place(suffix, text):
    (block,) = read(text, suffix).blocks
    assert (block.headings, block.anchor) == (("Top", "Set up"), "set-up")
    assert (block.before, block.after) == ("See [x](https://docs.test/x).", "Then.")


def test_tab_groups_are_numbered_and_share_the_prose_around_them():
    tabs = f"/// tab | pip\n{A}///\n/// tab | uv\n{B}///\n"
    blocks = read(f"Lead\n{tabs}Follow\n{tabs}{tabs}{A}", ".md").blocks
    assert [block.group for block in blocks] == [1, 1, 2, 2, 3, 3, 0]
    assert {(block.before, block.after) for block in blocks[:2]} == {("Lead", "Follow")}


def test_a_block_of_a_local_html_page_has_its_line():
    page = read("<!-- <pre> -->\n<pre>\na</pre>\n<pre><code>\nb</code></pre>", ".html")
    assert [block.line for block in page.blocks] == [3, 5]


def test_furniture_goes_and_the_way_on_stays():
    page = read(
        "<header>Acme</header><a class=skip-link href=#m>Skip</a><main><nav>Home</nav>"
        "<h1>Start</h1>"
        "<p>Go<span class=sr-only>, in a new window</span><div><button>Copy</button></div></main>"
        "<footer>Legal <a rel=next href=two>Part two</a></footer><script>track()</script>",
        ".html",
    )
    assert page.markdown == (
        "# Start\n\nGo\n\n## Other pages\n\n- [Part two](https://docs.test/guide/two)\n"
    )


def test_tabs_that_the_html_leaves_out_are_named():
    text = f"<b role=tab>uv</b><b role=tab aria-selected=true>pip</b><div role=tabpanel>{P}</div>"
    assert "these tabs: uv." in check(text, ".html", TABS[:1]).markdown


@pytest.mark.parametrize(
    ("suffix", "unit"),
    [
        (".html", "<div>"),
        (".html", "<ul><li>"),
        (".html", "<b><div></b>"),
        (".md", "> "),
        (".md", "<Tab></Tab><Tab>\n"),
        (".rst", "- "),
    ],
)
def test_nesting_past_the_limit_is_refused_and_never_dropped_in_silence(suffix, unit):
    with pytest.raises(ReadError, match="nested too deeply"):
        read(unit * 20_000 + "x", suffix)


def test_so_are_admonitions_in_admonitions():
    with pytest.raises(ReadError, match="nested too deeply"):
        read("".join(f"{' ' * depth}!!! note\n" for depth in range(150)), ".md")


SCRAPS = [
    *(
        "\n",
        "\n",
        "\n\n",
        " ",
        "  ",
        "    ",
        "\t",
        "a",
        "app.py",
        "é",
        "`",
        "```",
        "~~~",
        '"',
        "'",
        "\\",
        "*",
    ),
    *(
        "- ",
        "1. ",
        "> ",
        "# ",
        "|",
        "---",
        "===",
        "[",
        "](",
        ")",
        "&amp;",
        " / ",
        "<",
        ">",
        "{",
        "}",
        "_",
    ),
    *(
        "<!--",
        "-->",
        "<pre>",
        "</pre>",
        "<p>",
        "<li>",
        "<ul>",
        "<br>",
        "<code>",
        "<h2>",
        "<table><td>",
        "<div>",
    ),
    *(
        "<b role=tab>",
        "</b>",
        "<div role=tabpanel>",
        "</div>",
        "<figcaption>",
        "<a href=x>",
        "<summary>",
    ),
    *(
        '=== "a"',
        "!!! note",
        ":::",
        "::: code-group",
        "/// tab | b",
        '<Tab title="c">',
        "</Tab>",
        "```{note}",
    ),
    *(
        "```py title=",
        "```sh\nx\n```\n",
        "::\n\n  ",
        ".. tab:: d\n\n  ",
        ".. code:: sh\n\n  ",
        ">>> ",
        ".. ",
    ),
]
soup = st.lists(st.sampled_from(SCRAPS), max_size=40).map("".join)


@seeded
@given(soup, st.sampled_from([".md", ".mdx", ".rst", ".html"]))
def test_any_page_parses_back_to_the_same_blocks(text, suffix):
    page = read(text, suffix)
    assert summary(convert(page.markdown, URL, ".md")) == summary(page)


@seeded
@given(soup, soup, soup)
def test_code_survives_exactly_whatever_stands_around_it(code, prose, label):
    code = f"x{code}x"
    text = (
        f"<ol><li>{html.escape(prose)}<b role=tab>{html.escape(label)}</b><div role=tabpanel>"
        f"<figcaption>{html.escape(label)}</figcaption><pre>{html.escape(code)}</pre></div></ol>"
    )
    page = read(text, ".html")
    assert [block.text for block in page.blocks] == [code]
    assert summary(convert(page.markdown, URL, ".md")) == summary(page)


@settings(seeded, max_examples=1500)
@given(
    st.lists(
        st.sampled_from(
            [
                *"[]()!\\`<*&% \n\té_",
                "a",
                "[a b](c.md#d)",
                "[*](",
                "https://",
                "x.test/",
                "xn--a",
                "../",
                ")",
                "[a](https://x.test/a-b)",
            ]
        ),
        max_size=9,
    )
)
def test_plain_links_are_read_as_the_parser_reads_them(pieces):
    text, quick, slow = f"[a](b){''.join(pieces)}".strip(), Outline(URL), Outline(URL)
    assert inline(text, quick, {}) == parsed(text, slow, {})
    assert quick.links == slow.links
